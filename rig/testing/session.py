"""Runs one test's steps on a bench, logs their outcomes, and finds whose fault its verdict is."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, TypeVar, cast

from rig.bench.bench import Ability, Bench, Sighting, require
from rig.drivers.progress import Progress, no_progress
from rig.errors import BenchFault, RigError, UsageError, as_rig_error
from rig.evidence.folder import StepMark
from rig.evidence.log import EvidenceLog
from rig.evidence.result import failure_line
from rig.loading.footprint import Risk
from rig.process import one_thread
from rig.spectrum.mishaps import Snow
from rig.testing.blame import TentativeVerdict, checks_for, clear_foreign_basic
from rig.testing.files import Files
from rig.testing.history import StepHistory, same_answers
from rig.testing.lost_bytes import clear_loader_of, compare_lost_pixels
from rig.testing.machine_state import state_at_failure
from rig.testing.outcome import Answer, Outcome, State
from rig.testing.step import Context, Step, TestOptions
from rig.testing.step_log import StepLog
from rig.testing.steps.keys import LetGo
from rig.testing.steps.resets import ExpectNoReset
from rig.testing.steps.watching import ConditionRaised
from rig.testing.strict_screens import LatestScreen
from rig.testing.viewer import Viewer

_R = TypeVar("_R")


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
        self._history = StepHistory(bench)
        self._step_log = StepLog(log)
        self._latest = LatestScreen(bench.clock)
        self._steps_done = 0
        self._raised: tuple[RigError, Outcome[Any]] | None = None
        """The last error that a call raised, and the outcome behind it."""
        self._reset: Outcome[None] | None = None
        """The outcome of the first search for a reset that found one."""
        self._may_have_reset = False
        """Whether a program has been running since the last search for a reset."""
        self._was_checked = False
        """Whether the last thing done was a check, which may have ended the program."""
        self._snow_told: Snow | None = None
        self._doubt: str | None = None
        """What the last step left in doubt for the next."""

    def do(self, step: Step[_R], mark: StepMark | None = None) -> Outcome[_R]:
        """Run a step, and return its outcome. `mark` names a script's step, for its evidence."""
        self._step_log.mark = mark or self._step_log.mark
        self._latest.move_on()
        with rigs_own_work():
            require(step.needs(), self.bench.abilities)
            if step.starts_program:
                self._watch_program_end()
                self._check_frames()
                self._was_checked = False
                self.log.film.cut()
            elif step.needs_program:
                if self._was_checked:
                    self._bring_program_back()
                self.log.film.roll(self.bench)
            if step.chords():
                self.bench.require_program()
            outcome = self._step_log.filming(step, self._run)
            if step.starts_program:
                self._may_have_reset = step.can_be_repeated
            self._step_log.add(outcome)
        return outcome

    def call(self, step: Step[_R]) -> _R:
        """Run a step for a Python test: return its value, or raise its error."""
        __tracebackhide__ = True
        try:
            outcome = self.do(step)
        except ConditionRaised as carrier:
            self._history.note_gap()
            raise carrier.__cause__ or carrier from None
        outcome = self._latest.hand_over(outcome, self._viewer, self.state.fonts)
        if outcome.warning:
            warnings.warn(outcome.warning, stacklevel=3)
        if not outcome.met:
            self._raised = outcome.error(), outcome
            raise self._raised[0]
        return cast(_R, outcome.value)

    def last_outcome(self) -> Outcome[None]:
        """The outcome of a test whose own steps were all met. It is not met after a reset."""
        self._watch_program_end()
        if not self._viewer.unexpected_resets:
            return Outcome()
        return self._reset or Outcome(Answer.NOT_MET, self._viewer.reset_in_words)

    def assign_blame(self, failure: BaseException | Outcome[Any] | None = None) -> None:
        """End a test, which passed unless there is a `failure` or the machine has reset.

        Raises BenchFault if the bench may have caused that verdict. Otherwise the verdict stands,
        and any golden screens are written.
        """
        __tracebackhide__ = True
        self._latest.move_on()
        if isinstance(failure, BenchFault | UsageError):
            return
        if failure is None and not (outcome := self.last_outcome()).met:
            self._raised = outcome.error(), outcome
            self.assign_blame(self._raised[0])
            raise self._raised[0]
        error = failure if isinstance(failure, BaseException) else None
        failed_step = self._raised[1] if self._raised and self._raised[0] is error else None
        failed_step = failure if isinstance(failure, Outcome) else failed_step
        if failure is not None:
            self._log_machine(error)
        if error and not failed_step:
            self._log_failure(error)
        self._step_log.end_take(failure is not None, failed_step)
        updates = self._options.updates
        if updates and self._viewer.unexpected_resets:
            updates.drop_drafts()  # They may be of the start-up screen.
        try:
            self._check_frames()
            if not failed_step:
                self._latest.unknowns.require_no_effect(has_passed=failure is None)
            if failure is not None:
                self._check_recording()
                with rigs_own_work():
                    clear_foreign_basic(self._history)
            if self._options.blame and not (failed_step and failed_step.is_blamed):
                self._note(self._checks(failure is not None, failed_step), error)
        except BenchFault as fault:
            self.log.note("check", str(fault))
            raise fault.with_traceback(None) from error
        finally:
            self._history.note_checked()
            self._latest.unknowns.clear()
            self._viewer = Viewer(self.bench, self.log.sighted)
            self._may_have_reset, self._was_checked, self._reset = False, True, None
        self.goldens_written += tuple(updates.write_drafts(self.log) if updates else ())

    def _run(self, step: Step[_R]) -> Outcome[_R]:
        context = self._context()
        began_s, done_before = self.bench.clock.now_s(), self._steps_done
        outcome = step.run(context)
        if outcome.met and outcome.sighting:
            self._viewer.expect_resets_if_awaited(outcome.sighting.screen, step.waits_for)
        if self._steps_done == done_before:  # Or else its parts have done all this.
            self.state = outcome.state or self.state
            outcome = self._with_what_was_noticed(step, self._unless_in_doubt(step, outcome))
            outcome = self._warning_of_snow(outcome)
            self._doubt = outcome.leaves_doubt
            if outcome.blink_watch and self._options.blame:
                self._viewer.blink_watches.append(outcome.blink_watch)
            self._history.add(step, context, outcome, began_s)
        self._steps_done += 1
        return outcome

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

    def _watch_program_end(self) -> None:
        """Look for a reset, and for blinking, before the program is replaced, or the test ends."""
        if self._may_have_reset:
            outcome, self._may_have_reset = self.do(ExpectNoReset()), False
            self._reset = self._reset or (None if outcome.met else outcome)
            with rigs_own_work():
                self._viewer.finish_blink_watches()

    def _check_frames(self) -> None:
        """Raise BenchFault if the test relied on a count of frames that went wrong."""
        if self.state.counts_frames and not self._was_checked:
            with rigs_own_work():
                self.bench.frames.check()

    def _check_recording(self) -> None:
        """Raise BenchFault if the test has run on past where its recording's keys held."""
        parting = self.state.program.parting if self.state.program else None
        if parting and self.state.counts_frames and self.bench.frames.current > parting.frame:
            raise BenchFault(f"This failure may not be the program's. {parting.said}")

    def _unless_in_doubt(self, step: Step[_R], outcome: Outcome[_R]) -> Outcome[_R]:
        if not (self._doubt and step.watches and outcome.answer is Answer.NOT_MET):
            return outcome
        said = f"{self._doubt} {outcome.said}"
        return replace(outcome, answer=Answer.CANNOT_TELL, said=said)

    def _bring_program_back(self) -> None:
        """Take the steps again if a check has ended the program, as a fixture's end may need it."""
        self._was_checked = False
        try:
            self.bench.require_program()
        except UsageError:
            if self._history.is_whole and not same_answers(self._history.repeat()):
                raise BenchFault(
                    "The check of the bench ended the program, and the same steps did not bring "
                    "it back."
                ) from None

    def _with_what_was_noticed(self, step: Step[_R], outcome: Outcome[_R]) -> Outcome[_R]:
        if outcome.given and self.state.program and self.bench.video.can_freeze_unseen:
            as_it_comes = outcome.use.looks > 0 or not outcome.met
            may_be_frozen = self._viewer.liveness.note_given(as_it_comes)
            outcome = replace(outcome, given=replace(outcome.given, may_be_frozen=may_be_frozen))
        if outcome.answer is Answer.NOT_MET and not isinstance(step, ExpectNoReset):
            outcome = replace(outcome, remarks=self._viewer.remarks(outcome.sighting))
        return outcome

    def _warning_of_snow(self, outcome: Outcome[_R]) -> Outcome[_R]:
        """Name the cause of snow, once, as soon as it is known."""
        if not self.state.program:
            return outcome
        sees_inside = Ability.MEMORY in self.bench.abilities
        snow = self.bench.memory.snow if sees_inside else self.state.foreseen_snow
        if snow is None or snow == self._snow_told:
            return outcome
        self._snow_told = snow
        return replace(outcome, warning=" ".join(filter(None, [outcome.warning, str(snow)])))

    def _note(self, findings: Iterator[str], error: BaseException | None) -> None:
        for finding in findings:
            self.log.note("check", finding)
            if error:
                error.add_note(finding)

    def _log_machine(self, error: BaseException | None) -> None:
        """Keep where the program is at a failure, if the bench can say."""
        if Ability.MEMORY in self.bench.abilities and self.state.program:
            with rigs_own_work():
                said, z80_file = state_at_failure(self.bench.memory, self.state.program.symbols)
                self.log.keep_machine(said, z80_file)
            if error:
                error.add_note(said)

    def _log_failure(self, error: BaseException) -> None:
        """Log a failure of the test's own code, such as an assertion."""
        sighting = self._step_log.shown or self._last_look()
        self._step_log.add_failure(failure_line(error), sighting)
        if self._viewer.counter.may_be_resetting:
            with suppress(RigError):
                ExpectNoReset().run(self._context())
        for remark in self._viewer.remarks(sighting):
            error.add_note(remark)

    def _checks(self, has_failed: bool, failed_step: Outcome[Any] | None) -> Iterator[str]:
        """Make each check that the verdict needs, and say what it found."""
        updates, liveness = self._options.updates, self._viewer.liveness
        in_a_step = failed_step is not None
        verdict = TentativeVerdict(
            has_failed,
            in_a_step,
            has_reset=self._viewer.unexpected_resets > 0,
            has_new_goldens=updates is not None and updates.has_drafts,
            leaves_running=self._options.leave_running,
        )
        with rigs_own_work():
            if has_failed and liveness.is_unproved:
                self._viewer.glance()
            if checks := checks_for(verdict, self._history, liveness):
                self._let_go()
            yield from filter(None, (check() for check in checks))
            if has_failed and checks and self._history.risk is not Risk.NONE:
                yield clear_loader_of(self._history, only_failed_steps=in_a_step)
            if not has_failed and self._history.skipped_lost_pixels:
                self._let_go()
                yield compare_lost_pixels(self._history)

    def _let_go(self) -> None:
        """Free the keys for a check, and so prove that the adapter had not dropped them."""
        if self.state.held:
            self.do(LetGo(chord=self.state.held))

    def _last_look(self) -> Sighting | None:
        """The screen now, for a test that failed without looking. It is only evidence."""
        with suppress(RigError):
            return self._viewer.look(self.state.fonts).sighting
        return None


@contextmanager
def rigs_own_work() -> Iterator[None]:
    """Turn any error of the block into a RigError, so that it is not held against the program."""
    try:
        with one_thread():
            yield
    except (RigError, ConditionRaised):
        raise
    except Exception as error:
        raise as_rig_error(error) from error
