"""The steps that a test took, kept so that they can be done again from a new load."""

from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from rig.bench.bench import Bench
from rig.bench.health import BenchUse
from rig.bench.key_schedule import KeySkew
from rig.bench.reference.machines import Reference
from rig.loading.footprint import Risk
from rig.programs.program import Program
from rig.spectrum.hardware import USUAL_HARDWARE, Hardware
from rig.testing.outcome import Answer, Given, Outcome
from rig.testing.step import Context, Step
from rig.testing.viewer import Viewer

_MOST_STEPS = 5000
"""A longer history is not kept, and so cannot be repeated."""
_POLL_S = 0.2

Repeated: TypeAlias = list[tuple[Outcome[Any], Outcome[Any]]]
"""For each step of a repeat, its first outcome and its new one."""


@dataclass(frozen=True)
class _Taken:
    step: Step[Any]
    context: Context
    outcome: Outcome[Any]
    after_s: float
    """The time since the step before it ended."""


class StepHistory:
    """The steps of one test, and what they relied on the bench for."""

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.use = BenchUse()
        self.is_empty = True
        self.has_failed_step = False
        self.may_be_no_signal = False
        self.may_be_dead_lead = False
        self.skipped_lost_pixels = False
        self.has_pressed_again = False
        self.risk = Risk.NONE
        """The worst that the bytes lost by any of its loads could do."""
        self.recordings: list[Outcome[Any]] = []
        """The outcomes of those since the last check."""
        self.last_load: tuple[Program, float] | None = None
        """The latest program, and when its load began."""
        self._taken: list[_Taken] = []
        self._checked_steps = 0
        self._is_from_a_load = False
        """Whether the machine is as the steps that are kept have made it."""
        self._has_gaps = False
        self._ended_s = bench.clock.now_s()

    @property
    def is_whole(self) -> bool:
        """Whether a repeat would do every step that the bench could have spoilt."""
        return bool(self._taken) and not self._has_gaps

    @property
    def outcomes(self) -> list[Outcome[Any]]:
        """Those of the steps that a repeat would take."""
        return [taken.outcome for taken in self._taken]

    @property
    def unchecked(self) -> list[tuple[Step[Any], Outcome[Any]]]:
        """The steps since the last check that a repeat would take, with their outcomes."""
        return [(taken.step, taken.outcome) for taken in self._taken[self._checked_steps :]]

    @property
    def met_by_blinking(self) -> list[tuple[Step[Any], Outcome[Any]]]:
        """The steps since the last check whose `until` went on to blink. Each is listed once."""
        found: dict[str, tuple[Step[Any], Outcome[Any]]] = {}
        for step, outcome in self.unchecked:
            if (watch := outcome.blink_watch) and watch.blinks:
                found.setdefault(repr(step), (step, outcome))
        return list(found.values())

    @property
    def has_timed_keys(self) -> bool:
        """Whether any key was pressed at a set time, and not in answer to what the video showed."""
        has_looked = False
        for taken in self._taken:
            outcome = taken.outcome
            has_looked = bool(outcome.given) or (has_looked and not taken.step.starts_program)
            if outcome.use.presses and (taken.context.state.counts_frames or not has_looked):
                return True
        return False

    def add(self, step: Step[Any], context: Context, outcome: Outcome[Any], began_s: float) -> None:
        given = outcome.given
        self.use += outcome.use
        self.is_empty = False
        self.has_failed_step |= outcome.answer is Answer.NOT_MET and not outcome.is_blamed
        self.may_be_no_signal |= bool(given and given.may_be_no_signal)
        self.skipped_lost_pixels |= bool(given and given.skips_lost_pixels and outcome.met)
        self.may_be_dead_lead |= bool(given and given.may_be_dead_lead)
        self.has_pressed_again |= outcome.pressed_again
        if step.starts_program:
            self.risk = self.risk.or_worse(outcome.state.risk if outcome.state else Risk.NONE)
            program = outcome.state.program if outcome.state else None
            self.last_load = (program, began_s) if program else None
            self._is_from_a_load = step.can_be_repeated
        if self._is_poll(step, outcome):
            return
        kept = outcome.without_evidence()
        if outcome.use.recorded:
            self.recordings.append(kept)
        if self._is_from_a_load and len(self._taken) < _MOST_STEPS:
            after_s = 0 if step.starts_program else max(began_s - self._ended_s, 0)
            self._taken.append(_Taken(step, context, kept, after_s))
        elif (given or outcome.use.presses) and not step.starts_program:
            self.note_gap()
        self._ended_s = self.bench.clock.now_s()

    def _is_poll(self, step: Step[Any], outcome: Outcome[Any]) -> bool:
        """Whether a step only looked again at the picture that the last one has just been given."""
        last, now = self._taken[-1] if self._taken else None, outcome.given
        return bool(
            last
            and last.step == step
            and outcome.use == BenchUse(looks=1)
            and (then := last.outcome.given)
            and now
            and now.screen is then.screen
            and now.shown_s - then.shown_s < _POLL_S
        )

    def note_checked(self) -> None:
        """Note that the bench has been checked for all the steps so far."""
        self.use, self.is_empty, self._checked_steps = BenchUse(), True, len(self._taken)
        self.has_failed_step = self.may_be_no_signal = self.may_be_dead_lead = False
        self.has_pressed_again, self.recordings = False, []

    def note_gap(self) -> None:
        """Note that the test did or saw something that a repeat would not."""
        self._has_gaps, self.is_empty = True, False

    def repeat_on_reference(
        self, skew: KeySkew | None = None, hardware: Hardware = USUAL_HARDWARE
    ) -> Repeated:
        """Do the steps on the reference machine. Empty if there are none, or this host lacks it."""
        if not self._taken:
            return []
        reference = Reference.usual(self.bench.model, self.bench.description.joystick, hardware)
        try:
            with reference.as_bench(self.bench.name, skew) as stand_in:
                return self.repeat(stand_in)
        except ImportError:
            return []

    def repeat(
        self,
        bench: Bench | None = None,
        delay_s: float = 0,
        last: tuple[Outcome[Any], Step[Any]] | None = None,
    ) -> Repeated:
        """Do the steps again, on this bench or another, and return their outcomes.

        It stops after the first step whose answer has changed, as the rest would mean nothing.
        `delay_s` is waited after each load. `last` is the outcome of the step at which to stop,
        and another step to take in its place.
        """
        bench, first = bench or self.bench, self._taken[0].context
        viewer, log, lost = Viewer(bench, lambda _: None), first.log.unkept(), first.state.lost
        outcomes, counts_frames = [], False
        for taken in self._taken:
            step = last[1] if last and taken.outcome is last[0] else taken.step
            bench.clock.sleep(taken.after_s)
            context = replace(taken.context, bench=bench, viewer=viewer, log=log)
            context = replace(context, state=replace(context.state, lost=lost))
            if step.starts_program and counts_frames:
                bench.frames.check()
            now = step.repeat(context, taken.outcome)
            counts_frames = now.state.counts_frames if now.state else counts_frames
            lost = now.state.lost if now.state else lost
            bench.clock.sleep(delay_s if step.starts_program else 0)
            outcomes.append((taken.outcome, now.without_evidence()))
            if now.answer is not taken.outcome.answer or step is not taken.step:
                break
        if counts_frames:
            bench.frames.check()
        # The steps may end in the middle of a hold.
        if taken.context.state.held or (now.state and now.state.held):
            bench.release_keys()
        self._ended_s = self.bench.clock.now_s()
        return outcomes


def same_answers(repeated: Repeated) -> bool:
    """Whether each step of a repeat ended as it first did: met, not met or cannot tell."""
    then, now = repeated[-1]
    return now.answer is then.answer


def same_screens(repeated: Repeated, only_failed_steps: bool = False) -> bool:
    """Whether the steps of a repeat also gave the same screens and sounds as they first did."""
    return same_answers(repeated) and all(
        (now.given or Given()).is_like(then.given or Given())
        for then, now in repeated
        if not (only_failed_steps and then.met)
    )
