"""Golden screens, and the .scr and .png files that keep them."""

import json
from base64 import b64decode, b64encode
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rig.errors import UsageError
from rig.screen.bitmap import COLOURS, UNREAD
from rig.spectrum.cells import (
    CELL,
    CELLS,
    COLUMNS,
    HEIGHT,
    WIDTH,
    Flags,
    by_cell,
    by_line,
    cell_lines,
)
from rig.spectrum.display import (
    BORDER_PX,
    BRIGHT,
    FLASH,
    PAPER_AREA,
    PICTURE_SHAPE,
    PIXEL_BYTES,
    Shades,
    display_file,
    shades_of,
)
from rig.userfiles import read_bytes, write_file
from rig.userfiles.pictures import OPAQUE, read_png, read_png_notes, write_png
from rig.vision.golden.palette import FULL_LEVEL, name_bright, name_colours
from rig.vision.locate.paper import locate_in_screenshot
from rig.vision.planes import LIT
from rig.wires.boundary import Image
from rig.wording import cells_at

SCR, PNG = ".scr", ".png"

_SCR_BYTES = PIXEL_BYTES + CELLS
_PLUS3_MARK, _PLUS3_HEADER_BYTES = b"PLUS3DOS", 128
_MOST_BYTES = 64 << 10
_LEVELS = np.array([205, 255, 230], np.uint8)
"""Of red, green and blue in a PNG: plain, BRIGHT, and last, as UNREAD is -1, either."""
_UNKNOWN_GREY = 96
_CHUNK = "spectrum-rig"
"""The text chunk in which a PNG keeps what a picture cannot show."""
_PLAIN_FORMAT, _STRIPED_FORMAT = 1, 2
_SCREEN_BYTES = {_PLAIN_FORMAT: _SCR_BYTES, _STRIPED_FORMAT: 2 * PIXEL_BYTES}
"""A chunk's screen has an attribute for each cell, or for each line of each cell."""


@dataclass(frozen=True, eq=False)
class Golden:
    """A screen as it should be. Its arrays are by cell, but for the border."""

    colours: NDArray[np.uint8]
    """64 x cells, with at most two to each line of a cell."""
    flashed: NDArray[np.uint8]
    """The same in FLASH's other phase."""
    bright: NDArray[np.int8]
    """64 x cells: 0 or 1; or UNREAD, if either will do. It is the same all along a line."""
    given: Flags
    """64 x cells: False where any colour will do."""
    holds_flash: Flags
    """For each cell, whether it is known to flash or to be steady. One picture does not tell."""
    border: NDArray[np.int8] | None = None
    """The colours of the whole picture, with UNREAD on the paper and where any will do."""

    @classmethod
    def of_display(cls, display: bytes) -> "Golden":
        return cls.of_phases(shades_of(display), shades_of(display, flash_swapped=True))

    @classmethod
    def of_phases(cls, shades: Shades, flashed: Shades) -> "Golden":
        """The screen that has these 192 x 256 shades in the two phases of FLASH."""
        one, other = by_cell(shades), by_cell(flashed)
        lines = np.bitwise_or.reduce(cell_lines(one | other), axis=1)
        bright = _bright_of_lines(lines >= COLOURS, lines % COLOURS > 0)
        given = np.ones(one.shape, np.bool_)
        return cls(one % COLOURS, other % COLOURS, bright, given, given[0])

    @classmethod
    def of_picture(
        cls, colours: NDArray[np.uint8], bright: NDArray[np.int8], given: Flags
    ) -> "Golden":
        """A screen that was seen at one moment, so that its FLASH is not known."""
        return cls(colours, colours, bright, given, np.zeros(CELLS, np.bool_))

    @cached_property
    def flashing(self) -> Flags:
        """For each cell, whether it has FLASH and two colours to show it with."""
        flashing: Flags = (self.colours != self.flashed).any(axis=0)
        return flashing

    @cached_property
    def striped(self) -> Flags:
        """For each cell, whether one attribute is too few for it."""
        changes = self.colours != self.flashed
        is_flat = np.ptp(self.colours, axis=0) == 0
        return np.asarray(
            _has_three_colours(self.colours)
            | _has_three_colours(self.flashed)
            | is_flat & (np.ptp(self.flashed, axis=0) > 0)
            | (changes != changes[0]).any(axis=0)
            | (self.bright != self.bright[0]).any(axis=0)
        )

    def picture(self, flashed: bool = False) -> Image:
        """The paper, within the border if it has one."""
        colours = self.flashed if flashed else self.colours
        paper: Image = LIT[by_line(colours)] * by_line(_LEVELS[self.bright])[..., None]
        return paper if self.border is None else within_border(paper, self.border)


def _has_three_colours(colours: NDArray[np.uint8]) -> Flags:
    """For each group of pixels down the first axis, whether it has more than two colours."""
    others = (colours != colours.min(axis=0)) & (colours != colours.max(axis=0))
    return np.asarray(others.any(axis=0))


def within_border(paper: Image, border: NDArray[np.int8]) -> Image:
    """Draw a border round a picture of the paper. What is unknown of it is grey."""
    picture: Image = np.vstack([LIT * _LEVELS[0], [_UNKNOWN_GREY] * 3]).astype(np.uint8)[border]
    picture[PAPER_AREA] = paper
    return picture


def check_screen_name(path: Path) -> None:
    """Refuse a bad name before the work whose result it is to hold."""
    if path.suffix.lower() not in (SCR, PNG):
        raise UsageError(f"Cannot tell a screen's format from the name {path}. Use .scr or .png.")


def read_golden(path: Path) -> Golden:
    check_screen_name(path)
    return _read_scr(path) if path.suffix.lower() == SCR else _read_picture(path)


def write_golden(path: Path, golden: Golden) -> str | None:
    """Save a screen, and return a warning if it holds guesses.

    A .scr cannot say that a pixel is not given, nor that FLASH is not known. It has no border.
    """
    if path.suffix.lower() == SCR:
        require_no_stripes(path, golden.striped & golden.given.any(axis=0))
        write_file(path, _display(golden))
        unknown = int((~golden.given).sum())
        caution = (
            f"{unknown:,} of the pixels in {path} were unknown, and have the likeliest colour."
        )
        return caution if unknown else None
    is_striped = golden.striped.any()
    chunk = {
        "format": _STRIPED_FORMAT if is_striped else _PLAIN_FORMAT,
        "screen": b64encode(_striped_display(golden) if is_striped else _display(golden)).decode(),
        "flash": bool(golden.holds_flash.all()),
    }
    given = by_line(golden.given)
    if golden.border is not None:
        given = np.pad(given, BORDER_PX) | (golden.border != UNREAD)
    image = np.dstack([golden.picture(), given * np.uint8(OPAQUE)])
    write_png(path, image, {_CHUNK: json.dumps(chunk)})
    return None


def require_no_stripes(name: Path, striped: Flags) -> None:
    """Raise UsageError if there are striped cells to go in a .scr."""
    if striped.any():
        raise UsageError(
            f"A .scr cannot hold multicolour, and the screen has it in {name_cells(striped)}. "
            f"Use a .png in place of {name}."
        )


def name_cells(cells: Flags) -> str:
    return cells_at([divmod(number, COLUMNS) for number in cells.nonzero()[0].tolist()])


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
    notes = read_png_notes(path)
    image = _at_usual_size(read_png(path), path, is_ours=_CHUNK in notes.text)
    is_opaque = image[..., 3] > OPAQUE // 2
    if not is_opaque.any():
        raise UsageError(f"{path} is all transparent, so any screen would match it.")
    named = np.full(is_opaque.shape, UNREAD, np.int8)
    named[is_opaque] = name_colours(image[is_opaque, :3], path, notes.is_grey)
    levels = np.maximum.reduce([image[..., channel] for channel in range(3)]) * (named > 0)
    has_border = len(image) > HEIGHT
    paper = PAPER_AREA if has_border else np.s_[:, :]
    drawn = _drawn(by_cell(named[paper]), by_cell(levels[paper]), path)
    if has_border:
        named[paper] = UNREAD
        drawn = replace(drawn, border=named)
    if _CHUNK not in notes.text:
        return drawn
    written = _read_chunk(notes.text[_CHUNK], path)
    # An editor may keep the chunk, so it speaks only for the cells that are still as it has them.
    kept = ((drawn.colours == written.colours) | ~drawn.given).all(axis=0)
    lines = cell_lines(by_cell(levels[paper])).max(axis=1).repeat(CELL, axis=0)
    brightest = np.where(written.striped, lines, lines.max(axis=0))
    is_bright = kept & (written.bright == 1) & (brightest >= FULL_LEVEL)
    return replace(
        drawn,
        colours=np.where(kept, written.colours, drawn.colours),
        flashed=np.where(kept, written.flashed, drawn.colours),
        bright=np.where(is_bright, np.int8(1), drawn.bright),
        holds_flash=kept & written.holds_flash,
    )


def _drawn(colours: NDArray[np.int8], levels: NDArray[np.uint8], path: Path) -> Golden:
    """The paper of a PNG, from each pixel's colour, or UNREAD, and its highest level."""
    given = colours != UNREAD
    # What is not given takes a colour that is there already, so as to add none.
    of_lines = cell_lines(colours).max(axis=1).repeat(CELL, axis=0)
    filler = np.where(of_lines == UNREAD, colours.max(axis=0).clip(min=0), of_lines)
    filled = np.where(given, colours, filler).astype(np.uint8)
    if (clashes := _has_three_colours(cell_lines(filled).swapaxes(0, 1)).any(axis=0)).any():
        row, column = divmod(int(clashes.argmax()), COLUMNS)
        raise UsageError(
            f"{path} has three colours on a line of the cell at row {row}, column {column}, which "
            "a Spectrum cannot show. Correct the cell, or make it transparent."
        )
    by_lines = name_bright(cell_lines(levels).max(axis=1))
    # An artist may put a BRIGHT ink on a plain paper, which is no sign of stripes.
    by_pixels = cell_lines(name_bright(levels))
    is_mixed = ((by_pixels == 0).any(axis=1) & (by_pixels == 1).any(axis=1)).any(axis=0)
    is_striped = (by_lines == 0).any(axis=0) & (by_lines == 1).any(axis=0) & ~is_mixed
    bright = np.where(
        is_striped | _has_three_colours(filled), by_lines, name_bright(levels.max(axis=0))
    )
    return Golden.of_picture(filled, bright.repeat(CELL, axis=0), given)


def _bright_of_lines(is_bright: Flags, is_lit: Flags) -> NDArray[np.int8]:
    """A Golden's `bright`, from 8 lines x cells. Black shows none, so it makes no stripe."""
    of_cells = np.where(is_lit.any(axis=0), (is_bright & is_lit).any(axis=0), is_bright[0])
    return np.where(is_lit, is_bright, of_cells).astype(np.int8).repeat(CELL, axis=0)


def _read_chunk(text: str, path: Path) -> Golden:
    """The screen that the rig wrote into a PNG, whatever has been done to its pixels since."""
    with suppress(ValueError, RecursionError):
        match json.loads(text):
            case {"format": int(number)} if number not in _SCREEN_BYTES:
                raise UsageError(
                    f"{path} has format {number}; this rig reads {_PLAIN_FORMAT} and "
                    f"{_STRIPED_FORMAT}. Upgrade spectrum-rig."
                )
            case {"format": int(number), "screen": str(screen), "flash": bool(holds_flash)}:
                if len(display := b64decode(screen)) == _SCREEN_BYTES[number]:
                    read = Golden.of_display if number == _PLAIN_FORMAT else _of_striped_display
                    golden = read(display)
                    return replace(golden, holds_flash=golden.holds_flash & holds_flash)
    raise UsageError(f"The text chunk {_CHUNK!r} in {path} is damaged. Make the file again.")


def _at_usual_size(image: NDArray[np.uint8], path: Path, is_ours: bool) -> NDArray[np.uint8]:
    """The paper alone, or the whole picture, with any border that is missing left transparent."""
    height, width = image.shape[:2]
    if (height, width) == (HEIGHT, WIDTH) or (is_ours and (height, width) == PICTURE_SHAPE):
        return image
    if (geometry := locate_in_screenshot(np.ascontiguousarray(image[..., :3]))) is None:
        raise UsageError(
            f"{path} is {width}x{height}, and is not an exact screenshot at a usual size. "
            "Save the paper alone, as 256x192."
        )
    (left, top), _, (right, _), _ = geometry.corners.astype(int)
    zoom = (right - left) // WIDTH
    if not left:
        return image[::zoom, ::zoom]
    padded = np.pad(image[::zoom, ::zoom], ((BORDER_PX,) * 2, (BORDER_PX,) * 2, (0, 0)))
    return padded[top // zoom :, left // zoom :][: PICTURE_SHAPE[0], : PICTURE_SHAPE[1]]


def _display(golden: Golden) -> bytes:
    ink, attributes = _ink_and_attributes(golden.colours, golden.flashed, golden.bright)
    return display_file(by_line(ink), attributes)


def _striped_display(golden: Golden) -> bytes:
    """The pixels, and then 32 attributes for each of the 192 lines, as in a .mlt file."""
    colours, flashed = (
        by_line(each).reshape(-1, CELL).T for each in (golden.colours, golden.flashed)
    )
    bright = by_line(golden.bright).reshape(-1, CELL).T
    ink, attributes = _ink_and_attributes(colours, flashed, bright)
    return display_file(ink.T.reshape(HEIGHT, WIDTH), attributes)


def _of_striped_display(display: bytes) -> Golden:
    stripes = display[PIXEL_BYTES:]
    return Golden.of_phases(*(shades_of(display, phase, stripes) for phase in (False, True)))


def _ink_and_attributes(
    colours: NDArray[np.uint8], flashed: NDArray[np.uint8], bright: NDArray[np.int8]
) -> tuple[Flags, NDArray[np.integer]]:
    """For groups of pixels down the first axis. Paper is each group's commoner colour."""
    lowest, highest = colours.min(axis=0), colours.max(axis=0)
    paper = np.where((colours == highest).mean(axis=0) > 0.5, highest, lowest)
    ink = np.where(lowest == highest, flashed[0], lowest + highest - paper)
    flashes = (colours != flashed).any(axis=0)
    return colours != paper, ink | paper << 3 | BRIGHT * (bright[0] == 1) | FLASH * flashes
