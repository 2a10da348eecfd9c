"""Tries each key of a menu. On its way to a game, the referee gets round one that goes wrong."""

from rig.boardgames.referee.state import GameState
from rig.boardgames.referee.state_machine import (
    PATIENCE_S,
    TRIES,
    Stall,
    StateMachine,
    TakeFrame,
    look_until,
    press,
)
from rig.boardgames.view import Flaw
from rig.spectrum.keys import Chord, chord_name


def tour_menu(state: GameState) -> StateMachine[GameState]:
    """Press the keys of the view's tour, and judge what each does."""
    for key in state.view.menu_tour:
        state = yield from _try_key(state, key)
    return state


def _try_key(state: GameState, key: Chord) -> StateMachine[GameState]:
    view = state.view
    for _ in range(TRIES):
        before = state.reading.detail
        if (right := view.menu_after(before, key)) is None:
            return state
        state = yield press(view.pace, key)
        state = yield TakeFrame(state.up_s + PATIENCE_S[0])
        # The bench may have lost the key, or doubled it.
        excusable = (before, view.menu_after(right, key) or right)
        state = yield from _await_one_of(state, right, *excusable)
        if state.reading.detail == right:
            return state
        if state.reading.detail not in excusable:
            break
    seen = str(state.reading.detail or "no menu")
    message = f"On the menu, key {chord_name(key)} should lead to {right}, but led to {seen}."
    flaw = Flaw("input", "menu", message, expected=(str(right),), seen=seen)
    raise Stall(flaw, key, may_have_hung=state.reading.detail == before)


def _await_one_of(state: GameState, *details: object) -> StateMachine[GameState]:
    until_s = state.now_s + state.view.pace.answer_s
    return (yield from look_until(state, until_s, lambda now: now.reading.detail in details))
