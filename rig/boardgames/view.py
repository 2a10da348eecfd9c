"""How one build of a game looks and is worked: from a Screen to a Reading, from a move to keys."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal, NamedTuple, TypeAlias

from rig.boardgames.rules import Move, Opening, Position, Rules
from rig.screen.screen import Colour, Screen
from rig.spectrum.cells import CELL
from rig.spectrum.keys import Chord

Kind: TypeAlias = Literal[
    "wrong-move",
    "illegal-move",
    "display",
    "score",
    "turn",
    "result",
    "input",
    "hang",
    "chance",
    "sound",
]
Severity: TypeAlias = Literal["error", "warning"]

Seats: TypeAlias = tuple[str | None, str | None]
"""For each side, the strategy that the program plays, or None where the rig plays."""

# What a cell of a Reading may be, besides EMPTY and OWNERS.
HIDDEN = "*"
"""The cell is under a cursor that hides its owner."""
STRAY = "x"
"""The cell was read clearly, but holds something that the game should not draw."""
UNREAD = "?"

FLASHING = "flashing"
"""The subject of a flaw caused by FLASH. It comes and goes, so a right frame does not clear it."""


class Phase(Enum):
    MENU = auto()
    PLAY = auto()
    RESULTS = auto()
    OTHER = auto()
    """Half-drawn, blank, or not this game."""


@dataclass(frozen=True)
class Reading:
    """One Screen in the game's terms. It says what is shown, not what should be."""

    phase: Phase
    cells: str = ""
    """In PLAY and RESULTS, one character for each cell of the board."""
    cursors: frozenset[str] = frozenset()
    """The cells that look as if the cursor were on them."""
    score: tuple[str | None, str | None] | None = None
    """Each side's number as it is written, or None where it cannot be read. None if not shown."""
    turn: int | None = None
    """The side shown as the one to move. None if neither is."""
    busy: bool = False
    """The game shows that it is in the middle of a move, or of refusing one."""
    detail: Hashable = None
    """Anything else whose change shows that a key worked, such as a menu's values."""


@dataclass(frozen=True)
class Expectation:
    """What the referee knows that the screen should be showing."""

    position: Position
    seats: Seats
    moves: tuple[Move, ...]
    """The moves so far."""
    cursor_moved: bool
    """Whether the rig has moved the cursor since the last of them."""


@dataclass(frozen=True)
class Flaw:
    """Something wrong in one picture. It becomes a finding once the referee is sure of it."""

    kind: Kind
    subject: str
    """What is wrong, in a word or two. Each subject is reported once in a game."""
    message: str
    severity: Severity = "error"
    expected: tuple[str, ...] = ()
    seen: str | None = None
    cells: tuple[str, ...] = ()
    """The board's cells to mark in a report."""


class Part(NamedTuple):
    """Something on a screen, from a row and a column on: its pixels, its colours, or both."""

    name: str
    """What a message calls it, after "The". Parts with the same name are reported together."""
    row: int
    column: int
    text: str | None = None
    """In the ROM's font, filled out with blanks. U+FFFD stands for any shape."""
    art: tuple[str, ...] = ()
    """Instead of text: lines of pixels that make whole cells, with `#` for ink."""
    size: tuple[int, int] | None = None
    """Rows and columns, if they are not those of the text or the art."""
    paper: Colour | None = None
    """None leaves the colours as the parts before gave them."""
    ink: Colour | None = None
    """None if any ink will do."""
    bright: bool = False
    flash: bool = False
    kind: Kind = "display"
    """The kind of flaw to report if other text stands here."""
    cell: str | None = None
    """The board's cell that it shows."""

    @property
    def extent(self) -> tuple[int, int]:
        """The rows and columns that it covers."""
        if self.art:
            return len(self.art) // CELL, len(self.art[0]) // CELL
        return self.size or (1, len(self.text or ""))


@dataclass(frozen=True)
class Rendering:
    """A whole screen as it should be. What it leaves out is not compared."""

    border: Colour | None
    parts: tuple[Part, ...]
    """Each is drawn over those before it."""
    exact: bool = True
    """If False, wrong graphics and stray text are only warnings."""
    turn_borders: frozenset[Colour] = frozenset()
    """The border colours that show whose turn it is."""


@dataclass(frozen=True)
class Pace:
    hold_ms: int = 30
    gap_ms: int = 30
    answer_s: float = 5.0
    """The longest that the game may take over anything: a move, a screen, starting up."""


class View(ABC):
    """One build of a game as the referee meets it: what its screens mean, and its keys."""

    name: str
    rules: Rules
    pace: Pace = Pace()
    directions: tuple[Chord, ...] = ()
    """The keys that move the cursor. Empty if the game has no cursor."""
    repeats: bool = False
    """Whether a direction key that is held repeats, fast enough to cross the board in a second."""
    shows_refusal: bool = False
    """Whether an illegal move makes the game look busy for a moment."""
    exact: bool = False
    """Whether a screen that stands half drawn is an error. Otherwise it is a warning."""
    tossed_cells: tuple[str, ...] = ()
    """The cells that the opening gives out at random. The referee reads whose they are."""
    menu_tour: tuple[Chord, ...] = ()
    """Keys that try out a menu's settings, for `--probes menu`."""
    wording: tuple[str, ...] = ()
    """Texts that identify a build. If its memory holds all but one, this view is used."""

    @abstractmethod
    def read(self, screen: Screen) -> Reading: ...

    @abstractmethod
    def menu_key(self, screen: Screen, seats: Seats) -> Chord | None:
        """On a MENU or RESULTS screen, the next key on the way to a new game; None to wait.

        The referee presses it, waits for the Reading to change, and asks again.
        """

    @abstractmethod
    def move_key(self, move: Move) -> Chord:
        """The key that makes a move, once the cursor (if any) is on its cell."""

    @abstractmethod
    def flaws(self, screen: Screen, expected: Expectation) -> Iterable[Flaw]:
        """What is wrong on a PLAY or RESULTS screen, such as the winner that it names.

        The referee itself checks the Reading's cells, score and turn.
        """

    def step(self, cell: str, direction: Chord) -> str:
        """Where a direction key should take the cursor from a cell."""
        return cell

    def menu_after(self, detail: Hashable, key: Chord) -> Hashable:
        """The `detail` that a key of the tour should leave on a menu. None to leave the key out."""
        return None

    def offers(self, seats: Seats) -> bool:
        """Whether this build's menu can start such a game."""
        return True

    def with_opening(self, opening: Opening | None, seed: int) -> "View":
        """This view, set to start games from an opening, or else from the build's usual one.

        The same seed must give the same tosses.
        """
        return self

    def check_build(self, memory: bytes) -> None:  # noqa: B027 - most views accept any build
        """Raise UsageError if a program's memory shows a build that this view cannot referee."""

    def fit(self, screen: Screen) -> int:
        """Score how well this view fits a program's first screen. The highest wins; 0 is no fit."""
        return int(self.read(screen).phase is Phase.MENU)

    def recognises(self, screen: Screen) -> bool:
        """Whether a game's faulty first screen is this layout gone wrong, or another layout."""
        return True

    def title_flaws(self, screen: Screen) -> Iterable[Flaw]:
        """What is wrong on a MENU screen."""
        return ()

    def settings_flaw(self, screen: Screen, seats: Seats, is_first: bool) -> Flaw | None:
        """What is wrong with the settings on a MENU screen, before any key has changed them.

        Unless it `is_first` since the load, the menu follows a game with the same seats.
        """
        return None

    def render(self, screen: Screen, expected: Expectation) -> Rendering | None:
        """A PLAY or RESULTS screen as it should be, for the referee to compare every pixel with.

        `screen` is for what the position leaves open, such as where the cursor is.
        """
        return None

    def render_title(self, screen: Screen) -> Rendering | None:
        """A MENU screen as it should be."""
        return None

    def render_pass(self, screen: Screen, expected: Expectation) -> Rendering | None:
        """The screen that announces a pass as it should be. `expected` follows that pass."""
        return None

    def to_json(self) -> Mapping[str, object]:
        """What `Game.view_from_json` needs to make this view again, for a replay."""
        return {"name": self.name}
