"""Golden screens, and the .scr and .png files that keep them."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.errors import UsageError
from rig.screen.bitmap import COLOURS, UNREAD
from rig.spectrum.cells import CELL_PIXELS, CELLS, COLUMNS, HEIGHT, WIDTH, Flags, by_cell, by_line
from rig.spectrum.display import BRIGHT, FLASH, PIXEL_BYTES, display_file, shades_of
from rig.userfiles import read_bytes, write_file
from rig.userfiles.pictures import OPAQUE, read_png
from rig.vision.locate.paper import locate_in_screenshot
from rig.vision.planes import LIT
from rig.wires.boundary import Image

SCR, PNG = ".scr", ".png"

_SCR_BYTES = PIXEL_BYTES + CELLS
_PLUS3_MARK, _PLUS3_HEADER_BYTES = b"PLUS3DOS", 128
_MOST_BYTES = 64 << 10
_LEVELS = np.array([205, 255, 230], np.uint8)
"""Of red, green and blue in a PNG: plain, BRIGHT, and last, as UNREAD is -1, either."""
_BRIGHTEST_PLAIN, _DIMMEST_BRIGHT, _ONE_LEVEL, _BRIGHTEST_BLACK = 220, 245, 24, 80


@dataclass(frozen=True, eq=False)
class Golden:
    """A screen as it should be. All its arrays are by cell."""

    colours: NDArray[np.uint8]
    """64 x cells, with at most two to a cell."""
    flashed: NDArray[np.uint8]
    """The same in FLASH's other phase."""
    bright: NDArray[np.int8]
    """For each cell 0 or 1; or UNREAD, if either will do."""
    given: Flags
    """64 x cells: False where any colour will do."""

    @classmethod
    def of_display(cls, display: bytes) -> "Golden":
        one, other = (by_cell(shades_of(display, swapped)) for swapped in (False, True))
        bright = (one[0] >= COLOURS).astype(np.int8)
        return cls(one % COLOURS, other % COLOURS, bright, np.ones(one.shape, np.bool_))

    def picture(self, flashed: bool = False) -> Image:
        colours = self.flashed if flashed else self.colours
        levels = np.broadcast_to(_LEVELS[self.bright], colours.shape)
        image: Image = LIT[by_line(colours)] * by_line(levels)[..., None]
        return image


def check_screen_name(path: Path) -> None:
    """Refuse a bad name before the work whose result it is to hold."""
    if path.suffix.lower() not in (SCR, PNG):
        raise UsageError(f"Cannot tell a screen's format from the name {path}. Use .scr or .png.")


def read_golden(path: Path) -> Golden:
    check_screen_name(path)
    return _read_scr(path) if path.suffix.lower() == SCR else _read_picture(path)


def write_golden(path: Path, golden: Golden) -> str | None:
    """Save a screen, and return a warning if it holds guesses.

    A .png has no FLASH. A .scr cannot say that a pixel is not given.
    """
    unknown = int((~golden.given).sum())
    if path.suffix.lower() == SCR:
        write_file(path, _display(golden))
        caution = (
            f"{unknown:,} of the pixels in {path} were unknown, and have the likeliest colour."
        )
        return caution if unknown else None
    image = golden.picture()
    if unknown:
        image = np.dstack([image, by_line(golden.given) * np.uint8(OPAQUE)])
    write_file(path, cv2.imencode(PNG, image)[1].tobytes())
    return None


def _read_scr(path: Path) -> Golden:
    data = read_bytes(path, _MOST_BYTES)
    if data.startswith(_PLUS3_MARK) and len(data) > _SCR_BYTES:
        data = data[_PLUS3_HEADER_BYTES:][:_SCR_BYTES]
    if len(data) != _SCR_BYTES:
        raise UsageError(
            f"{path} has {len(data):,} bytes, but a Spectrum's screen has {_SCR_BYTES:,}. "
            "Save it as a plain .scr, with its colours."
        )
    return Golden.of_display(data)


def _read_picture(path: Path) -> Golden:
    paper = _paper_of(read_png(path), path)
    blue, green, red, opacity = (by_cell(paper[..., channel]) for channel in range(4))
    given, level = opacity > OPAQUE // 2, np.max([blue, green, red], axis=0)
    if not given.any():
        raise UsageError(f"{path} is all transparent, so any screen would match it.")
    lit = given & (level > _BRIGHTEST_BLACK)
    colours = np.asarray(
        lit * sum(bit * (on > level // 2) for bit, on in ((1, blue), (2, red), (4, green))),
        np.uint8,
    )
    lowest, highest = np.where(given, colours, COLOURS).min(axis=0), colours.max(axis=0)
    if len(clashes := np.flatnonzero((given & (colours != lowest) & (colours != highest)).T)):
        row, column = divmod(int(clashes[0]) // CELL_PIXELS, COLUMNS)
        raise UsageError(
            f"{path} has three colours in the cell at row {row}, column {column}, which a Spectrum "
            "cannot show. Correct the cell, or make it transparent."
        )
    colours = np.where(given, colours, highest)
    return Golden(colours, colours, _bright((level * lit).max(axis=0)), given)


def _paper_of(image: NDArray[np.uint8], path: Path) -> NDArray[np.uint8]:
    """The 192 x 256 pixels of the paper, out of any border and zoom."""
    height, width = image.shape[:2]
    if (height, width) == (HEIGHT, WIDTH):
        return image
    if (geometry := locate_in_screenshot(np.ascontiguousarray(image[..., :3]))) is None:
        raise UsageError(
            f"{path} is {width}x{height}, and is not an exact screenshot at a usual size. "
            "Save the paper alone, as 256x192."
        )
    (left, top), _, (right, bottom), _ = geometry.corners.astype(int)
    zoom = (right - left) // WIDTH
    return image[top:bottom:zoom, left:right:zoom]


def _bright(levels: NDArray[np.uint8]) -> NDArray[np.int8]:
    """Each cell's BRIGHT from its highest level. Palettes differ, so only clear cases count.

    An artist may draw plain colours at full strength, so that is BRIGHT only beside a dimmer one.
    """
    dimmest = int(levels[levels > 0].min(initial=255))
    plain = (levels > 0) & (levels <= min(_BRIGHTEST_PLAIN, dimmest + _ONE_LEVEL))
    bright = (levels >= _DIMMEST_BRIGHT) & (dimmest < _DIMMEST_BRIGHT)
    return np.select([plain, bright], [0, 1], UNREAD).astype(np.int8)


def _display(golden: Golden) -> bytes:
    """The display file. Paper is each cell's commoner colour."""
    colours, flashed = golden.colours, golden.flashed
    lowest, highest = colours.min(axis=0), colours.max(axis=0)
    paper = np.where((colours == highest).mean(axis=0) > 0.5, highest, lowest)
    flashing = (colours != flashed).any(axis=0)
    ink = np.where(lowest == highest, flashed[0], lowest + highest - paper)
    attributes = ink | paper << 3 | BRIGHT * (golden.bright == 1) | FLASH * flashing
    return display_file(by_line(colours != paper), attributes)
