"""The step `transcript`: returns the lines that a program prints, and judges them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NoReturn, Self

from rig.bench.bench import Sighting
from rig.bench.health import BenchUse, presses_in
from rig.drivers.keyboard import Stroke
from rig.errors import BenchFault
from rig.screen.printed_rows import PrintedRows, printed_rows, rows_holding
from rig.screen.printout import (
    PAGE_ROWS,
    STEADY_S,
    Printout,
    Row,
    RowSpan,
    asks_to_scroll,
    is_unreadable,
    matches,
    text_of,
)
from rig.screen.questions import require_legible
from rig.screen.rom_screens import basic_report
from rig.screen.screen import Screen
from rig.screen.screen_text import ReadCharacter, ScreenText
from rig.screen.text_answers import doubt_of, look_off_the_grid
from rig.screen.unnamed_fonts import Absence
from rig.screen.unread_text import firmly_read
from rig.screen.unreadable import BETTER_VIDEO, Unreadable
from rig.spectrum.cells import CELL
from rig.spectrum.keys import Key
from rig.testing.outcome import Answer, Outcome, State
from rig.testing.step import Context, Preflight, SoughtText, Step, Timeout
from rig.testing.steps.watching import timed_out
from rig.testing.unclear_frames import SampledAbsences, UnclearFrames
from rig.testing.viewer import Watched

_FINISHED_S = 0.4
_SCROLL_ON = Stroke((Key.Y,))
_SLOWER = (
    "Begin it before the screen fills, and let the program ask `scroll?` or print more slowly."
)


class Transcribe(Step[Sequence[str]]):
    """Return every line printed, through any `scroll?`, up to the first that holds the text.

    At the deadline it raises WaitTimeout. It also fails if a line holds the text `without`.
    """

    name = "transcript"
    watches = True

    until: SoughtText
    timeout_s: Timeout = 60
    without: SoughtText | None = None

    def run(self, context: Context) -> Outcome[Sequence[str]]:
        self._check_texts(context.state)
        transcript = Transcript(self.until.rstrip(), self.without, context.state)
        watched = self._follow(context, transcript)
        printed = filter(None, map(text_of, transcript.rows))
        context.log.note("screen", "\n".join(["Transcribed:", *printed]), watched.sighting)
        state = replace(context.state, transcribed=tuple(transcript.printout.page))
        return replace(self._judge(transcript, watched), state=state)

    def prepare(self, preflight: Preflight, state: State) -> State:
        self._check_texts(state)
        return state

    def _check_texts(self, state: State) -> None:
        for text in filter(None, (self.until, self.without)):
            require_legible(text, state.fonts)

    def _follow(self, context: Context, transcript: "Transcript") -> Watched:
        up_s = -math.inf

        def has_ended(sighting: Sighting) -> bool:
            nonlocal up_s
            transcript.add(sighting)
            is_asking = transcript.printout.is_asking and sighting.shown_s > up_s + STEADY_S
            if is_asking and not transcript.has_until:
                # The watch goes on while the key is down, as the program does.
                up_s = context.press([_SCROLL_ON])
            return transcript.is_finished

        watched = context.viewer.watch(has_ended, self.timeout_s, context.state.fonts)
        context.sleep_until(up_s)
        return replace(watched, met=transcript.has_until)

    def _judge(self, transcript: "Transcript", watched: Watched) -> Outcome[Sequence[str]]:
        if not watched.met:
            if why := transcript.doubt_about(self.until.rstrip(), since_the_start=False):
                said = f"It cannot be told whether {self.until!r} was printed. {why}"
                return Outcome(Answer.CANNOT_TELL, said, sighting=watched.sighting)
            # A lost answer is given again, so only a dead key can have held the program up.
            asked = [_SCROLL_ON.chord] if transcript.printout.is_asking else []
            late = timed_out(watched, f"{self.until!r} to be printed", self.timeout_s)
            return replace(late, use=BenchUse(presses_in(asked)))
        given = replace(watched.given, may_be_no_signal=transcript.went_dark)
        if bad := transcript.unwanted_lines():
            said = "\n".join([f"It printed {self.without!r}:", *bad])
            return Outcome(Answer.NOT_MET, said, given=given)
        if self.without and (why := transcript.doubt_about(self.without)):
            said = f"It cannot be told whether {self.without!r} was printed. {why}"
            return Outcome(Answer.CANNOT_TELL, said, sighting=watched.sighting)
        return Outcome(value=transcript.lines(), sighting=watched.sighting, given=given)


class Transcript:
    """Searches each frame as it comes, and keeps the lines that the frames make."""

    def __init__(self, until: str, without: str | None, state: State) -> None:
        self.printout = Printout(state.transcribed)
        self.is_finished = False
        """Whether the line that holds `until` is whole."""
        self.went_dark = False
        """Whether the picture, once it had text, was for a while like that of a lost signal."""
        self._until, self._without = until, without
        self._last_lines: list[Row] = []
        """The rows that hold `until`."""
        self._last_changed_s = 0.0
        self._earlier_lower = 0
        """How many lines the lower screen had steadily shown before `until` came."""
        self._lower_came_first = False
        """Whether it then had other text, which may have been printed first."""
        self._lit_s = math.inf
        self._glimpsed: dict[str, None] = {}
        """The lines in which a frame showed `without`, in order."""
        self._suspects: dict[tuple[str, int], float] = {}
        """Since when each text could be in each line, unread."""
        self._unread: set[str] = set()
        """The texts that could have stood unread in one line for long enough to be shown."""
        self._off_grid = {text: UnclearFrames() for text in (until, without) if text}
        self._absent = {text: SampledAbsences() for text in self._off_grid}
        self._screen: Screen | None = None
        self._printed = PrintedRows([])

    @property
    def has_until(self) -> bool:
        return bool(self._last_lines)

    @property
    def rows(self) -> list[Row]:
        """The upper screen's lines, then the lower screen's, and last the one with `until`."""
        upper, lower = self.printout.upper, self.printout.lower
        if found := self._until_in(upper):
            lower = lower if self._lower_came_first else lower[: self._earlier_lower]
            return [*upper[: found.first], *lower, *upper[found.first : found.last + 1]]
        while upper and not text_of(upper[-1]):
            upper.pop()
        if found := self._until_in(lower):
            return [*upper, *lower[: found.last + 1]]
        printed = set(map(text_of, upper[-len(self._last_lines) :]))
        return [*upper, *lower, *(row for row in self._last_lines if text_of(row) not in printed)]

    def add(self, sighting: Sighting) -> None:
        if sighting.screen is not self._screen:
            self._screen = sighting.screen
            self._printed = printed_rows(sighting.screen)
        shown_s = sighting.shown_s
        if not sighting.dark:
            self._lit_s = shown_s
        self.went_dark |= shown_s - self._lit_s > STEADY_S
        is_gone = self.has_until and not any(matches(self._until, self._printed.rows))
        if is_gone:
            self.is_finished = shown_s - self._last_changed_s >= _FINISHED_S
            return
        earlier_lower = len(self.printout.lower)
        self.printout.add(self._printed.rows, shown_s, self._printed.page_rows)
        rows = self.printout.whole_rows
        if found := self._until_in(rows):
            # What is printed after the last line is no part of the transcript, and BASIC's report
            # always comes last.
            if not self.has_until:
                self._earlier_lower = earlier_lower
                self._lower_came_first = any(map(text_of, rows[PAGE_ROWS:]))
            self._lower_came_first &= not basic_report(sighting.screen)
            after = range(found.last + 1, PAGE_ROWS if self._lower_came_first else len(rows))
            self._search(sighting, [(" ",) if n in after else row for n, row in enumerate(rows)])
            self._note_last_lines(rows, found, shown_s)
        elif self.has_until:
            self.is_finished = shown_s - self._last_changed_s >= _FINISHED_S
        else:
            self._search(sighting, rows)
            self._last_lines = self._lines_off_the_grid(sighting.screen, self._until, rows)
            self._last_changed_s = shown_s

    def unwanted_lines(self) -> list[str]:
        """The lines that held `without`."""
        return list(self._glimpsed | dict.fromkeys(self._holding_without(self.rows)))

    def doubt_about(self, text: str, since_the_start: bool = True) -> str | None:
        """Why the text may have been printed, though it was not read; and what would help."""
        if why := (since_the_start and self.printout.began_late) or self.printout.why_lost:
            return f"{why}, so lines may have gone by unread. {_SLOWER}"
        rows = self.rows
        if found := next(matches(text, rows), None):
            return f"The line {text_of(rows[found.first])!r} is not clear enough. {BETTER_VIDEO}"
        if text in self._unread:
            return f"A line that could have held it was not clear enough. {BETTER_VIDEO}"
        unreadable = self._off_grid[text].remaining or self._absent[text].doubt
        return str(unreadable) if unreadable else None

    def lines(self) -> Sequence[str]:
        rows, printout = self.rows, self.printout
        lines: list[str] = [_Line.of_row(rows, number) for number in range(len(rows))]
        if why := printout.began_late or printout.why_lost or printout.uncounted:
            return _SomeLines(lines, f"{why}. {_SLOWER}")
        if unclear := next(filter(is_unreadable, rows), None):
            why = f"The line {text_of(unclear)!r} is not clear enough. {BETTER_VIDEO}"
            return _SomeLines(lines, why)
        return lines

    def _until_in(self, rows: Sequence[Row]) -> RowSpan | None:
        return next((found for found in matches(self._until, rows) if found.is_read), None)

    def _note_last_lines(self, rows: Sequence[Row], found: RowSpan, shown_s: float) -> None:
        last_lines = list(rows[found.first : found.last + 1])
        is_noise = self.has_until and any(map(is_unreadable, [*last_lines, *self._last_lines]))
        if last_lines != self._last_lines and not is_noise:
            self._last_changed_s = shown_s
        self._last_lines = last_lines
        is_followed = any(map(text_of, rows[found.last + 1 : PAGE_ROWS]))
        # A few more frames may read what this one could not.
        is_clear = self.printout.is_following and not any(map(is_unreadable, rows))
        is_at_rest = shown_s - self._last_changed_s >= _FINISHED_S
        self.is_finished = is_at_rest or (is_followed and is_clear and not self._lower_came_first)

    def _search(self, sighting: Sighting, rows: Sequence[Row]) -> None:
        """Look for the texts in one frame, since a line that is soon overprinted is not kept."""
        rows = rows[:PAGE_ROWS] if asks_to_scroll(rows) else rows
        self._glimpsed |= dict.fromkeys(self._holding_without(rows))
        screen, suspects = firmly_read(sighting.screen), {}
        if self._without and (lines := self._lines_off_the_grid(screen, self._without, rows)):
            self._glimpsed[" ".join(map(text_of, lines))] = None
        for text, doubts in self._off_grid.items():
            self._absent[text].add(sighting.shown_s, [Absence(sighting.screen, text)])
            unsure = look_off_the_grid(screen, text, every=False)[1]
            # In the ROM's font alone, a frame that is torn by a scroll is the rows' to judge.
            doubt = doubt_of(screen, unsure) if screen.fonts or self.printout.is_following else None
            doubts.add(sighting, doubt and Unreadable(f"whether it shows {text!r}", doubt))
            if self.printout.is_following and any(map(is_unreadable, rows)):
                for found in matches(text, rows):
                    place = text, self.printout.top + found.first
                    suspects[place] = self._suspects.get(place, sighting.shown_s)
                    if sighting.shown_s - suspects[place] >= 2 * STEADY_S:
                        self._unread.add(text)
        self._suspects = suspects

    def _lines_off_the_grid(self, screen: Screen, text: str, rows: Sequence[Row]) -> list[Row]:
        """The lines that hold a text that no row shows, as when it is bold or wraps at a space."""
        if any(found.is_read for found in matches(text, self._printed.rows)):
            return []
        for found in look_off_the_grid(screen, text, every=False)[0]:
            row = max(found.y, 0) // CELL
            is_left_out = row >= len(rows) or rows[row] == (" ",)
            if not (is_left_out and self._printed.is_grid):
                return list(rows_holding(screen, found)) or [tuple(text)]
        return []

    def _holding_without(self, rows: Sequence[Row]) -> list[str]:
        found = matches(self._without, rows) if self._without else ()
        spans = (rows[each.first : each.last + 1] for each in found if each.is_read)
        return [text_of(sum(span, ())) for span in spans]


class _Line(ScreenText):
    """A row's text. A search of it also finds what begins in it and wraps into the next row."""

    _rows: Sequence[Row] = ()

    @classmethod
    def of_row(cls, rows: Sequence[Row], number: int) -> Self:
        shown = text_of(rows[number])
        shapes = rows[number][: len(shown)]
        line = cls.of(
            shown, [ReadCharacter(each if isinstance(each, str) else "") for each in shapes]
        )
        line._rows = rows[number : number + 2]
        return line

    def __contains__(self, text: object) -> bool:
        if super().__contains__(text):
            return True
        if not isinstance(text, str) or not text.strip() or text != text.strip():
            return False
        return any(found.first == 0 and found.is_read for found in matches(text, self._rows))


class _SomeLines(Sequence[str]):
    """Lines that are not all known. They can only show that a line was printed."""

    def __init__(self, lines: list[str], why: str) -> None:
        self._lines, self._why = lines, why

    def __contains__(self, line: object) -> bool:
        __tracebackhide__ = True
        return line in self._lines or self._refuse()

    def __repr__(self) -> str:
        return f"<Some of the lines printed: {self._lines!r}>"

    def _refuse(self, *_: object) -> NoReturn:
        __tracebackhide__ = True
        raise BenchFault(f"The transcript does not have all that was printed. {self._why}")

    __getitem__ = __len__ = __eq__ = __hash__ = _refuse
