"""Serves a virtual bench's picture and sound on loopback: MJPEG, a page that shows it, and WAV."""

import queue
import socket
import struct
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np

from rig.errors import UsageError
from rig.wires.boundary import SAMPLE_HZ, Image, Samples

_HOST = "127.0.0.1"
_STREAM = "/video.mjpg"
_SOUND = "/sound.wav"
_QUALITY = 92
_STALE_S = 0.05
"""A picture that a busy host could not send in this time is dropped, not sent late."""
_PATIENCE_S = 30
_PAGE = f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Virtual Spectrum</title>
<body style="margin:0;background:#000">
<img src="{_STREAM}" alt="The Spectrum's picture"
     style="display:block;width:100vw;height:100vh;object-fit:contain">
""".encode()

_ENDLESS = 0xFFFFFFFF
_WAV_HEADER = struct.pack(
    "<4sI4s4sIHHIIHH4sI",
    *(b"RIFF", _ENDLESS, b"WAVE"),
    *(b"fmt ", 16, 1, 1, SAMPLE_HZ, 2 * SAMPLE_HZ, 2, 16),
    *(b"data", _ENDLESS),
)
_MOST_WAITING = 1000


class MjpegServer(ThreadingHTTPServer):
    """An HTTP server of the picture and the sound.

    Each viewer gets the newest picture when it is ready for one, so none holds up another.
    With `queue_s`, a viewer that is no further behind than that misses none.
    """

    def __init__(self, port: int = 0, queue_s: float = 0.0) -> None:
        self._queue_s = queue_s
        self._changed = threading.Condition()
        self._shown: deque[tuple[Image, float]] = deque()
        self._encoded: tuple[Image, bytes] | None = None
        self._stopped = False
        self.viewers: set[object] = set()
        self.sound = WavStream()
        try:
            super().__init__((_HOST, port), _Viewer)
        except OSError as error:
            raise UsageError(
                f"Cannot listen on port {port}: {error.strerror}. Choose another with --port."
            ) from None
        self.page_url = f"http://{_HOST}:{self.server_port}"
        self.stream_url = self.page_url + _STREAM
        self.sound_url = self.page_url + _SOUND
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def show(self, image: Image, due_s: float) -> None:
        """Offer the viewers a picture, which is due at that time by time.monotonic."""
        with self._changed:
            self._shown.append((image, due_s))
            while self._shown[0][1] < due_s - self._queue_s:
                self._shown.popleft()
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()
        self.shutdown()
        self.server_close()

    def jpegs(self) -> Iterator[bytes]:
        """The pictures from now on, until the server closes."""
        sent_s = self._shown[-1][1] if self._shown else float("-inf")
        while shown := self._shown_after(sent_s):
            image, sent_s = shown
            encoded = self._encoded
            if encoded is None or encoded[0] is not image:
                _, jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])
                encoded = self._encoded = (image, jpeg.tobytes())
            if time.monotonic() - sent_s < _STALE_S + self._queue_s:
                yield encoded[1]

    def _shown_after(self, time_s: float) -> tuple[Image, float] | None:
        with self._changed:
            while not self._stopped:
                if later := [shown for shown in self._shown if shown[1] > time_s]:
                    return later[0]
                self._changed.wait()
        return None


class _Viewer(BaseHTTPRequestHandler):
    server: MjpegServer
    timeout = _PATIENCE_S
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(OSError):  # Viewers leave by hanging up.
            super().handle()

    def finish(self) -> None:
        self.server.viewers.discard(self)
        super().finish()

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        if path == "/":
            self._begin("text/html; charset=utf-8")
            self.wfile.write(_PAGE)
        elif path == _STREAM:
            self._stream()
        elif path == _SOUND:
            self._begin("audio/wav")
            with closing(self.server.sound.listen()) as pieces:
                self.wfile.writelines(pieces)
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def log_message(self, format: str, *args: object) -> None:
        """Say nothing."""

    def _begin(self, content_type: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", content_type)
        self.send_header("Cache-Control", "no-store")
        self.end_headers()

    def _stream(self) -> None:
        # A slow viewer should miss pictures, not watch a queue of old ones.
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 17)
        self._begin("multipart/x-mixed-replace; boundary=frame")
        self.server.viewers.add(self)
        for jpeg in self.server.jpegs():
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
            self.wfile.write(head.encode() + jpeg + b"\r\n")


class WavStream:
    """Sound as a WAV file without an end, for any number of listeners."""

    def __init__(self) -> None:
        self.listeners: set[queue.Queue[bytes]] = set()

    def play(self, samples: Samples) -> None:
        """Offer every listener more sound. One that has fallen far behind is cut off."""
        data = np.round(samples * 32767).astype("<i2").tobytes()
        for waiting in list(self.listeners):
            if waiting.qsize() < _MOST_WAITING:
                waiting.put(data)
            else:
                self.listeners.discard(waiting)

    def listen(self) -> Generator[bytes, None, None]:
        """The file, piece by piece, from now on."""
        waiting = queue.Queue[bytes]()
        self.listeners.add(waiting)
        try:
            yield _WAV_HEADER
            while waiting in self.listeners:
                yield waiting.get(timeout=_PATIENCE_S)
        except queue.Empty:
            return
        finally:
            self.listeners.discard(waiting)
