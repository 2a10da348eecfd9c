"""Decides which of the many frames around an event is the one to judge.

A game passes through wrong-looking pictures on its way to the right one: the cell before the score,
a border in two colours. So a right picture is believed at once, and a wrong one only when the game
has had all the time it is allowed to put it right.
"""

from collections.abc import Hashable
from dataclasses import dataclass

from rig.games.rules import Move
from rig.referee.findings import Event
from rig.referee.judge import Assessment
from rig.referee.session import Glance, Session

_STEADY_S = 0.15
"""A picture that lasts this long is not a frame caught halfway, even if the grabber repeats it."""
_AT_REST_S = 0.7
"""With nothing new for this long, the game is waiting. It covers a whole cycle of FLASH."""


@dataclass
class _Picture:
    """Frames that mean the same."""

    glance: Glance
    assessment: Assessment
    first_s: float

    @property
    def steady(self) -> bool:
        return self.glance.time_s - self.first_s >= _STEADY_S

    @property
    def errors(self) -> set[str]:
        return self.assessment.errors

    @property
    def warnings(self) -> set[str]:
        return {flaw.subject for flaw in self.assessment.flaws if flaw.severity == "warning"}


class Settling:
    """Is offered each frame that follows an event, until it has one that can be judged."""

    def __init__(self, session: Session, event: Event, move: Move | None = None) -> None:
        self._session = session
        self._event = event
        self._move = move
        self._deadline_s = session.now_s() + session.view.pace.answer_s
        self._pictures: dict[Hashable, _Picture] = {}
        self._latest: _Picture | None = None
        self._news_s = 0.0

    def expired(self, glance: Glance) -> bool:
        """A game whose picture went out is given its time again, but only once."""
        dropout, answer_s = self._session.dropout, self._session.view.pace.answer_s
        again_s = min(dropout.ended_s, self._deadline_s) + answer_s if dropout else 0.0
        return glance.time_s > max(self._deadline_s, again_s)

    def offer(self, glance: Glance) -> Glance | None:
        """The frame to judge, or None to go on watching."""
        picture, known = self._file(glance), self._session.judge.reported
        looks_right = picture is not None and not picture.errors and not glance.reading.busy
        if picture and looks_right and (picture.warnings <= known or picture.steady):
            return glance
        recent = [
            p for p in self._pictures.values() if glance.time_s - p.glance.time_s < _AT_REST_S
        ]
        if not recent:
            return None
        best = min(recent, key=lambda p: (len(p.errors - known), len(p.errors), -p.glance.time_s))
        at_rest = glance.time_s - self._news_s >= _AT_REST_S
        nothing_new = bool(best.errors) and best.errors <= known
        return best.glance if (at_rest and nothing_new) or self.expired(glance) else None

    def witness(self) -> Glance | None:
        """The game has moved on: the last picture that it held, if it held any."""
        held = [p for p in self._pictures.values() if p.steady and not p.glance.reading.busy]
        return max(held, key=lambda p: p.glance.time_s).glance if held else None

    def _file(self, glance: Glance) -> _Picture | None:
        if self._latest is None or self._latest.glance.screen != glance.screen:
            observation = self._session.observation(self._event, glance, self._move)
            if (assessment := self._session.judge.assess(observation)) is None:
                self._latest = None
                return None
            meaning = (assessment, glance.reading.busy)
            if meaning not in self._pictures:
                self._pictures[meaning] = _Picture(glance, assessment, glance.time_s)
                self._news_s = glance.time_s
            self._latest = self._pictures[meaning]
        self._latest.glance = glance
        return self._latest


def settle(session: Session, event: Event) -> Glance | None:
    """Watch from the latest frame on for one to judge. None if the deadline passes without one."""
    settling, glance = Settling(session, event), session.glance
    while (chosen := settling.offer(glance)) is None and not settling.expired(glance):
        glance = session.look()
    return chosen
