"""What the referee records: the observations that it judges, and the findings that come of them."""

from dataclasses import dataclass, field
from enum import StrEnum

from rig.games.rules import Move
from rig.games.view import Flaw, Kind, Severity
from rig.spectrum.screen import Screen


class Event(StrEnum):
    MENU = "menu"
    STILL = "still"
    """A screen that should show the position as it stands: the first, or one between moves."""
    MOVE = "move"
    """The screen after a ply, if one was seen, and the move, if the rig knows it."""
    FLAW = "flaw"
    """Something that no one screen shows, such as a key that did nothing."""
    STALLED = "stalled"
    """The game never moved on from the last screen, which was therefore half-drawn, not wrong."""
    BENCH_FAULT = "bench-fault"
    """The bench failed, so the pictures of this game cannot be held against the program."""


@dataclass(frozen=True)
class Observation:
    event: Event
    time_s: float
    screen: Screen | None = None
    move: Move | None = None
    flaw: Flaw | None = None
    cursor_moved: bool = False


@dataclass(frozen=True)
class Finding:
    """A fault of the program under test."""

    kind: Kind
    severity: Severity
    ply: int
    """Counted from 1. Before the first move it is 0."""
    message: str
    expected: tuple[str, ...] = ()
    seen: str | None = None
    cells: tuple[str, ...] = ()
    """The board's cells that it concerns."""
    position: str = ""
    """For a move, the position that it was made in; otherwise the one that should be shown."""
    scores: dict[str, float] = field(default_factory=dict)
    """For a wrong move, what the strategy gives the expected and the seen cells."""
    observation: int = 0
    """Which of the game's observations showed it, counted from 0."""
