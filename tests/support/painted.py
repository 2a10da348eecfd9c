"""Ink War's screens, painted from the published layout, for tests that need no machine."""

import numpy as np

from rig.boardgames.inkwar.game import InkWar
from rig.screen.font import compose
from rig.screen.layers import screen_of
from rig.screen.screen import Colour

COURSE = InkWar().views("course")[0]
RULES = COURSE.rules
_CELLS = {".": 0x68, "1": 0x50, "2": 0x48, "*": 0x78, "x": 0x60}
_LABELS = (0x57, 0x4F)


def after(*moves):
    position = RULES.start
    for move in moves:
        position = RULES.play(position, move)
    return position


def painted(
    position, *, cursors=("h8",), score=None, turn=None, border=None, ended=None, mark=None, **cells
):
    """The position as it should look, but for the arguments. `a1="x"` paints a1 green."""
    turn = position.turn if turn is None else turn
    red, blue = score or position.score
    text, attributes = [""] * 24, np.full((24, 32), 0x38)
    text[2] = f"          P1:{red:02}   P2:{blue:02}"
    text[4] = "              TURN"
    attributes[2, 10:15], attributes[2, 18:23] = _LABELS
    if ended:
        text[20], text[22] = " " * 13 + ended, "         PRESS ANY KEY"
    else:
        attributes[4, 14:18] = _LABELS[turn]
    if mark:
        text[mark[0]] = " " * mark[1] + "#"
    attributes[7:17, 11:21] = 0x70
    shown = (
        dict(zip(RULES.cells, position.cells, strict=True)) | dict.fromkeys(cursors, "*") | cells
    )
    attributes[8:16, 12:20] = np.reshape([_CELLS[shown[cell]] for cell in RULES.cells], (8, 8))
    if border is None:
        border = Colour.BLACK if ended else RULES.sides[turn].colour
    return screen_of(compose(text, attributes), border)
