"""Reads and dates the frames of a V4L2 device, a stream or a file, through cv2.VideoCapture."""

import errno
import time
from collections import deque
from pathlib import Path
from statistics import median
from typing import Protocol, cast

import cv2

from rig.drivers import v4l2
from rig.drivers.devices import is_url, public_name, why_not_open
from rig.drivers.settings import VideoSettings
from rig.errors import BenchFault, UsageError
from rig.wires.boundary import Clock, Frame, Image

OPEN_DEADLINE_S = 10
READ_DEADLINE_S = 4

_OLDEST_STAMP_S = 60.0
_FPS_TOLERANCE = 0.05
"""Drivers call 29.97 frames a second 30."""
_PAL_SIZE = (720, 576)
"""Asked for when the config names no size. OpenCV would ask for 640x480."""

_USUAL_PERIOD_S = 1 / 25
_REAL_WAIT_S = 0.006
"""Longer than a thread waits for its turn at the interpreter."""
_GAIN = 2.0
_CREEP = 1.02
"""Lets a reader that barely keeps up, and so never waits, recover from a dropped frame."""


class Source(Protocol):
    def read(self) -> Frame | None:
        """Wait for the next frame; None if it was no use. BenchFault if no more will come."""
        ...

    def close(self) -> None: ...


def open_source(settings: VideoSettings, clock: Clock) -> Source:
    assert settings.device is not None
    if is_url(settings.device):
        return _Stream(settings.device, clock)
    if not Path(settings.device).is_file():
        return _Device(settings.device, settings, clock)
    if keys := settings.v4l2_keys:
        raise UsageError(f"{settings.device} is a file, so video.{keys[0]} cannot be set.")
    return _VideoFile(settings.device, clock)


class _Capture:
    def __init__(self, capture: cv2.VideoCapture, clock: Clock) -> None:
        self._capture = capture
        self._clock = clock

    def close(self) -> None:
        self._capture.release()

    def _grab(self, failure: str) -> float:
        """Take the next frame, and return how long the thread sat idle for it."""
        idle_s = time.monotonic() - time.thread_time()
        if not self._capture.grab():
            raise BenchFault(failure)
        return time.monotonic() - time.thread_time() - idle_s

    def _frame(self, arrived_s: float) -> Frame | None:
        try:
            decoded, image = self._capture.retrieve()
        except cv2.error:  # A grabber that is short of USB bandwidth sends empty JPEGs.
            return None
        return Frame(cast(Image, image), arrived_s) if decoded and image is not None else None


def _ffmpeg(name: str) -> cv2.VideoCapture:
    parameters = {
        cv2.CAP_PROP_OPEN_TIMEOUT_MSEC: 1000 * OPEN_DEADLINE_S,
        cv2.CAP_PROP_READ_TIMEOUT_MSEC: 1000 * READ_DEADLINE_S,
        cv2.CAP_PROP_N_THREADS: 1,  # Each further decoding thread holds back a frame.
    }
    return cv2.VideoCapture(name, cv2.CAP_FFMPEG, [n for pair in parameters.items() for n in pair])


class _Stream(_Capture):
    def __init__(self, url: str, clock: Clock) -> None:
        self._name = f"{public_name(url)} (video.device)"
        self._arrivals = Arrivals(clock.now_s())
        super().__init__(_ffmpeg(url), clock)
        if not self._capture.isOpened():
            raise BenchFault(
                f"No video comes from {self._name}. Check the URL, and that its server is running."
            )

    def read(self) -> Frame | None:
        waited_s = self._grab(f"The stream {self._name} stopped. Check its server and the network.")
        return self._frame(self._arrivals.date(self._clock.now_s(), waited_s))


class _VideoFile(_Capture):
    """A recording, which is played once at its own speed."""

    def __init__(self, path: str, clock: Clock) -> None:
        self._name = f"{path} (video.device)"
        super().__init__(_ffmpeg(path), clock)
        if not self._capture.isOpened():
            raise UsageError(f"{self._name} is not a video that OpenCV can read.")
        self._started_s = clock.now_s()

    def read(self) -> Frame | None:
        self._grab(f"The recording {self._name} has ended.")
        due_s = self._started_s + self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        self._clock.sleep(min(due_s - self._clock.now_s(), READ_DEADLINE_S))
        return self._frame(min(due_s, self._clock.now_s()))


class _Device(_Capture):
    def __init__(self, path: str, settings: VideoSettings, clock: Clock) -> None:
        self._path = path
        self._name = f"{path} (video.device)"
        self._arrivals = Arrivals(clock.now_s())
        self._stamp_s = 0.0
        v4l2.prepare(path, settings)
        super().__init__(cv2.VideoCapture(path, cv2.CAP_V4L2), clock)
        if not self._capture.isOpened():
            reason = why_not_open(path, errno.EBUSY)
            raise BenchFault(f"Cannot capture from {self._name}: most likely {reason}.")
        try:
            self._set_mode(settings)
        except BenchFault:
            self.close()
            raise

    def read(self) -> Frame | None:
        waited_s = self._grab(
            f"{self._name} sends no frames. Check its USB lead and the video cable; "
            "some grabbers cannot lock to a Spectrum's signal."
        )
        # Some versions of OpenCV answer an unplugged device's reads with its last frame.
        if not Path(self._path).exists():
            raise BenchFault(f"{self._name} was unplugged.")
        stamp_s = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        if stamp_s and stamp_s == self._stamp_s:
            self._clock.sleep(0.01)
            return None
        self._stamp_s = stamp_s
        # Nearly all drivers stamp frames by the monotonic clock.
        now_s, age_s = self._clock.now_s(), time.monotonic() - stamp_s
        estimate_s = self._arrivals.date(now_s, waited_s)
        return self._frame(now_s - age_s if 0 <= age_s < _OLDEST_STAMP_S else estimate_s)

    def _set_mode(self, settings: VideoSettings) -> None:
        """Set the format, size and rate, in that order, and check them: drivers round silently."""
        capture = self._capture
        fourcc = (settings.pixel_format or "").upper().encode()
        if fourcc:
            capture.set(cv2.CAP_PROP_FOURCC, int.from_bytes(fourcc, "little"))
        size = (settings.width, settings.height)
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, settings.width or _PAL_SIZE[0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.height or _PAL_SIZE[1])
        if settings.fps:
            capture.set(cv2.CAP_PROP_FPS, settings.fps)

        got_fourcc = (int(capture.get(cv2.CAP_PROP_FOURCC)) & 0xFFFFFFFF).to_bytes(4, "little")
        width = int(capture.get(cv2.CAP_PROP_FRAME_WIDTH))
        height = int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
        fps = capture.get(cv2.CAP_PROP_FPS)
        if fourcc and got_fourcc != fourcc:
            refused = f"video.pixel_format {settings.pixel_format}"
        elif settings.width and (width, height) != size:
            refused = f"{settings.width}x{settings.height} (video.width, height and standard)"
        elif settings.fps and abs(fps / settings.fps - 1) > _FPS_TOLERANCE:
            refused = f"video.fps {settings.fps}"
        else:
            return
        raise BenchFault(
            f"{self._path} refused {refused} and gives {got_fourcc.decode('ascii', 'replace')} "
            f"{width}x{height} at {fps:.3g} fps. "
            f"`v4l2-ctl -d {self._path} --list-formats-ext` lists its modes."
        )


class Arrivals:
    """Tells when frames arrived, for sources that do not say.

    The time of the read will not do. While the host is held up, frames queue in the socket, and
    are then read in a rush, seconds old. A frame dated too late could be taken for the answer to a
    later key, while one dated too early only costs a wait. So dates advance at the source's own
    pace, and catch up with the clock only while reads have to wait, as the queue is then empty.
    """

    def __init__(self, opened_s: float) -> None:
        self._dated_s = opened_s
        self._read_s = opened_s
        self._periods_s: deque[float] = deque([_USUAL_PERIOD_S] * 3, maxlen=51)

    def date(self, read_s: float, waited_s: float) -> float:
        """When a frame arrived, given when its read ended and how long that read sat idle."""
        waited = waited_s >= _REAL_WAIT_S
        if waited:
            self._periods_s.append(read_s - self._read_s)
        step_s = median(self._periods_s) * (_GAIN if waited else _CREEP)
        self._read_s = read_s
        self._dated_s = min(read_s, self._dated_s + step_s)
        return self._dated_s
