"""The steps that look and wait: `look`, `wait_for`, `wait` and `use_font`."""

from collections.abc import (
    Mapping,
    Sequence,
)
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, TypeAlias

from pydantic import Field, PlainValidator

from rig.bench.bench import Sighting
from rig.bench.health import BenchUse
from rig.errors import UsageError
from rig.screen.font import Font, compose, names_of, read_font
from rig.screen.layers import screen_of
from rig.screen.questions import StrictScreen, not_blank, require_legible
from rig.screen.screen import Screen
from rig.screen.stillness import alike
from rig.screen.unknowns import UnknownsGiven
from rig.screen.unnamed_fonts import Absence
from rig.screen.unreadable import Unreadable
from rig.testing.conditions import Condition, name_of, truth_of
from rig.testing.files import FileName, Files
from rig.testing.outcome import Answer, Outcome, State, WaitTimeout, with_last_screen
from rig.testing.step import TIMEOUT_S, Context, File, Preflight, Step, Timeout
from rig.testing.unclear_frames import BRIEF_S, SampledAbsences, UnclearFrames
from rig.testing.viewer import Follower, Watched

_LEEWAY_S = 0.4
"""How much later a screen may come when it is waited for again: enough for FLASH to turn."""
_SHORTEST_PHRASE = 4
_BLACK_ON_WHITE = 0x38


def _text_or_condition(wanted: object) -> object:
    if not (isinstance(wanted, str) or callable(wanted)):
        raise UsageError(f"It must be some text or a condition, not {wanted!r:.60}.")
    return not_blank(wanted) if isinstance(wanted, str) else wanted


TextOrCondition: TypeAlias = Annotated[str | Condition, PlainValidator(_text_or_condition)]


class ConditionRaised(Exception):
    """Carries an error of a test's own condition, so that it is not taken for the rig's."""


class Wanted:
    """What one run of a step waits for. With `then`, it is being waited for again."""

    def __init__(
        self, what: str | Condition, fonts: tuple[Font, ...] = (), then: Outcome[Any] | None = None
    ) -> None:
        self.what, self.then = what, then
        self._fonts = fonts
        self._unclear = UnclearFrames()
        self._absent = SampledAbsences()

    def __call__(self, sighting: Sighting) -> bool:
        return self.accepts(sighting, self.answer_of(sighting))

    def answer_of(self, sighting: Sighting) -> bool | Unreadable:
        """Whether a frame shows it, or else why that frame cannot tell."""
        what, unknowns, absences = self.what, UnknownsGiven(), list[Absence]()
        screen = StrictScreen.of(sighting.screen, self._fonts, unknowns=unknowns, absences=absences)
        try:
            is_met = what in screen if isinstance(what, str) else truth_of(what(screen))
            unknowns.require_no_effect(has_passed=is_met)
            if not is_met:
                self._absent.add(sighting.shown_s, absences)
                return False
            for each in absences:
                each.require_in_any_font()
            return True
        except Unreadable as unreadable:
            return unreadable
        except Exception as error:
            if isinstance(self.what, str):
                raise
            # A test's own condition may rest on variables that have changed since.
            if self.then:
                return False
            raise ConditionRaised from error

    def accepts(self, sighting: Sighting, answer: bool | Unreadable) -> bool:
        self._unclear.add(sighting, answer if isinstance(answer, Unreadable) else None)
        return answer is True or bool(
            self.then and self.then.met and _is_as_then(sighting, self.then)
        )

    def watch(
        self, context: Context, timeout_s: float, follow: Follower = lambda _: None
    ) -> Watched:
        """Watch for it. If the last frames cannot tell, watch a little longer for one that can."""
        watched = context.viewer.watch(self, timeout_s, self._fonts, follow)
        if watched.met or not self._unclear.may_yet_clear:
            return watched
        answers: list[bool] = []

        def tells(sighting: Sighting) -> bool:
            answers.append(self(sighting))
            return answers[-1] or not self._unclear.may_yet_clear

        later = context.viewer.watch(tells, BRIEF_S, self._fonts, follow)
        return Watched(later.sighting, answers[-1], watched.was_dark or later.was_dark)

    def outcome(
        self, context: Context, watched: Watched, began_s: float, timeout_s: float
    ) -> Outcome[Screen]:
        if not watched.met:
            late = timed_out(watched, str(self), timeout_s)
            if unreadable := self._unclear.remaining or self._absent.doubt:
                return replace(late, answer=Answer.CANNOT_TELL, said=f"{late.said} {unreadable}")
            return late
        if self.then:
            watched = watch_for_same(context, self.then, watched)
        given, screen = watched.given, watched.sighting.screen
        if isinstance(self.what, str):
            # Matched text proves that the signal is live.
            given = replace(given, may_be_no_signal=False)
        said = f"Saw {self} after {context.bench.clock.now_s() - began_s:.2f} s."
        return Outcome(Answer.MET, said, screen, sighting=watched.sighting, given=given)

    def singles_out(self, screen: Screen) -> bool:
        """Whether a screen that fits does so by its words, not by chance or by lacking some."""
        if isinstance(self.what, str):
            return len(self.what) >= _SHORTEST_PHRASE or self.what in str(screen).split()
        with suppress(Exception):
            return not self.what(screen_of(compose([], _BLACK_ON_WHITE), screen.border))
        return True

    def __str__(self) -> str:
        return repr(self.what) if isinstance(self.what, str) else name_of(self.what)


class Look(Step[Screen]):
    """Read a frame that the Spectrum drew after this call began."""

    name = "look"

    def run(self, context: Context) -> Outcome[Screen]:
        return self._outcome(context.viewer.look(context.state.fonts))

    def repeat(self, context: Context, then: Outcome[Any]) -> Outcome[Any]:
        return self._outcome(
            watch_for_same(context, then, context.viewer.look(context.state.fonts))
        )

    def _outcome(self, watched: Watched) -> Outcome[Screen]:
        return Outcome(
            said="Looked.",
            value=watched.sighting.screen,
            sighting=watched.sighting,
            given=watched.given,
            use=BenchUse(looks=1),
        )


class WaitFor(Step[Screen]):
    """Wait for the first screen that holds the text, or meets the condition.

    At the deadline it raises WaitTimeout, and the program runs on. If the video was too unclear to
    tell, it raises BenchFault.
    """

    name = "wait_for"
    watches = True

    text: TextOrCondition
    timeout_s: Timeout = TIMEOUT_S

    def run(self, context: Context) -> Outcome[Screen]:
        return self._wait(context, Wanted(self.text, context.state.fonts))

    def repeat(self, context: Context, then: Outcome[Any]) -> Outcome[Any]:
        return self._wait(context, Wanted(self.text, context.state.fonts, then))

    def prepare(self, preflight: Preflight, state: State) -> State:
        if isinstance(self.text, str):
            require_legible(self.text, state.fonts)
        return state

    def waits_for(self, screen: Screen) -> bool:
        return Wanted(self.text).singles_out(screen)

    def __str__(self) -> str:
        return f"{self.name} {name_of(self.text)}" if callable(self.text) else super().__str__()

    def _wait(self, context: Context, wanted: Wanted) -> Outcome[Screen]:
        began_s = context.bench.clock.now_s()
        watched = wanted.watch(context, self.timeout_s)
        return wanted.outcome(context, watched, began_s, self.timeout_s)


class Wait(Step[None]):
    """Let the bench's time pass. On a virtual bench `time.sleep` would pass none."""

    name = "wait"

    seconds: float

    def run(self, context: Context) -> Outcome[None]:
        # A call may have worked out the time until a moment that has passed already.
        seconds = max(self.seconds, 0)
        context.sleep_until(context.bench.clock.now_s() + seconds)
        return Outcome(said=f"Waited {seconds:g} s.", kind="wait")


class UseFont(Step[None]):
    """Read text in a .ch8 or .fzx font too, for the rest of the test.

    `width` is a .ch8 font's, from 4 to 8. `characters` names shapes by their codes: `{144: "á"}`.
    """

    name = "use_font"
    needs_program = False

    file: File
    width: int = 8
    characters: Mapping[int, Annotated[str, Field(min_length=1)]] = Field(default_factory=dict)

    def run(self, context: Context) -> Outcome[None]:
        return Outcome(state=self._added_to(context.state, context.files))

    def repeat(self, context: Context, then: Outcome[Any]) -> Outcome[Any]:
        return then

    def prepare(self, preflight: Preflight, state: State) -> State:
        return self._added_to(state, preflight.files)

    def inputs(self) -> Sequence[FileName]:
        return (self.file,)

    def _added_to(self, state: State, files: Files) -> State:
        font = files.read(self.file, read_font, self.width, names_of(self.characters))
        return state if font in state.fonts else replace(state, fonts=(*state.fonts, font))


def timed_out(watched: Watched, what: str, timeout_s: float) -> Outcome[Any]:
    return Outcome(
        Answer.NOT_MET,
        f"Waited {timeout_s:g} s for {what}.",
        sighting=watched.sighting,
        given=watched.given,
        error_type=with_last_screen(WaitTimeout),
    )


def await_readiness(
    context: Context, what: str, is_ready: Condition, timeout_s: float
) -> Outcome[None]:
    """Wait for a screen that the test is not given, so that repeats do not compare it."""
    watched = context.viewer.watch(lambda seen: is_ready(seen.screen), timeout_s)
    return Outcome() if watched.met else timed_out(watched, what, timeout_s)


def watch_for_same(context: Context, then: Outcome[Any], now: Watched) -> Watched:
    """In a repeat, give the screen that a step gave `then` a little longer to come again."""
    if not then.met or _is_as_then(now.sighting, then):
        return now
    fonts = context.state.fonts
    later = context.viewer.watch(lambda seen: _is_as_then(seen, then), _LEEWAY_S, fonts)
    return later if later.met else now


def _is_as_then(sighting: Sighting, then: Outcome[Any]) -> bool:
    return then.given is not None and alike(sighting.screen, then.given.screen)
