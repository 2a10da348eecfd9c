"""Reads the rows of `Screen.text` that hold a font narrower than a cell.

Such text keeps to the rows, but may start at any pixel. So every font is tried at every pixel of a
row, characters that follow each other are joined into runs, and the runs that explain the most ink
win. Almost any scrap of graphics is a full stop or a bar in some small font, so a run must hold
some real letters, or keep step with the runs that do.

This is done for every frame, so it knows only plain letters in rows. `lettering` reads the rest.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rig.screen.alphabet import SPACE, Alphabet, alphabet_of
from rig.screen.bitmap import SURE, UNREAD, Bitmap
from rig.screen.font import Font
from rig.screen.lettering.ink import inkiness
from rig.screen.thresholds import (
    CONVINCING,
)
from rig.spectrum.cells import (
    CELL,
    COLUMNS,
    ROWS,
    WIDTH,
    Flags,
    by_line,
)

_FEATURELESS = frozenset(" .,:;'\"-_|=/\\!~()<>[]LTIil1")
"""Characters that edges, corners and fragments of other characters are easily taken for."""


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
        likely = [run for run in runs if run.features >= CONVINCING or run.step in steps]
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
    if steps := {run.step for run in runs if run.features >= CONVINCING}:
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
