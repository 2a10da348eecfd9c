"""Golden screens, and the .scr and .png files that keep them."""

import json
from base64 import b64decode, b64encode
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rig.errors import UsageError
from rig.screen.bitmap import COLOURS
from rig.spectrum.cells import CELL_PIXELS, CELLS, COLUMNS, HEIGHT, WIDTH, Flags, by_cell, by_line
from rig.spectrum.display import BRIGHT, FLASH, PIXEL_BYTES, display_file, shades_of
from rig.userfiles import read_bytes, write_file
from rig.userfiles.pictures import OPAQUE, read_png, read_png_notes, write_png
from rig.vision.golden.palette import FULL_LEVEL, name_bright, name_colours
from rig.vision.locate.paper import locate_in_screenshot
from rig.vision.planes import LIT
from rig.wires.boundary import Image

SCR, PNG = ".scr", ".png"

_SCR_BYTES = PIXEL_BYTES + CELLS
_PLUS3_MARK, _PLUS3_HEADER_BYTES = b"PLUS3DOS", 128
_MOST_BYTES = 64 << 10
_LEVELS = np.array([205, 255, 230], np.uint8)
"""Of red, green and blue in a PNG: plain, BRIGHT, and last, as UNREAD is -1, either."""
_CHUNK, _CHUNK_FORMAT = "spectrum-rig", 1
"""The text chunk in which a PNG keeps what a picture cannot show."""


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
    holds_flash: Flags
    """For each cell, whether it is known to flash or to be steady. One picture does not tell."""

    @classmethod
    def of_display(cls, display: bytes) -> "Golden":
        one, other = (by_cell(shades_of(display, swapped)) for swapped in (False, True))
        bright = (one[0] >= COLOURS).astype(np.int8)
        given = np.ones(one.shape, np.bool_)
        return cls(one % COLOURS, other % COLOURS, bright, given, given[0])

    @classmethod
    def of_picture(
        cls, colours: NDArray[np.uint8], bright: NDArray[np.int8], given: Flags
    ) -> "Golden":
        """A screen that was seen at one moment, so that its FLASH is not known."""
        return cls(colours, colours, bright, given, np.zeros(CELLS, np.bool_))

    @property
    def flashing(self) -> Flags:
        """For each cell, whether it has FLASH and two colours to show it with."""
        flashing: Flags = (self.colours != self.flashed).any(axis=0)
        return flashing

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

    A .scr cannot say that a pixel is not given, nor that FLASH is not known.
    """
    unknown = int((~golden.given).sum())
    if path.suffix.lower() == SCR:
        write_file(path, _display(golden))
        caution = (
            f"{unknown:,} of the pixels in {path} were unknown, and have the likeliest colour."
        )
        return caution if unknown else None
    chunk = {
        "format": _CHUNK_FORMAT,
        "screen": b64encode(_display(golden)).decode(),
        "flash": bool(golden.holds_flash.all()),
    }
    image = np.dstack([golden.picture(), by_line(golden.given) * np.uint8(OPAQUE)])
    write_png(path, image, {_CHUNK: json.dumps(chunk)})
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
    image, notes = read_png(path), read_png_notes(path)
    paper = _paper_of(image, path)
    pixels = np.dstack([by_cell(paper[..., channel]) for channel in range(3)])
    if not (given := by_cell(paper[..., 3]) > OPAQUE // 2).any():
        raise UsageError(f"{path} is all transparent, so any screen would match it.")
    colours = np.zeros(given.shape, np.uint8)
    colours[given] = name_colours(pixels[given], path, notes.is_grey)
    lowest, highest = np.where(given, colours, COLOURS).min(axis=0), colours.max(axis=0)
    if len(clashes := np.flatnonzero((given & (colours != lowest) & (colours != highest)).T)):
        row, column = divmod(int(clashes[0]) // CELL_PIXELS, COLUMNS)
        raise UsageError(
            f"{path} has three colours in the cell at row {row}, column {column}, which a Spectrum "
            "cannot show. Correct the cell, or make it transparent."
        )
    levels = (pixels.max(axis=2) * (colours > 0)).max(axis=0)
    drawn = Golden.of_picture(np.where(given, colours, highest), name_bright(levels), given)
    if _CHUNK not in notes.text:
        return drawn
    written = _read_chunk(notes.text[_CHUNK], path)
    # An editor may keep the chunk, so it speaks only for the cells that are still as it has them.
    kept = ((colours == written.colours) | ~given).all(axis=0)
    return replace(
        drawn,
        colours=np.where(kept, written.colours, drawn.colours),
        flashed=np.where(kept, written.flashed, drawn.colours),
        bright=np.where(kept & (written.bright == 1) & (levels >= FULL_LEVEL), 1, drawn.bright),
        holds_flash=kept & written.holds_flash,
    )


def _read_chunk(text: str, path: Path) -> Golden:
    """The screen that the rig wrote into a PNG, whatever has been done to its pixels since."""
    with suppress(ValueError, RecursionError):
        match json.loads(text):
            case {"format": int(number)} if number != _CHUNK_FORMAT:
                raise UsageError(
                    f"{path} has format {number}; this rig reads {_CHUNK_FORMAT}. "
                    "Upgrade spectrum-rig."
                )
            case {"format": int(), "screen": str(screen), "flash": bool(holds_flash)}:
                if len(display := b64decode(screen)) == _SCR_BYTES:
                    golden = Golden.of_display(display)
                    return replace(golden, holds_flash=golden.holds_flash & holds_flash)
    raise UsageError(f"The text chunk {_CHUNK!r} in {path} is damaged. Make the file again.")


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


def _display(golden: Golden) -> bytes:
    """The display file. Paper is each cell's commoner colour."""
    colours, flashed = golden.colours, golden.flashed
    lowest, highest = colours.min(axis=0), colours.max(axis=0)
    paper = np.where((colours == highest).mean(axis=0) > 0.5, highest, lowest)
    ink = np.where(lowest == highest, flashed[0], lowest + highest - paper)
    attributes = ink | paper << 3 | BRIGHT * (golden.bright == 1) | FLASH * golden.flashing
    return display_file(by_line(colours != paper), attributes)
