"""Tells whether some shapes that were not read could be a text, in a font that was not named.

Shapes are taken both from the cells and from the patches of joined ink. A row of them could be the
text if it has the same gaps, repeats a shape just where the text repeats a letter, and on the whole
looks like those letters as the ROM draws them.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import combinations, pairwise
from statistics import median
from string import ascii_letters, digits
from typing import NamedTuple, TypeAlias
from unicodedata import normalize

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.screen.bitmap import UNSEEN, Bitmap
from rig.screen.font import CHARACTERS, glyphs
from rig.screen.lettering.ink import ink_of
from rig.screen.lettering.runs import middle
from rig.screen.screen import Screen, region_text
from rig.screen.thresholds import CONVINCING
from rig.screen.unreadable import Doubt, Obstacle, Unreadable
from rig.spectrum.cells import CELL, COLUMNS, HEIGHT, ROWS, WIDTH, Flags

_Floats: TypeAlias = NDArray[np.float32]

_HEIGHTS = range(4, 33)
"""In pixels. Lower shapes are dots and dashes."""
_SKETCH = 6
"""Shapes of any size are compared as squares of so many pixels a side."""
_LIKENESS, _LIKENESS_BY_CHANCE = 0.2, 0.5
"""The mean correlation with its letters that a long text needs, and what a single one adds."""
_MOST_LIKER = 0.2
"""By how much the shapes may on the whole be more like other letters."""
_MOST_CROWDED = 0.1
"""The share of ink in the lines that part a text from what is above and below it."""
_REPEATED, _IDENTICAL = 0.85, 0.995
"""Correlations: of one letter with itself on noisy video, and of two that cannot be told apart."""
_PLAINLY_LETTERS = 0.7
"""The mean correlation of a word's shapes with whichever letters they are most like."""
_TWINS = "O0", "I1L", "S5", "Z2", "B8", "UV"
"""The characters that a font may draw alike."""


class _Shape(NamedTuple):
    lines: range
    columns: range
    is_joined: bool = False
    """Whether it may follow the shape before it with no space between."""
    is_apart: bool = True
    """Whether a space may come before it. Off the grid, a gap can be either."""


@dataclass(frozen=True, eq=False)
class _Shapes:
    """Shapes in the order in which they would be read."""

    each: Sequence[_Shape]
    sketches: _Floats
    best_likeness: _Floats
    """The correlation of each with the letter or digit that it is most like."""
    crowding: _Floats

    @cached_property
    def words(self) -> list[Sequence[_Shape]]:
        """Each few different shapes in a row that are much like letters."""
        starts = range(len(self.each) - CONVINCING + 1)
        return [
            self.each[word]
            for word in (slice(start, start + CONVINCING) for start in starts)
            if all(each.is_joined for each in self.each[word][1:])
            and self.best_likeness[word].mean() >= _PLAINLY_LETTERS
            and self.crowding[word].mean() <= _MOST_CROWDED
            and np.triu(self.sketches[word] @ self.sketches[word].T, 1).max() < _REPEATED
        ]


class Absence(NamedTuple):
    """A text that the known fonts do not show on a screen, or `within` some of its cells."""

    screen: Screen
    text: str
    within: Flags | None = None

    def require_in_any_font(self) -> None:
        """Raise Unreadable if the text may be there in a font that was not named."""
        __tracebackhide__ = True
        if (cells := _cells_like(*self)) is not None:
            doubt = Doubt(cells & self.screen.unread_cells, cells, Obstacle.UNNAMED_FONT)
            raise Unreadable(f"whether {self.text!r} is on the screen", doubt)


def _cells_like(screen: Screen, text: str, within: Flags | None) -> Flags | None:
    unread = screen.unread_cells if within is None else screen.unread_cells & within
    if screen.bitmap is UNSEEN or not unread.any():
        return None
    # Any sprite may be like a letter or two.
    if sum(map(str.isalnum, text)) < CONVINCING and not _has_unread_word(screen):
        return None
    for shapes in _shapes_in(screen.bitmap):
        for letters, run, likeness in _runs_like(text, shapes):
            cells = _cells_under(run)
            is_open = (cells & unread).any() and (within is None or within[cells].mean() >= 0.5)
            if is_open and _is_like_where_unread(screen, letters, run, likeness):
                return cells
    return None


def _has_unread_word(screen: Screen) -> bool:
    """Whether some shapes that are plainly letters were not read."""
    words = (word for shapes in _shapes_in(screen.bitmap) for word in shapes.words)
    return any(not any(_meaning_of(screen, each) for each in word) for word in words)


def _runs_like(text: str, shapes: _Shapes) -> Iterator[tuple[str, list[_Shape], _Floats]]:
    """Each run that could be the text's letters and digits, with how like its letter each is."""
    is_joined = np.array([each.is_joined for each in shapes.each], np.bool_)
    is_apart = np.array([each.is_apart for each in shapes.each], np.bool_)
    plain = "".join(normalize("NFD", character)[0] for character in text)
    # Punctuation may be too small to count as a shape.
    spellings = (re.sub(marks, "\0", plain) for marks in ("\0", "[.,'_-]", r"[^\w ]"))
    for spelling in dict.fromkeys(spellings):
        found = re.findall("([ \0]*)([^ \0])", spelling)
        starts = np.arange(len(is_joined) - len(found) + 1)
        for number, (gap, _) in enumerate(found[1:], 1):
            if "\0" not in gap:
                starts = starts[(is_apart if gap else is_joined)[starts + number]]
        places = [n for n, (_, each) in enumerate(found) if each.isalnum() and each in CHARACTERS]
        if not (places and len(starts)):
            continue
        letters, numbers = "".join(found[n][1] for n in places), starts[:, None] + places
        likeness = np.column_stack(
            [
                (shapes.sketches[column] @ _sketches_of(letter).T).max(axis=1)
                for letter, column in zip(letters, numbers.T, strict=True)
            ]
        )
        least = shapes.best_likeness[numbers].mean(axis=1) - _MOST_LIKER
        is_like = likeness.mean(axis=1) >= least.clip(min=_least_likeness(len(letters)))
        is_like &= shapes.crowding[numbers].mean(axis=1) <= _MOST_CROWDED
        for start in np.flatnonzero(is_like):
            if _repeats_as(letters, shapes.sketches[numbers[start]]):
                yield letters, [shapes.each[n] for n in numbers[start]], likeness[start]


def _least_likeness(letters: int) -> float:
    return float(_LIKENESS + _LIKENESS_BY_CHANCE / np.sqrt(letters))


def _repeats_as(letters: str, sketches: _Floats) -> bool:
    alike = sketches @ sketches.T
    for (m, one), (n, other) in combinations(enumerate(letters), 2):
        pair = {one.upper(), other.upper()}
        may_be_twins = len(pair) == 1 or any(pair <= set(twins) for twins in _TWINS)
        if one == other and alike[m, n] < _REPEATED:
            return False
        if alike[m, n] > _IDENTICAL and not may_be_twins:
            return False
    return True


def _is_like_where_unread(
    screen: Screen, letters: str, run: Sequence[_Shape], likeness: _Floats
) -> bool:
    """Whether the shapes that the known fonts do not account for make it the text.

    A font may share a few shapes with the ROM's, even as other characters.
    """
    meanings = [_meaning_of(screen, shape) for shape in run]
    unread = np.array([not meaning for meaning in meanings])
    is_other = any(m and letter not in m for letter, m in zip(letters, meanings, strict=True))
    if not unread.any() or (is_other and unread.mean() < 0.5):
        return False
    return bool(likeness[unread].mean() >= _least_likeness(unread.sum()) or unread.mean() >= 0.5)


def _meaning_of(screen: Screen, shape: _Shape) -> str:
    """The characters that a shape was read as, on the grid or off it."""
    row, column = (middle(span) // CELL for span in (shape.lines, shape.columns))
    meanings = screen.meanings[row]
    if len(meanings) == COLUMNS and _cells_under([shape]).sum() == 1 and meanings[column].strip():
        return meanings[column]
    # A letter belongs to the row that its middle is in, which may be the next.
    top, bottom = max(row - 1, 0), min(row + 2, ROWS)
    lines = region_text(screen, (top, 0, bottom - top, COLUMNS)).lines
    read = (each for line in lines if _overlap(line.body, shape.lines) for each in line.characters)
    over = (each for each in read if _overlap(range(each.x, each.right), shape.columns))
    return "".join(each.meaning.strip() for each in over)


def _overlap(one: range, other: range) -> bool:
    """Whether they share half of the shorter."""
    shared = min(one.stop, other.stop) - max(one.start, other.start)
    return 2 * shared >= min(len(one), len(other))


@lru_cache(maxsize=4)
def _shapes_in(bitmap: Bitmap) -> list[_Shapes]:
    ink = ink_of(bitmap)
    # A heavy letter fills most of its cell, so either colour may be the ink.
    either = (ink.window(plane, range(HEIGHT), range(WIDTH)) > 0 for plane in (0, 1))
    likeliest = ink.likeliest > 0
    return [
        *(_sketched(each, list(_in_cells(each))) for each in either),
        _sketched(likeliest, list(_in_patches(likeliest))),
    ]


def _in_cells(ink: Flags) -> Iterator[_Shape]:
    heights = ink.reshape(ROWS, CELL, COLUMNS, CELL).any(axis=3).sum(axis=1)
    is_shape = heights >= _HEIGHTS.start
    for row, column in np.argwhere(is_shape).tolist():
        lines, columns = (range(n * CELL, (n + 1) * CELL) for n in (row, column))
        is_joined = column > 0 and is_shape[row, column - 1]
        yield _Shape(lines, columns, is_joined, not is_joined)


def _in_patches(ink: Flags) -> Iterator[_Shape]:
    _, _, boxes, _ = cv2.connectedComponentsWithStats(ink.view(np.uint8))
    rows: list[list[_Shape]] = []
    for x, y, width, height, _ in sorted(boxes[1:].tolist()):
        if height not in _HEIGHTS or width > 3 * height:
            continue
        shape = _Shape(range(y, y + height), range(x, x + width))
        if row := next((row for row in reversed(rows) if _follows(row[-1], shape)), None):
            row.append(shape)
        else:
            rows.append([shape])
    for row in sorted(rows, key=lambda row: row[0].lines.start):
        gaps = [b.columns.start - a.columns.stop for a, b in pairwise(row)]
        least, width = min(gaps, default=0), median(len(each.columns) for each in row)
        yield row[0]
        for shape, gap in zip(row[1:], gaps, strict=True):
            # The gap beside an I is nearly a letter wide, and a space may be only two pixels.
            yield shape._replace(is_joined=gap < least + width, is_apart=gap >= least + 2)


def _follows(before: _Shape, shape: _Shape) -> bool:
    """Whether two shapes stand side by side, as letters on one line do."""
    height = max(len(before.lines), len(shape.lines))
    if not -1 <= shape.columns.start - before.columns.stop <= 4 * height:
        return False
    top = max(before.lines.start, shape.lines.start)
    return 2 * (min(before.lines.stop, shape.lines.stop) - top) >= height


def _sketched(ink: Flags, shapes: Sequence[_Shape]) -> _Shapes:
    boxes = (ink[s.lines.start : s.lines.stop, s.columns.start : s.columns.stop] for s in shapes)
    sketches = np.array([*map(_sketch, boxes)], np.float32).reshape(-1, _SKETCH**2)
    alphabet = np.concatenate([*map(_sketches_of, ascii_letters + digits)])
    return _Shapes(shapes, sketches, (sketches @ alphabet.T).max(axis=1), _crowding(ink, shapes))


def _crowding(ink: Flags, shapes: Sequence[_Shape]) -> _Floats:
    """For each shape, the share of ink in the clearer line at its top, or at its foot if more."""
    edges = [(s.lines.start, s.lines.stop, s.columns.start, s.columns.stop) for s in shapes]
    top, foot, left, right = np.array(edges, np.intp).reshape(-1, 4).T
    ink_before = np.pad(ink, ((1, 1), (1, 0))).cumsum(axis=1)
    lines = np.array([[top, top + 1], [foot, foot + 1]])
    inked = ink_before[lines, right] - ink_before[lines, left]
    return np.asarray(inked.min(axis=1).max(axis=0) / (right - left), np.float32)


def _sketch(ink: Flags) -> _Floats:
    """A shape without its size or weight. The product of two is their correlation."""
    return _sketch_of_bytes(ink.tobytes(), len(ink))


@lru_cache(maxsize=1 << 12)  # Most of a frame's shapes were in the frame before.
def _sketch_of_bytes(pixels: bytes, lines: int) -> _Floats:
    ink = np.frombuffer(pixels, np.uint8).reshape(lines, -1)
    x, y, width, height = cv2.boundingRect(ink)
    # A bar must not be stretched into a block.
    margin = max(height // 2 - width + 1, 0) // 2 + (width < height // 2)
    trimmed = np.zeros((height, width + 2 * margin), np.float32)
    trimmed[:, margin : margin + width] = ink[y : y + height, x : x + width]
    small = cv2.resize(trimmed, (_SKETCH, _SKETCH), interpolation=cv2.INTER_AREA).ravel()
    small -= small.mean()
    return np.asarray(small / max(float(np.linalg.norm(small)), 1e-3), np.float32)


@cache
def _sketches_of(letter: str) -> _Floats:
    """The ROM's letter, plain and bold. Many fonts have only capitals, and no stroke in their 0."""
    forms = {letter, letter.upper(), {"0": "O", "1": "l"}.get(letter, letter)}
    plain = [glyphs()[CHARACTERS.index(each)] for each in forms]
    bold = [each | np.roll(each, 1, axis=1) for each in plain]
    return np.array([*map(_sketch, plain + bold)])


def _cells_under(run: Sequence[_Shape]) -> Flags:
    cells = np.zeros((ROWS, COLUMNS), np.bool_)
    for lines, columns, *_ in run:
        cells[*(slice(each[0] // CELL, each[-1] // CELL + 1) for each in (lines, columns))] = True
    return cells.ravel()
