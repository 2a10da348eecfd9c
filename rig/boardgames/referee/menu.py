"""Gets from a program's first screen, or from the last game's results, to a new game."""

import math

from rig.boardgames.judge import Event
from rig.boardgames.referee.flashing import await_flash, is_first_game
from rig.boardgames.referee.frame_evidence import choose_frame
from rig.boardgames.referee.menu_probe import tour_menu
from rig.boardgames.referee.state import GameState
from rig.boardgames.referee.state_machine import (
    PATIENCE_S,
    TRIES,
    CheckVideo,
    Stall,
    StateMachine,
    TakeFrame,
    look_until,
    press,
    record,
)
from rig.boardgames.referee.title import shows_own_picture, what_was_read
from rig.boardgames.view import Flaw, Phase, View
from rig.errors import UsageError
from rig.screen.rom_screens import basic_message
from rig.screen.screen import Screen
from rig.spectrum.keys import Chord, chord_name

_MOST_KEYS = 500
_EXTRA_HOLD_MS = (0, 50, 120, 250, 500)
"""A title that plays music may look at the keys only between notes."""
_NO_MENU = Flaw("display", "no menu", "The first screen is not the game's menu.")


def start_game(state: GameState, touring: bool = False) -> StateMachine[tuple[GameState, float]]:
    """Judge the menu and the first position. Gives the time of the key that began the game."""
    state, began_s = yield from leave_menu(state, touring)
    # With a menu that is known to be there, only its key may begin a game.
    if state.view.wording and math.isinf(state.pressed_s):
        raise Stall(_NO_MENU, may_have_hung=False)
    state, first = yield from choose_frame(state, Event.STILL)
    if first is None:
        raise Stall(Flaw("display", "no game", "The board vanished before the first move."))
    yield from _refuse_other_layout(state.view, first.sighting.screen)
    return (yield record(state, Event.STILL, first.sighting)), began_s


def leave_menu(state: GameState, touring: bool = False) -> StateMachine[tuple[GameState, float]]:
    """Judge the menu, and press its keys until a board shows. Gives the time of the last."""
    view, began_s, menu_judged = state.view, state.now_s, False
    is_first = is_first_game(state)
    for _ in range(_MOST_KEYS):
        phase, screen = state.reading.phase, state.sighting.screen
        if phase is Phase.PLAY:
            return state, began_s
        if phase is Phase.MENU and not menu_judged:
            menu_judged = True
            state, menu = yield from choose_frame(state, Event.MENU)
            if menu:
                state = yield record(state, Event.MENU, menu.sighting)
            if menu and is_first:
                state = yield from await_flash(state, Event.MENU)
            if menu and touring:
                state = yield from tour_menu(state)
        elif phase is not Phase.OTHER and (key := view.menu_key(screen, state.judge.seats)):
            state = yield from _press_until_change(state, key)
            began_s = state.pressed_s
        else:
            state = yield from _await_next_screen(state, awaits_menu=is_first and not menu_judged)
            began_s = state.now_s if phase is Phase.RESULTS else began_s
    raise Stall(Flaw("input", "menu", f"The menu began no game in {_MOST_KEYS} keys."))


def _press_until_change(state: GameState, key: Chord) -> StateMachine[GameState]:
    pace = state.view.pace
    for attempt in range(TRIES):
        state = yield press(pace, key, hold_ms=pace.hold_ms + _EXTRA_HOLD_MS[attempt])
        state, changed = yield from _await_change(state, state.up_s + PATIENCE_S[attempt])
        if changed:
            if state.shown_s < state.up_s and state.reading.phase is Phase.MENU:
                # The key may yet bounce or repeat, and the next is chosen from what it leaves.
                state = yield TakeFrame(state.up_s)
            return state
    where = "the menu" if state.reading.phase is Phase.MENU else "the results"
    message = f"Key {chord_name(key)} did nothing on {where}, in {TRIES} tries."
    raise Stall(Flaw("input", "menu", message), key)


def _await_next_screen(state: GameState, awaits_menu: bool) -> StateMachine[GameState]:
    answer_s = state.view.pace.answer_s
    state, changed = yield from _await_change(state, state.now_s + answer_s)
    if not changed:
        screen = state.sighting.screen
        yield from _refuse_other_layout(state.view, screen)
        if awaits_menu and shows_own_picture(screen):
            raise Stall(_NO_MENU, may_have_hung=False)
        raise Stall(Flaw("display", "no game", f"No game began within {answer_s:g} s."))
    return state


def _await_change(state: GameState, until_s: float) -> StateMachine[tuple[GameState, bool]]:
    before = state.reading

    def changed(now: GameState) -> bool:
        return (now.reading.phase, now.reading.detail) != (before.phase, before.detail)

    state = yield from look_until(state, until_s, changed)
    return state, changed(state)


def _refuse_other_layout(view: View, screen: Screen) -> StateMachine[None]:
    if str(screen) and not view.recognises(screen) and not basic_message(screen):
        yield CheckVideo()
        raise UsageError(
            f"The title fits the profile {view.name}, but the board's place or colours do "
            f"not. Describe them in a file for --profile. The rig read:\n{what_was_read(screen)}"
        )
