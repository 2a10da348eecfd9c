"""HexaReversi's pictures. A tile is 16 x 16 pixels, and `#` is ink."""

from functools import cache

import numpy as np

from rig.screen.font import CHARACTERS, glyphs
from rig.spectrum.cells import CELL

Art = tuple[str, ...]


def _art(lines: str) -> Art:
    return tuple(lines.split())


OUTLINE = _art("""
    .......#........
    .....##.##......
    ...##.....##....
    .##.........##..
    #.............#.
    #.............#.
    #.............#.
    #.............#.
    #.............#.
    #.............#.
    #.............#.
    #.............#.
    .##.........##..
    ...##.....##....
    .....##.##......
    .......#........
""")
HEXAGON = tuple(
    "." * line.index("#") + "#" * len(line.strip(".")) + "." * (len(line) - 1 - line.rindex("#"))
    for line in OUTLINE
)
"""The outline, filled in."""
STONE = _art("""
    .....#####......
    ...#########....
    ..###..######...
    .###.#########..
    .##.##########..
    ##.############.
    ##.############.
    ###############.
    ###############.
    ###############.
    .#############..
    .#############..
    ..###########...
    ...#########....
    .....#####......
    ................
""")
BLANK = ("." * 2 * CELL,) * 2 * CELL
RULE = _art("........ ........ ........ ######## ........ ........ ........ ........")


def quarter(art: Art, down: int, right: int) -> Art:
    return tuple(line[right * CELL :][:CELL] for line in art[down * CELL :][:CELL])


@cache
def stamped(art: Art, character: str) -> Art:
    """A tile with a bold character inverted in its middle."""
    glyph = glyphs()[CHARACTERS.index(character)]
    bold = glyph | np.pad(glyph[:, 1:], ((0, 0), (0, 1)))
    pixels = (np.array([list(line) for line in art]) == "#") ^ np.pad(bold, CELL // 2)
    return tuple(map("".join, np.where(pixels, "#", ".")))
