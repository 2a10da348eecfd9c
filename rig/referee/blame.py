"""Finds whose fault it is when a game stalls.

A lost key looks like an input bug, and a frozen grabber like a crash. So nothing is held against
the program until the test card has shown that the video and the keys work.
"""

from dataclasses import replace

from rig.errors import BenchFault
from rig.games.view import Flaw, Phase
from rig.referee.findings import Event
from rig.referee.session import PATIENCE_S, Session, Stall
from rig.spectrum.keys import Chord, Key

_BLINK_S = 1.4
"""Long enough to see every state of a picture that blinks or flashes by itself."""
_LIFE_HOLD_MS = 80


def blame(session: Session, stall: Stall) -> None:
    """Record the stall as a finding, or raise BenchFault. Either way the program is gone."""
    evidence = session.glance
    others = [key for key in _game_keys(session) if key != stall.key]
    alive = evidence.reading.phase is Phase.MENU and stall.if_alive.kind == "result"
    alive = alive or _answers_any(session, others)
    if session.dropout:
        raise BenchFault(
            f"The video showed nothing for {session.dropout.seconds:.1f} s, and the game could "
            "not be followed. Check the video's cable, and the grabber."
        )
    session.bench.eyes.check(_keys_of([stall.key, *others]))
    if alive:
        session.report(stall.if_alive, evidence)
        return
    if not session.moved_on:
        session.record(Event.STALLED)
    message = f"The game has stopped answering, on a healthy bench. {stall.if_alive.message}"
    session.report(Flaw("hang", "hang", message), evidence)


def vouch_for_bench(session: Session) -> None:
    """Raise BenchFault unless the video and the game's keys work. The program is gone."""
    session.bench.eyes.check(_keys_of(_game_keys(session)))


def _game_keys(session: Session) -> list[Chord]:
    view, rules = session.view, session.rules
    if session.glance.reading.phase is Phase.MENU:
        # Any other way of starting a game will do to show life.
        seatings = [(None, level) for level in (None, *rules.strategies)]
        keys = [view.menu_key(session.glance.screen, s) for s in seatings if view.offers(s)]
        return [key for key in dict.fromkeys(keys) if key]
    moves = rules.legal(session.judge.position) or rules.cells
    return [*view.directions, view.move_key(moves[0])]


def _keys_of(chords: list[Chord]) -> list[Key]:
    return list(dict.fromkeys(key for chord in chords for key in chord))


def _answers_any(session: Session, keys: list[Chord]) -> bool:
    until_s = session.now_s() + _BLINK_S
    by_itself = {_gist(session)}
    while session.look().time_s < until_s:
        by_itself.add(_gist(session))
    for key in keys:
        until_s = session.press(key, hold_ms=_LIFE_HOLD_MS) + PATIENCE_S[0]
        while session.look().time_s < until_s:
            if _gist(session) not in by_itself:
                return True
    return False


def _gist(session: Session) -> object:
    # A noisy picture loses a cell here and there, and that is no sign of life.
    return replace(session.glance.reading, cells="", score=None)
