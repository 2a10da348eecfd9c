from dataclasses import replace

import pytest

from rig.boardgames.hexareversi.layout import TILES
from rig.boardgames.hexareversi.view import Tile, read_tiles
from rig.boardgames.rules import EMPTY
from rig.boardgames.view import STRAY
from rig.vision.read.reader import NOTHING


@pytest.mark.parametrize(
    ("upper", "lower", "tile"),
    [
        ("71", "17", Tile(EMPTY, lit=True, cursor=True)),
        ("70", "17", Tile(EMPTY, lit=True, cursor=True)),
        ("70", "07", Tile(EMPTY, lit=False, cursor=True)),
        ("72", "17", Tile(STRAY, lit=False, cursor=True)),
        ("10", "11", Tile(STRAY, lit=False, cursor=False)),
    ],
)
def test_only_beside_the_cursor_may_blue_look_black(upper, lower, tile):
    row, column = TILES["f4"]
    papers = list(NOTHING.paper)
    papers[row : row + 2] = (("?" * column + pair).ljust(32, "?") for pair in (upper, lower))
    assert read_tiles(replace(NOTHING, paper=tuple(papers)))["f4"] == tile
