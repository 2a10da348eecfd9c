"""Plays in an open loop, without waiting for the video, while a program does what is expected.

This changes when keys are sent, but never how a picture is judged. It saves time in three ways:

1. The key that claims a cell follows the direction keys at once. The cursor is checked afterwards.
2. If only one reply is right, the next direction keys are sent as soon as the program reads keys.
3. If that is before the video shows the rig's own move, the next claim is sent as soon as it does.

After anything unexpected, the closed loop plays the rest of the game. While keys are ahead of the
video, a right picture is always recorded. A wrong one is recorded only if no key can have caused it
or cut it short. Otherwise KeysRanAhead is raised.
"""

import math
from dataclasses import dataclass, replace
from enum import Enum, auto
from statistics import median
from typing import TypeVar, cast

from rig.boardgames.judge import Event, Observation
from rig.boardgames.referee.cursor import Route, routes
from rig.boardgames.referee.frame_evidence import FRAMES_TO_PROVE_WRONG, Candidate, choose_frame
from rig.boardgames.referee.players import Player, Turn
from rig.boardgames.referee.plies import MadeMove, follow_claim, has_ended, looks_right, no_reply
from rig.boardgames.referee.state import GameState
from rig.boardgames.referee.state_machine import (
    PATIENCE_S,
    AskJudge,
    StateMachine,
    TakeFrame,
    press,
    record,
)
from rig.boardgames.referee.steering import Steering
from rig.boardgames.rules import EMPTY, Move
from rig.boardgames.view import Phase, View
from rig.spectrum.keys import Chord

_ROUNDS_TO_LEARN = 2
_ROUNDS_KEPT = 8
_JITTER_S = 0.06
"""How much a reply's time may vary, besides the video's frame period. A key waits up to a frame to
be read, the program may think a frame longer, and the adapter reports late."""
_LEAST_REST_S = 0.05
_FRAMES_AT_REST = 2
"""A position is left on the screen for this many video frames, so that one shows it whole."""

_T = TypeVar("_T")

_LISTENS_WITHIN_S = 0.02
"""A program reads its keys within a frame of showing whose turn it is."""


@dataclass(frozen=True)
class Round:
    """One of the rig's moves, and the program's reply."""

    reply_s: float
    """The time from releasing the claim's key to the picture in which the rig is to move again."""
    frame_s: float
    """The time between two frames, as the host read them."""
    cursor_ply: int | None
    """The move that the cursor was then on: 0 for the rig's, 1 for the reply, None for neither."""

    @classmethod
    def ending_in(cls, state: GameState, claimed_s: float) -> "Round":
        plies, cursor = state.judge.moves[-2:], state.cursor
        on = plies.index(cursor.cell) if cursor.in_sight and cursor.cell in plies else None
        return cls(state.moved_s - claimed_s, state.gap_s, on)


@dataclass(frozen=True)
class LearnedTiming:
    """What the referee has learned of a program, so that it need not wait for the video."""

    directions: frozenset[Chord] = frozenset()
    """The keys that have been seen to move the cursor as they should."""
    rounds: tuple[Round, ...] = ()
    """The latest few rounds."""

    def with_directions(self, directions: set[Chord]) -> "LearnedTiming":
        return replace(self, directions=self.directions | directions)

    def with_round(self, latest: Round) -> "LearnedTiming":
        return replace(self, rounds=(*self.rounds, latest)[-_ROUNDS_KEPT:])

    def steer_after_s(self) -> float | None:
        """How long to wait after a claim: until the reply has been shown for long enough to judge.

        None unless the recent rounds all took about the same time.
        """
        if len(self.rounds) < _ROUNDS_TO_LEARN:
            return None
        times_s = [each.reply_s for each in self.rounds]
        frame_s = median(each.frame_s for each in self.rounds)
        if max(times_s) - min(times_s) > _JITTER_S + frame_s:
            return None
        return max(times_s) + max(_LEAST_REST_S, _FRAMES_AT_REST * frame_s)

    def cursor_after(self, move: Move, reply: Move) -> str | None:
        """Where a round will leave the cursor. None unless all the recent rounds agree."""
        plies = {each.cursor_ply for each in self.rounds}
        return move if plies == {0} else reply if plies == {1} else None


@dataclass(frozen=True)
class Claim:
    """A move of the rig's, and the direction keys that take the cursor to it from `start`."""

    start: str
    route: Route
    move: Move

    @classmethod
    def by(cls, timing: LearnedTiming, view: View, start: str, move: Move) -> "Claim | None":
        """Route a claim. None if it needs no direction key, or one not yet seen to work."""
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
    """Plan the claim that will follow a move just sent. None if the reply cannot be foreseen."""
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
    """Only the direction keys, whose effect the closed loop can undo."""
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
        """Whether the direction keys may have been sent before the program was reading keys."""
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


class KeysRanAhead(Exception):
    """Keys that were sent ahead spoilt a picture before it could be judged.

    Only playing the game again, in the closed loop, can tell whether that picture was wrong.
    """

    def __init__(self, state: GameState) -> None:
        ply = len(state.judge.moves)
        super().__init__(f"a picture after ply {ply} was gone before it was seen to be right")


def record_claim(state: GameState, made: MadeMove, sent: Sent) -> AskJudge:
    """Record the rig's move. Raises KeysRanAhead if keys sent early may have spoilt its picture."""
    picture_wrong = made.picture is not None and not made.right
    # With no sight of the cursor, nothing says whether a key or the program went wrong.
    unexplained = not made.aimed and (made.slipped or picture_wrong)
    cursor_wrong = len(made.aimed) >= FRAMES_TO_PROVE_WRONG and not any(
        map(looks_right, made.aimed)
    )
    if unexplained or cursor_wrong or (picture_wrong and sent is not Sent.NOTHING):
        raise KeysRanAhead(state)
    return record(state, Event.MOVE, made.sighting, made.move)


def record_reply(state: GameState, reply: Candidate | None, made: MadeMove, sent: Sent) -> AskJudge:
    """Record the program's reply. Raises KeysRanAhead if in doubt, or Stall if none came."""
    sure_of_move = made.right or bool(made.aimed)
    if reply is None:
        # A key that was sent early may have dismissed the results.
        dismissed = sent is not Sent.NOTHING and state.reading.phase is Phase.MENU
        raise no_reply(state) if sure_of_move and not dismissed else KeysRanAhead(state)
    if reply.errors and (sent is Sent.CLAIM or not sure_of_move):
        raise KeysRanAhead(state)
    as_it_stood = record(state, Event.MOVE, reply.sighting)
    if sent is Sent.NOTHING or not (reply.errors or _cursor_has_left(state, reply)):
        return as_it_stood
    # The cursor was already moving, so its place is excused. Any other flaw still counts.
    observation = replace(as_it_stood.observation, cursor_moved=True)
    assessment = state.judge.assess(observation)
    if assessment is None or not any(flaw.severity == "error" for flaw in assessment.flaws):
        raise KeysRanAhead(state)
    return AskJudge(observation, reply.sighting)


def _cursor_has_left(state: GameState, reply: Candidate) -> bool:
    """Whether the cursor is on an empty cell, which not every view counts as a flaw."""
    cells, index = reply.assessment.position.cells, state.rules.index
    return any(cells[index[cell]] == EMPTY for cell in state.reading.cursors)


class OpenLoop:
    """Plays one game's moves in the open loop, and learns the program's timing from them.

    `foresight` is the player, if it may be asked about positions that might never arise. The rig's
    first `confirmed` moves, and at least one, are left to the closed loop.
    """

    def __init__(
        self, timing: LearnedTiming, foresight: Player | None, confirmed: float = 1
    ) -> None:
        self._timing = timing
        self._foresight = foresight
        self._to_confirm = max(confirmed, 1)
        self._surprised = False
        self._astray: Claim | None = None

    @classmethod
    def never(cls) -> "OpenLoop":
        """Make an OpenLoop that leaves every move to the closed loop."""
        return cls(LearnedTiming(), None, math.inf)

    @property
    def timing(self) -> LearnedTiming:
        """The timing that the next game may rely on. None of it is kept after a surprise."""
        return LearnedTiming() if self._surprised else self._timing

    def learn_from_move(self, steering: Steering) -> None:
        """Learn from a move that the closed loop has made."""
        self._to_confirm -= 1
        self._timing = self._timing.with_directions(steering.proven)
        self._surprised |= steering.has_missed

    def learn_from_reply(self, state: GameState, claimed_s: float) -> None:
        """Learn from the reply to a claim whose key was released at `claimed_s`."""
        judge = state.judge
        self._surprised |= judge.has_errors
        # A picture with a new warning is accepted late, so it does not time the program.
        warned = any(finding.ply == len(judge.moves) for finding in judge.findings)
        if not warned and state.reading.phase is Phase.PLAY:
            self._timing = self._timing.with_round(Round.ending_in(state, claimed_s))

    def claim_of(self, state: GameState, move: Move) -> Claim | None:
        """The way to make a move in the open loop, or None if the closed loop must make it."""
        at_rest = state.cursor.in_sight and state.shown_s > state.steered_s
        if not (at_rest and self._trusts(state)):
            return None
        return Claim.by(self._timing, state.view, state.cursor.cell, move)

    def play(self, state: GameState, first: Claim) -> StateMachine[GameState]:
        """Make a claim, and go on for as long as each round goes to plan."""
        state = yield from send(state, first.route, first.move)
        claim: Claim | None = first
        while claim:
            state, claim = yield from self._play_round(state, claim)
        return state

    def retrace(self, state: GameState, steering: Steering) -> StateMachine[GameState]:
        """Repeat a failed claim's route in the closed loop, to find any key that always fails."""
        claim, self._astray = self._astray, None
        for cell in (claim.start, claim.move) if claim else ():
            state = yield from steering.steer(state, cell)
        return state

    def _trusts(self, state: GameState) -> bool:
        return self._to_confirm <= 0 and not self._surprised and not state.judge.has_errors

    def _play_round(
        self, state: GameState, claim: Claim
    ) -> StateMachine[tuple[GameState, Claim | None]]:
        """Judge a claim and its reply. Also returns the next claim, if that has been sent."""
        claimed_s, foresight = state.up_s, self._foresight if self._trusts(state) else None
        plan = plan_past(state, claim.move, self._timing, foresight) if foresight else None
        sender = Sender(plan)
        state, made = yield from self._judge_claim(state, claim, sender)
        if made is None or state.judge.rig_to_move or has_ended(state):
            return state, None
        if not self._trusts(state):
            sender.stop()
        state, reply = yield from sender.beside(state, choose_frame(state, Event.MOVE))
        state = yield record_reply(state, reply, made, sender.sent)
        self.learn_from_reply(state, claimed_s)
        if plan is None or has_ended(state):
            return state, None
        self._surprised |= state.judge.moves[-1] != plan.reply
        if self._trusts(state) and not sender.began_too_soon(state.moved_s):
            state = yield from sender.send_the_rest(state)
        return state, plan.claim if sender.sent is Sent.CLAIM else None

    def _judge_claim(
        self, state: GameState, claim: Claim, sender: Sender
    ) -> StateMachine[tuple[GameState, MadeMove | None]]:
        # A key may have been lost, or the last reply not the one foreseen: any cell may be taken.
        legal = state.rules.legal(state.judge.position)
        meant = claim.move if claim.move in legal else legal[0]
        following = follow_claim(state, meant, legal, PATIENCE_S[0])
        state, made = yield from sender.beside(state, following, claim_after=meant)
        if made is None or made.move != claim.move:
            self._surprised, self._astray = True, claim
        if made:
            state = yield record_claim(state, made, sender.sent)
        elif sender.sent is Sent.CLAIM:
            raise KeysRanAhead(state)
        return state, made
