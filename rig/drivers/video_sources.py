"""Reads and dates the frames of a V4L2 device, or through PyAV those of a stream or a file."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Protocol, TypeVar

import numpy as np

from rig.drivers.devices import is_url, public_name
from rig.drivers.drain import OPEN_DEADLINE_S, READ_DEADLINE_S
from rig.drivers.settings import VideoSettings
from rig.drivers.v4l2 import Grabber
from rig.errors import BenchFault, UsageError
from rig.wires.boundary import Clock, Frame, Image

if TYPE_CHECKING:
    from av import VideoFrame

_Result = TypeVar("_Result")

_PROMPT = {"analyzeduration": "200000", "fpsprobesize": "0", "rtsp_flags": "prefer_tcp"}
"""FFmpeg would otherwise study up to 5 s of a stream before it hands over the first frame."""
_OLDEST_STAMP_S = 60.0

_USUAL_PERIOD_S = 1 / 25
_REAL_WAIT_S = 0.006
"""Longer than a thread waits for its turn at the interpreter."""
_GAIN = 2.0
"""While reads have to wait, dates catch up with the clock at this multiple of the source's pace."""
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


class _Decoder:
    """The pictures of a stream or a file. Opening raises `no_video`, and the last one `ended`."""

    def __init__(
        self, source: str, options: dict[str, str], no_video: Exception, ended: Exception
    ) -> None:
        import av  # It takes a tenth of a second, which a bench with a grabber should not pay.

        try:
            deadlines_s = (OPEN_DEADLINE_S, READ_DEADLINE_S)
            self._container = av.open(
                source, "r", options=options, timeout=deadlines_s, metadata_errors="replace"
            )
        except av.FFmpegError:
            raise no_video from None
        if not self._container.streams.video:
            self.close()
            raise no_video
        stream = self._container.streams.video[0]
        stream.thread_count = 1  # Each further decoding thread holds back a frame.
        self._packets = self._container.demux(stream)
        self._decoded: deque[VideoFrame] = deque()
        self._reformatter = av.video.reformatter.VideoReformatter()
        self._ended = ended

    def next_frame(self) -> "VideoFrame":
        """Wait for a frame. Those that cannot be decoded whole are passed over."""
        import av

        end_s = time.monotonic() + OPEN_DEADLINE_S
        while not self._decoded:
            try:
                packet = next(self._packets)
            except (StopIteration, av.FFmpegError):
                raise self._ended from None
            with suppress(av.FFmpegError):
                frames = packet.decode()
                if not packet.is_corrupt:
                    self._decoded += (frame for frame in frames if not frame.is_corrupt)
            if not self._decoded and time.monotonic() > end_s:
                raise self._ended
        return self._decoded.popleft()

    def picture(self, frame: "VideoFrame") -> Image:
        """A frame's pixels, the right way up even if a phone was held sideways."""
        pixels = self._reformatter.reformat(frame, format="bgr24").to_ndarray()
        return np.array(np.rot90(pixels, round(frame.rotation / 90)), np.uint8, order="C")

    def close(self) -> None:
        self._container.close()


class _Stream:
    def __init__(self, url: str, clock: Clock) -> None:
        name = f"{public_name(url)} (video.device)"
        self._clock = clock
        self._arrivals = Arrivals(clock.now_s())
        self._decoder = _Decoder(
            url,
            _PROMPT,
            BenchFault(
                f"No video comes from {name}. Check the URL, and that its server is running."
            ),
            BenchFault(f"The stream {name} stopped. Check its server and the network."),
        )

    def read(self) -> Frame:
        frame, waited_s = _with_idle_time(self._decoder.next_frame)
        arrived_s = self._arrivals.date(self._clock.now_s(), waited_s)
        return Frame(self._decoder.picture(frame), arrived_s)

    def close(self) -> None:
        self._decoder.close()


class _VideoFile:
    """A recording, which is played once at its own speed."""

    def __init__(self, path: str, clock: Clock) -> None:
        name = f"{path} (video.device)"
        self._clock = clock
        self._decoder = _Decoder(
            f"file:{path}",  # FFmpeg would take a colon in its name for the end of a protocol's.
            {},
            UsageError(f"{name} is not a video that FFmpeg can read."),
            BenchFault(f"The recording {name} has ended."),
        )
        self._first_s: float | None = None
        self._place_s = 0.0
        self._started_s = clock.now_s()

    def read(self) -> Frame:
        frame = self._decoder.next_frame()
        self._place_s = self._place_s + _USUAL_PERIOD_S if frame.pts is None else frame.time
        if self._first_s is None:
            self._first_s = self._place_s
        due_s = self._started_s + self._place_s - self._first_s
        self._clock.sleep(min(due_s - self._clock.now_s(), READ_DEADLINE_S))
        return Frame(self._decoder.picture(frame), min(due_s, self._clock.now_s()))

    def close(self) -> None:
        self._decoder.close()


class _Device:
    def __init__(self, path: str, settings: VideoSettings, clock: Clock) -> None:
        self._clock = clock
        self._arrivals = Arrivals(clock.now_s())
        self._stamp_s = 0.0
        self._grabber = Grabber(path, settings)

    def read(self) -> Frame | None:
        (image, stamp_s), waited_s = _with_idle_time(lambda: self._grabber.capture(READ_DEADLINE_S))
        if stamp_s and stamp_s == self._stamp_s:  # The same frame again.
            self._clock.sleep(0.01)
            return None
        self._stamp_s = stamp_s
        now_s, age_s = self._clock.now_s(), time.monotonic() - stamp_s
        estimate_s = self._arrivals.date(now_s, waited_s)
        return Frame(image, now_s - age_s if 0 <= age_s < _OLDEST_STAMP_S else estimate_s)

    def close(self) -> None:
        self._grabber.close()


def _with_idle_time(call: Callable[[], _Result]) -> tuple[_Result, float]:
    """Make a call, and say too how long the thread sat idle in it."""
    idle_s = time.monotonic() - time.thread_time()
    return call(), time.monotonic() - time.thread_time() - idle_s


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
