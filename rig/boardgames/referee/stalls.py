"""Finds out whether a game that has stalled has hung, or has only failed at one thing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rig.boardgames.judge import Event
from rig.boardgames.referee.state import Dropout, GameState
from rig.boardgames.referee.state_machine import (
    PATIENCE_S,
    Stall,
    StateMachine,
    TakeFrame,
    look_until,
    press,
    record,
    report,
)
from rig.boardgames.view import Flaw, Phase, Reading
from rig.errors import BenchFault
from rig.screen.rom_screens import basic_message
from rig.spectrum.keys import Chord, Control

_BLINK_S = 1.4
"""Long enough to see every state of a picture that blinks or flashes by itself."""
_LIFE_HOLD_MS = 80


@dataclass(frozen=True)
class Suspects:
    """The parts of the bench, besides picture quality, that could have caused a game's findings."""

    keys: Sequence[Control]
    dropout: Dropout | None = None
    """The picture went dark before a stall. A crash does that, and so does a loose cable."""

    def refuse_dropout(self) -> None:
        if self.dropout:
            raise BenchFault(
                f"The video showed nothing for {self.dropout.seconds:.1f} s, and the game could "
                "not be followed. Check the video's cable, and the grabber."
            )


def report_stall(stalled: GameState, stall: Stall) -> StateMachine[Suspects]:
    """Record a stall as a finding, and return the parts of the bench that must be checked."""
    others = [key for key in _game_chords(stalled) if key != stall.key]
    is_back_at_menu = stalled.reading.phase is Phase.MENU and stall.if_alive.kind == "result"
    # A dark picture is watched for longer, to learn whether it comes back.
    if is_back_at_menu or not (stall.may_have_hung or stalled.sighting.dark):
        state, alive = stalled, True
    else:
        state, alive = yield from _answers_any(stalled, others)
    still_dark = (
        Dropout(state.shown_s - state.lit_s, state.shown_s) if state.sighting.dark else None
    )
    suspects = Suspects(_keys_of([stall.key, *others]), state.dropout or still_dark)
    if not alive and stalled.stuck_on:
        yield record(state, Event.STALLED)
    yield report(stall.if_alive if alive else _hang(stalled, stall), stalled.sighting)
    return suspects


def usual_suspects(state: GameState) -> Suspects:
    """The suspects for a game that did not stall: the keys that it uses at this point."""
    return Suspects(_keys_of(_game_chords(state)))


def _hang(stalled: GameState, stall: Stall) -> Flaw:
    if in_basic := basic_message(stalled.sighting.screen):
        return Flaw("hang", "hang", f"The program has crashed to BASIC, which shows: {in_basic}")
    return Flaw("hang", "hang", f"The game has stopped answering. {stall.if_alive.message}")


def _game_chords(state: GameState) -> list[Chord]:
    view, rules = state.view, state.rules
    if state.reading.phase is Phase.MENU:
        # Any other way of starting a game will do to show life.
        seatings = [(None, level) for level in (None, *rules.strategies)]
        keys = [view.menu_key(state.sighting.screen, s) for s in seatings if view.offers(s)]
        return [key for key in dict.fromkeys(keys) if key]
    moves = rules.legal(state.judge.position) or rules.cells
    return [*view.directions, view.move_key(moves[0])]


def _keys_of(chords: list[Chord]) -> list[Control]:
    return list(dict.fromkeys(key for chord in chords for key in chord))


def _answers_any(state: GameState, keys: list[Chord]) -> StateMachine[tuple[GameState, bool]]:
    until_s, by_itself = state.now_s + _BLINK_S, {_signs_of_life(state)}
    while state.shown_s < until_s:
        state = yield TakeFrame()
        by_itself.add(_signs_of_life(state))

    def is_new(now: GameState) -> bool:
        return _signs_of_life(now) not in by_itself

    for key in keys:
        state = yield press(state.view.pace, key, hold_ms=_LIFE_HOLD_MS)
        state = yield from look_until(state, state.up_s + PATIENCE_S[0], is_new)
        if is_new(state):
            return state, True
    return state, False


def _signs_of_life(state: GameState) -> Reading:
    # A noisy picture loses a cell here and there, and that is no sign of life.
    return replace(state.reading, cells="", score=None)
