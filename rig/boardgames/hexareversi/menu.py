"""Reads HexaReversi's menu, and finds the next key on the way to a match."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from rig.boardgames.hexareversi.layout import TextField, labels
from rig.boardgames.hexareversi.rules import COURSE, RING, STRATEGIES, HexaRules
from rig.boardgames.rules import Opening
from rig.boardgames.view import Seats
from rig.screen.screen import Colour, Screen
from rig.spectrum.keys import Key, chord_name, parse_key

DIGITS = 4
LARGEST_NUMBER = 10**DIGITS - 1
_DELAY_STEP_MS = 100


class MenuLine(IntEnum):
    """A line of the menu. Its name is its label, and its value is its row."""

    PLAYER_X = 9
    PLAYER_Y = 10
    OPENING = 11
    DELAY_THIS_ROUND = 12
    DELAY_NEXT_ROUND = 13
    ROUNDS = 14
    SEED = 15
    START = 17
    TOURNAMENT = 18
    RELOAD = 19

    @property
    def label(self) -> str:
        return self.name.replace("_", " ")

    @property
    def words(self) -> Sequence[str]:
        """The values that the line goes through. Empty if it holds a number, or nothing."""
        if self is MenuLine.OPENING:
            return [opening.name.upper() for opening in HexaRules.named_openings]
        return PLAYER_NAMES if self < MenuLine.OPENING else ()


_SHORT_NAMES = {"greedy-random": "greed-rnd", "value-random": "value-rnd"}
"""The panel has nine columns for a name."""


def player_name(seat: str | None) -> str:
    return (_SHORT_NAMES.get(seat, seat) if seat else "human").upper()


PLAYER_NAMES = tuple(map(player_name, (None, *STRATEGIES)))
"""In the order in which the menu goes through them."""
LINES = tuple(MenuLine)
LABELS = labels(4, ((line.value, line.label) for line in LINES))
TOUR = (
    *(Key.ENTER, Key.Q, Key.Q, Key.A),
    *(Key.P, Key.O, Key.O, Key.O, Key.N7, Key.A) * len(LINES),
    *(Key.Q,) * 4,
    *(Key.N9,) * DIGITS,
    Key.P,
)
"""Keys that go round the menu both ways, change each line, and overflow the seed."""


@dataclass(frozen=True)
class Tournament:
    """What the menu sets for a match of many rounds. Each is at most LARGEST_NUMBER."""

    rounds: int
    delay_ms: int

    def numbers(self) -> dict[MenuLine, str]:
        """The text that each line should show."""
        delays = dict.fromkeys(
            (MenuLine.DELAY_THIS_ROUND, MenuLine.DELAY_NEXT_ROUND), self.delay_ms
        )
        return {line: _digits(n) for line, n in (delays | {MenuLine.ROUNDS: self.rounds}).items()}


USUAL = Tournament(rounds=10, delay_ms=400)
"""What the menu starts with."""


@dataclass(frozen=True)
class MenuSettings:
    """What the menu is to be set to, besides the players."""

    opening: Opening = RING
    seed: int | None = None
    """The seed, up to LARGEST_NUMBER. None leaves the menu's seed as it is."""
    tournament: Tournament | None = None
    """None for a single round."""

    def values(self, seats: Seats) -> Mapping[MenuLine, str]:
        """The text that each line should show."""
        return {
            MenuLine.PLAYER_X: player_name(seats[0]),
            MenuLine.PLAYER_Y: player_name(seats[1]),
            MenuLine.OPENING: self.opening.name.upper(),
            # Even a single round sets these, since a key that bounces can change them on the way.
            **(self.tournament or USUAL).numbers(),
            **({} if self.seed is None else {MenuLine.SEED: _digits(self.seed)}),
        }

    def offered(self, seats: Seats) -> Mapping[MenuLine, str]:
        """What each line should show on coming back from the previous match.

        That match had these settings but a seed of one less, and the menu adds one to its seed.
        """
        # The menu's seed stops at its largest, where the rig's goes round to 0.
        return replace(self, seed=LARGEST_NUMBER if self.seed == 0 else self.seed).values(seats)


@dataclass(frozen=True)
class Menu:
    """What a screen shows of the menu."""

    selected: int | None
    """The line that is lit, from 0."""
    values: tuple[str | None, ...]
    """The value on each line that has one, as written. None where it cannot be read."""

    @classmethod
    def read(cls, screen: Screen) -> "Menu":
        papers = [TextField(line, 3, 26).paper(screen) for line in LINES]
        selected = papers.index(Colour.BLUE) if papers.count(Colour.BLUE) == 1 else None
        settings = (line for line in LINES if line < MenuLine.START)
        return cls(selected, tuple(_value(screen, line) for line in settings))

    def __str__(self) -> str:
        line = "none" if self.selected is None else LINES[self.selected].label
        values = ", ".join(value or "?" for value in self.values)
        return f"the line {line}, with {values}"

    def after(self, key: Key) -> "Menu | None":
        """The menu as it should be after a key. None if it is unreadable, or the key exits it."""
        at = self.selected
        if at is None or None in self.values or (key is Key.ENTER and at >= len(self.values)):
            return None
        if key in (Key.Q, Key.A, Key.ENTER):
            return replace(self, selected=(at + (-1 if key is Key.Q else 1)) % len(LINES))
        if at >= len(self.values):
            return self
        value = _value_after(self.values[at] or "", key, LINES[at])
        values = (*self.values[:at], value, *self.values[at + 1 :])
        return None if value is None else replace(self, values=values)

    def next_key(self, seats: Seats, settings: MenuSettings) -> Key | None:
        """The next key on the way to the match, or None to wait for a better picture."""
        if self.selected is None:
            return None
        wanted = settings.values(seats)
        for number, (line, shown) in enumerate(zip(LINES, self.values, strict=False)):
            if line not in wanted or shown == wanted[line]:
                continue
            if shown is None:
                return None
            if number != self.selected:
                return _shorter_way(self.selected, number, len(LINES), Key.A, Key.Q)
            return _changing_key(shown, wanted[line], line.words)
        # Leaving the settings first gives the last key time to bounce, and be put right.
        if self.selected < len(self.values):
            return Key.Q if 2 * self.selected < len(self.values) else Key.A
        return Key.S if settings.tournament is None else Key.T


def has_opening_line(screen: Screen) -> bool:
    """Whether the line OPENING shows its label or its value. One may be misspelt."""
    value = _value(screen, MenuLine.OPENING)
    label = TextField(MenuLine.OPENING, 4, len(MenuLine.OPENING.name))
    return value in MenuLine.OPENING.words or label.shows(screen, MenuLine.OPENING.name)


def _digits(number: int) -> str:
    return f"{number:0{DIGITS}}"


AT_FIRST = MenuSettings(COURSE, seed=1).values((None, "t77"))
"""What each line shows when the program has just started."""


def _value(screen: Screen, line: MenuLine) -> str | None:
    words = line.words
    field = TextField(line, 19, 9) if words else TextField(line, 24, DIGITS)
    return next((word for word in words if field.shows(screen, word)), field.text(screen))


def _value_after(shown: str, key: Key, line: MenuLine) -> str | None:
    """A line's value after a key. None if `shown` is not a value that the line can have."""
    step = {Key.O: -1, Key.P: 1}.get(key, 0)
    if words := line.words:
        return words[(words.index(shown) + step) % len(words)] if shown in words else None
    if not shown.isdecimal():
        return None
    if not step:
        return shown[1:] + chord_name((key,))
    step *= _DELAY_STEP_MS if line < MenuLine.ROUNDS else 1
    return _digits(min(max(int(shown) + step, 0), LARGEST_NUMBER))


def _changing_key(shown: str, wanted: str, words: Sequence[str]) -> Key:
    if not words:
        # Digits roll in from the right, so the last ones shown may already begin the number.
        typed = max(count for count in range(DIGITS) if shown.endswith(wanted[:count]))
        return parse_key(wanted[typed])
    start = words.index(shown) if shown in words else 0
    return _shorter_way(start, words.index(wanted), len(words), Key.P, Key.O)


def _shorter_way(start: int, end: int, ring_size: int, onward: Key, back: Key) -> Key:
    """The key that leads from `start` to `end` sooner, in a list that wraps round."""
    return onward if 2 * ((end - start) % ring_size) <= ring_size else back
