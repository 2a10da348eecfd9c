"""Compares a Screen with the Rendering that a view gave for it, and words the differences.

The rendering's parts are drawn on a Canvas, and each cell of that is compared with the screen. Only
one frame is compared at a time, so a difference counts only if it is beyond doubt.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rig.boardgames.checks import some
from rig.boardgames.view import FLASHING, Flaw, Kind, Part, Rendering
from rig.errors import UsageError
from rig.screen.bitmap import DARK, LIGHT, SURE, UNSEEN, Bitmap
from rig.screen.font import CHARACTERS, glyphs
from rig.screen.screen import UNKNOWN, UNKNOWN_SHAPE, Colour, Screen
from rig.spectrum.cells import CELL, CELL_PIXELS, CELLS, COLUMNS, ROWS, Cells, Flags

_SHAPE_PROOF, _COLOUR_PROOF, _BRIGHT_PROOF = 3 * SURE, 2 * SURE, SURE
"""How strong a Bitmap's evidence must be for one frame to prove a cell wrong. For a shape, it is
summed over the cell's pixels.

BRIGHT is a small step, so even a plain case of it gives little more than this.
"""

ANY = -1
"""Marks a value that the Rendering leaves open."""
_INK = "#"
_GLYPHS = {character: number for number, character in enumerate(CHARACTERS)}

_ALL = np.arange(CELLS)

_RowAndColumn = tuple[int, int]
_Spots = Sequence[tuple[Part, _RowAndColumn]]
"""The cells, in reading order, at which parts with one name are wrong in the same way."""


@lru_cache(maxsize=4)
def proof_in(bitmap: Bitmap) -> Bitmap:
    """Round each piece of evidence down to zero, to SURE, or to the level that is proof.

    The result compresses well, and proves the same cells wrong.
    """
    parts = (bitmap.lightness, bitmap.colour_costs, bitmap.bright_costs)
    return Bitmap(*map(_rounded_down, parts, (_SHAPE_PROOF, _COLOUR_PROOF, _BRIGHT_PROOF)))


def _rounded_down(leads: NDArray[np.int8], proof: int) -> NDArray[np.int8]:
    size = np.abs(leads)
    rounded = (size >= SURE) * np.int8(SURE) + (size >= proof) * np.int8(proof - SURE)
    signed: NDArray[np.int8] = rounded * np.sign(leads)
    return signed


class Canvas(NamedTuple):
    """What each of the screen's cells should hold, with ANY where that is left open."""

    shape: Flags
    """64 x cells: the pixels that are ink."""
    shaped_by: NDArray[np.int16]
    """The number of the part that gave the shape, or ANY."""
    coloured_by: NDArray[np.int16]
    paper: NDArray[np.int16]
    ink: NDArray[np.int16]
    bright: NDArray[np.int16]
    flash: NDArray[np.int16]


class _Marks(NamedTuple):
    """What one part puts on a Canvas."""

    shaped: Cells = _ALL[:0]
    shapes: NDArray[np.uint64] = np.zeros(0, np.uint64)
    """For each of those cells, its 64 pixels as bits."""
    is_given: Flags = np.zeros(0, np.bool_)
    """For each of those cells, False if any shape will do."""
    coloured: Cells = _ALL[:0]
    colours: tuple[int, int, int, int] = (ANY, ANY, ANY, ANY)
    """Paper, ink, BRIGHT and FLASH."""


@lru_cache(maxsize=8)  # One position is compared with many frames.
def _draw(parts: tuple[Part, ...]) -> Canvas:
    # The empty marks at the end are those that ANY, which is -1, picks out.
    marks = (*map(_marks_of, parts), _Marks())
    shaped, shapes, is_given, coloured, colours = zip(*marks, strict=True)
    bits, given = np.zeros(CELLS, np.uint64), np.zeros(CELLS, np.bool_)
    cells = np.concatenate(shaped)
    bits[cells], given[cells] = np.concatenate(shapes), np.concatenate(is_given)
    shape = np.unpackbits(bits.view(np.uint8).reshape(CELLS, CELL).T.copy(), axis=0).view(np.bool_)
    shaped_by, coloured_by = np.where(given, _topmost(shaped), ANY), _topmost(coloured)
    layers = np.array(colours, np.int16).T.take(coloured_by, axis=1)
    return Canvas(shape, shaped_by, coloured_by, *layers)


def _topmost(covered: Sequence[Cells]) -> NDArray[np.int16]:
    """For each cell, the number of the last part that covers it, or ANY."""
    numbers = np.full(CELLS, ANY, np.int16)
    numbers[np.concatenate(covered)] = np.arange(len(covered)).repeat([*map(len, covered)])
    return numbers


@lru_cache(maxsize=2048)  # Most of one position's parts are the last one's.
def _marks_of(part: Part) -> _Marks:
    cells, marks = _ALL.reshape(ROWS, COLUMNS)[_box(part)].ravel(), _Marks()
    if part.art:
        marks = _Marks(cells, _as_bits(_art_shapes(part.art)), np.ones(len(cells), np.bool_))
    elif part.text is not None:
        shapes, is_given = _text_shapes(part.text, part.extent)
        marks = _Marks(cells, _as_bits(shapes), is_given.ravel())
    if part.paper is None:
        return marks
    ink = ANY if part.ink is None else part.ink
    colours = int(part.paper), int(ink), int(part.bright), int(part.flash)
    return marks._replace(coloured=cells, colours=colours)


def _as_bits(shapes: Flags) -> NDArray[np.uint64]:
    return np.packbits(shapes.ravel()).view(np.uint64)


def likeliest(screen: Screen, row: int, column: int, texts: Iterable[str]) -> str:
    """Choose the text that is most like what the screen shows at a place."""

    def likeness(text: str) -> tuple[int, int]:
        first = row * COLUMNS + column
        seen = proof_in(screen.bitmap).lightness[:, first : first + len(text)]
        shapes = _text_shapes(text, (1, len(text)))[0].reshape(-1, CELL_PIXELS).T
        agreement = np.abs(np.where(shapes, seen, -seen).sum(axis=0)).sum()
        return sum(map(str.__eq__, text, screen.text[row][column:])), int(agreement)

    return max(texts, key=likeness)


def _box(part: Part) -> tuple[slice, slice]:
    rows, columns = part.extent
    if not (0 <= part.row <= ROWS - rows and 0 <= part.column <= COLUMNS - columns):
        raise UsageError(f"The view's rendering puts the {part.name} off the screen.")
    return slice(part.row, part.row + rows), slice(part.column, part.column + columns)


@lru_cache(maxsize=512)
def _text_shapes(text: str, size: tuple[int, int]) -> tuple[Flags, Flags]:
    """Rows x columns x 8 x 8 pixels, and which of those cells hold a known character."""
    cells = size[0] * size[1]
    numbers = np.reshape([_GLYPHS.get(each, ANY) for each in text.ljust(cells)[:cells]], size)
    return glyphs()[numbers] & (numbers != ANY)[..., None, None], numbers != ANY


def _art_shapes(art: tuple[str, ...]) -> Flags:
    if len(art) % CELL or len(art[0]) % CELL or len(set(map(len, art))) > 1:
        raise UsageError(f"A rendering's art must be whole cells of {CELL} x {CELL} pixels.")
    pixels = np.array([[each == _INK for each in line] for line in art])
    return pixels.reshape(len(art) // CELL, CELL, -1, CELL).swapaxes(1, 2)


class Mismatch(IntEnum):
    NONE = 0
    SHAPE = 1
    COLOURS = 2
    SWAPPED = 3
    """Ink and paper have changed places, as they do in a cell that has FLASH."""


def _mismatches(canvas: Canvas, screen: Screen) -> NDArray[np.intp]:
    """A Mismatch for each cell."""
    if screen.bitmap is UNSEEN:
        return _in_layers(canvas, screen)
    bitmap = proof_in(screen.bitmap)
    against = bitmap.lightness * (1 - 2 * canvas.shape.view(np.int8))
    if_light_ink = np.maximum(against, 0).sum(axis=0, dtype=np.int16)
    if_dark_ink = if_light_ink - against.sum(axis=0, dtype=np.int16)
    same_shape = np.minimum(if_light_ink, if_dark_ink) < _SHAPE_PROOF
    behind = np.where(if_light_ink <= if_dark_ink, DARK, LIGHT)
    inked = canvas.shape.any(axis=0)
    wrong = _ruled_out(bitmap, behind, canvas.paper)
    wrong |= inked & _ruled_out(bitmap, 1 - behind, canvas.ink)
    # If the shape is wrong, there is no telling which of its two colours is the paper.
    wrong &= same_shape | ~inked
    # Where any shape will do, the paper need not be the commoner colour.
    wrong &= same_shape | (canvas.shaped_by != ANY) | _ruled_out(bitmap, 1 - behind, canvas.paper)
    swapped = wrong & same_shape & (canvas.ink != ANY) & _could_be(bitmap, behind, canvas.ink)
    swapped &= ~inked | _could_be(bitmap, 1 - behind, canvas.paper)
    wrong &= ~(swapped & (canvas.flash == 1))
    unlit = (canvas.bright != ANY) & (bitmap.bright_costs[canvas.bright, _ALL] >= _BRIGHT_PROOF)
    return np.select(
        [wrong & swapped, wrong, ~same_shape & (canvas.shaped_by != ANY), unlit],
        [Mismatch.SWAPPED, Mismatch.COLOURS, Mismatch.SHAPE, Mismatch.COLOURS],
    )


def _ruled_out(bitmap: Bitmap, side: NDArray[np.intp], colour: NDArray[np.int16]) -> Flags:
    ruled_out: Flags = (colour != ANY) & (bitmap.colour_costs[side, colour, _ALL] >= _COLOUR_PROOF)
    return ruled_out


def _could_be(bitmap: Bitmap, side: NDArray[np.intp], colour: NDArray[np.int16]) -> Flags:
    possible: Flags = bitmap.colour_costs[side, colour, _ALL] < SURE
    return possible


def _in_layers(canvas: Canvas, screen: Screen) -> NDArray[np.intp]:
    """Compare only the cells that were read as characters, for a recording with no pixels."""
    glyph = np.array([CHARACTERS.find(character) for character in "".join(screen.text)])
    read = glyph >= 0
    reshaped = (canvas.shape != glyphs()[glyph].reshape(CELLS, -1).T).any(axis=0)
    wrong = np.zeros(CELLS, np.bool_)
    for layer, right in ((screen.paper, canvas.paper), (screen.bright, canvas.bright)):
        seen = np.array([ANY if each == UNKNOWN else int(each) for each in "".join(layer)])
        wrong |= (seen != ANY) & (right != ANY) & (seen != right)
    return np.select(
        [read & reshaped & (canvas.shaped_by != ANY), read & wrong & (canvas.flash != 1)],
        [Mismatch.SHAPE, Mismatch.COLOURS],
    )


def screen_flaws(
    rendering: Rendering, screen: Screen, explained: Collection[str] = ()
) -> Iterator[Flaw]:
    """Yield a flaw for each difference, except in the board's cells that are `explained`."""
    yield from _border(rendering, screen)
    canvas, groups = _draw(rendering.parts), defaultdict(list)
    found = _mismatches(canvas, screen)
    for cell in found.nonzero()[0].tolist():
        how = Mismatch(found[cell])
        part = rendering.parts[
            (canvas.shaped_by if how is Mismatch.SHAPE else canvas.coloured_by)[cell]
        ]
        if how is Mismatch.SWAPPED or part.cell not in explained:
            groups[how, "" if how is Mismatch.SWAPPED else part.name].append(
                (part, divmod(cell, COLUMNS))
            )
    for (how, _), spots in groups.items():
        if how is Mismatch.SWAPPED:
            yield _flashing(spots)
        elif how is Mismatch.COLOURS:
            yield _miscoloured(spots, screen)
        elif rendering.exact or any(_contradicts(screen, *spot) for spot in spots):
            yield _misshapen(spots, screen)
        # Runs stored without pixels never had this warning, and must replay as they were.
        elif screen.bitmap is not UNSEEN:
            yield replace(_misshapen(spots, screen), severity="warning")


def _border(rendering: Rendering, screen: Screen) -> Iterator[Flaw]:
    right = rendering.border
    if right is not None and screen.border is not right:
        seen = "of no one colour" if screen.border is None else str(screen.border)
        kind: Kind = "turn" if screen.border in rendering.turn_borders else "display"
        message = f"The border is {seen}; it should be {right}."
        yield Flaw(kind, "border", message, expected=(str(right),), seen=seen)


def _flashing(spots: _Spots) -> Flaw:
    message = f"Ink and paper have changed places {_where(spots)}, as FLASH would do."
    return Flaw("display", FLASHING, message, cells=_cells(spots))


def _miscoloured(spots: _Spots, screen: Screen) -> Flaw:
    part, place = spots[0]
    character, paper, ink, bright = screen.cell(*place)
    # The reader takes the commoner colour of a picture for its paper.
    if part.art and (ink == part.paper or (paper == part.ink and ink is not None)):
        paper, ink = ink, paper
    right = _colours(None if character == " " else part.ink, part.paper, part.bright)
    seen = _colours(
        None if part.ink is None else ink, paper, part.bright if bright is None else bright
    )
    if paper is None or seen in (right, _colours(None, part.paper, part.bright)):
        seen = "of other colours"
    message = f"The {part.name} is {seen} {_where(spots)}; it should be {right}."
    return Flaw("display", part.name, message, expected=(right,), seen=seen, cells=_cells(spots))


def _misshapen(spots: _Spots, screen: Screen) -> Flaw:
    part, (row, column) = spots[0]
    last = max(place[1] for _, place in spots if place[0] == row)
    shown = screen.text[row][column : last + 1].strip(" " + UNKNOWN_SHAPE)
    if part.text == "" and part.cell is None:
        if shown:
            message = f"Row {row} has text that does not belong: {shown!r}."
            return Flaw("display", "stray text", message, seen=shown)
        return Flaw("display", "stray graphics", f"There are stray pixels {_where(spots)}.")
    if part.text and _reads_otherwise(screen, *spots[0]):
        right = part.text.replace(UNKNOWN_SHAPE, "?").strip()
        seen = screen.text[row][part.column :][: len(part.text)].strip()
        message = f"The {part.name} reads {seen!r} {_where(spots)}; it should read {right!r}."
        if seen in (right, ""):
            message = (
                f"The {part.name} is {'out of its place in' if seen else 'missing from'} row {row}."
            )
        return Flaw(part.kind, part.name, message, "error", (right,), seen, _cells(spots))
    message = f"The {part.name} has wrong pixels {_where(spots)}."
    return Flaw("display", part.name, message, cells=_cells(spots))


def _reads_otherwise(screen: Screen, part: Part, place: _RowAndColumn) -> bool:
    return screen.cell(*place).character not in (None, _character(part, place))


def _contradicts(screen: Screen, part: Part, place: _RowAndColumn) -> bool:
    """Whether the screen clearly has another character where the part has one that is not blank."""
    return _character(part, place) != " " and _reads_otherwise(screen, part, place)


def _character(part: Part, place: _RowAndColumn) -> str:
    offset = (place[0] - part.row) * part.extent[1] + place[1] - part.column
    return (part.text or "")[offset : offset + 1] or " "


def _colours(ink: Colour | None, paper: Colour | None, bright: bool) -> str:
    lit = "bright " if bright else ""
    if ink is None:
        return str(paper) if paper is Colour.BLACK else f"{lit}{paper}"
    return f"{lit}{ink} on {paper}" if paper is Colour.BLACK else f"{ink} on {lit}{paper}"


def _cells(spots: _Spots) -> tuple[str, ...]:
    return tuple(dict.fromkeys(part.cell for part, _ in spots if part.cell))


def _where(spots: _Spots) -> str:
    if spots[0][0].cell:
        return f"at {some(_cells(spots))}"
    row, column = spots[0][1]
    return f"at row {row}, column {column}"
