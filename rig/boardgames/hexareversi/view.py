"""Reads HexaReversi's screens, and knows its keys."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import NamedTuple

from rig.boardgames.hexareversi import layout, menu, screens
from rig.boardgames.hexareversi.board import PLACES
from rig.boardgames.hexareversi.layout import TILES
from rig.boardgames.hexareversi.menu import Menu, MenuSettings
from rig.boardgames.hexareversi.rules import COURSE, HexaRules
from rig.boardgames.hexareversi.screens import agrees_on_turn
from rig.boardgames.rules import EMPTY, OWNERS, PASS, Move, Opening, Rules
from rig.boardgames.view import (
    STRAY,
    UNREAD,
    Expectation,
    Flaw,
    Pace,
    Phase,
    Reading,
    Rendering,
    Seats,
    View,
)
from rig.errors import UsageError
from rig.screen.screen import UNKNOWN, Colour, Screen
from rig.spectrum.keys import Chord, Key

_CELLS = {place: cell for cell, place in PLACES.items()}
_STEPS: dict[Chord, tuple[tuple[int, int], ...]] = {
    (Key.Q,): ((-1, 0), (-1, -1)),
    (Key.A,): ((1, 1), (1, 0)),
    (Key.O,): ((0, -1),),
    (Key.P,): ((0, 1),),
}
"""The steps that each key tries from an odd row. From an even row it tries the last first."""
_TURNS = {side.colour: turn for turn, side in enumerate(HexaRules.sides)}
_NEW_SINCE_0_1 = {"OPENING", "GREED-RND", "VALUE-RND"}
"""The menu's words that a build from release 0.1 does not have."""

_CURSOR = Colour.WHITE
_LIT = Colour.BLUE
_OWNERS = {
    Colour.BLACK: EMPTY,
    _LIT: EMPTY,
    **{side.colour: owner for side, owner in zip(HexaRules.sides, OWNERS, strict=True)},
}

_FIRST_CURSOR = "e5"


class HexaView(View):
    name = "own"
    rules = HexaRules()
    directions = tuple(_STEPS)
    shows_refusal = True
    exact = True
    menu_tour = tuple((key,) for key in menu.TOUR)
    wording = (*menu.LABELS.values(), *menu.PLAYER_NAMES)

    def __init__(self, settings: MenuSettings | None = None) -> None:
        self._settings = settings or MenuSettings()
        self.tossed_cells = self._settings.opening.tossed
        if tournament := self._settings.tournament:
            self.pace = Pace(answer_s=Pace.answer_s + tournament.delay_ms / 1000)

    @classmethod
    def from_json(cls, saved: Mapping[str, object]) -> "HexaView":
        """Rebuild the view of a stored run. Raises KeyError if it names an unknown opening."""
        if "opening" not in saved:
            return _FirstReleaseRecording()
        openings = {opening.name: opening for opening in cls.rules.named_openings}
        return cls(MenuSettings(openings[str(saved["opening"])]))

    def to_json(self) -> Mapping[str, object]:
        return {"name": self.name, "opening": self._settings.opening.name}

    def with_opening(self, opening: Opening | None, seed: int) -> "HexaView":
        menu_seed = seed % (menu.LARGEST_NUMBER + 1)
        return HexaView(replace(self._settings, opening=opening or COURSE, seed=menu_seed))

    def check_build(self, memory: bytes) -> None:
        missing = {text for text in self.wording if text.encode() not in memory}
        if missing >= _NEW_SINCE_0_1 and len(missing - _NEW_SINCE_0_1) <= 1:
            raise UsageError(
                "This is HexaReversi as release 0.1 of the rig built it, and the rig no longer "
                "plays that. Build it again with `rig build`, or leave --snapshot out."
            )

    def fit(self, screen: Screen) -> int:
        return super().fit(screen) if menu.has_opening_line(screen) else 0

    def read(self, screen: Screen) -> Reading:
        return _read(screen)

    def menu_key(self, screen: Screen, seats: Seats) -> Chord | None:
        if self.read(screen).phase is Phase.RESULTS:
            # A tournament goes on to its next round by itself.
            return None if self._settings.tournament else (Key.M,)
        key = Menu.read(screen).next_key(seats, self._settings)
        return None if key is None else (key,)

    def menu_after(self, detail: Hashable, key: Chord) -> Menu | None:
        [pressed] = key
        return (
            detail.after(pressed) if isinstance(detail, Menu) and isinstance(pressed, Key) else None
        )

    def move_key(self, move: Move) -> Chord:
        return (Key.N,) if move == PASS else (Key.SPACE,)

    def step(self, cell: str, direction: Chord) -> str:
        row, column = PLACES[cell]
        steps = _STEPS[direction] if row % 2 else reversed(_STEPS[direction])
        places = ((row + down, column + right) for down, right in steps)
        return next((_CELLS[place] for place in places if place in _CELLS), cell)

    def flaws(self, screen: Screen, expected: Expectation) -> Iterable[Flaw]:
        return _cursor_flaws(self.read(screen), expected, self.rules)

    def settings_flaw(self, screen: Screen, seats: Seats, is_first: bool) -> Flaw | None:
        right = menu.AT_FIRST if is_first else self._settings.offered(seats)
        for line, shown in zip(menu.LINES, Menu.read(screen).values, strict=False):
            if line in right and shown not in (None, right[line]):
                when = "At first" if is_first else "After a match"
                message = f"{when} the menu's {line.label} is {shown}; it should be {right[line]}."
                return Flaw("display", "settings", message, expected=(right[line],), seen=shown)
        return None

    def render(self, screen: Screen, expected: Expectation) -> Rendering:
        return screens.board(screen, self.read(screen), expected, self.rules)

    def render_title(self, screen: Screen) -> Rendering:
        return screens.menu(screen)

    def render_pass(self, screen: Screen, expected: Expectation) -> Rendering | None:
        return screens.passing(screen, expected, self.rules)


class _FirstReleaseRecording(HexaView):
    """Reads stored runs of release 0.1's build, whose menu had no line for the opening."""

    def render_title(self, screen: Screen) -> Rendering:
        today = super().render_title(screen)
        parts = tuple(part for part in today.parts if part.row != menu.MenuLine.OPENING)
        return replace(today, parts=parts)


@lru_cache(maxsize=4)  # Most frames repeat the one before.
def _read(screen: Screen) -> Reading:
    if layout.mostly_shown(screen, menu.LABELS):
        shown = Menu.read(screen)
        return Reading(Phase.OTHER if shown.selected is None else Phase.MENU, detail=shown)
    bar = layout.BAR.paper(screen)
    if bar is Colour.BLACK or not layout.mostly_shown(screen, layout.PANEL_LABELS):
        return Reading(Phase.OTHER)
    tiles, ended = read_tiles(screen), bar is layout.RESULT_PAPER
    busy = not ended and bar not in _TURNS
    cells = "".join(tile.owner for tile in tiles.values())
    x_stones, y_stones = (field.text(screen) for field in layout.STONES)
    return Reading(
        Phase.RESULTS if ended else Phase.PLAY,
        # While stones are being drawn, a cell may well be half one thing and half another.
        cells=cells.replace(STRAY, UNREAD) if busy else cells,
        cursors=frozenset(cell for cell, tile in tiles.items() if tile.cursor),
        score=(x_stones, y_stones),
        turn=None if bar is None else _TURNS.get(bar),
        busy=busy,
    )


class Tile(NamedTuple):
    owner: str
    """One character, as in a Reading's cells."""
    lit: bool
    """Whether the cell is marked as a legal move."""
    cursor: bool


def read_tiles(screen: Screen) -> dict[str, Tile]:
    paper = screen.paper
    return {
        cell: _tile(
            paper[row][column] + paper[row + 1][column + 1],
            paper[row][column + 1] + paper[row + 1][column],
        )
        for cell, (row, column) in TILES.items()
    }


@cache
def _tile(diagonal: str, others: str) -> Tile:
    """Read a tile from the paper of its four quarters. The cursor whitens the diagonal two."""
    cursor = _colours(diagonal) == {_CURSOR}
    colours = _colours(others if cursor else diagonal + others)
    if cursor and colours == {_LIT, Colour.BLACK}:
        # On composite video the cursor's white washes the dark blue out of its neighbour.
        colours = {_LIT}
    if len(colours) != 1:
        return Tile(STRAY if colours else UNREAD, False, cursor)
    [colour] = colours
    return Tile(_OWNERS.get(colour, STRAY), colour is _LIT, cursor)


def _colours(digits: str) -> set[Colour]:
    return {Colour(int(digit)) for digit in digits if digit != UNKNOWN}


def _cursor_flaws(reading: Reading, expected: Expectation, rules: Rules) -> Iterator[Flaw]:
    if not agrees_on_turn(reading, expected, rules):
        return
    position = expected.position
    wanted = not rules.is_over(position) and expected.seats[position.turn] is None
    cells = tuple(cell for cell in layout.TILES if cell in reading.cursors)
    if len(cells) != wanted:
        should = "one cursor" if wanted else "no cursor, as no person is to move"
        message = f"The board should have {should}. It has {', '.join(cells) or 'none'}."
        yield Flaw("display", "cursor", message, cells=cells)
    elif cells and cells[0] != _FIRST_CURSOR and not (expected.moves or expected.cursor_moved):
        message = f"The cursor starts on {cells[0]}; it should start on {_FIRST_CURSOR}."
        yield Flaw("display", "cursor", message, "error", (_FIRST_CURSOR,), cells[0], cells)


def in_standing(screen: Screen, winners: Sequence[int | None], rounds: int) -> Iterator[Flaw]:
    """Check the tally on a round's results. `winners` lists each round's winner so far."""
    counts = (len(winners), rounds, *map(winners.count, (0, 1, None)))
    for (label, field), count in zip(layout.STANDING.items(), counts, strict=True):
        if not field.shows(screen, str(count)):
            seen = field.seen(screen)
            message = (
                f"After round {len(winners)} the tally has {label} {seen}; it should be {count}."
            )
            yield Flaw("result", f"tally {label}", message, expected=(str(count),), seen=seen)
