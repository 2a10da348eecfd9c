"""Plays in an open loop, for as long as a program does just what is expected of it.

The open loop changes when keys are sent, but never how a picture is judged. It has three steps:

1. A claim follows its direction keys at once, and the cursor is seen afterwards.
2. Where the reply is determined, the next direction keys go when the program listens again.
3. Where that is before the video shows the rig's own move, the next claim goes as soon as it does.

The first surprise hands the rest of the game to the closed loop. If keys that went ahead have by
then taken away a picture that was not seen to be right, nothing is made of it: see `keys_ahead`.
"""

import math

from rig.boardgames.judge import Event
from rig.boardgames.referee.frame_evidence import choose_frame
from rig.boardgames.referee.keys_ahead import KeysRanAhead, record_claim, record_reply
from rig.boardgames.referee.learned_timing import LearnedTiming, Round
from rig.boardgames.referee.planning import Claim, Sender, Sent, plan_past, send
from rig.boardgames.referee.players import Player
from rig.boardgames.referee.plies import MadeMove, follow_claim, has_ended
from rig.boardgames.referee.state import GameState
from rig.boardgames.referee.state_machine import PATIENCE_S, StateMachine
from rig.boardgames.referee.steering import Steering
from rig.boardgames.rules import Move
from rig.boardgames.view import Phase


class OpenLoop:
    """Plays one game's moves in the open loop, and learns the program's timing from them.

    `foresight` is the player, if it may be asked about positions that may never come. So many of
    the rig's first moves as `confirmed` says are left to the closed loop, and one at the least.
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
        """Leaves every move to the closed loop."""
        return cls(LearnedTiming(), None, math.inf)

    @property
    def timing(self) -> LearnedTiming:
        """What the next game may rely on."""
        return LearnedTiming() if self._surprised else self._timing

    def learn_from_move(self, steering: Steering) -> None:
        """Take note of a move that the closed loop has made."""
        self._to_confirm -= 1
        self._timing = self._timing.with_directions(steering.proven)
        self._surprised |= steering.has_missed

    def learn_from_reply(self, state: GameState, claimed_s: float) -> None:
        """Take note of the reply to a claim whose key was up at that time."""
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
        """Go over the keys of a claim that went astray, so that one which always fails is found."""
        claim, self._astray = self._astray, None
        for cell in (claim.start, claim.move) if claim else ():
            state = yield from steering.steer(state, cell)
        return state

    def _trusts(self, state: GameState) -> bool:
        return self._to_confirm <= 0 and not self._surprised and not state.judge.has_errors

    def _play_round(
        self, state: GameState, claim: Claim
    ) -> StateMachine[tuple[GameState, Claim | None]]:
        """Judge a claim that has been sent, and the reply. Gives the next, if that is sent too."""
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
