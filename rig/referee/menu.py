"""Gets from a menu, or from the last game's results, to the first picture of a new game."""

from rig.errors import UsageError
from rig.games.view import Flaw, Phase
from rig.referee.findings import Event
from rig.referee.session import PATIENCE_S, TRIES, Session, Stall
from rig.referee.settling import settle
from rig.spectrum.keys import Chord, chord_name
from rig.spectrum.screen import Screen

_MOST_KEYS = 500
_EXTRA_HOLD_MS = (0, 50, 120, 250, 500)
"""A title that plays music may look at the keys only between notes."""


def start_game(session: Session) -> float:
    """Judge the menu and the first position. Returns the time of the key that began the game."""
    began_s = leave_menu(session)
    _judge_first_position(session)
    return began_s


def leave_menu(session: Session) -> float:
    """Judge the menu, and press its keys until a board shows. Returns the time of the last."""
    began_s, menu_judged = session.now_s(), False
    for _ in range(_MOST_KEYS):
        phase = session.glance.reading.phase
        if phase is Phase.PLAY:
            return began_s
        if phase is Phase.MENU and not menu_judged:
            menu_judged = True
            if menu := settle(session, Event.MENU):
                session.record(Event.MENU, menu)
            continue
        screen, seats = session.glance.screen, session.judge.seats
        if phase is not Phase.OTHER and (key := session.view.menu_key(screen, seats)):
            began_s = _press_until_change(session, key)
        elif _await_change(session, session.now_s() + session.view.pace.answer_s):
            began_s = session.now_s() if phase is Phase.RESULTS else began_s
        else:
            _refuse_other_layout(session, session.glance.screen)
            message = f"No game began within {session.view.pace.answer_s:g} s."
            raise Stall(Flaw("display", "no game", message))
    raise Stall(Flaw("input", "menu", f"The menu began no game in {_MOST_KEYS} keys."))


def what_was_read(screen: Screen) -> str:
    """A screen's text, with the rows and columns that a profile needs."""
    return "\n".join(
        f"  row {row:2}, column {len(line) - len(line.lstrip()):2}: {line.strip()}"
        for row, line in enumerate(screen.text)
        if line.strip()
    )


def _judge_first_position(session: Session) -> None:
    if (first := settle(session, Event.STILL)) is None:
        raise Stall(Flaw("display", "no game", "The board vanished before the first move."))
    _refuse_other_layout(session, first.screen)
    session.record(Event.STILL, first)


def _refuse_other_layout(session: Session, screen: Screen) -> None:
    if str(screen) and not session.view.recognises(screen):
        session.bench.eyes.check()
        raise UsageError(
            f"The title fits the profile {session.view.name}, but the board's place or colours do "
            f"not. Describe them in a file for --profile. The rig read:\n{what_was_read(screen)}"
        )


def _press_until_change(session: Session, key: Chord) -> float:
    for attempt in range(TRIES):
        pressed_s = session.now_s()
        up_s = session.press(key, hold_ms=session.view.pace.hold_ms + _EXTRA_HOLD_MS[attempt])
        if _await_change(session, up_s + PATIENCE_S[attempt]):
            if session.glance.time_s < up_s and session.glance.reading.phase is Phase.MENU:
                # The key may yet bounce or repeat, and the next is chosen from what it leaves.
                session.look(up_s)
            return pressed_s
    where = "the menu" if session.glance.reading.phase is Phase.MENU else "the results"
    message = f"Key {chord_name(key)} did nothing on {where}, in {TRIES} tries."
    raise Stall(Flaw("input", "menu", message), key)


def _await_change(session: Session, until_s: float) -> bool:
    before = session.glance.reading
    while session.glance.time_s <= until_s:
        reading = session.look().reading
        if (reading.phase, reading.detail) != (before.phase, before.detail):
            session.moved_on = True
            return True
    return False
