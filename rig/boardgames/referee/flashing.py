"""Watches a screen that was believed at once for long enough to see whether any of it flashes."""

from rig.boardgames.judge import Event
from rig.boardgames.referee.believing import Hearing
from rig.boardgames.referee.state import State
from rig.boardgames.referee.state_machine import Look, StateMachine, record
from rig.boardgames.view import Phase

_OTHER_PHASE_S = 0.5
"""A phase of FLASH is 0.32 s, and then it takes a few frames to see the other."""


def is_first_game(state: State) -> bool:
    """Whether a game that is about to start follows no other. Only that one spends the time."""
    return state.reading.phase is not Phase.RESULTS


def await_flash(state: State, event: Event) -> StateMachine[State]:
    """Judge the screen again if it flashes."""
    hearing, until_s = Hearing.of(state, event), state.shown_s + _OTHER_PHASE_S
    while not (flashing := hearing.flashing) and state.shown_s < until_s:
        state = yield Look()
        hearing = hearing.hear(state)
    return (yield record(state, event, flashing.sighting)) if flashing else state
