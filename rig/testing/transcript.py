"""Joins the screens of a program that prints and scrolls into the lines that it printed."""

from collections.abc import Sequence

from rig.screen.likeness import alike
from rig.screen.screen import UNKNOWN_SHAPE, Screen

PAGE_ROWS = 22
"""The rows that the ROM scrolls. It asks `scroll?` each time that all of them are new."""
_STEADY_S = 0.1
"""Longer than one scroll, in the middle of which every row is a mix of two."""
_FINISHED_S = 0.4
_LEAST_OVERLAP = 3


class Transcript:
    """The lines so far. Where some may have gone by unread, it has a line of one UNKNOWN_SHAPE."""

    def __init__(self, until: str) -> None:
        self._until = until
        self._lines: list[str] = []
        self._top = 0
        """The line that is in the screen's first row."""
        self._answered = 0
        """How many lines there were at the last `scroll?`."""
        self._has_moved_on = False
        """Whether that question has since left the screen."""
        self._cleared = True
        self._lower: list[str] = []
        self._still: Screen | None = None
        self._since_s = self._still_s = 0.0

    @property
    def lines(self) -> list[str]:
        """Up to the first that holds `until`."""
        lines = self._lines + self._lower
        ends = (number for number, line in enumerate(lines, 1) if self._until in line)
        return lines[: next(ends, len(lines))]

    @property
    def has_until(self) -> bool:
        return any(self._until in line for line in self._lines + self._lower)

    @property
    def is_finished(self) -> bool:
        """Whether the line that holds `until` is whole."""
        is_followed = len(self.lines) < len(self._lines)
        return self.has_until and (is_followed or self._still_s >= _FINISHED_S)

    @property
    def is_asking(self) -> bool:
        return self._still_s >= _STEADY_S and self._still is not None and _asks(self._still)

    def note_answer(self) -> None:
        self._still, self._still_s = None, 0.0

    def add(self, screen: Screen, shown_s: float) -> None:
        if self._still is None or not alike(screen, self._still):
            self._still, self._since_s = screen, shown_s
        self._still_s = shown_s - self._since_s
        rows, is_steady = _trimmed(screen.text[:PAGE_ROWS]), self._still_s >= _STEADY_S
        self._lower = _trimmed(screen.text[PAGE_ROWS:]) if is_steady and not _asks(screen) else []
        self._lower = [line for line in self._lower if line]
        self._has_moved_on |= not "".join(screen.text[PAGE_ROWS:]).strip()
        if not rows:
            self._top, self._cleared = len(self._lines), True
        elif is_steady:
            self._add_steady(rows, _asks(screen))
        elif not any(UNKNOWN_SHAPE in row for row in rows):
            top = self._top if self._top == len(self._lines) else self._exact_top(rows)
            if top is not None:
                self._write(top, rows)

    def _add_steady(self, rows: list[str], asks: bool) -> None:
        end, top = len(self._lines), self._exact_top(rows)
        if top is None:
            top = self._likeliest_top(rows)
        if asks and self._answered and self._has_moved_on:
            # Lines that repeat would fit in many places, but a whole page lies between two asks.
            top = max(end if top is None else top, self._answered)
            self._lines += [""] * (top - end)
        elif top is None:
            was_scrolling = min(len(rows), end - self._top) >= PAGE_ROWS - 1
            self._lines += [UNKNOWN_SHAPE] * (was_scrolling and not self._cleared)
            top = len(self._lines)
        self._write(top, rows)
        if asks:
            self._answered, self._has_moved_on = top + PAGE_ROWS, False

    def _exact_top(self, rows: Sequence[str]) -> int | None:
        """The least scroll after which every row is as it was."""
        for top in range(self._top, len(self._lines)):
            fits, misfits = self._fit(top, rows)
            if not misfits and (fits >= _LEAST_OVERLAP or (fits and top == self._top)):
                return top
        return None

    def _likeliest_top(self, rows: Sequence[str]) -> int | None:
        """The same for a screen on which little is left, or some rows were printed over."""
        fitted = {top: self._fit(top, rows) for top in range(self._top, len(self._lines))}
        scores = {top: fits - misfits for top, (fits, misfits) in fitted.items() if fits > misfits}
        return max(scores, key=scores.__getitem__, default=None)

    def _fit(self, top: int, rows: Sequence[str]) -> tuple[int, int]:
        """How many lines with text agree with the rows, and how many lines do not."""
        known, fits, misfits = self._lines[top:], 0, 0
        for number, (line, row) in enumerate(zip(known, [*rows, *[""] * PAGE_ROWS], strict=False)):
            # The last line may have been caught half printed.
            whole = row[: len(line)] if number == len(known) - 1 else row
            agrees = len(whole) == len(line) and all(
                one == other or UNKNOWN_SHAPE in (one, other)
                for one, other in zip(line, whole, strict=True)
            )
            fits, misfits = fits + (agrees and bool(line)), misfits + (not agrees)
        return fits, misfits

    def _write(self, top: int, rows: Sequence[str]) -> None:
        known = self._lines[top:] + [""] * len(rows)
        self._lines[top:] = [
            "".join(
                line[column] if character == UNKNOWN_SHAPE and column < len(line) else character
                for column, character in enumerate(row)
            )
            for line, row in zip(known, rows, strict=False)
        ]
        self._top, self._cleared = top, False


def _asks(screen: Screen) -> bool:
    return "".join(screen.text[PAGE_ROWS:]).strip() == "scroll?"


def _trimmed(text: Sequence[str]) -> list[str]:
    rows = [row.rstrip() for row in text]
    while rows and not rows[-1]:
        rows.pop()
    return rows
