"""Gets from a program's first screen, or from the last game's results, to a new game.

The first screen also decides which of the game's views is used.
"""

import math
from collections import Counter
from collections.abc import Sequence

from rig.boardgames.judge import Event
from rig.boardgames.referee.frame_evidence import await_flash, choose_frame
from rig.boardgames.referee.probes import tour_menu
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
    report,
)
from rig.boardgames.view import Flaw, Phase, View
from rig.errors import UsageError
from rig.screen.rom_screens import basic_message
from rig.screen.screen import UNKNOWN, UNKNOWN_SHAPE, Screen
from rig.spectrum.display import PIXEL_BYTES
from rig.spectrum.keys import Chord, chord_name

_DRAWN_S = 0.2
"""The wait after a view fits, since a half-drawn title may fit a view with fewer lines."""
_ROM_STARTS_S = 2.0
_MOST_SPECKS = 6
"""Noisy video may show this many shapes on a blank screen."""

_MOST_KEYS = 500
_EXTRA_HOLD_MS = (0, 50, 120, 250, 500)
"""A title that plays music may look at the keys only between notes."""
_NO_MENU = Flaw("display", "no menu", "The first screen is not the game's menu.")


def fitting_view(views: Sequence[View], memory: bytes, loaded_s: float) -> StateMachine[View]:
    """Choose the view by the wording in the program's memory, or else by its first screen.

    If views fit equally well, the first is taken. It is also taken for a program that draws nothing
    or ends in BASIC, so that the referee can go on to report the hang or crash.
    """
    known = _known_by_wording(views, memory)
    views = [known] if known else views
    deadline_s = loaded_s + max(view.pace.answer_s for view in views)
    best, best_fit = views[0], 0
    state = yield TakeFrame(loaded_s)
    while state.shown_s < deadline_s:
        for view in views:
            if (fit := view.fit(state.sighting.screen)) > best_fit:
                best, best_fit = view, fit
                deadline_s = state.shown_s + _DRAWN_S
        state = yield TakeFrame()
    if best_fit or known or _is_blank(state.sighting.screen):
        return best
    # A program that has only just crashed is still in the ROM's test of the memory.
    state = yield from look_until(state, deadline_s + _ROM_STARTS_S, _in_basic)
    if _in_basic(state):
        return best
    yield CheckVideo()
    names = ", ".join(dict.fromkeys(view.name for view in views))
    raise UsageError(
        f"The program's first screen fits no profile ({names}). Describe it in a file for "
        f"--profile. The rig read:\n{what_was_read(state.sighting.screen)}"
    )


def what_was_read(screen: Screen) -> str:
    """A screen's text, with the rows and columns that a profile needs."""
    return "\n".join(
        f"  row {row:2}, column {len(line) - len(line.lstrip()):2}: {line.strip()}"
        for row, line in enumerate(screen.text)
        if line.strip()
    )


def shows_own_picture(screen: Screen) -> bool:
    """Whether a program has drawn something, and has not ended in BASIC."""
    return not (_is_blank(screen) or basic_message(screen))


def _known_by_wording(views: Sequence[View], memory: bytes) -> View | None:
    # A snapshot that holds a picture may be in the middle of a game, and need show no title.
    if any(memory[:PIXEL_BYTES]):
        return None
    found = {view: sum(text.encode() in memory for text in view.wording) for view in views}
    known = [view for view in views if found[view] >= max(len(view.wording) - 1, 1)]
    return max(known, key=found.__getitem__, default=None)


def _in_basic(state: GameState) -> bool:
    return bool(basic_message(state.sighting.screen))


def _is_blank(screen: Screen) -> bool:
    """Whether nothing has been drawn: no text in any font, and no cells in other colours."""
    cells = zip("".join(screen.text), "".join(screen.paper), strict=True)
    marks = [shape for shape, paper in cells if shape != " " and paper != UNKNOWN]
    papers = Counter("".join(screen.paper).replace(UNKNOWN, ""))
    coloured = papers.total() - max(papers.values(), default=0)
    return len(marks) + coloured <= _MOST_SPECKS and set(marks) <= {UNKNOWN_SHAPE}


def start_game(state: GameState, touring: bool = False) -> StateMachine[tuple[GameState, float]]:
    """Judge the menu and the first position. Also returns when the game began."""
    state, began_s = yield from leave_menu(state, touring)
    # A build that is known to have a menu must not start a game before any key is pressed.
    if state.view.wording and math.isinf(state.pressed_s):
        raise Stall(_NO_MENU, may_have_hung=False)
    state, first = yield from choose_frame(state, Event.STILL)
    if first is None:
        raise Stall(Flaw("display", "no game", "The board vanished before the first move."))
    yield from _refuse_other_layout(state.view, first.sighting.screen)
    return (yield record(state, Event.STILL, first.sighting)), began_s


def leave_menu(state: GameState, touring: bool = False) -> StateMachine[tuple[GameState, float]]:
    """Judge the menu, and press keys until a board shows. Also returns when the game began."""
    view, began_s, menu_judged = state.view, state.now_s, False
    is_first = state.reading.phase is not Phase.RESULTS
    for _ in range(_MOST_KEYS):
        phase, screen = state.reading.phase, state.sighting.screen
        if phase is Phase.PLAY:
            return state, began_s
        if phase is Phase.MENU and not menu_judged:
            menu_judged = True
            state, menu = yield from choose_frame(state, Event.MENU)
            if menu:
                state = yield record(state, Event.MENU, menu.sighting)
                state = yield from await_flash(state, Event.MENU)
                state = yield from _check_settings(state, is_first)
            if menu and touring:
                state = yield from tour_menu(state)
        elif phase is not Phase.OTHER and (key := view.menu_key(screen, state.judge.seats)):
            state = yield from _press_until_change(state, key)
            began_s = state.pressed_s
        else:
            state = yield from _await_next_screen(state, awaits_menu=is_first and not menu_judged)
            began_s = state.now_s if phase is Phase.RESULTS else began_s
    raise Stall(Flaw("input", "menu", f"The menu began no game in {_MOST_KEYS} keys."))


def _check_settings(state: GameState, is_first: bool) -> StateMachine[GameState]:
    """Report a setting that the menu should not have as it appears, if some frames agree on it."""

    def flaw_in(now: GameState) -> Flaw | None:
        return now.view.settings_flaw(now.sighting.screen, now.judge.seats, is_first)

    if (flaw := flaw_in(state)) is None:
        return state
    state = yield from look_until(state, state.shown_s + _DRAWN_S, lambda now: not flaw_in(now))
    return (yield report(flaw, state.sighting)) if flaw_in(state) == flaw else state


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
