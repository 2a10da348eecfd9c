"""What the referee has learnt of a program, so that it need not wait for the video to tell it."""

from dataclasses import dataclass, replace
from statistics import median

from rig.boardgames.referee.state import GameState
from rig.boardgames.rules import Move
from rig.spectrum.keys import Chord

_ROUNDS_TO_LEARN = 2
_ROUNDS_KEPT = 8
_JITTER_S = 0.06
"""By how much one timing may vary, besides the video's rate: a key waits up to a frame to be read,
the program may think a frame longer, and the adapter's word comes late."""
_LEAST_REST_S = 0.05
_FRAMES_AT_REST = 2
"""A position is left alone for so many frames of video, so that one of them shows it whole."""


@dataclass(frozen=True)
class Round:
    """One of the rig's moves, and the program's reply."""

    reply_s: float
    """From the claim's key coming up to the picture in which the rig is to move again."""
    frame_s: float
    """The time between two frames, as the host read them."""
    cursor_ply: int | None
    """Which of the two plies the cursor then stood on: 0 for the rig's, or 1. None for neither."""

    @classmethod
    def ending_in(cls, state: GameState, claimed_s: float) -> "Round":
        plies, cursor = state.judge.moves[-2:], state.cursor
        on = plies.index(cursor.cell) if cursor.in_sight and cursor.cell in plies else None
        return cls(state.moved_s - claimed_s, state.gap_s, on)


@dataclass(frozen=True)
class LearnedTiming:
    directions: frozenset[Chord] = frozenset()
    """The keys that have been seen to move the cursor as they should."""
    rounds: tuple[Round, ...] = ()
    """The last few."""

    def with_directions(self, directions: set[Chord]) -> "LearnedTiming":
        return replace(self, directions=self.directions | directions)

    def with_round(self, latest: Round) -> "LearnedTiming":
        return replace(self, rounds=(*self.rounds, latest)[-_ROUNDS_KEPT:])

    def steer_after_s(self) -> float | None:
        """How long after a claim the program listens again, and its position has had its rest.

        None unless it has taken much the same time over each round.
        """
        if len(self.rounds) < _ROUNDS_TO_LEARN:
            return None
        times_s = [each.reply_s for each in self.rounds]
        frame_s = median(each.frame_s for each in self.rounds)
        if max(times_s) - min(times_s) > _JITTER_S + frame_s:
            return None
        return max(times_s) + max(_LEAST_REST_S, _FRAMES_AT_REST * frame_s)

    def cursor_after(self, move: Move, reply: Move) -> str | None:
        """Where a round will leave the cursor. None unless every round has said the same."""
        plies = {each.cursor_ply for each in self.rounds}
        return move if plies == {0} else reply if plies == {1} else None
