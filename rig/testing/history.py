"""The steps that a test took, kept so that they can be done again from a new load."""

from dataclasses import dataclass, replace
from typing import Any

from rig.bench.bench import Bench
from rig.bench.health import BenchUse
from rig.loading.footprint import Risk
from rig.testing.outcome import Answer, Outcome
from rig.testing.step import Context, Step
from rig.testing.viewer import Viewer

_MOST_STEPS = 5000
"""A longer history is not kept, and so cannot be repeated."""
_POLL_S = 0.2


@dataclass(frozen=True)
class _Taken:
    step: Step[Any]
    context: Context
    outcome: Outcome[Any]
    after_s: float
    """The time since the step before it ended."""


class History:
    """The steps of one test, and what they relied on the bench for."""

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.use = BenchUse()
        self.is_empty = True
        self.has_failed_step = False
        self.may_be_no_signal = False
        self.may_be_dead_lead = False
        self.risk = Risk.NONE
        """The worst that the bytes lost by any of its loads could do."""
        self._taken: list[_Taken] = []
        self._is_from_a_load = False
        """Whether the machine is as the steps that are kept have made it."""
        self._has_gaps = False
        self._ended_s = bench.clock.now_s()

    @property
    def is_whole(self) -> bool:
        """Whether a repeat would do all that the bench could have spoilt."""
        return bool(self._taken) and not self._has_gaps

    def add(self, step: Step[Any], context: Context, outcome: Outcome[Any], began_s: float) -> None:
        given = outcome.given
        self.use += outcome.use
        self.is_empty = False
        self.has_failed_step |= outcome.answer is Answer.NOT_MET and not outcome.is_blamed
        self.may_be_no_signal |= bool(given and given.may_be_no_signal)
        self.may_be_dead_lead |= bool(given and given.may_be_dead_lead)
        if step.starts_program:
            self.risk = self.risk.or_worse(outcome.state.risk if outcome.state else Risk.NONE)
            self._is_from_a_load = step.can_be_repeated
        if self._is_poll(step, outcome):
            return
        if self._is_from_a_load and len(self._taken) < _MOST_STEPS:
            after_s = 0 if step.starts_program else max(began_s - self._ended_s, 0)
            self._taken.append(_Taken(step, context, outcome.without_evidence(), after_s))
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
        self.use, self.is_empty = BenchUse(), True
        self.has_failed_step = self.may_be_no_signal = self.may_be_dead_lead = False

    def note_gap(self) -> None:
        """Note that the test did or saw something that a repeat would not."""
        self._has_gaps, self.is_empty = True, False

    def repeat(
        self, bench: Bench | None = None, delay_s: float = 0
    ) -> list[tuple[Outcome[Any], Outcome[Any]]]:
        """Do the steps again, and return each one's outcome, then and now.

        It ends with the first whose answer is another, as the rest would mean nothing. `bench`
        is the same bench, set to load in another way. `delay_s` is waited after each load.
        """
        viewer, log = Viewer(self.bench, lambda _: None), self._taken[0].context.log.unkept()
        outcomes, lost = [], self._taken[0].context.state.lost
        counts_frames = False
        for taken in self._taken:
            self.bench.clock.sleep(taken.after_s)
            context = replace(taken.context, bench=bench or self.bench, viewer=viewer, log=log)
            context = replace(context, state=replace(context.state, lost=lost))
            if taken.step.starts_program and counts_frames:
                self.bench.frames.check()
            now = taken.step.repeat(context, taken.outcome)
            counts_frames = now.state.counts_frames if now.state else counts_frames
            lost = now.state.lost if now.state else lost
            self.bench.clock.sleep(delay_s if taken.step.starts_program else 0)
            outcomes.append((taken.outcome, now.without_evidence()))
            if now.answer is not taken.outcome.answer:
                break
        if counts_frames:
            self.bench.frames.check()
        # The steps may end in the middle of a hold.
        if taken.context.state.held or (now.state and now.state.held):
            self.bench.release_keys()
        self._ended_s = self.bench.clock.now_s()
        return outcomes
