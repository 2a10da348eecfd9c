"""Reads and writes picture files. As in OpenCV, a pixel is blue, green and red."""

import io
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from PIL.ImageFile import ImageFile
from PIL.PngImagePlugin import PngInfo

from rig.errors import UsageError
from rig.userfiles.files import read_bytes, write_file

OPAQUE = 255
_MOST_BYTES = 64 << 20
_MOST_PIXELS = 64_000_000
_LONGEST_PNG_SIDE = 4096
_FORMATS_READ = ("PNG", "JPEG", "BMP", "WEBP", "TIFF", "GIF", "PPM")
_SUFFIXES_WRITTEN = (".png", ".jpg", ".jpeg", ".bmp")
_SCALES = {"L;2": 85, "L;4": 17, "RGB;16B": 1 / 256}
"""Pillow scales the pixels of these kinds of PNG to 8 bits, but not their transparent colour."""


def read_picture(path: Path) -> NDArray[np.uint8]:
    """Read a capture or a photograph, the right way up: height x width x 3."""
    with _opened(path, _FORMATS_READ, "a picture") as picture:
        ImageOps.exif_transpose(picture, in_place=True)
        return np.asarray(cv2.cvtColor(_rgba(picture), cv2.COLOR_RGBA2BGR))


def read_png(path: Path) -> NDArray[np.uint8]:
    """Read a PNG of Spectrum pixels, of any depth: height x width x (blue, green, red, opacity)."""
    with _opened(path, ("PNG",), "a PNG file") as picture:
        if max(picture.size) > _LONGEST_PNG_SIDE:
            raise UsageError(
                f"{path} is {picture.width}x{picture.height}, "
                f"over the limit of {_LONGEST_PNG_SIDE} a side."
            )
        if "transparency" in picture.info and (scale := _SCALES.get(str(picture.tile[0][3]))):
            key = np.multiply(picture.info["transparency"], scale).astype(int).tolist()
            picture.info["transparency"] = tuple(key) if picture.mode == "RGB" else key
        return np.asarray(cv2.cvtColor(_rgba(picture), cv2.COLOR_RGBA2BGRA))


class PngNotes(NamedTuple):
    """What a PNG says besides its pixels."""

    text: Mapping[str, str]
    is_grey: bool
    """Whether it is of a kind that cannot hold colour."""


def read_png_notes(path: Path) -> PngNotes:
    with _opened(path, ("PNG",), "a PNG file") as picture:
        picture.load()  # An editor may move the text to after the pixels.
        text = {str(key): value for key, value in picture.info.items() if isinstance(value, str)}
        return PngNotes(text, picture.mode not in ("RGB", "RGBA", "P"))


def write_png(path: Path, image: NDArray[np.uint8], text: Mapping[str, str]) -> None:
    """Save pixels of blue, green, red and opacity, with a text chunk for each key."""
    chunks, file = PngInfo(), io.BytesIO()
    for key, value in text.items():
        chunks.add_text(key, value, zip=True)
    picture = Image.fromarray(cv2.cvtColor(image, cv2.COLOR_BGRA2RGBA))
    is_opaque = image[..., 3].min() == OPAQUE
    (picture.convert("RGB") if is_opaque else picture).save(file, "PNG", pnginfo=chunks)
    write_file(path, file.getvalue())


def check_picture_name(path: Path) -> None:
    """Refuse a name that gives no format. Call it before any long work on the picture."""
    if path.suffix.lower() not in _SUFFIXES_WRITTEN:
        raise UsageError(
            f"Cannot tell a picture format from the name {path}. End it in .png, .jpg or .bmp."
        )


def write_picture(path: Path, image: NDArray[np.uint8]) -> None:
    check_picture_name(path)
    write_file(path, cv2.imencode(path.suffix, image)[1].tobytes())


@contextmanager
def _opened(path: Path, formats: tuple[str, ...], wanted: str) -> Iterator[ImageFile]:
    """Open a picture and check its size before decoding: a small file can unpack to gigabytes."""
    too_large = f"over {_MOST_PIXELS / 1e6:g} megapixels. Scale it down."
    data = io.BytesIO(read_bytes(path, _MOST_BYTES))
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(data, formats=formats) as picture,
        ):
            if picture.width * picture.height > _MOST_PIXELS:
                raise UsageError(f"{path} is {picture.width}x{picture.height}, {too_large}")
            yield picture
    except Image.DecompressionBombError:
        raise UsageError(f"{path} is {too_large}") from None
    except (OSError, SyntaxError, ValueError, EOFError, IndexError):
        raise UsageError(
            f"{path} is not {wanted}, or is damaged. Save it again, as a PNG."
        ) from None


def _rgba(picture: Image.Image) -> NDArray[np.uint8]:
    if not picture.mode.startswith("I"):
        return np.asarray(picture.convert("RGBA"))
    # Pillow would clip a grey of 16 bits, where it must be scaled.
    grey = np.asarray(picture)
    opacity = np.where(grey == picture.info.get("transparency", -1), 0, OPAQUE)
    return np.dstack([grey >> 8, grey >> 8, grey >> 8, opacity]).astype(np.uint8)
