"""A camera's latest frames, kept in a small form in case they are wanted for a film."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from rig.wires.boundary import Frame

MOST_KEPT_BYTES = 256 << 20
_KEPT_AS = (
    *(cv2.IMWRITE_JPEG_QUALITY, 92),
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
)


class _Kept(NamedTuple):
    arrived_s: float
    jpeg: cv2.typing.MatLike


class KeptFrames:
    """PastFrames of the last so many seconds, as JPEG files."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._kept: deque[_Kept] = deque()
        self._size_bytes = 0

    def add(self, frame: Frame) -> None:
        kept, oldest_s = self._kept, frame.arrived_s - self._seconds
        kept.append(_Kept(frame.arrived_s, cv2.imencode(".jpg", frame.image, _KEPT_AS)[1]))
        self._size_bytes += kept[-1].jpeg.nbytes
        # An old frame is still showing until the next one arrives.
        while len(kept) > 1 and (
            kept[1].arrived_s <= oldest_s or self._size_bytes > MOST_KEPT_BYTES
        ):
            self._size_bytes -= kept.popleft().jpeg.nbytes

    def since(self, time_s: float) -> Iterator[Frame]:
        kept = list(self._kept)
        passed = sum(each.arrived_s <= time_s for each in kept)
        for arrived_s, jpeg in kept[max(passed - 1, 0) :]:
            yield Frame(np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR)), arrived_s)
