"""A camera's latest frames, kept in a small form in case they are wanted for a film."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from rig.wires.boundary import Frame, Image

MOST_KEPT_BYTES = 256 << 20


class _Kept(NamedTuple):
    arrived_s: float
    draw: Callable[[], Image]
    size_bytes: int


class KeptFrames:
    """The frames of the last so many seconds. Each is drawn only if it is asked for."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._kept: deque[_Kept] = deque()
        self._size_bytes = 0

    def add(self, arrived_s: float, draw: Callable[[], Image], size_bytes: int = 0) -> None:
        kept = self._kept
        kept.append(_Kept(arrived_s, draw, size_bytes))
        self._size_bytes += size_bytes
        # An old frame is still showing until the next one arrives.
        while len(kept) > 1 and (
            kept[1].arrived_s <= arrived_s - self._seconds or self._size_bytes > MOST_KEPT_BYTES
        ):
            self._size_bytes -= kept.popleft().size_bytes

    def since(self, time_s: float) -> Iterator[Frame]:
        """The frame that was showing at a time, and all that came later."""
        kept = list(self._kept)
        passed = sum(each.arrived_s <= time_s for each in kept)
        return (Frame(each.draw(), each.arrived_s) for each in kept[max(passed - 1, 0) :])
