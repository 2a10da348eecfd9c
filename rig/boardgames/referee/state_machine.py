"""What a state machine of the referee is, and the few things that it can ask of the loop.

A machine is a generator. It yields a LoopAction, and is sent the GameState that follows from it. It
has no bench, clock or file, so the same frames always lead it to the same keys and findings.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

from rig.bench.bench import Sighting
from rig.boardgames.judge import Event, Observation
from rig.boardgames.referee.state import GameState
from rig.boardgames.rules import Move
from rig.boardgames.view import Flaw, Pace
from rig.drivers.keyboard import Stroke
from rig.spectrum.keys import Chord

TRIES = 5
"""How often a key may be ignored before the referee asks whose fault that is."""
PATIENCE_S = (0.4, 0.8, 0.8, 0.8, 1.5)
"""How long each try is given. The later ones outlast any sound during which a game is deaf."""
_EXTRA_HOLD_MS = (0, 30, 50, 90, 90)
"""A build may read its keys less often than every frame. These stay short of auto-repeat."""


@dataclass(frozen=True)
class TakeFrame:
    """Take the next frame; with `after_s`, the first that was drawn later than that."""

    after_s: float | None = None


@dataclass(frozen=True)
class SendKeys:
    """Start pressing, after any keys that are still on their way."""

    strokes: tuple[Stroke, ...]
    cursor_to: str | None = None
    """Where the keys should take the cursor, if they are meant for it."""


@dataclass(frozen=True)
class AskJudge:
    """Pass an observation to the judge. `sighting` is the frame that is kept as evidence."""

    observation: Observation
    sighting: Sighting | None = None


@dataclass(frozen=True)
class CheckVideo:
    """Raise BenchFault unless the test card shows the video to be sound. The game is then gone."""


LoopAction: TypeAlias = TakeFrame | SendKeys | AskJudge | CheckVideo

_T = TypeVar("_T")
StateMachine: TypeAlias = Generator[LoopAction, GameState, _T]


class Stall(Exception):
    """The game did not do what the referee was waiting for. The cause is not yet known."""

    def __init__(self, if_alive: Flaw, key: Chord = (), may_have_hung: bool = True) -> None:
        super().__init__(if_alive.message)
        self.if_alive = if_alive
        """The finding if the game answers other keys. If it answers none, it has hung."""
        self.key = key
        self.may_have_hung = may_have_hung


def press(
    pace: Pace,
    *chords: Chord,
    attempt: int = 0,
    hold_ms: int | None = None,
    cursor_to: str | None = None,
) -> SendKeys:
    """Press keys at a game's pace. Each further attempt holds them for longer."""
    hold_ms = hold_ms or pace.hold_ms + _EXTRA_HOLD_MS[attempt]
    return SendKeys(tuple(Stroke(chord, hold_ms, pace.gap_ms) for chord in chords), cursor_to)


def record(
    state: GameState, event: Event, sighting: Sighting | None = None, move: Move | None = None
) -> AskJudge:
    return AskJudge(state.observation(event, sighting, move), sighting)


def report(flaw: Flaw, evidence: Sighting) -> AskJudge:
    """Record a flaw that no one screen shows."""
    return AskJudge(Observation(Event.FLAW, evidence.shown_s, evidence.screen, flaw=flaw), evidence)


def look_until(
    state: GameState, until_s: float, met: Callable[[GameState], bool] = lambda _: False
) -> StateMachine[GameState]:
    """Take frames until the latest meets a condition, or was shown after a time."""
    while not met(state) and state.shown_s <= until_s:
        state = yield TakeFrame()
    return state
