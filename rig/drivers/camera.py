"""A real camera: a thread drains the source, so that the newest frame is always at hand."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import numpy as np

from rig.drivers.devices import public_name
from rig.drivers.kept_frames import KeptFrames
from rig.drivers.settings import VideoSettings
from rig.drivers.video_sources import OPEN_DEADLINE_S, READ_DEADLINE_S, Source, open_source
from rig.errors import BenchFault
from rig.wires.boundary import Clock, Frame

_GRACE_S = 1.0
"""How much longer we wait than a source should, so that its more exact complaint comes first."""
MOST_WAITING_BYTES = 512 << 20
"""The limit on the memory of frames that have been recorded, but not read yet."""
_REST = 2
"""Keeping a frame is followed by so many times as long a rest, which leaves the test its core."""


class DrainedCamera:
    """A Camera whose own thread makes every call to the source, as any of them may hang."""

    def __init__(
        self,
        name: str,
        opener: Callable[[], Source],
        clock: Clock,
        *,
        open_deadline_s: float = OPEN_DEADLINE_S + _GRACE_S,
        read_deadline_s: float = READ_DEADLINE_S + _GRACE_S,
    ) -> None:
        self._name = name
        self._clock = clock
        self._read_deadline_s = read_deadline_s
        self._changed = threading.Condition()
        self._newest: Frame | None = None
        self._waiting: deque[Frame] = deque()
        self._keep_until_s = float("-inf")
        self._overflowed = False
        self._failure: Exception | None = None
        self._closing = False
        self._stuck = False
        self._thread = threading.Thread(target=self._drain, args=[opener], name=name, daemon=True)
        self._thread.start()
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
        with self._changed:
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
            with self._changed:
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
            with self._changed:
                over.set()
                self._changed.notify_all()
            keeper.join(_GRACE_S)

    def close(self) -> None:
        self._closing = True
        self._thread.join(_GRACE_S if self._stuck else self._read_deadline_s)

    def _wait_for(self, after_s: float, deadline_s: float) -> Frame:
        def ready() -> Frame | None:
            if self._failure:
                raise self._failure
            return self._newest if self._newest and self._newest.arrived_s > after_s else None

        with self._changed:
            frame = self._changed.wait_for(ready, deadline_s)
        if frame is None:
            self._stuck = True
            raise BenchFault(
                f"No new frame came from {self._name} in {deadline_s:.0f} s. "
                "Check the grabber and its cables, and that this computer is not overloaded."
            )
        return frame

    def _drain(self, opener: Callable[[], Source]) -> None:
        try:
            with closing(opener()) as source:
                while not self._closing:
                    if frame := source.read():
                        self._hand_on(frame)
            raise BenchFault(f"{self._name} is closed.")
        except Exception as error:  # noqa: BLE001 - raised again in the thread that asks for a frame
            with self._changed:
                self._failure = error
                self._changed.notify_all()

    def _keep(self, kept: KeptFrames, over: threading.Event) -> None:
        """Keep the newest frame whenever there is one. A slow host so keeps fewer."""
        last: Frame | None = None

        def has_news() -> bool:
            return self._newest is not last or over.is_set() or self._closing

        while True:
            with self._changed:
                self._changed.wait_for(has_news)
                frame, is_last = self._newest, over.is_set() or self._closing
            began_s = time.thread_time()
            if frame and not (last and np.array_equal(frame.image, last.image)):
                kept.add(frame)
            if is_last:
                return
            last = frame
            over.wait(_REST * (time.thread_time() - began_s))

    def _waiting_bytes(self) -> int:
        return len(self._waiting) * self._newest.image.nbytes if self._newest else 0

    def _hand_on(self, frame: Frame) -> None:
        with self._changed:
            if frame.arrived_s <= self._keep_until_s:
                self._overflowed |= self._waiting_bytes() > MOST_WAITING_BYTES
                if not self._overflowed:
                    self._waiting.append(frame)
            self._newest = frame
            self._changed.notify_all()


def open_camera(settings: VideoSettings, clock: Clock) -> DrainedCamera:
    name = f"{public_name(settings.device or '')} (video.device)"
    return DrainedCamera(name, lambda: open_source(settings, clock), clock)
