"""The ways in which a grabber lays a picture out in a buffer, and how to decode each."""

from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.wires.boundary import Image

Bytes = NDArray[np.uint8]


class _Layout(NamedTuple):
    pixel_bytes: int
    lines_per_row: float
    """More than 1 where the colour follows the brightness, in lines of its own."""
    to_bgr: int | None


_UNCOMPRESSED = {
    "BGR3": _Layout(3, 1, None),
    "RGB3": _Layout(3, 1, cv2.COLOR_RGB2BGR),
    "YUYV": _Layout(2, 1, cv2.COLOR_YUV2BGR_YUYV),
    "UYVY": _Layout(2, 1, cv2.COLOR_YUV2BGR_UYVY),
    "NV12": _Layout(1, 1.5, cv2.COLOR_YUV2BGR_NV12),
    "NV21": _Layout(1, 1.5, cv2.COLOR_YUV2BGR_NV21),
    "YU12": _Layout(1, 1.5, cv2.COLOR_YUV2BGR_I420),
    "YV12": _Layout(1, 1.5, cv2.COLOR_YUV2BGR_YV12),
}
BEST_FIRST = (*_UNCOMPRESSED, "MJPG", "JPEG")
"""The formats that can be decoded. 411P must stay out: an EM28xx offers it, and scrambles it."""
_END_OF_JPEG = b"\xff\xd9"


class PixelFormat(NamedTuple):
    fourcc: str
    width: int
    height: int
    line_bytes: int
    woven: bool
    """Whether the even and the odd lines come from two fields."""

    def decode(self, data: Bytes) -> Image | None:
        """A copy of the picture in a buffer, or None if it is not all there."""
        layout = _UNCOMPRESSED.get(self.fourcc)
        if layout is None:
            # The decoder would paint the missing part of a JPEG grey.
            is_whole = _END_OF_JPEG in data.tobytes()
            return cast(Image | None, cv2.imdecode(data, cv2.IMREAD_COLOR)) if is_whole else None
        count, used = int(self.height * layout.lines_per_row), self.width * layout.pixel_bytes
        stride = max(self.line_bytes, used)
        if len(data) < count * stride:
            return None
        lines = data[: count * stride].reshape(count, stride)[:, :used]
        if self._has_marks and not self._mark(data).any():
            lines = lines[::2].repeat(2, axis=0)[:count]
        pixels = lines.reshape(count, self.width, layout.pixel_bytes)
        if layout.to_bgr is None:
            return pixels.copy()
        return cast(Image, cv2.cvtColor(pixels, layout.to_bgr))

    def mark(self, buffer: Bytes) -> None:
        """Blank a line of a buffer's second field, so that `decode` can tell whether one came.

        A Spectrum's fields are all alike. An EM28xx that takes them for top fields ends a buffer
        at each, leaves an old picture in the odd lines, and calls the buffer full.
        """
        if self._has_marks:
            self._mark(buffer)[:] = 0

    @property
    def _has_marks(self) -> bool:
        # In these two, zeros are no colour that video can have.
        return self.woven and self.fourcc in ("YUYV", "UYVY")

    def _mark(self, buffer: Bytes) -> Bytes:
        start = (self.height // 2 | 1) * max(self.line_bytes, 2 * self.width)
        return buffer[start : start + 2 * self.width]
