"""A real camera: a thread drains the source, so that the newest frame is always at hand."""

import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager

import numpy as np

from rig.drivers.devices import public_name
from rig.drivers.drain import GRACE_S, OPEN_DEADLINE_S, READ_DEADLINE_S, Drain
from rig.drivers.kept_frames import KeptFrames
from rig.drivers.settings import VideoSettings
from rig.drivers.video_sources import Source, open_source
from rig.errors import BenchFault
from rig.wires.boundary import Clock, Frame

MOST_WAITING_BYTES = 512 << 20
"""The limit on the memory of frames that have been recorded, but not read yet."""
_REST = 2
"""After keeping a frame, its thread rests this many times as long, to leave the test its core."""


class DrainedCamera:
    """A Camera that a Drain fills."""

    def __init__(
        self,
        name: str,
        opener: Callable[[], Source],
        clock: Clock,
        *,
        open_deadline_s: float = OPEN_DEADLINE_S + GRACE_S,
        read_deadline_s: float = READ_DEADLINE_S + GRACE_S,
    ) -> None:
        self._name = name
        self._clock = clock
        self._read_deadline_s = read_deadline_s
        self._newest: Frame | None = None
        self._waiting: deque[Frame] = deque()
        self._keep_until_s = float("-inf")
        self._overflowed = False
        self._stuck = False
        self._drain = Drain(name, _frames_of(opener), self._hand_on, f"{name} is closed.")
        try:
            self._wait_for(float("-inf"), open_deadline_s)
        except BaseException:
            self.close()
            raise

    def frame(self, after_s: float) -> Frame:
        ahead_s = max(0.0, after_s - self._clock.now_s())
        # A frame that has stood for longer than the deadline shows a source that has stopped.
        fresh_s = self._clock.now_s() - self._read_deadline_s
        return self._wait_for(max(after_s, fresh_s), ahead_s + self._read_deadline_s)

    def frames(self, after_s: float, until_s: float) -> Iterator[Frame]:
        with self._drain.changed:
            self._keep_until_s, self._overflowed = until_s, False
            newest_s = self._newest.arrived_s if self._newest else after_s
        try:
            while self._waiting or newest_s <= until_s:
                if self._overflowed:
                    raise BenchFault(
                        f"Over {MOST_WAITING_BYTES >> 20} MB of frames from {self._name} were "
                        "waiting to be read. Record for less long, or on a faster computer."
                    )
                # Reading competes with capturing, so it is put off for as long as there is room.
                if newest_s <= until_s and self._waiting_bytes() <= MOST_WAITING_BYTES // 2:
                    newest_s = self.frame(newest_s).arrived_s
                elif (frame := self._waiting.popleft()).arrived_s > after_s:
                    yield frame
        finally:
            with self._drain.changed:
                self._keep_until_s = float("-inf")
                self._waiting.clear()

    @contextmanager
    def keeping(self, seconds: float) -> Iterator[KeptFrames]:
        kept, over = KeptFrames(seconds), threading.Event()
        keeper = threading.Thread(target=self._keep, args=[kept, over], name="film", daemon=True)
        keeper.start()
        try:
            yield kept
        finally:
            with self._drain.changed:
                over.set()
                self._drain.changed.notify_all()
            keeper.join(GRACE_S)

    def close(self) -> None:
        self._drain.close(GRACE_S if self._stuck else self._read_deadline_s)

    def _wait_for(self, after_s: float, deadline_s: float) -> Frame:
        def ready() -> Frame | None:
            if self._drain.failure:
                raise self._drain.failure
            return self._newest if self._newest and self._newest.arrived_s > after_s else None

        with self._drain.changed:
            frame = self._drain.changed.wait_for(ready, deadline_s)
        if frame is None:
            self._stuck = True
            raise BenchFault(
                f"No new frame came from {self._name} in {deadline_s:.0f} s. "
                "Check the grabber and its cables, and that this computer is not overloaded."
            )
        return frame

    def _keep(self, kept: KeptFrames, over: threading.Event) -> None:
        """Keep the newest frame whenever there is one. A slow host keeps fewer."""
        last: Frame | None = None

        def has_news() -> bool:
            return self._newest is not last or over.is_set() or self._drain.is_closing

        while True:
            with self._drain.changed:
                self._drain.changed.wait_for(has_news)
                frame, is_last = self._newest, over.is_set() or self._drain.is_closing
            began_s = time.thread_time()
            if frame and not (last and np.array_equal(frame.image, last.image)):
                kept.add(frame)
            if is_last:
                return
            last = frame
            over.wait(_REST * (time.thread_time() - began_s))

    def _waiting_bytes(self) -> int:
        return len(self._waiting) * self._newest.image.nbytes if self._newest else 0

    def _hand_on(self, frame: Frame | None) -> None:
        if frame is None:
            return
        if frame.arrived_s <= self._keep_until_s:
            self._overflowed |= self._waiting_bytes() > MOST_WAITING_BYTES
            if not self._overflowed:
                self._waiting.append(frame)
        self._newest = frame


def _frames_of(opener: Callable[[], Source]) -> Generator[Frame | None, None, None]:
    with closing(opener()) as source:
        while True:
            yield source.read()


def open_camera(settings: VideoSettings, clock: Clock) -> DrainedCamera:
    name = f"{public_name(settings.device or '')} (video.device)"
    return DrainedCamera(name, lambda: open_source(settings, clock), clock)
