"""Checks the screen that a game holds while it announces a pass."""

from rig.boardgames.referee.state import GameState
from rig.boardgames.referee.state_machine import StateMachine, report
from rig.boardgames.rules import PASS
from rig.boardgames.screen_flaws import screen_flaws
from rig.boardgames.view import Expectation


def check_pass(state: GameState) -> StateMachine[GameState]:
    """Report what was wrong with that screen, if the last ply was a pass and it was seen still."""
    judge, pause = state.judge, state.pause_of_ply
    if pause is None or judge.moves[-1:] != (PASS,) or judge.has_errors:
        return state
    expected = Expectation(judge.position, judge.seats, judge.moves, cursor_moved=False)
    if rendering := state.view.render_pass(pause.screen, expected):
        for flaw in screen_flaws(rendering, pause.screen):
            state = yield report(flaw, pause)
    return state
