"""What may be recorded of a ply while keys are ahead of the video.

A right picture always may. A wrong one may only if no key can have caused it, or cut it short.
"""

from dataclasses import replace

from rig.boardgames.judge import Event
from rig.boardgames.referee.frame_evidence import FRAMES_TO_PROVE_WRONG, Candidate
from rig.boardgames.referee.planning import Sent
from rig.boardgames.referee.plies import MadeMove, looks_right, no_reply
from rig.boardgames.referee.state import GameState
from rig.boardgames.referee.state_machine import AskJudge, record
from rig.boardgames.rules import EMPTY
from rig.boardgames.view import Phase


class KeysRanAhead(Exception):
    """Keys that were sent ahead spoilt a picture before it could be judged.

    Only playing the game again, in the closed loop, can tell whether that picture was wrong.
    """

    def __init__(self, state: GameState) -> None:
        ply = len(state.judge.moves)
        super().__init__(f"a picture after ply {ply} was gone before it was seen to be right")


def record_claim(state: GameState, made: MadeMove, sent: Sent) -> AskJudge:
    """The rig's own ply, given what has been sent of its next. Raises KeysRanAhead."""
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
    """The program's reply to a move, if one was seen. Raises KeysRanAhead, or else Stall."""
    sure_of_move = made.right or bool(made.aimed)
    if reply is None:
        # A key takes a result away.
        dismissed = sent is not Sent.NOTHING and state.reading.phase is Phase.MENU
        raise no_reply(state) if sure_of_move and not dismissed else KeysRanAhead(state)
    if reply.errors and (sent is Sent.CLAIM or not sure_of_move):
        raise KeysRanAhead(state)
    as_it_stood = record(state, Event.MOVE, reply.sighting)
    if sent is Sent.NOTHING or not (reply.errors or _cursor_has_left(state, reply)):
        return as_it_stood
    # The picture is of a cursor on its way, but anything else that is wrong with it still stands.
    observation = replace(as_it_stood.observation, cursor_moved=True)
    assessment = state.judge.assess(observation)
    if assessment is None or not any(flaw.severity == "error" for flaw in assessment.flaws):
        raise KeysRanAhead(state)
    return AskJudge(observation, reply.sighting)


def _cursor_has_left(state: GameState, reply: Candidate) -> bool:
    """Whether the cursor is on an empty cell, which not every view counts as a flaw."""
    cells, index = reply.assessment.position.cells, state.rules.index
    return any(cells[index[cell]] == EMPTY for cell in state.reading.cursors)
