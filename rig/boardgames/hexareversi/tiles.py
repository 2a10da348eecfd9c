"""Reads the board from the colour that fills most of each quarter of each cell."""

from functools import cache
from typing import NamedTuple

from rig.boardgames.hexareversi.layout import TILES
from rig.boardgames.hexareversi.rules import HexaRules
from rig.boardgames.rules import EMPTY, OWNERS
from rig.boardgames.view import STRAY, UNREAD
from rig.screen.screen import UNKNOWN, Colour, Screen

_CURSOR = Colour.WHITE
_LIT = Colour.BLUE
_OWNERS = {
    Colour.BLACK: EMPTY,
    _LIT: EMPTY,
    **{side.colour: owner for side, owner in zip(HexaRules.sides, OWNERS, strict=True)},
}


class Tile(NamedTuple):
    owner: str
    """As in a Reading's cells."""
    lit: bool
    """Marked as a legal move."""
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
    """The cursor whitens the two quarters on the diagonal, and leaves the others as they are."""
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
