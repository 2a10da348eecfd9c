"""PNG files of Spectrum pixels, as artists and emulators save them."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.errors import UsageError
from rig.userfiles import read_bytes

OPAQUE = 255

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_MOST_BYTES = 16 << 20
_LONGEST_SIDE = 4096
_GREY, _GREY_KEY = 0, b"\0\0\0\2tRNS"


def read_png(path: Path) -> NDArray[np.uint8]:
    """Height x width x (blue, green, red, opacity), whatever the file's depth and palette."""
    data = read_bytes(path, _MOST_BYTES)
    if not data.startswith(_SIGNATURE):
        raise UsageError(f"{path} is not a PNG file. Save it as one.")
    width, height = int.from_bytes(data[16:20]), int.from_bytes(data[20:24])
    if max(width, height) > _LONGEST_SIDE:
        raise UsageError(f"{path} is {width}x{height}, over the limit of {_LONGEST_SIDE} a side.")
    try:
        decoded = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    except cv2.error:
        decoded = None
    if decoded is None:
        raise UsageError(f"{path} is damaged. Save it again.")
    image: NDArray[np.integer] = np.atleast_3d(decoded).view(decoded.dtype.str)
    if image.shape[2] < 4:
        opacity = _opacity_by_key(data, image[..., 0])
        image = np.dstack([np.broadcast_to(image, (height, width, 3)), opacity])
    return np.asarray(image >> 8 * (image.itemsize - 1), np.uint8)


def _opacity_by_key(data: bytes, first: NDArray[np.integer]) -> NDArray[np.integer]:
    """The opacity of a PNG with no alpha. OpenCV misses a grey one's transparent level."""
    full, place = np.iinfo(first.dtype).max, data.find(_GREY_KEY, 0, data.find(b"IDAT"))
    opacity = np.full_like(first, full)
    if data[25] == _GREY and place > 0:
        key = int.from_bytes(data[place + len(_GREY_KEY) :][:2])
        opacity[first == key * full // (2 ** data[24] - 1)] = 0
    return opacity
