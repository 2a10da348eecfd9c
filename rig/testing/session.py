"""Runs one test's steps on a bench, logs their outcomes, and finds whose fault its verdict is."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, TypeVar, cast

from rig.bench.bench import Bench, Sighting, require
from rig.drivers.progress import Progress, no_progress
from rig.errors import BenchFault, RigError, UsageError, as_rig_error
from rig.evidence.folder import EventKind, StepMark
from rig.evidence.log import EvidenceLog
from rig.evidence.result import failure_line
from rig.screen.rom_screens import basic_report, is_start_up_screen
from rig.screen.screen import Screen
from rig.screen.stillness import alike
from rig.testing.blame import TentativeVerdict, checks_for
from rig.testing.files import Files
from rig.testing.history import History
from rig.testing.outcome import Answer, Outcome, State
from rig.testing.step import Context, Step, TestOptions
from rig.testing.steps.keys import LetGo
from rig.testing.steps.resets import RESET, ExpectNoReset
from rig.testing.steps.watching import ConditionRaised
from rig.testing.viewer import Viewer

_R = TypeVar("_R")
_LONG_STILL_S = 3.0
_KINDS: dict[Answer, EventKind] = {Answer.NOT_MET: "failure", Answer.CANNOT_TELL: "check"}


class Session:
    """One test on one bench.

    A check of the bench ends the program, so none is made until `assign_blame` ends the test.
    """

    def __init__(
        self,
        bench: Bench,
        log: EvidenceLog[Any],
        files: Files,
        options: TestOptions,
        progress: Progress = no_progress,
    ) -> None:
        self.bench = bench
        self.log = log
        self.state = State()
        self.goldens_written: tuple[str, ...] = ()
        self._files = files
        self._options = options
        self._progress = progress
        self._viewer = Viewer(bench, log.sighted)
        self._history = History(bench)
        self._mark: StepMark | None = None
        self._steps_done = 0
        self._logged: Outcome[Any] | None = None
        self._shown: Sighting | None = None
        """The screen that the test was last given, which an assertion is probably about."""
        self._raised: tuple[RigError, Outcome[Any]] | None = None
        self._reset: Outcome[None] | None = None
        self._may_have_reset = False
        """Whether a program has been running since the last search for a reset."""
        self._was_checked = False
        """Whether the last thing done was a check, which may have ended the program."""

    def do(self, step: Step[_R], mark: StepMark | None = None) -> Outcome[_R]:
        """Run a step, and return its outcome. `mark` names a script's step, for its evidence."""
        self._mark = mark or self._mark
        with rigs_own_work():
            require(step.needs(), self.bench.abilities)
            if step.starts_program:
                self._see_out_program()
                self._was_checked = False
            elif self._was_checked and not isinstance(step, LetGo):
                self._bring_program_back()
            if step.chords():
                self.bench.require_program()
            context = self._context()
            began_s, done_before = self.bench.clock.now_s(), self._steps_done
            outcome = step.run(context)
            self.state = outcome.state or self.state
            if outcome.met and outcome.sighting and is_start_up_screen(outcome.sighting.screen):
                self._note_start_up(step, outcome.sighting.screen)
            if self._steps_done == done_before:  # Or else its parts are in the history.
                outcome = self._with_what_was_noticed(outcome)
                self._history.add(step, context, outcome, began_s)
            self._steps_done += 1
            if step.starts_program:
                self._may_have_reset = step.can_be_repeated
            self._log(outcome)
        return outcome

    def call(self, step: Step[_R]) -> _R:
        """Run a step for a Python test: return its value, or raise its error."""
        __tracebackhide__ = True
        try:
            outcome = self.do(step)
        except ConditionRaised as carrier:
            self._history.note_gap()
            raise carrier.__cause__ or carrier from None
        if outcome.warning:
            warnings.warn(outcome.warning, stacklevel=3)
        if not outcome.met:
            self._raised = outcome.error(), outcome
            raise self._raised[0]
        return cast(_R, outcome.value)

    def last_outcome(self) -> Outcome[None]:
        """Whether a test whose own steps all held has passed, which it has not after a reset."""
        self._see_out_program()
        if not self._viewer.unexpected_resets:
            return Outcome()
        return self._reset or Outcome(Answer.NOT_MET, RESET)

    def assign_blame(self, failure: BaseException | Outcome[Any] | None = None) -> None:
        """End a test, which passed unless there is a `failure` or the machine has reset.

        Raises BenchFault if the bench may have caused that verdict. Otherwise the verdict stands,
        and any golden screens are written.
        """
        __tracebackhide__ = True
        if isinstance(failure, BenchFault | UsageError):
            return
        if failure is None and not (outcome := self.last_outcome()).met:
            self._raised = outcome.error(), outcome
            self.assign_blame(self._raised[0])
            raise self._raised[0]
        error = failure if isinstance(failure, BaseException) else None
        failed_step = self._raised[1] if self._raised and self._raised[0] is error else None
        failed_step = failure if isinstance(failure, Outcome) else failed_step
        if error and not failed_step:
            self._log_failure(error)
        try:
            if self._options.blame and not (failed_step and failed_step.is_blamed):
                for finding in self._checks(failure is not None, failed_step is not None):
                    self.log.note("check", finding)
                    if error:
                        error.add_note(finding)
        except BenchFault as fault:
            self.log.note("check", str(fault))
            raise fault.with_traceback(None) from error
        finally:
            self._history.note_checked()
            self._viewer = Viewer(self.bench, self.log.sighted)
            self._may_have_reset, self._was_checked, self._reset = False, True, None
        if self._options.updates:
            for name in self._options.updates.write_drafts():
                self.log.note("screen", f"Wrote {name}.")
                self.goldens_written += (name,)

    def _context(self) -> Context:
        return Context(
            self.bench,
            self._viewer,
            self._files,
            self.log,
            self._options,
            self._progress,
            self.state,
            self.do,
        )

    def _see_out_program(self) -> None:
        """Look for a reset before the program is replaced, or the test ends."""
        if self._may_have_reset:
            outcome, self._may_have_reset = self.do(ExpectNoReset()), False
            self._reset = self._reset or (None if outcome.met else outcome)

    def _bring_program_back(self) -> None:
        """Take the steps again if a check has ended the program, as a fixture's end may need it."""
        self._was_checked = False
        try:
            self.bench.require_program()
        except UsageError:
            if self._history.is_whole:
                then, now = self._history.repeat()[-1]
                if now.answer is not then.answer:
                    raise BenchFault(
                        "The check of the bench ended the program, and the same steps did not "
                        "bring it back."
                    ) from None

    def _note_start_up(self, step: Step[Any], screen: Screen) -> None:
        if step.waits_for(screen):
            self._viewer.expect_resets()

    def _with_what_was_noticed(self, outcome: Outcome[_R]) -> Outcome[_R]:
        if outcome.given and self.state.program and self.bench.video.can_freeze_unseen:
            as_it_comes = outcome.use.looks > 0 or not outcome.met
            may_be_frozen = self._viewer.liveness.note_given(as_it_comes)
            outcome = replace(outcome, given=replace(outcome.given, may_be_frozen=may_be_frozen))
        if outcome.answer is Answer.NOT_MET and not outcome.said.startswith(RESET):
            outcome = replace(outcome, remarks=self._remarks(outcome.sighting))
        return outcome

    def _remarks(self, sighting: Sighting | None) -> tuple[str, ...]:
        """What else was noticed that may explain a failure."""
        if self._viewer.unexpected_resets:
            return (RESET,)
        if sighting and (report := basic_report(sighting.screen)):
            return (f"BASIC has stopped, with the report {report!r}.",)
        if sighting and not self._viewer.liveness.has_changed_since_key:
            return ("The screen has not changed since the last key.",)
        return ()

    def _log_failure(self, error: BaseException) -> None:
        """Log a failure of the test's own code, such as an assertion."""
        sighting = self._shown or self._last_look()
        self.log.note("failure", failure_line(error), sighting)
        if self._viewer.counter.may_be_resetting:
            with suppress(RigError):
                ExpectNoReset().run(self._context())
        for remark in self._remarks(sighting):
            error.add_note(remark)

    def _checks(self, has_failed: bool, in_a_step: bool) -> Iterator[str]:
        """Make each check that the verdict needs, and say what it found."""
        updates, liveness = self._options.updates, self._viewer.liveness
        verdict = TentativeVerdict(
            has_failed, in_a_step, bool(updates and updates.has_drafts), self._options.leave_running
        )
        with rigs_own_work():
            if has_failed and liveness.is_unproved:
                self._viewer.glance()
            if checks := checks_for(verdict, self._history, liveness):
                self._let_go()
            elif liveness.is_unproved and liveness.still_s > _LONG_STILL_S:
                self.log.add_note(
                    f"The picture stood still for the last {liveness.still_s:.0f} s. That was not "
                    "told from frozen video, since the check would end the program."
                )
            yield from (check() for check in checks)

    def _let_go(self) -> None:
        """Free the keys for a check, and so prove that the adapter had not dropped them."""
        if self.state.held:
            self.do(LetGo(chord=self.state.held))

    def _log(self, outcome: Outcome[Any]) -> None:
        if outcome.sighting or outcome.use.presses or outcome.kind in ("load", "wait"):
            self._shown = outcome.sighting
        for note in filter(None, (outcome.note, outcome.warning)):
            self.log.add_note(f"{self._mark}: {note}" if self._mark and outcome.note else note)
        if outcome.said and not self._is_old_news(outcome):
            self.log.note(
                _KINDS.get(outcome.answer, outcome.kind),
                outcome.said,
                outcome.sighting,
                outcome.pictures,
                sound=outcome.sound,
                link=outcome.link,
                step=self._mark if outcome.rate else None,
                rate=outcome.rate,
            )
            self._logged = outcome

    def _is_old_news(self, outcome: Outcome[Any]) -> bool:
        """Whether it has been logged: as a part's outcome, or by a test that polls one picture."""
        last = self._logged
        if last is None or not (last.sighting and outcome.sighting and outcome.use.looks):
            return last is outcome
        is_same = last.said == outcome.said and alike(last.sighting.screen, outcome.sighting.screen)
        return is_same and self.log.last_said == last.said and not outcome.rate

    def _last_look(self) -> Sighting | None:
        """The screen now, for a test that failed without looking. It is only evidence."""
        with suppress(RigError):
            return self._viewer.look(self.state.fonts).sighting
        return None


@contextmanager
def rigs_own_work() -> Iterator[None]:
    """Turn any error of the block into a RigError, so that it is not held against the program."""
    try:
        yield
    except (RigError, ConditionRaised):
        raise
    except Exception as error:
        raise as_rig_error(error) from error
