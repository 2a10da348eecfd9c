"""Screens whose contents are known, captured by the virtual kinds of video. No machine runs."""

from functools import cache

import numpy as np

from rig.screen.font import CHARACTERS, compose
from rig.screen.screen import COLUMNS, ROWS, Colour
from rig.spectrum.display import FLASH, PIXEL_BYTES
from rig.virtual.connectors import RASTER_LINES, Raster
from rig.virtual.video import CHAINS
from rig.vision import card
from rig.vision.calibrate.calibration import Calibration
from rig.vision.calibrate.learning import learn_from_card
from rig.vision.golden.acuity import measured
from rig.vision.golden.comparing import POOLED_FRAMES
from rig.vision.locate.paper import locate

OVEREXPOSED = 1.85
"""A gain for `Composite` at which plain white is as white as the grabber goes: BRIGHT is lost."""


def raster(display, border=Colour.BLUE, flash_swapped=False):
    """`border` is a colour, or one for each line."""
    lines = np.broadcast_to(np.array(border, np.uint8), RASTER_LINES)
    return Raster(display, flash_swapped, lines.tobytes())


def capture(chain, display, border=Colour.BLUE, flash_swapped=False):
    still = raster(display, border, flash_swapped)
    return chain.picture(still, still)


def calibrate(chain):
    image = capture(chain, card.display(), card.BORDER)
    field = 1 if chain.woven else None
    geometry, response = learn_from_card(image, locate(image), field)
    learnt = Calibration(image.shape[1::-1], geometry, response, field, chain.takes > 1, 0.0)
    images = [capture(chain, card.display(), card.BORDER) for _ in range(POOLED_FRAMES)]
    return measured(learnt, images)


@cache
def calibration(kind):
    return calibrate(CHAINS[kind](0))


def random_display(random, characters=CHARACTERS):
    """Every cell has a character, ink, paper and BRIGHT of its own."""
    text = ["".join(line) for line in random.choice(list(characters), (ROWS, COLUMNS))]
    return compose(text, random.integers(FLASH, size=(ROWS, COLUMNS)))


def attributes_of(display):
    return np.frombuffer(display, np.uint8, offset=PIXEL_BYTES)
