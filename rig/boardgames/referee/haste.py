"""Plays in an open loop, for as long as a program does just what is expected of it.

Haste changes when keys are sent, and never what it takes to believe a picture. It has three steps:

1. A claim follows its direction keys at once, and the cursor is seen afterwards.
2. Where the reply is determined, the next direction keys go when the program listens again.
3. Where that is before the video shows the rig's own move, the next claim goes as soon as it does.

The first surprise hands the rest of the game to the closed loop. If keys that went ahead have by
then taken away a picture that was not seen to be right, nothing is made of it: see `overtaking`.
"""

import math

from rig.boardgames.judge import Event
from rig.boardgames.referee.believing import settle
from rig.boardgames.referee.habits import Habits, Round
from rig.boardgames.referee.overtaking import Overtaken, record_claim, record_reply
from rig.boardgames.referee.planning import Claim, Sender, Sent, plan_past, send
from rig.boardgames.referee.players import Player
from rig.boardgames.referee.plies import Made, follow_claim, has_ended
from rig.boardgames.referee.state import State
from rig.boardgames.referee.state_machine import PATIENCE_S, StateMachine
from rig.boardgames.referee.steering import Steering
from rig.boardgames.rules import Move
from rig.boardgames.view import Phase


class Haste:
    """Hurries one game, and learns from it.

    `foresight` is the player, if it may be asked about positions that may never come. So many of
    the rig's first moves as `confirmed` says are left to the closed loop, and one at the least.
    """

    def __init__(self, habits: Habits, foresight: Player | None, confirmed: float = 1) -> None:
        self._habits = habits
        self._foresight = foresight
        self._to_confirm = max(confirmed, 1)
        self._surprised = False
        self._astray: Claim | None = None

    @classmethod
    def never(cls) -> "Haste":
        """Leaves every move to the closed loop."""
        return cls(Habits(), None, math.inf)

    @property
    def habits(self) -> Habits:
        """What the next game may rely on."""
        return Habits() if self._surprised else self._habits

    def learn_from_move(self, steering: Steering) -> None:
        """Take note of a move that the closed loop has made."""
        self._to_confirm -= 1
        self._habits = self._habits.with_directions(steering.proven)
        self._surprised |= steering.has_missed

    def learn_from_reply(self, state: State, claimed_s: float) -> None:
        """Take note of the reply to a claim whose key was up at that time."""
        judge = state.judge
        self._surprised |= judge.has_errors
        # A picture with a new warning is believed late, so it does not time the program.
        warned = any(finding.ply == len(judge.moves) for finding in judge.findings)
        if not warned and state.reading.phase is Phase.PLAY:
            self._habits = self._habits.with_round(Round.ending_in(state, claimed_s))

    def claim_of(self, state: State, move: Move) -> Claim | None:
        """The way to make a move in the open loop, or None if the closed loop must make it."""
        at_rest = state.cursor.in_sight and state.shown_s > state.steered_s
        if not (at_rest and self._trusts(state)):
            return None
        return Claim.by(self._habits, state.view, state.cursor.cell, move)

    def play(self, state: State, first: Claim) -> StateMachine[State]:
        """Make a claim, and go on for as long as each round goes to plan."""
        state = yield from send(state, first.route, first.move)
        claim: Claim | None = first
        while claim:
            state, claim = yield from self._play_round(state, claim)
        return state

    def retrace(self, state: State, steering: Steering) -> StateMachine[State]:
        """Go over the keys of a claim that went astray, so that one which always fails is found."""
        claim, self._astray = self._astray, None
        for cell in (claim.start, claim.move) if claim else ():
            state = yield from steering.steer(state, cell)
        return state

    def _trusts(self, state: State) -> bool:
        return self._to_confirm <= 0 and not self._surprised and not state.judge.has_errors

    def _play_round(self, state: State, claim: Claim) -> StateMachine[tuple[State, Claim | None]]:
        """Judge a claim that has been sent, and the reply. Gives the next, if that is sent too."""
        claimed_s, foresight = state.up_s, self._foresight if self._trusts(state) else None
        plan = plan_past(state, claim.move, self._habits, foresight) if foresight else None
        sender = Sender(plan)
        state, made = yield from self._judge_claim(state, claim, sender)
        if made is None or state.judge.rig_to_move or has_ended(state):
            return state, None
        if not self._trusts(state):
            sender.stop()
        state, reply = yield from sender.beside(state, settle(state, Event.MOVE))
        state = yield record_reply(state, reply, made, sender.sent)
        self.learn_from_reply(state, claimed_s)
        if plan is None or has_ended(state):
            return state, None
        self._surprised |= state.judge.moves[-1] != plan.reply
        if self._trusts(state) and not sender.began_too_soon(state.moved_s):
            state = yield from sender.send_the_rest(state)
        return state, plan.claim if sender.sent is Sent.CLAIM else None

    def _judge_claim(
        self, state: State, claim: Claim, sender: Sender
    ) -> StateMachine[tuple[State, Made | None]]:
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
            raise Overtaken(state)
        return state, made
