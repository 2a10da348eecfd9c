"""Probes: keys and waits that ordinary play never needs, which a run asks for with `--probes`."""

from collections.abc import Callable, Mapping
from itertools import product
from typing import Literal, TypeAlias, get_args

from rig.boardgames.referee.cursor import routes
from rig.boardgames.referee.plies import check_still
from rig.boardgames.referee.state import GameState
from rig.boardgames.referee.state_machine import (
    PATIENCE_S,
    TRIES,
    AskJudge,
    Stall,
    StateMachine,
    TakeFrame,
    look_until,
    press,
    report,
)
from rig.boardgames.referee.steering import Steering
from rig.boardgames.rules import OWNERS
from rig.boardgames.view import Flaw, Phase, View
from rig.spectrum.keys import Chord, chord_name

Probe: TypeAlias = Literal["refusals", "edges", "repeat", "steps", "menu", "result"]
PROBES: tuple[Probe, ...] = get_args(Probe)

_SHORT_HOLD_MS = 120
_LONG_HOLD_MS = 900
_TRIES_OF_A_STEP = 2 * TRIES
"""There are hundreds of steps, so each gets more tries, or lost keys would fail one of them."""


def refusals(state: GameState, steering: Steering) -> StateMachine[GameState]:
    """Play on a cell of each side's. Nothing may change."""
    for owner in OWNERS:
        cells = state.judge.position.cells
        if owner in cells and state.judge.rig_to_move:
            state = yield from _play_taken(state, steering, state.rules.cells[cells.index(owner)])
    return state


def _play_taken(state: GameState, steering: Steering, cell: str) -> StateMachine[GameState]:
    view, position = state.view, state.judge.position
    for attempt in range(TRIES):
        if view.directions:
            state = yield from steering.steer(state, cell)
        state = yield press(view.pace, view.move_key(cell), attempt=attempt)
        until_s = state.up_s + 2 * PATIENCE_S[0]
        state = yield from look_until(state, until_s, lambda now: now.reading.busy)
        refused = state.reading.busy
        state = yield from look_until(state, until_s)
        state = yield from check_still(state)
        # Where a refusal does not show, a lost key looks just like one, so go round again.
        if refused or state.judge.position != position:
            return state
    if view.shows_refusal:
        message = f"Playing {cell}, which is taken, shows no refusal."
        state = yield report(Flaw("display", "refusal", message, cells=(cell,)), state.sighting)
    return state


def edges(state: GameState, steering: Steering) -> StateMachine[GameState]:
    """Push the cursor against each edge. It must stay where it is."""
    for direction in state.view.directions:
        if (edge := _end_of_line(state.view, state.cursor.cell, direction)) is None:
            continue
        state = yield from steering.steer(state, edge)
        for _ in range(2):  # The first may be lost on the way.
            state = yield from _push(state, direction)
            if not state.cursor.is_on(edge):
                lead = f"Key {chord_name(direction)} should leave the cursor on {edge}, at the edge"
                return (yield _report_cursor(state, "edge", f"{lead}, but it is now", edge))
        state = yield from check_still(state)
    return state


def repeat(state: GameState, steering: Steering) -> StateMachine[GameState]:
    """Hold a direction: briefly for one step, and at length to cross the board."""
    view, start = state.view, state.rules.cells[0]
    if not view.repeats:
        return state
    direction = list(routes(view, start).values())[1][0]
    far_side = _end_of_line(view, start, direction) or start
    for hold_ms, right in (
        (_SHORT_HOLD_MS, view.step(start, direction)),
        (_LONG_HOLD_MS, far_side),
    ):
        for _ in range(TRIES):
            state = yield from steering.steer(state, start)
            state = yield from _push(state, direction, hold_ms)
            if state.cursor.cell == right or not state.cursor.in_sight:
                break
        else:
            seen = state.cursor.cell
            message = (
                f"Key {chord_name(direction)} held for {hold_ms} ms should take the cursor from "
                f"{start} to {right}, but took it to {seen}."
            )
            flaw = Flaw("input", "repeat", message, expected=(right,), seen=seen)
            state = yield report(flaw, state.sighting)
    return (yield from check_still(state))


def steps(state: GameState, steering: Steering) -> StateMachine[GameState]:
    """Press each direction on each cell, and not only those that play happens to need."""
    every_step = product(routes(state.view, state.cursor.cell), state.view.directions)
    return (yield from _try_steps(state, steering, set(every_step)))


def doubted_steps(state: GameState, steering: Steering) -> StateMachine[GameState]:
    """Try each step of a route that went astray. A lost key does not fail again, but a bug does."""
    doubted, steering.doubted, start = steering.doubted, set(), state.cursor.cell
    # In a build that leaves copies of its cursor behind, a right step may not show.
    if not doubted or state.cursor.copies or state.judge.has_errors:
        return state
    state = yield from _try_steps(state, steering, doubted)
    return (yield from steering.steer(state, start))


def _try_steps(
    state: GameState, steering: Steering, untried: set[tuple[str, Chord]]
) -> StateMachine[GameState]:
    view = state.view
    while untried:
        nearest = product(routes(view, state.cursor.cell), view.directions)
        if (step := next(filter(untried.__contains__, nearest), None)) is None:
            break
        untried.remove(step)
        cell, direction = step
        right = view.step(cell, direction)
        for _ in range(_TRIES_OF_A_STEP):
            state = yield from steering.steer(state, cell)
            state = yield from _push(state, direction, to=None if right == cell else right)
            if state.cursor.is_on(right):
                break
        else:
            lead = f"Key {chord_name(direction)} on {cell} should leave the cursor on {right}"
            return (yield _report_cursor(state, "step", f"{lead}, but it was then", right, cell))
        state = yield from check_still(state)
    return state


def result_stays(state: GameState) -> StateMachine[GameState]:
    """Press nothing once the game is over. Its result must stay on the screen."""
    answer_s = state.view.pace.answer_s
    state = yield from look_until(state, state.now_s + answer_s)
    state = yield from look_until(
        state, state.now_s + answer_s, lambda now: now.reading.phase is Phase.RESULTS
    )
    if state.reading.phase is not Phase.RESULTS:
        flaw = Flaw("result", "result gone", "The result went away, though no key was pressed.")
        raise Stall(flaw, may_have_hung=False)
    return (yield from check_still(state))


def _report_cursor(state: GameState, subject: str, lead: str, right: str, *cells: str) -> AskJudge:
    """Report a cursor that is not on `right`. The message is `lead`, and then where it is."""
    seen = state.cursor.cell if state.cursor.in_sight else "out of sight"
    message = f"{lead} on {seen}." if state.cursor.in_sight else f"{lead} {seen}."
    flaw = Flaw("input", subject, message, expected=(right,), seen=seen, cells=cells)
    return report(flaw, state.sighting)


def _push(
    state: GameState, direction: Chord, hold_ms: int | None = None, to: str | None = None
) -> StateMachine[GameState]:
    """Press one key, give it all the time it could need, and see where the cursor is.

    The wait ends early if the cursor shows on the cell `to`.
    """
    cell = to or state.cursor.cell
    state = yield press(state.view.pace, direction, hold_ms=hold_ms, cursor_to=cell)
    state = yield TakeFrame(state.up_s + (0 if to else PATIENCE_S[0]))
    if to:
        state = yield from look_until(
            state, state.up_s + PATIENCE_S[0], lambda now: now.cursor.is_on(to)
        )
    until_s = state.up_s + 2 * PATIENCE_S[0]
    state = yield from look_until(state, until_s, lambda now: now.cursor.in_sight)
    if state.cursor.in_sight:
        return state
    # The cursor may be hidden by a dropout. If so, wait for the board before waiting for it again.
    if state.sighting.dark:
        state = yield from check_still(state)
    until_s = state.now_s + state.view.pace.answer_s
    return (yield from look_until(state, until_s, lambda now: now.cursor.in_sight))


def _end_of_line(view: View, cell: str, direction: Chord) -> str | None:
    """The cell at which a direction stops, or None where the cursor goes round and round."""
    for _ in view.rules.cells:
        if view.step(cell, direction) == cell:
            return cell
        cell = view.step(cell, direction)
    return None


IN_PLAY: Mapping[Probe, Callable[[GameState, Steering], StateMachine[GameState]]] = {
    "refusals": refusals,
    "edges": edges,
    "repeat": repeat,
    "steps": steps,
}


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
