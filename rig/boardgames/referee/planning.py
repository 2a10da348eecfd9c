"""Plans the rig's next claim past a reply that is determined, and sends its keys when due."""

import math
from dataclasses import dataclass
from enum import Enum, auto
from typing import TypeVar, cast

from rig.boardgames.judge import Event, Observation
from rig.boardgames.referee.cursor import Route, routes
from rig.boardgames.referee.learned_timing import LearnedTiming
from rig.boardgames.referee.players import Player, Turn
from rig.boardgames.referee.state import GameState
from rig.boardgames.referee.state_machine import StateMachine, TakeFrame, press
from rig.boardgames.rules import Move
from rig.boardgames.view import View

_T = TypeVar("_T")

_LISTENS_WITHIN_S = 0.02
"""A program reads its keys within a frame of showing whose turn it is."""


@dataclass(frozen=True)
class Claim:
    """A move of the rig's, and the way to it."""

    start: str
    route: Route
    move: Move

    @classmethod
    def by(cls, timing: LearnedTiming, view: View, start: str, move: Move) -> "Claim | None":
        """None for a move that needs no direction key, or one that has yet to be seen to work."""
        route = routes(view, start).get(move)
        return cls(start, route, move) if route and timing.directions.issuperset(route) else None


@dataclass(frozen=True)
class PlannedClaim:
    """The rig's next claim, should the program give a certain reply."""

    reply: Move
    claim: Claim
    due_s: float
    """When the direction keys are to be sent."""


def plan_past(
    state: GameState, move: Move, timing: LearnedTiming, player: Player
) -> PlannedClaim | None:
    """Plan past the reply to a move whose claim has just been sent, if that can be foreseen."""
    rules, wait_s = state.rules, timing.steer_after_s()
    judge = state.judge.record(Observation(Event.MOVE, state.now_s, move=move))
    level = judge.seats[judge.position.turn]
    if wait_s is None or level is None or rules.is_over(judge.position):
        return None
    reply, *others = rules.strategies[level].allowed(judge.position)
    judge = judge.record(Observation(Event.MOVE, state.now_s, move=reply))
    start = timing.cursor_after(move, reply)
    if others or start is None or rules.is_over(judge.position) or not judge.rig_to_move:
        return None
    next_move = player(Turn(judge, start))
    claim = Claim.by(timing, state.view, start, next_move) if next_move else None
    return PlannedClaim(reply, claim, state.up_s + wait_s) if claim else None


def send(state: GameState, route: Route, move: Move) -> StateMachine[GameState]:
    """Send direction keys, and the claim straight after them."""
    if route:
        yield press(state.view.pace, *route, cursor_to=move)
    return (yield press(state.view.pace, state.view.move_key(move)))


class Sent(Enum):
    """How much of a plan is on its way to the program."""

    NOTHING = auto()
    ROUTE = auto()
    """The direction keys, which the closed loop can undo."""
    CLAIM = auto()


class Sender:
    """Sends the keys of a plan, if there is one, while other machines judge the frames."""

    def __init__(self, plan: PlannedClaim | None) -> None:
        self.sent = Sent.NOTHING
        self._plan = plan
        self._steered_s = math.inf

    def stop(self) -> None:
        self._plan = None

    def began_too_soon(self, reply_s: float) -> bool:
        """Whether a reply was so late that the direction keys may have fallen on deaf ears."""
        return self._steered_s < reply_s + _LISTENS_WITHIN_S

    def send_the_rest(self, state: GameState) -> StateMachine[GameState]:
        if self._plan is None or self.sent is Sent.CLAIM:
            return state
        route = self._plan.claim.route if self.sent is Sent.NOTHING else ()
        self.sent = Sent.CLAIM
        return (yield from send(state, route, self._plan.claim.move))

    def beside(
        self, state: GameState, machine: StateMachine[_T], claim_after: Move | None = None
    ) -> StateMachine[_T]:
        """Run a machine, and between two of its frames send the direction keys, once they are due.

        The claim follows them if the video then shows the cell `claim_after` as the mover's.
        """
        try:
            action = next(machine)
            while True:
                if isinstance(action, TakeFrame):
                    yield from self._steer_if_due(state)
                state = yield action
                if claim_after and self.sent is Sent.ROUTE and state.shows_taken(claim_after):
                    state = yield from self.send_the_rest(state)
                action = machine.send(state)
        except StopIteration as end:
            return cast(_T, end.value)

    def _steer_if_due(self, state: GameState) -> StateMachine[None]:
        if self._plan and self.sent is Sent.NOTHING and state.now_s >= self._plan.due_s:
            self.sent, self._steered_s, claim = Sent.ROUTE, state.now_s, self._plan.claim
            yield press(state.view.pace, *claim.route, cursor_to=claim.move)
