"""Watches a screen that was accepted at once for long enough to see whether any of it flashes."""

from rig.boardgames.judge import Event
from rig.boardgames.referee.frame_evidence import FrameEvidence
from rig.boardgames.referee.state import GameState
from rig.boardgames.referee.state_machine import StateMachine, TakeFrame, record
from rig.boardgames.view import Phase

_OTHER_PHASE_S = 0.5
"""A phase of FLASH is 0.32 s, and then it takes a few frames to see the other."""


def is_first_game(state: GameState) -> bool:
    """Whether a game that is about to start follows no other. Only that one spends the time."""
    return state.reading.phase is not Phase.RESULTS


def await_flash(state: GameState, event: Event) -> StateMachine[GameState]:
    """Judge the screen again if it flashes."""
    evidence, until_s = FrameEvidence.of(state, event), state.shown_s + _OTHER_PHASE_S
    while not (flashing := evidence.flashing) and state.shown_s < until_s:
        state = yield TakeFrame()
        evidence = evidence.with_frame(state)
    return (yield record(state, event, flashing.sighting)) if flashing else state
