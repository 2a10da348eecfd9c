"""Reads and writes picture files."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.errors import UsageError
from rig.userfiles import read_bytes, write_file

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


MOST_BYTES = 64 << 20
MOST_PIXELS = 64_000_000
_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp")


def read_picture(path: Path) -> NDArray[np.uint8]:
    data = read_bytes(path, MOST_BYTES)
    _check_size(path, *_promised_size(data))
    image = _decode(data, cv2.IMREAD_COLOR)
    if image is None:
        raise UsageError(f"{path} is not a picture, or is damaged. Give a PNG, JPEG or BMP file.")
    _check_size(path, *image.shape[1::-1])
    return image


def _promised_size(data: bytes) -> tuple[int, int]:
    """Width and height, learnt cheaply. A small PNG or JPEG file can unpack to gigabytes."""
    if data[12:16] == b"IHDR":
        return int.from_bytes(data[16:20]), int.from_bytes(data[20:24])
    eighth = _decode(data, cv2.IMREAD_REDUCED_GRAYSCALE_8) if data[:2] == b"\xff\xd8" else None
    return (0, 0) if eighth is None else (8 * eighth.shape[1], 8 * eighth.shape[0])


def _check_size(path: Path, width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise UsageError(
            f"{path} is {width}x{height}, over {MOST_PIXELS / 1e6:g} megapixels. Scale it down."
        )


def _decode(data: bytes, how: int) -> NDArray[np.uint8] | None:
    try:
        image = cv2.imdecode(np.frombuffer(data, np.uint8), how)
    except cv2.error:
        return None
    return None if image is None else np.asarray(image)


def check_picture_name(path: Path) -> None:
    """Refuse a bad name before the work whose result it is to hold."""
    if path.suffix.lower() not in _SUFFIXES:
        raise UsageError(
            f"Cannot tell a picture format from the name {path}. End it in .png, .jpg or .bmp."
        )


def write_picture(path: Path, image: NDArray[np.uint8]) -> None:
    check_picture_name(path)
    write_file(path, cv2.imencode(path.suffix, image)[1].tobytes())
