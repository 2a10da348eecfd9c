"""The step `transcript`: joins the screens of a program that scrolls into the lines it printed."""

from collections.abc import Sequence
from dataclasses import replace

from rig.bench.bench import Sighting
from rig.bench.health import BenchUse, presses_in
from rig.drivers.keyboard import Stroke
from rig.screen.screen import UNKNOWN_SHAPE, Screen
from rig.screen.stillness import Stillness
from rig.spectrum.keys import Key
from rig.testing.outcome import Answer, Outcome
from rig.testing.step import Context, SoughtText, Step, Timeout
from rig.testing.steps.watching import timed_out
from rig.testing.viewer import Watched

PAGE_ROWS = 22
"""The rows that the ROM scrolls. It asks `scroll?` each time that all of them are new."""
_STEADY_S = 0.1
"""Longer than one scroll, in the middle of which every row is a mix of two."""
_FINISHED_S = 0.4
_LEAST_OVERLAP = 3
_SCROLL_ON = Stroke((Key.Y,))


class Transcribe(Step[list[str]]):
    """Return every line printed, through any `scroll?`, up to the first that holds the text.

    At the deadline it raises WaitTimeout. It also fails if a line holds the text `without`.
    """

    name = "transcript"
    watches = True

    until: SoughtText
    timeout_s: Timeout = 60
    without: SoughtText | None = None

    def run(self, context: Context) -> Outcome[list[str]]:
        transcript = Transcript(self.until.rstrip())
        watched, lines = self._follow(context, transcript), transcript.lines
        printed = [line for line in lines if line]
        context.log.note("screen", "\n".join(["Transcribed:", *printed]), watched.sighting)
        if not watched.met:
            # A lost answer is given again, so only a dead key can have held the program up.
            use = BenchUse(presses_in([_SCROLL_ON.chord] if transcript.is_asking else []))
            return replace(
                timed_out(watched, f"{self.until!r} to be printed", self.timeout_s), use=use
            )
        given = replace(watched.given, may_be_no_signal=False)
        if bad := [line for line in lines if self.without and self.without in line]:
            said = "\n".join([f"It printed {self.without!r}:", *bad])
            return Outcome(Answer.NOT_MET, said, given=given)
        return Outcome(value=lines, sighting=watched.sighting, given=given)

    def _follow(self, context: Context, transcript: "Transcript") -> Watched:
        clock, was_dark = context.bench.clock, False
        end_s = clock.now_s() + self.timeout_s

        def needs_us(sighting: Sighting) -> bool:
            transcript.add(sighting.screen, sighting.shown_s)
            return transcript.is_finished or transcript.is_asking

        while True:
            watched = context.viewer.watch(needs_us, end_s - clock.now_s(), context.state.fonts)
            was_dark |= watched.was_dark
            if transcript.has_until or not watched.met or clock.now_s() > end_s:
                return Watched(watched.sighting, transcript.has_until, was_dark)
            context.sleep_until(context.press([_SCROLL_ON]))
            transcript.note_answer()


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
        self._stillness = Stillness()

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
        return self.has_until and (is_followed or self._stillness.still_s >= _FINISHED_S)

    @property
    def is_asking(self) -> bool:
        screen = self._stillness.screen
        return self._stillness.still_s >= _STEADY_S and screen is not None and _asks(screen)

    def note_answer(self) -> None:
        self._stillness = Stillness()

    def add(self, screen: Screen, shown_s: float) -> None:
        self._stillness.add(screen, shown_s)
        rows, is_steady = _trimmed(screen.text[:PAGE_ROWS]), self._stillness.still_s >= _STEADY_S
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
            if was_scrolling and not self._cleared:
                self._lines.append(UNKNOWN_SHAPE)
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
