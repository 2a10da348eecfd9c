"""Joins the frames of a program that prints, scrolls and overprints into the lines it showed."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from rig.screen.font import UNKNOWN_SHAPE
from rig.screen.shapes import Shape, character_of, starts_of
from rig.spectrum.cells import ROWS

Row: TypeAlias = tuple[Shape, ...]
"""A whole row of the screen, with the spaces at its end."""

PAGE_ROWS = 22
"""The rows that the ROM scrolls. It asks `scroll?` each time that all of them are new."""
STEADY_S = 0.1
"""Longer than one scroll, in the middle of which every row is a mix of two."""
_LOST_S = 0.3
"""For so long a screen may be past following, as while it is cleared, and hide no line."""
_LONGEST_BREAK_S = 0.5
"""Between two legible frames. A new watch alone skips as long as the video's latency."""
_LEAST_OVERLAP, _CLEAR_OVERLAP = 3, 8
_MOST_MISREAD = 2
_MOST_RESTLESS = 3
"""So many rows may keep changing, as a clock does, on a page that is otherwise at rest."""
_LONGEST_REPEAT = 10
_FRAMES_JOINED = 3
"""Noise seldom spoils one cell in so many frames running."""

_BEGAN_LATE = "The screen was already full when the transcript began"
_OUTRUN = "The program printed faster than the video could follow"
_UNCOUNTED = "Identical lines filled the screen, with no `scroll?` by which to count them"


class RowSpan(NamedTuple):
    """Where some rows hold a text, or could."""

    first: int
    last: int
    """The rows in which it begins and ends."""
    is_read: bool


def matches(text: str, rows: Sequence[Row]) -> Iterator[RowSpan]:
    """Find a text in rows that each run on into the next, as the ROM's do."""
    owners = [number for number, row in enumerate(rows) for _ in row]
    for start, is_read in starts_of(text, [shape for row in rows for shape in row]):
        yield RowSpan(owners[start], owners[start + len(text) - 1], is_read)


def text_of(row: Row) -> str:
    shown = (character_of(shape) if isinstance(shape, str) else UNKNOWN_SHAPE for shape in row)
    return "".join(shown).rstrip()


def is_unreadable(row: Row) -> bool:
    """Whether it has a shape that was not read, and may be a character."""
    return any(shape and not isinstance(shape, str) for shape in row)


@dataclass
class _Line:
    row: Row
    earlier: list[Row] = field(default_factory=list)
    """What it steadily showed before it was overprinted."""
    was_steady: bool = False
    was_read_twice: bool = False
    rival: Row | None = None
    """Another reading, which is taken if it comes again. One frame may be torn or misread."""

    def show(self, row: Row, is_steady: bool) -> None:
        if _agree(self.row, row):
            self._confirm(row, is_steady)
            return
        has_grown = _has_grown(self.row, row)
        is_repeated = self.rival is not None and text_of(self.rival) == text_of(row)
        if self.was_read_twice and not (is_steady or has_grown or is_repeated):
            self.rival = row
            return
        if self.was_steady and not has_grown:
            self.earlier.append(self.row)
        self.row, self.was_steady, self.was_read_twice, self.rival = row, is_steady, False, None

    def _confirm(self, row: Row, is_steady: bool) -> None:
        self.was_steady |= is_steady
        if row == self.row:
            self.was_read_twice, self.rival = not _is_blank(row), None
        else:
            self.row = _merged(self.row, row) if is_steady else tuple(map(_clearer, self.row, row))


class Printout:
    """The lines so far. `before` is the page on which an earlier Printout of the program ended."""

    def __init__(self, before: Sequence[Row] = ()) -> None:
        self.top = 0
        """The line that is in the screen's first row."""
        self.is_following = False
        """Whether the last frame fitted the lines so well that it cannot have been torn."""
        self.began_late: str | None = None
        """Why lines may have gone by before the first frame."""
        self.uncounted: str | None = None
        """Why there may be more lines like those that were read."""
        self._gap: str | None = None
        self._before = before
        self._page_rows = PAGE_ROWS
        self._lines: list[_Line] = []
        self.lower: list[Row] = []
        """All that the lower screen has steadily shown, but for `scroll?`."""
        self._in_lower: dict[int, int] = {}
        """For each row of the lower screen that has text, its place in `lower`."""
        self._recent = deque[Sequence[Row]](maxlen=_FRAMES_JOINED)
        self._rows: list[Row] = []
        """The latest rows, with what the frames just before read more clearly."""
        self._steady: list[bool] = []
        self._changed_s = [0.0] * ROWS
        self._shown_s = self._followed_s = 0.0
        self._answered = 0
        """How many lines there were at the last `scroll?`."""
        self._has_moved_on = False
        """Whether that question has since left the screen."""

    @property
    def page(self) -> list[Row]:
        return [line.row for line in self._lines[self.top :]]

    @property
    def upper(self) -> list[Row]:
        """Each line of the upper screen, after any that it overprinted."""
        return [row for line in self._lines for row in (*line.earlier, line.row)]

    @property
    def is_asking(self) -> bool:
        """Whether the ROM is waiting at `scroll?`."""
        return asks_to_scroll(self._rows) and all(self._steady[PAGE_ROWS:])

    @property
    def why_lost(self) -> str | None:
        """Why lines may have gone by unread since the first frame."""
        return self._gap or (_OUTRUN if self._is_lost else None)

    @property
    def whole_rows(self) -> list[Row]:
        """The last frame's rows. Any that a scroll may have torn is blank, as it can read amiss."""
        is_restless = self._steady.count(False) > _MOST_RESTLESS
        is_torn = is_restless and not self.is_following and self._is_full(self.page)
        return [
            (" ",) if is_torn and not is_steady else row
            for row, is_steady in zip(self._rows, self._steady, strict=True)
        ]

    def add(self, rows: Sequence[Row], shown_s: float, page_rows: int = PAGE_ROWS) -> None:
        """`page_rows` is how many of the rows fill the screen, which is fewer in a tall font."""
        self._page_rows = min(self._page_rows, page_rows)
        self._recent.append(rows)
        rows = [_clearest(readings) for readings in zip(*self._recent, strict=True)]
        if not self._rows:
            self._begin(rows, shown_s)
        elif shown_s - self._shown_s > _LONGEST_BREAK_S:
            self._gap = f"No frame could be read for {shown_s - self._shown_s:.1f} s"
        for number, (old, new) in enumerate(zip(self._rows, rows, strict=True)):
            # A blur agrees with anything, but it is news.
            if old != new and (not _agree(old, new) or is_unreadable(new) > is_unreadable(old)):
                self._changed_s[number] = shown_s
        self._rows, self._shown_s = rows, shown_s
        self._steady = steady = [shown_s - changed_s >= STEADY_S for changed_s in self._changed_s]
        self._add_lower(rows)
        self._add_page(_trimmed(rows[:PAGE_ROWS]), steady[:PAGE_ROWS])

    @property
    def _is_lost(self) -> bool:
        return self._shown_s - self._followed_s > _LOST_S

    @property
    def _end(self) -> int:
        return self.top + len(_trimmed(self.page))

    def _begin(self, rows: Sequence[Row], shown_s: float) -> None:
        self._rows, self._changed_s, self._followed_s = list(rows), [shown_s] * ROWS, shown_s
        page = _trimmed(rows[:PAGE_ROWS])
        fitted = (_fit(self._before[top:], page) for top in range(len(self._before)))
        goes_on = any(fits >= _LEAST_OVERLAP and fits > misfits for fits, misfits in fitted)
        if self._is_full(page) and not (asks_to_scroll(rows) or goes_on):
            self.began_late = _BEGAN_LATE

    def _add_lower(self, rows: Sequence[Row]) -> None:
        if asks_to_scroll(rows):
            return
        self._has_moved_on |= all(map(_is_blank, rows[PAGE_ROWS:]))
        for number in filter(self._steady.__getitem__, range(PAGE_ROWS, ROWS)):
            row, place = rows[number], self._in_lower.pop(number, None)
            if _is_blank(row):
                continue
            if place is not None and _agree(self.lower[place], row):
                self.lower[place] = _merged(self.lower[place], row)
            elif place is not None and _has_grown(self.lower[place], row):
                self.lower[place] = row
            else:
                place = len(self.lower)
                self.lower.append(row)
            self._in_lower[number] = place

    def _add_page(self, page: Sequence[Row], steady: Sequence[bool]) -> None:
        """Give the rows their places among the lines, unless the frame is too torn to tell."""
        if not page:
            top: int | None = self._new_page(page)
        elif self.is_asking:
            top = self._top_at_question(page)
        else:
            top = self._exact_top(page)
        if top is None:
            top = self._top_after_overprinting(page, steady)
        self.is_following = top is not None
        if top is None:
            top = self._nearly_exact_top(page)
        if top is None:
            return
        self._followed_s = self._shown_s
        blank: Row = (" ",) * len(self._rows[0])
        self._lines += [_Line(blank) for _ in range(len(self._lines), top + len(page))]
        for line, row, is_steady in zip(
            self._lines[top:], [*page, *[blank] * PAGE_ROWS], steady, strict=False
        ):
            line.show(row, is_steady)
        self.top = top
        if self._repeats_itself(page) and not asks_to_scroll(self._rows):
            self.uncounted = _UNCOUNTED

    def _exact_top(self, page: Sequence[Row]) -> int | None:
        """The least scroll after which every row is as it was."""
        known = _trimmed(self.page)
        if not known:
            return self._new_page(page) if self._lines else self.top
        scrolls = (scroll for scroll in range(len(known)) if _fits_exactly(known, scroll, page))
        least = next(scrolls, None)
        if least is None:
            return None
        # A blur may hide all that tells similar lines apart.
        is_blurred = self._is_full(page) and any(map(is_unreadable, [*page, *known[least:]]))
        if is_blurred and (any(scrolls) or (self._is_lost and len(known) - least < _CLEAR_OVERLAP)):
            return None
        return self.top + least

    def _nearly_exact_top(self, page: Sequence[Row]) -> int | None:
        """The only scroll after which all the rows are as they were, but for a misread few."""
        known = _trimmed(self.page)
        fitted = [_fit(known[scroll:], page) for scroll in range(len(known))]
        near = [
            scroll
            for scroll, (fits, misfits) in enumerate(fitted)
            if misfits <= _MOST_MISREAD and fits >= _CLEAR_OVERLAP
        ]
        return self.top + near[0] if len(near) == 1 else None

    def _top_after_overprinting(self, page: Sequence[Row], steady: Sequence[bool]) -> int | None:
        """Place a page that fits nowhere exactly, once it is no mere tear."""
        restless = steady.count(False)
        is_at_rest = restless == 0 or (steady[0] and not self._is_full(page))
        if not is_at_rest and restless <= _MOST_RESTLESS:
            # The first rows of a scroll look like this too, but not for long.
            is_at_rest = self._shown_s - self._followed_s >= STEADY_S
        if not is_at_rest:
            return None
        top = self._likeliest_top(page)
        if top is None:
            return self._new_page(page)
        _, misfits = _fit(self.page[top - self.top :], page)
        if misfits > _MOST_RESTLESS and self._is_full(page) and (top > self.top or self._is_lost):
            self._gap = _OUTRUN
        return top

    def _top_at_question(self, page: Sequence[Row]) -> int:
        top = self._exact_top(page)
        if top is None:
            top = self._likeliest_top(page)
        if self._answered and self._has_moved_on:
            # Lines that repeat would fit in many places, but a whole page lies between two asks.
            top = max(self._end if top is None else top, self._answered)
        elif top is None:
            top = self._end
        self._answered, self._has_moved_on, self.uncounted = top + PAGE_ROWS, False, None
        return top

    def _likeliest_top(self, page: Sequence[Row]) -> int | None:
        known = self.page
        fitted = {self.top + scroll: _fit(known[scroll:], page) for scroll in range(len(known))}
        if known:
            # A program that does not scroll may print on any blank line.
            kept = [
                row if _is_blank(line) else line for line, row in zip(known, page, strict=False)
            ]
            fitted[self.top] = fitted[self.top][0], _fit([*kept, *known[len(kept) :]], page)[1]
        scores = {top: fits - misfits for top, (fits, misfits) in fitted.items() if fits >= misfits}
        best = max(scores, key=scores.__getitem__, default=None)
        return best if best is not None and fitted[best][0] else None

    def _new_page(self, page: Sequence[Row]) -> int:
        """Begin after the last line, with a page that shares none with those before it."""
        was_lost = self._is_lost and self._is_full(self.page)
        if was_lost or self._is_full(page):
            self._gap = _OUTRUN
        self._answered = 0
        return self._end

    def _is_full(self, page: Sequence[Row]) -> bool:
        """Whether text reaches down the page as it does once it has scrolled."""
        with_text = [number for number, row in enumerate(page, 1) if _has_text(row)]
        return len(with_text) >= self._page_rows // 3 and with_text[-1] >= self._page_rows - 2

    def _repeats_itself(self, page: Sequence[Row]) -> bool:
        """Whether the page would look the same after some scrolling, but for its last row."""
        whole = page[: self._page_rows - 1]
        return self._is_full(page) and any(
            all(map(_agree, whole, whole[period:])) for period in range(1, _LONGEST_REPEAT + 1)
        )


def asks_to_scroll(rows: Sequence[Row]) -> bool:
    lower = [shape for row in rows[PAGE_ROWS:] for shape in row if " " not in shape]
    is_mostly_read = sum(isinstance(shape, str) for shape in lower) > len(lower) / 2
    return len(lower) == len("scroll?") and is_mostly_read and any(starts_of("scroll?", lower))


def _fits_exactly(known: Sequence[Row], scroll: int, page: Sequence[Row]) -> bool:
    fits, misfits = _fit(known[scroll:], page)
    is_in_place = not scroll and (fits > 0 or not any(map(_has_text, known)))
    return not misfits and (fits >= _LEAST_OVERLAP or is_in_place)


def _fit(known: Sequence[Row], page: Sequence[Row]) -> tuple[int, int]:
    """How many lines with text agree with the page's rows, and how many lines do not."""
    fits = misfits = 0
    known = _trimmed(known)
    for number, line in enumerate(known):
        row = page[number] if number < len(page) else (" ",) * len(line)
        # The last line may have been caught half printed.
        if _agree(line, row) or (number == len(known) - 1 and _has_grown(line, row)):
            fits += any(one == other and one != " " for one, other in zip(line, row, strict=False))
        else:
            misfits += 1
    return fits, misfits


def _could_be_equal(one: Shape, other: Shape) -> bool:
    if isinstance(one, str):
        return one == other or (not isinstance(other, str) and one[0] in other)
    return not isinstance(other, str) or other[0] in one


def _agree(one: Row, other: Row) -> bool:
    return one == other or (len(one) == len(other) and all(map(_could_be_equal, one, other)))


def _has_grown(old: Row, new: Row) -> bool:
    """Whether more has been printed, and nothing changed but a character that was half drawn."""
    drawn = [column for column, shape in enumerate(old) if shape != " "]
    if drawn and not isinstance(old[drawn[-1]], str):
        drawn.pop()
    length = drawn[-1] + 1 if drawn else 0
    return _agree(old[:length], new[:length]) and not (_is_blank(new) and not _is_blank(old))


def _clearest(readings: Sequence[Row]) -> Row:
    """The last of a row's readings, with what it left unread taken from those that agree."""
    *earlier, row = readings
    for other in reversed(earlier):
        if not (is_unreadable(row) and _agree(other, row)):
            break
        row = tuple(map(_clearer, other, row))
    return row


def _merged(old: Row, new: Row) -> Row:
    """Join a line with a steady reading. What was blank may have been printed on since."""
    if old == new:
        return old
    pairs = zip(old, new, strict=True)
    return tuple(other if one == " " else _clearer(one, other) for one, other in pairs)


def _clearer(old: Shape, new: Shape) -> Shape:
    if isinstance(new, str):
        return new
    return old if isinstance(old, str) or len(old) < len(new) else new


def _is_blank(row: Row) -> bool:
    return row.count(" ") == len(row)


def _has_text(row: Row) -> bool:
    return any(isinstance(shape, str) and shape != " " for shape in row)


def _trimmed(rows: Sequence[Row]) -> list[Row]:
    kept = list(rows)
    while kept and _is_blank(kept[-1]):
        kept.pop()
    return kept
