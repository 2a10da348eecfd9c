"""Picture files."""

from pathlib import Path

import cv2
import numpy as np

from rig.errors import UsageError
from rig.userfiles import read_bytes
from rig.wires.ends import Image

MOST_BYTES = 64 << 20
MOST_PIXELS = 64_000_000


def read_picture(path: Path) -> Image:
    data = read_bytes(path, MOST_BYTES)
    try:
        image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    except cv2.error:
        image = None
    if image is None:
        raise UsageError(f"{path} is not a picture, or is damaged. Give a PNG, JPEG or BMP file.")
    height, width = image.shape[:2]
    if width * height > MOST_PIXELS:
        raise UsageError(f"{path} is {width}x{height}, which is over 64 megapixels. Scale it down.")
    return np.asarray(image)


def check_picture_name(path: Path) -> None:
    """So that a bad name is refused before the work whose result it is to hold."""
    if not cv2.haveImageWriter(f"picture{path.suffix}"):
        raise UsageError(f"Cannot tell a picture format from the name {path}. End it in .png.")


def write_picture(path: Path, image: Image) -> None:
    check_picture_name(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
