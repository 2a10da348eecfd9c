"""The test card as asm/testcard/ draws it, and what its lamps and counters say."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from rig.screen.font import CHARACTERS, compose
from rig.screen.layers import screen_of
from rig.screen.screen import COLUMNS, ROWS, UNKNOWN, UNKNOWN_SHAPE, Colour, Screen
from rig.spectrum.display import attribute
from rig.spectrum.keys import Control, Joy, Key

BORDER = Colour.BLUE
BAR_ROWS = (4, 18)
"""The first of each pair of rows that hold the 16 shades."""
COUNTER_WRAP = 256

_TITLE = " spectrum-rig test card "
_PLAIN = attribute(Colour.BLACK, Colour.WHITE)
_UNUSED, _USED, _DOWN = Colour.YELLOW, Colour.GREEN, Colour.BLACK
_LAMPS = {key: (9 + key.half_row, 6 + 4 * key.bit) for key in Key}
COUNTER_ROW = 17
_JOYSTICK_LAMPS = {
    joy: (COUNTER_ROW, column) for joy, column in zip(Joy, (1, 0, 29, 30, 31), strict=True)
}
"""The joystick's lamps, which are white until they are used."""
_BYTES = [(COUNTER_ROW, slice(first, first + 8)) for first in (3, 12, 21)] + [(20, slice(12, 20))]
_BITS = {str(Colour.BLACK.value): "0", str(Colour.WHITE.value): "1"}


@dataclass(frozen=True)
class Counters:
    """The card's counters. Each wraps round at COUNTER_WRAP."""

    frame: int
    pressed_in: int
    """The frame at whose start a key was last found to have gone down."""
    presses: int
    doubles: int
    """The presses that came within about 12 ms of the one before. They are not in `presses`."""


@cache
def display() -> bytes:
    """The card with no key pressed and every counter at 0."""
    text = np.array(list(CHARACTERS[1:]))[np.arange(ROWS * COLUMNS) * 7 % 95].reshape(ROWS, COLUMNS)
    attributes = np.full((ROWS, COLUMNS), _PLAIN)
    text[0, 4 : 4 + len(_TITLE)] = list(_TITLE)
    for row, flip in zip(BAR_ROWS, (0, 15), strict=True):
        text[row : row + 2] = " "
        attributes[row : row + 2] = (np.arange(COLUMNS) // 2 ^ flip) << 3
    attributes[6:9] = np.arange(1, 97).reshape(3, COLUMNS) * 37 % 128
    for key, (row, column) in _LAMPS.items():
        text[row, column : column + 4] = list(f" {key!s:3.3}")
        attributes[row, column] = attribute(Colour.BLACK, _UNUSED)
    text[COUNTER_ROW] = " "
    for byte in _BYTES:
        text[byte], attributes[byte] = " ", 0
    return compose(["".join(line) for line in text], attributes)


@cache
def steady_cells() -> NDArray[np.bool_]:
    """24 x 32: False for the lamps and the counters."""
    steady = np.ones((ROWS, COLUMNS), np.bool_)
    steady[COUNTER_ROW] = False
    for place in _LAMPS.values():
        steady[place] = False
    for byte in _BYTES:
        steady[byte] = False
    return steady


@cache
def expected() -> Screen:
    return screen_of(display(), BORDER)


@cache
def plain_cells() -> NDArray[np.bool_]:
    """24 x 32: the black characters on plain white."""
    screen = expected()
    layers = (_grid(screen.ink) == "0", _grid(screen.paper) == "7", _grid(screen.bright) == "0")
    return np.asarray(np.all(layers, axis=0))


@dataclass(frozen=True)
class Legibility:
    """How well a reading of the card agrees with it. Each is a share of the cells that count."""

    papers: float
    characters: float
    """The share of the black characters on white that were read rightly."""
    wrong: float
    """The share that were read as another paper or another character."""


def legibility(screen: Screen) -> Legibility:
    steady, plain = steady_cells(), plain_cells()
    paper, text = _grid(screen.paper), _grid(screen.text)
    paper_right, text_right = paper == _grid(expected().paper), text == _grid(expected().text)
    wrong = ~paper_right & (paper != UNKNOWN) | plain & ~text_right & (text != UNKNOWN_SHAPE)
    return Legibility(paper_right[steady].mean(), text_right[plain].mean(), wrong[steady].mean())


def is_card(screen: Screen) -> bool:
    """Whether most of the card's first and last lines are there."""
    lines = zip(
        screen.text[0] + screen.text[-1], expected().text[0] + expected().text[-1], strict=True
    )
    return sum(seen == right for seen, right in lines) > COLUMNS


def keys_down(screen: Screen) -> frozenset[Control] | None:
    """The bits of the matrix that are low now, ghosts and all. None if this is not the card."""
    return _lamps_showing(screen, _DOWN)


def keys_seen(screen: Screen) -> frozenset[Control] | None:
    """The keys that have been down at any time since the card started."""
    return _lamps_showing(screen, _DOWN, _USED)


def counters(screen: Screen) -> Counters | None:
    """Read the counters. None unless this is the card, and they can be read."""
    frame, *others = (
        "".join(_BITS.get(paper, UNKNOWN) for paper in screen.paper[row][columns])
        for row, columns in _BYTES
    )
    if not is_card(screen) or UNKNOWN in "".join(others) or frame.count(UNKNOWN) > 1:
        return None
    # A camera's exposure may span two frames. The earlier is the one that dates the picture.
    one, other = (_from_gray(int(frame.replace(UNKNOWN, bit), 2)) for bit in "01")
    for earlier, later in ((one, other), (other, one)):
        if (later - earlier) % COUNTER_WRAP <= 1:
            return Counters(earlier, *(int(bits, 2) for bits in others))
    return None


def _lamps_showing(screen: Screen, *colours: Colour) -> frozenset[Control] | None:
    if not is_card(screen):
        return None
    lamps: list[tuple[Control, tuple[int, int]]] = [*_LAMPS.items(), *_JOYSTICK_LAMPS.items()]
    return frozenset(key for key, place in lamps if screen.cell(*place).paper in colours)


def _from_gray(code: int) -> int:
    for shift in (1, 2, 4):
        code ^= code >> shift
    return code


def _grid(layer: tuple[str, ...]) -> NDArray[np.str_]:
    return np.array(layer).view("U1").reshape(ROWS, COLUMNS)
