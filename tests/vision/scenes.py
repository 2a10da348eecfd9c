"""Seeded screens of the sorts that programs draw. Each gives a display file and a border."""

import numpy as np

from rig.screen.font import CHARACTERS, compose
from rig.screen.screen import COLUMNS, ROWS, Colour
from rig.spectrum.cells import CELL, CELLS, HEIGHT, WIDTH
from rig.spectrum.display import FLASH, PIXEL_BYTES, attribute, display_file

_TEXT = (
    'PRINT "Hello" LET a=b+1 GO TO 20 score: 1982 Press any key, OK. FAIL (x,y) Test #7 '
    "the quick brown fox jumps over a lazy dog 0123 456 789 $FF 50% [Q]uit MENU ZX"
)


def _lines(random, share):
    lines = (" ".join(random.choice(_TEXT.split(), random.integers(1, 9))) for _ in range(ROWS))
    return [line[:COLUMNS] * (random.random() < share) for line in lines]


def _legible(random, paper, bright=False):
    inks = [ink for ink in Colour if abs(ink - paper) >= 3]
    return attribute(random.choice(inks), paper, bright)


def _paper_and_border(random):
    return map(Colour, random.choice(8, 2, replace=False))


def listing(random):
    paper, border = _paper_and_border(random)
    return compose(_lines(random, 0.8), _legible(random, paper)), border


def message(random):
    paper, border = _paper_and_border(random)
    return compose([*_lines(random, 0.05)[1:], "0 OK, 10:1"], _legible(random, paper)), border


def panels(random):
    """Text, with boxes of other colours, BRIGHT ones among them."""
    paper, border = _paper_and_border(random)
    attributes = np.full((ROWS, COLUMNS), _legible(random, paper))
    for _ in range(8):
        top, left, height, width = random.integers((0, 0, 1, 1), (ROWS, COLUMNS, 6, 14))
        colours = _legible(random, random.integers(8), random.random() < 0.4)
        attributes[top : top + height, left : left + width] = colours
    return compose(_lines(random, 0.5), attributes), border


def blocks(random):
    """No text to go by."""
    attributes = random.integers(16, size=(6, 8)).repeat(4, 0).repeat(4, 1) << 3
    return compose([], attributes), Colour(random.integers(8))


def borderless(random):
    """The paper has the border's colour, so only the text shows where it is."""
    colour = Colour(random.integers(8))
    return compose(_lines(random, 0.8), _legible(random, colour)), colour


def window(random):
    """The paper has the border's colour, and a box on it might be taken for the paper."""
    box, colour = _paper_and_border(random)
    attributes = np.full((ROWS, COLUMNS), _legible(random, colour))
    top, left, bottom, right = random.integers(1, 7, 4)
    attributes[top:-bottom, left:-right] = _legible(random, box)
    lines = [" " * left + line[: COLUMNS - left - right] for line in _lines(random, 0.6)]
    return compose([""] * top + lines[top:-bottom], attributes), colour


def graphics(random):
    """Sparse dots, which are no characters."""
    display, border = listing(random)
    dots = np.packbits(random.random(PIXEL_BYTES * 8) < 0.2)
    return dots.tobytes() + display[PIXEL_BYTES:], border


SCENES = {
    scene.__name__: scene
    for scene in (listing, message, panels, blocks, borderless, window, graphics)
}


def printed(lines, font, attributes, left=0):
    """A display file of text in any Font, from `left` pixels in."""
    ink = np.zeros((HEIGHT, WIDTH), bool)
    for row, line in enumerate(lines):
        if line:
            strip = np.hstack([font.glyphs[CHARACTERS.index(character)] for character in line])
            ink[row * CELL : (row + 1) * CELL, left : left + strip.shape[1]] = strip
    return display_file(ink, np.broadcast_to(attributes, (ROWS, COLUMNS)))


def noise(random):
    """Every pixel and attribute is random, but for FLASH."""
    return random.bytes(PIXEL_BYTES) + random.integers(FLASH, size=CELLS, dtype=np.uint8).tobytes()
