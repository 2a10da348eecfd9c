"""Where HexaReversi's screens keep what, and how to pick it out of a Screen."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from rig.boardgames.hexareversi.board import PLACES
from rig.screen.screen import COLUMNS, UNKNOWN, UNKNOWN_SHAPE, Colour, Screen


@dataclass(frozen=True)
class TextField:
    """Part of one row."""

    row: int
    column: int
    width: int

    def text(self, screen: Screen) -> str | None:
        """The field's text without its padding, or None unless every character was read."""
        text = self._of(screen.text)
        return None if UNKNOWN_SHAPE in text else text.strip()

    def paper(self, screen: Screen) -> Colour | None:
        """The paper colour of more than half of the field, if there is one."""
        [(digit, count)] = Counter(self._of(screen.paper)).most_common(1)
        return Colour(int(digit)) if digit != UNKNOWN and 2 * count > self.width else None

    def contradicts(self, screen: Screen, right: str) -> bool:
        """Whether what was read differs from `right`, which is aligned to the field's right end.

        Through a lens, a blank beside something bright can pass for a speck of punctuation.
        """
        return any(
            seen.isalnum() if wanted == " " else seen not in (wanted, UNKNOWN_SHAPE)
            for seen, wanted in self._beside(screen, right)
        )

    def shows(self, screen: Screen, right: str) -> bool:
        """Whether `right` is there. A poor picture may cost it a third of its characters."""
        inked = [seen for seen, wanted in self._beside(screen, right) if wanted != " "]
        return 3 * inked.count(UNKNOWN_SHAPE) <= len(inked) and not self.contradicts(screen, right)

    def seen(self, screen: Screen) -> str:
        """What the field shows, in words for a message."""
        return self._of(screen.text).strip(" " + UNKNOWN_SHAPE)

    def _beside(self, screen: Screen, right: str) -> Iterable[tuple[str, str]]:
        return zip(self._of(screen.text), right.rjust(self.width), strict=True)

    def _of(self, layer: tuple[str, ...]) -> str:
        return layer[self.row][self.column : self.column + self.width]


Labels = dict[TextField, str]


def labels(column: int, texts: Iterable[tuple[int, str]]) -> Labels:
    return {TextField(row, column, len(text)): text for row, text in texts}


def mostly_shown(screen: Screen, texts: Labels) -> bool:
    return 2 * sum(field.shows(screen, text) for field, text in texts.items()) > len(texts)


def tile_at(row: int, column: int) -> tuple[int, int]:
    """The top left of the two by two characters of a place on the board, or just outside it."""
    return 2 * row, 2 * column - row + 5


TILES = {cell: tile_at(*place) for cell, place in PLACES.items()}

STONES = (TextField(2, 30, 2), TextField(5, 30, 2))
PLAYERS = (TextField(3, 23, 9), TextField(6, 23, 9))
LAST_MOVE = TextField(8, 28, 4)
STANDING = {
    name: TextField(10 + line, 28, 4)
    for line, name in enumerate(("ROUND", "OF", "X WINS", "Y WINS", "DRAWS"))
}
DELAYS = {"NOW": TextField(18, 28, 4), "NEXT": TextField(19, 28, 4)}
BAR = TextField(21, 0, COLUMNS)
RESULT_PAPER = Colour.GREEN

PANEL_LABELS = labels(
    21,
    [
        (0, "HEXAREVERSI"),
        (LAST_MOVE.row, "LAST"),
        *((field.row, name) for name, field in (STANDING | DELAYS).items()),
    ],
)
