"""Reads a Screen's text, paper, ink and BRIGHT from its pixels.

Text may be narrower than a cell, so that its characters straddle the cells.
Such text keeps to the rows, but may start at any pixel. So every font is tried at every pixel of a
row, characters that follow each other are joined into runs, and the runs that explain the most ink
win. Almost any scrap of graphics is a full stop or a bar in some small font, so a run must hold
some real letters, or keep step with the runs that do.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rig.screen.bitmap import CERTAIN, DARK, LIGHT, SURE, UNREAD, Bitmap, ExactPicture
from rig.screen.font import PROPORTIONAL, Font, rom_font
from rig.screen.lettering.ink import inkiness
from rig.screen.screen import UNKNOWN, Colour, Screen
from rig.spectrum.cells import (
    CELL,
    CELL_PIXELS,
    CELLS,
    COLUMNS,
    ROWS,
    WIDTH,
    Flags,
    by_line,
    rows_of,
)
from rig.spectrum.display import PAPER_AREA, Shades, shades_of

SPACE = 0
"""The first glyph of every Alphabet."""

_DISSENTING_SHARE, _INK_AGREEING = 0.08, 0.7
_VETO, _MOST_DISSENT = 2 * SURE, 6 * SURE
"""How surely one pixel may disagree with a glyph, and all together. Glyphs are far commoner than
the shapes that are a pixel away from them."""


class Glyphs(NamedTuple):
    """One entry for each box."""

    glyph: NDArray[np.intp]
    """An index into the Alphabet, or UNREAD."""
    light_ink: Flags


@dataclass(frozen=True, eq=False)
class Alphabet:
    """The distinct glyphs of some fonts of one width."""

    masks: NDArray[np.float32]
    """Glyphs x pixels: 1 is ink."""
    meanings: tuple[str, ...]
    """All the characters that have each glyph: a small font may draw O and 0 alike."""

    def match(self, lightness: NDArray[np.int8]) -> Glyphs:
        """Match boxes, pixels x boxes, against every glyph in light ink and in dark.

        A glyph must agree with every pixel that is beyond doubt, and clearly beat all the others.
        """
        leaning, signs = lightness.astype(np.float32), 2 * self.masks.T - 1
        total = np.abs(leaning).sum(axis=0)
        agreement = leaning.T @ signs
        merits, boxes = np.abs(agreement), np.arange(len(total))
        best = merits.argmax(axis=1)
        merit, light_ink = merits[boxes, best], agreement[boxes, best] > 0
        merits[boxes, best] = 0
        rival = merits[boxes, merits.argmax(axis=1)]
        agreeing = lightness * signs.astype(np.int8).take(best, axis=1)
        contradicted = np.where(light_ink, agreeing.min(axis=0), -agreeing.max(axis=0)) <= -_VETO
        # A pixel that changes sides changes the agreement by twice its sureness.
        dissent = (total - merit) / 2
        agrees = (dissent <= np.minimum(_MOST_DISSENT, _DISSENTING_SHARE * total)) & ~contradicted
        # Paper agrees with any small glyph, so the ink must also agree by itself.
        inexact = np.flatnonzero(dissent > 0)
        ink = leaning.T[inexact] * self.masks[best[inexact]]
        agrees[inexact] &= np.abs(ink.sum(axis=1)) >= _INK_AGREEING * np.abs(ink).sum(axis=1)
        # Nor may a few strong pixels make a stroke of what is only a row of dots.
        inked = (ink * np.sign(ink.sum(axis=1, keepdims=True)) > 0).sum(axis=1)
        agrees[inexact] &= inked >= _INK_AGREEING * self.masks[best[inexact]].sum(axis=1)
        sure = agrees & (merit - rival >= 2 * SURE)
        return Glyphs(np.where(sure, best, UNREAD), light_ink)


@lru_cache(maxsize=16)
def alphabet_of(fonts: tuple[Font, ...]) -> Alphabet:
    """Gather the glyphs of fonts of one width. A glyph and its inverse count as one."""
    blank = np.zeros(CELL * fonts[0].width, np.bool_)
    masks = {blank.tobytes(): blank}
    meanings: dict[bytes, str] = defaultdict(str)
    for font in fonts:
        for code, character in font.characters.items():
            shape = font.glyph_of(code).ravel()
            key = (shape ^ shape[0]).tobytes()
            masks.setdefault(key, shape)
            if character not in meanings[key]:
                meanings[key] += character
    meanings[blank.tobytes()] = " "
    return Alphabet(
        np.array([*masks.values()], np.float32), tuple(map(meanings.__getitem__, masks))
    )


_FEATURELESS = frozenset(" .,:;'\"-_|=/\\!~()<>[]LTIil1")
"""Characters that edges, corners and fragments of other characters are easily taken for."""
_CONVINCING = 3
"""A run with this many different characters, not counting featureless ones, is really text."""


class _TextRun(NamedTuple):
    """Characters that follow each other, with any spaces between them."""

    left: int
    width: int
    """Of each character."""
    meanings: Sequence[str]
    ink: Flags
    """Across the row: the columns of pixels in which it has ink."""
    alone: bool
    """Whether it has a space on both sides."""

    @property
    def features(self) -> int:
        return len({meaning for meaning in self.meanings if _FEATURELESS.isdisjoint(meaning)})

    @property
    def step(self) -> tuple[int, int]:
        """A value that is equal for all runs whose characters lie on the same grid."""
        return self.width, self.left % self.width


def with_narrow_text(
    meanings: Sequence[Sequence[str]], bitmap: Bitmap, fonts: Sequence[Font]
) -> list[Sequence[str]]:
    """Write again the rows that hold narrow text, each with one entry for each of its characters.

    `meanings` are by cell. Each is the characters that it may be, and empty if it is unknown.
    """
    ink = by_line(inkiness(bitmap.lightness)).reshape(ROWS, CELL, WIDTH)
    alphabets = {
        width: alphabet_of(tuple(font for font in fonts if font.width == width))
        for width in sorted({font.width for font in fonts})
    }
    found = [
        [run for width, alphabet in alphabets.items() for run in _runs(row, width, alphabet)]
        for row in ink
    ]
    steps = _steps_in_use([run for runs in found for run in runs])
    rows: list[Sequence[str]] = []
    for cells, lines, runs in zip(meanings, ink, found, strict=True):
        inked = np.any(lines > -SURE, axis=0)
        likely = [run for run in runs if run.features >= _CONVINCING or run.step in steps]
        chosen = _choose([*_cell_runs(cells, inked), *likely], steps)
        narrow = any(run.width < CELL for run in chosen)
        rows.append(_write(chosen, inked) if narrow else cells)
    return rows


def _runs(lines: NDArray[np.int8], width: int, alphabet: Alphabet) -> Iterator[_TextRun]:
    if not (lines >= SURE).any():
        return
    # The blank edge of a character may hang off the paper.
    padded = np.pad(lines, ((0, 0), (width, width)), constant_values=-SURE)
    boxes = sliding_window_view(padded, width, axis=1).transpose(0, 2, 1).reshape(CELL * width, -1)
    glyph, as_ink = alphabet.match(boxes)
    glyph[~as_ink] = UNREAD
    inked = alphabet.masks.reshape(-1, CELL, width).max(axis=1) > 0
    for phase in range(width):
        slots = glyph[phase::width].tolist()
        for first, last in _stretches(slots):
            left, glyphs = phase + (first - 1) * width, slots[first : last + 1]
            ink = np.zeros(WIDTH + 3 * width, np.bool_)
            ink[left + width :][: width * len(glyphs)] = inked[glyphs].ravel()
            alone = UNREAD not in slots[max(first - 1, 0) : last + 2]
            meanings = [alphabet.meanings[each] for each in glyphs]
            yield _TextRun(left, width, meanings, ink[width:][:WIDTH], alone)


def _stretches(slots: Sequence[int]) -> Iterator[tuple[int, int]]:
    """The first and last of each stretch of characters, which an unknown shape or a gap ends."""
    first = last = None
    for place, glyph in enumerate([*slots, UNREAD]):
        if glyph > SPACE:
            first, last = place if first is None else first, place
        elif first is not None and last is not None and (glyph == UNREAD or place > last + 1):
            yield first, last
            first = None


def _cell_runs(cells: Sequence[str], inked: Flags) -> Iterator[_TextRun]:
    """The words that were read in the cells, as rivals to the narrow runs."""
    for is_word, group in groupby(range(COLUMNS), lambda column: cells[column] not in ("", " ")):
        if is_word:
            columns = list(group)
            ink = inked & np.isin(np.arange(WIDTH) // CELL, columns)
            yield _TextRun(columns[0] * CELL, CELL, [cells[c] for c in columns], ink, alone=True)


def _steps_in_use(runs: Sequence[_TextRun]) -> set[tuple[int, int]]:
    """The grids of the runs that are surely text.

    If there are none, the grid on which most single letters stand.
    """
    if steps := {run.step for run in runs if run.features >= _CONVINCING}:
        return steps
    letters: Counter[tuple[int, int]] = Counter()
    for run in runs:
        letters[run.step] += run.features * run.alone
    return {step for step, count in letters.most_common(1) if count}


def _choose(runs: Sequence[_TextRun], steps: set[tuple[int, int]]) -> list[_TextRun]:
    """Runs that share no ink, taking first those that explain the most."""
    taken, chosen = np.zeros(WIDTH, np.bool_), []
    for run in sorted(runs, key=lambda run: (-run.ink.sum(), run.step not in steps)):
        if not (taken & run.ink).any() and (run.alone or run.features):
            taken |= run.ink
            chosen.append(run)
    return chosen


def _write(runs: Sequence[_TextRun], inked: Flags) -> list[str]:
    """Lay runs out on the grid of the narrowest. Any other ink becomes unknown shapes."""
    width, phase = min(runs, key=lambda run: (run.width, -len(run.meanings))).step
    count = WIDTH // width
    start = phase - width * (phase > WIDTH % width and 2 * phase >= width)
    left_over = inked & ~np.any([run.ink for run in runs], axis=0)
    unknown = set(((np.flatnonzero(left_over) - start) // width).clip(0, count - 1).tolist())
    row = ["" if column in unknown else " " for column in range(count)]
    end, previous = 0, None
    for run in sorted(runs, key=lambda run: run.left):
        column = max(end, round((run.left - start) / width))
        if previous and previous.step == run.step and run.width > width:
            # The words of wider text stay as many spaces apart as they are.
            gap = (run.left - previous.left) // run.width - len(previous.meanings)
            column = end + gap if gap == 1 and "" not in row[end:column] else column
        end, previous = column + len(run.meanings), run
        row[column:end] = run.meanings
    return row


# UNREAD is -1, so it picks the last.
_DIGITS = np.array([*"01234567", UNKNOWN], "S1")
_RIM = np.pad(np.zeros((CELL - 2,) * 2, np.bool_), 1, constant_values=True).ravel()
_CLEAR_PAPER = 4
_MARK = SURE + _CLEAR_PAPER
"""By how much a cell's pixels may fall short of being clearly paper: one known pixel's worth."""
_SURE_OF_INK = 14
"""Thin strokes stray further than their chi-squared says, and tests judge a cell by its ink."""
_SURE_OF_SHAPE = 4 * SURE
_MOSTLY = 0.7
_CLEAR_MAJORITY = 0.12
"""How much more than half of a shape one colour must fill, to be plainly the paper."""


def screen_from(bitmap: Bitmap, border: Colour | None, fonts: Sequence[Font] = ()) -> Screen:
    """Read text in the ROM's font and in `fonts`, and name the colours in front and behind."""
    alphabet = alphabet_of((rom_font(), *(font for font in fonts if font.width == CELL)))
    glyph, paper_side = np.full(CELLS, SPACE), np.full(CELLS, DARK)
    busy = np.flatnonzero(bitmap.lightness.max(axis=0) > -SURE)
    lightness = bitmap.lightness.take(busy, axis=1)
    glyph[busy], light_ink = alphabet.match(lightness)
    # A cell with a faint mark is not blank, even if the mark is too faint to read.
    blank = busy[glyph[busy] == SPACE]
    marks = bitmap.lightness.take(blank, axis=1).clip(min=-_CLEAR_PAPER).sum(axis=0)
    glyph[blank[marks + _CLEAR_PAPER * CELL_PIXELS >= _MARK]] = UNREAD
    paper_side[busy] = ~light_ink
    unread = np.flatnonzero(glyph == UNREAD)
    shapes = bitmap.lightness.take(unread, axis=1)
    paper_side[unread] = _side_behind(shapes)

    cells = np.arange(CELLS)
    paper, ink = (bitmap.colours[side, cells] for side in (paper_side, ~paper_side))
    paper[paper_side == UNREAD] = UNREAD
    rivals = (bitmap.colour_costs < _SURE_OF_INK).sum(axis=1, dtype=np.int8)[~paper_side, cells]
    ink[(paper_side == UNREAD) | (glyph == SPACE) | (rivals > 1) | (ink == paper)] = UNREAD
    # A shape that may be only noise has no ink.
    ink[unread[np.minimum(shapes.max(axis=0), -shapes.min(axis=0)) < _SURE_OF_SHAPE]] = UNREAD
    # The cell is flat but fits no colour: perhaps FLASH blended it with its inverse.
    glyph[(glyph == SPACE) & ~bitmap.has_colours] = UNREAD

    glyph[_flukes(glyph, np.abs(bitmap.lightness).min(axis=0) < CERTAIN // 2)] = UNREAD

    meanings = np.array([*alphabet.meanings, ""], object)[glyph].reshape(-1, COLUMNS).tolist()
    if narrow := [font for font in fonts if PROPORTIONAL < font.width < CELL]:
        meanings = with_narrow_text(meanings, bitmap, narrow)
    colours = (_DIGITS[layer].tobytes().decode() for layer in (paper, ink, bitmap.bright))
    return Screen.of_pixels(bitmap, border, meanings, *map(rows_of, colours), fonts=tuple(fonts))


def in_fonts(screen: Screen, fonts: tuple[Font, ...]) -> Screen:
    """The same screen, with its text read in these fonts as well as the ROM's."""
    return _read_again(screen.bitmap, screen.border, fonts) if fonts else screen


_read_again = lru_cache(maxsize=4)(screen_from)
"""Read a bitmap in more fonts. It is cached, as a wait sees one picture many times."""


def _flukes(glyph: NDArray[np.intp], doubtful: Flags) -> Flags:
    """The characters in `doubtful` cells that are more likely scraps of another font.

    Those are in a row of mostly unknown shapes, and in a word that holds one.
    """
    rows = glyph.reshape(ROWS, COLUMNS)
    unread = rows == UNREAD
    foreign = unread.sum(axis=1) > _MOSTLY * (rows != SPACE).sum(axis=1)
    words = np.cumsum((rows == SPACE) | (np.arange(COLUMNS) == 0))
    spoilt = np.bincount(words, unread.ravel())[words] > 0
    flukes: Flags = foreign.repeat(COLUMNS) & spoilt & doubtful & (glyph != SPACE)
    return flukes


def _side_behind(lightness: NDArray[np.int8]) -> NDArray[np.intp]:
    """For shapes that are no characters: DARK or LIGHT for the paper, or UNREAD for a toss-up.

    Paper is the commoner colour. If neither is much the commoner, it is the one round the rim.
    """
    light = lightness > 0
    whole, rim = light.mean(axis=0) - 0.5, light[_RIM].mean(axis=0) - 0.5
    leaning = np.where(
        (np.abs(whole) < _CLEAR_MAJORITY) & (whole * np.sign(rim) > -0.05), rim, whole
    )
    return np.select([leaning < -_CLEAR_MAJORITY, leaning > _CLEAR_MAJORITY], [DARK, LIGHT], UNREAD)


def screen_of_picture(shades: Shades, flashed: Shades | None = None) -> Screen:
    """The Screen of a whole picture whose every shade is known, as an emulator's are.

    `flashed` is the same picture in FLASH's other phase, if that is known too.
    """
    bitmap = replace(Bitmap.of_shades(shades[PAPER_AREA]), exact=ExactPicture(shades, flashed))
    in_other_colour = shades != shades[0, 0]
    in_other_colour[PAPER_AREA] = False
    return screen_from(bitmap, None if in_other_colour.any() else Colour(shades[0, 0]))


def screen_of(display: bytes, border: Colour | None, flash_swapped: bool = False) -> Screen:
    """What a flawless reader would make of the picture of a display file."""
    return screen_from(Bitmap.of_shades(shades_of(display, flash_swapped)), border)
