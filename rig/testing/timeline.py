"""Puts the outcomes of a test's steps into its log, each once."""

from typing import Any

from rig.bench.bench import Sighting
from rig.evidence.folder import EventKind, StepMark
from rig.evidence.log import EvidenceLog
from rig.screen.stillness import alike
from rig.testing.outcome import Answer, Outcome

_KINDS: dict[Answer, EventKind] = {Answer.NOT_MET: "failure", Answer.CANNOT_TELL: "check"}


class Timeline:
    def __init__(self, log: EvidenceLog[Any]) -> None:
        self.mark: StepMark | None = None
        """The step of a script that is being taken."""
        self.shown: Sighting | None = None
        """The screen that the test was last given, which an assertion is probably about."""
        self._log = log
        self._last: Outcome[Any] | None = None

    def add(self, outcome: Outcome[Any]) -> None:
        if outcome.sighting or outcome.use.presses or outcome.kind in ("load", "wait"):
            self.shown = outcome.sighting
        if outcome.note:
            self._log.add_note(f"{self.mark}: {outcome.note}" if self.mark else outcome.note)
        if outcome.warning:
            self._log.add_note(outcome.warning)
        if outcome.said and not self._is_old_news(outcome):
            self._log.note(
                _KINDS.get(outcome.answer, outcome.kind),
                " ".join([outcome.said, *outcome.remarks]),
                outcome.sighting,
                outcome.pictures,
                sound=outcome.sound,
                link=outcome.link,
                step=self.mark if outcome.rate else None,
                rate=outcome.rate,
            )
            self._last = outcome

    def _is_old_news(self, outcome: Outcome[Any]) -> bool:
        """Whether it has been logged: as a part's outcome, or by a test that polls one picture."""
        last = self._last
        if last is None or not (last.sighting and outcome.sighting and outcome.use.looks):
            return last is outcome
        is_same = last.said == outcome.said and alike(last.sighting.screen, outcome.sighting.screen)
        return is_same and self._log.last_said == last.said and not outcome.rate
