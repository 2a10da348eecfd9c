"""Presses that a game should refuse or limit. Playing well never makes them, so a suite asks."""

from collections.abc import Callable, Mapping
from typing import Literal, TypeAlias

from rig.games.rules import OWNERS
from rig.games.view import Flaw
from rig.referee.cursor import Cursor, routes
from rig.referee.plies import check_still
from rig.referee.session import PATIENCE_S, TRIES, Session
from rig.spectrum.keys import Chord, chord_name

Probe: TypeAlias = Literal["refusals", "edges", "repeat"]

_SHORT_HOLD_MS = 120
_LONG_HOLD_MS = 900


def refusals(session: Session, cursor: Cursor) -> None:
    """Play on a cell of each side's. Nothing may change."""
    for owner in OWNERS:
        position = session.judge.position
        if owner not in position.cells or not session.judge.rig_to_move:
            continue
        cell = session.rules.cells[position.cells.index(owner)]
        key = session.view.move_key(cell)
        for attempt in range(TRIES):
            if session.view.directions:
                cursor.steer(cell)
            up_s, refused = session.press(key, attempt=attempt), False
            while session.look().time_s < up_s + 2 * PATIENCE_S[0]:
                refused |= session.glance.reading.busy
            check_still(session)
            # Where a refusal does not show, a lost key looks just like one, so go round again.
            if refused or session.judge.position != position:
                break
        else:
            if session.view.shows_refusal:
                message = f"Playing {cell}, which is taken, shows no refusal."
                session.report(Flaw("display", "refusal", message, cells=(cell,)))
        if session.judge.position != position:
            cursor.find()


def edges(session: Session, cursor: Cursor) -> None:
    """Push the cursor against each edge. It must stay where it is."""
    for direction in session.view.directions:
        if (edge := _end_of_line(session, cursor.cell, direction)) is None:
            continue
        cursor.steer(edge)
        for _ in range(2):  # The first may be lost on the way.
            cursor.push(direction)
            if cursor.cell != edge or not cursor.in_sight:
                seen = cursor.cell if cursor.in_sight else "out of sight"
                message = (
                    f"Key {chord_name(direction)} should leave the cursor on {edge}, at the edge, "
                    f"but it is now {'on ' * cursor.in_sight}{seen}."
                )
                session.report(Flaw("input", "edge", message, expected=(edge,), seen=seen))
                return
        check_still(session)


def repeat(session: Session, cursor: Cursor) -> None:
    """Hold a direction: briefly for one step, and at length to cross the board."""
    view, start = session.view, session.rules.cells[0]
    if not view.repeats:
        return
    direction = list(routes(view, start).values())[1][0]
    far_side = _end_of_line(session, start, direction) or start
    for hold_ms, right in (
        (_SHORT_HOLD_MS, view.step(start, direction)),
        (_LONG_HOLD_MS, far_side),
    ):
        for _ in range(TRIES):
            cursor.steer(start)
            cursor.push(direction, hold_ms)
            if cursor.cell == right or not cursor.in_sight:
                break
        else:
            message = (
                f"Key {chord_name(direction)} held for {hold_ms} ms should take the cursor from "
                f"{start} to {right}, but took it to {cursor.cell}."
            )
            session.report(Flaw("input", "repeat", message, expected=(right,), seen=cursor.cell))
    check_still(session)


def _end_of_line(session: Session, cell: str, direction: Chord) -> str | None:
    """None where the cursor goes round and round."""
    for _ in session.rules.cells:
        if session.view.step(cell, direction) == cell:
            return cell
        cell = session.view.step(cell, direction)
    return None


PROBES: Mapping[Probe, Callable[[Session, Cursor], None]] = {
    "refusals": refusals,
    "edges": edges,
    "repeat": repeat,
}
