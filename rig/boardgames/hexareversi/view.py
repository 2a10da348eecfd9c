"""Reads HexaReversi's screens, and knows its keys."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache

from rig.boardgames.hexareversi import flaws, layout, menu, screens
from rig.boardgames.hexareversi.board import PLACES
from rig.boardgames.hexareversi.menu import CURRENT, RING_ONLY, Edition, Menu, MenuSettings
from rig.boardgames.hexareversi.rules import HexaRules
from rig.boardgames.hexareversi.tiles import read_tiles
from rig.boardgames.rules import PASS, Move, Opening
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
from rig.screen.screen import Colour, Screen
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


class HexaView(View):
    name = "own"
    rules = HexaRules()
    directions = tuple(_STEPS)
    shows_refusal = True

    def __init__(self, settings: MenuSettings | None = None, edition: Edition = CURRENT) -> None:
        self._settings = settings or MenuSettings()
        self._edition = edition
        self.menu_tour = tuple((key,) for key in edition.tour)
        self.wording = (*edition.labels.values(), *map(menu.player_name, edition.players))
        self.tossed_cells = self._settings.opening.tossed
        if tournament := self._settings.tournament:
            self.pace = Pace(answer_s=Pace.answer_s + tournament.delay_ms / 1000)

    @classmethod
    def from_json(cls, saved: Mapping[str, object]) -> "HexaView":
        """Raises KeyError if it names no opening of the game's."""
        if "opening" not in saved:
            return cls(edition=RING_ONLY)
        openings = {opening.name: opening for opening in CURRENT.openings}
        return cls(MenuSettings(openings[str(saved["opening"])]))

    def to_json(self) -> Mapping[str, object]:
        chosen = {} if self._edition == RING_ONLY else {"opening": self._settings.opening.name}
        return {"name": self.name, **chosen}

    def with_opening(self, opening: Opening | None, seed: int) -> "HexaView":
        opening = opening or self._edition.openings[0]
        if opening not in self._edition.openings:
            raise UsageError(
                f"This build's menu has no opening {opening.name}: it always starts from the ring. "
                "Leave --opening out, or build the game again."
            )
        settings = replace(self._settings, opening=opening, seed=seed % (menu.LARGEST_NUMBER + 1))
        return HexaView(settings, self._edition)

    def offers(self, seats: Seats) -> bool:
        return all(seat in self._edition.players for seat in seats)

    def fit(self, screen: Screen) -> int:
        if self._edition == RING_ONLY:
            return super().fit(screen)
        # The current menu has all the lines of the older one, so that fits it too.
        return 2 * super().fit(screen) * menu.has_opening_line(screen)

    def read(self, screen: Screen) -> Reading:
        return _read(screen, self._edition)

    def menu_key(self, screen: Screen, seats: Seats) -> Chord | None:
        if self.read(screen).phase is Phase.RESULTS:
            # A tournament goes on to its next round by itself.
            return None if self._settings.tournament else (Key.M,)
        key = Menu.read(screen, self._edition).next_key(seats, self._settings)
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
        return flaws.in_cursor(self.read(screen), expected, self.rules)

    def render(self, screen: Screen, expected: Expectation) -> Rendering:
        return screens.board(screen, self.read(screen), expected, self.rules)

    def render_title(self, screen: Screen) -> Rendering:
        return screens.menu(screen, self._edition)

    def render_pass(self, screen: Screen, expected: Expectation) -> Rendering | None:
        return screens.passing(screen, expected, self.rules)


@lru_cache(maxsize=4)  # Most frames repeat the one before.
def _read(screen: Screen, edition: Edition) -> Reading:
    if layout.mostly_shown(screen, edition.labels):
        shown = Menu.read(screen, edition)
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
