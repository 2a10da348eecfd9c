"""Puts the outcomes of a test's steps into its log, each once, and marks them in its film."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from rig.bench.bench import Sighting
from rig.bench.health import BenchUse
from rig.errors import BenchFault
from rig.evidence.film.film import FilmStep, StepAnswer
from rig.evidence.film.recorder import Mark
from rig.evidence.folder import EventKind, StepMark
from rig.evidence.log import EvidenceLog
from rig.screen.stillness import alike
from rig.testing.outcome import Answer, Outcome
from rig.testing.step import Step
from rig.vision.drawing import draw_screen
from rig.wires.boundary import Image

_R = TypeVar("_R")
_OWN_CHECK = "the rig's own check"
_ANSWERS: dict[Answer, StepAnswer] = {
    Answer.MET: "met",
    Answer.NOT_MET: "not-met",
    Answer.CANNOT_TELL: "cannot-tell",
}
_KINDS: dict[Answer, EventKind] = {Answer.NOT_MET: "failure", Answer.CANNOT_TELL: "check"}


class StepLog:
    """Writes the steps of one test into its log and its film."""

    def __init__(self, log: EvidenceLog[Any]) -> None:
        self.mark: StepMark | None = None
        """The step of a script that is being taken."""
        self.shown: Sighting | None = None
        """The screen that the test was last given, which an assertion is probably about."""
        self._log = log
        self._last: Outcome[Any] | None = None
        self._running: list[Step[Any]] = []
        """The step that is being taken, after those of which it is a part."""
        self._order = count()
        self._last_wrong: Outcome[Any] = Outcome()
        """The last outcome in the film that was not met."""

    def filming(self, step: Step[_R], run: Callable[[Step[_R]], Outcome[_R]]) -> Outcome[_R]:
        """Run a step, and mark it in the film if the test wrote it, or it went wrong."""
        film = self._log.film
        if not film.is_on:
            return run(step)
        is_own = not self._running or bool(self._running[-1].parts())
        mark = partial(
            self._mark,
            step,
            film.next_take if step.starts_program else film.now,
            next(self._order),
            self.mark.number if self.mark and step.name and not self._running else None,
        )
        self._running.append(step)
        try:
            outcome = run(step)
        except BenchFault as fault:
            if is_own:
                mark(Outcome(Answer.CANNOT_TELL, str(fault)))
            raise
        finally:
            self._running.pop()
        if is_own and (step.name or not outcome.met):
            mark(outcome)
        return outcome

    def add_failure(self, said: str, sighting: Sighting | None) -> None:
        """Add a failure of the test's own code, such as an assertion."""
        self._log.note("failure", said, sighting)
        self._mark_moment("the test's own code", Outcome(Answer.NOT_MET, said, sighting=sighting))

    def end_take(self, has_failed: bool, failed_step: Outcome[Any] | None) -> None:
        """Keep the checks of the bench out of the film, and all that follows a failure."""
        film = self._log.film
        if failed_step and failed_step.said != self._last_wrong.said:
            self._mark_moment(_OWN_CHECK, failed_step)
        if has_failed:
            film.end()
        else:
            film.cut()

    def add(self, outcome: Outcome[Any]) -> None:
        if outcome.sighting or outcome.use.presses or outcome.kind in ("load", "wait"):
            self.shown = outcome.sighting
        if outcome.note:
            self._log.add_note(f"{self.mark}: {outcome.note}" if self.mark else outcome.note)
        if outcome.warning:
            self._log.add_note(outcome.warning)
        if outcome.said and not self._is_logged(outcome):
            self._log.note(
                _KINDS.get(outcome.answer, outcome.kind),
                " ".join([outcome.said, *outcome.remarks]),
                outcome.sighting,
                outcome.pictures,
                sound=outcome.sound,
                expected_sound=outcome.expected_sound,
                link=outcome.link,
                step=self.mark if outcome.rate else None,
                rate=outcome.rate,
            )
            self._last = outcome

    def _mark_moment(self, label: str, outcome: Outcome[Any]) -> None:
        self._mark(label, self._log.film.now, next(self._order), None, outcome)

    def _mark(
        self,
        what: Step[Any] | str,
        start: int,
        order: int,
        number: int | None,
        outcome: Outcome[Any],
    ) -> None:
        film = self._log.film
        if outcome is self._last_wrong:  # It is that of a part, which has been marked.
            outcome = Outcome()
        elif not outcome.met:
            self._last_wrong = outcome
        with film.deferring_errors():
            step = FilmStep(
                label=what if isinstance(what, str) else _label(what),
                number=number,
                said=" ".join([outcome.said, *outcome.remarks]),
                answer=_ANSWERS[outcome.answer],
                start=min(start, film.now),
                end=film.now,
            )
            stills = {} if outcome.met else _stills(outcome)
            film.add(Mark(step, order, stills, only_looks=outcome.use == BenchUse(looks=1)))

    def _is_logged(self, outcome: Outcome[Any]) -> bool:
        """Whether it has been logged: as a part's outcome, or by a test that polls one picture."""
        last = self._last
        if last is None or not (last.sighting and outcome.sighting and outcome.use.looks):
            return last is outcome
        is_same = last.said == outcome.said and alike(last.sighting.screen, outcome.sighting.screen)
        return is_same and self._log.last_said == last.said and not outcome.rate


def _label(step: Step[Any]) -> str:
    if not step.name:
        return _OWN_CHECK
    file = getattr(step, "file", None)
    return f"{step.name} {Path(file).name}" if file else str(step)


def _stills(outcome: Outcome[Any]) -> Mapping[str, Image]:
    if outcome.pictures or outcome.sighting is None:
        return outcome.pictures
    return {"Seen": draw_screen(outcome.sighting.screen)}
