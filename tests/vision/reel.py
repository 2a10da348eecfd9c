"""A short video of known screens, at 50 frames a second: the test card, and then some scenes.

It is drawn without the rig's virtual video, so that other people's chains can be tried on it.
"""

import os
from functools import cache
from pathlib import Path

import numpy as np

from rig.screen.font import compose
from rig.spectrum.cells import COLUMNS, HEIGHT, ROWS, WIDTH
from rig.spectrum.display import FLASH, PIXEL_BYTES, shades_of
from rig.vision import card

SIZE, RATE = (360, 288), 50
CARD_FRAMES, SCENE_FRAMES = 32, 28
_LEFT, _TOP = 52, 48
_COUNTER = PIXEL_BYTES + 17 * COLUMNS + 3


@cache
def scenes():
    """Each one's display file and border, by name. There is artwork only with RIG_PICTURES."""
    random = np.random.default_rng(7)

    def text():
        return ["".join(map(chr, row)) for row in random.integers(33, 94, (ROWS, COLUMNS))]

    def steady(display):
        return display[:PIXEL_BYTES] + bytes(byte & ~FLASH for byte in display[PIXEL_BYTES:])

    artwork = sorted(Path(os.environ.get("RIG_PICTURES", "")).glob("screens/*.scr"))[::4]
    return {
        "black-on-white": (compose([row[:20] for row in text()[:12]], 0x38), 7),
        "white-on-black": (compose([row[:20] for row in text()[:12]], 0x07), 0),
        "coloured-text": (compose(text(), random.integers(FLASH, size=(ROWS, COLUMNS))), 2),
    } | {
        path.stem: (steady(path.read_bytes()), border)
        for path, border in zip(artwork, (0, 5, 1), strict=False)
    }


def draw(display, border):
    shades = np.full(SIZE[::-1], border)
    shades[_TOP : _TOP + HEIGHT, _LEFT : _LEFT + WIDTH] = shades_of(display)
    return in_rgb(shades)


def in_rgb(shades):
    """With a Next's levels: 182 for plain colours, and 255 for BRIGHT ones."""
    lit = shades[..., None] >> np.array([1, 2, 0]) & 1
    return (lit * np.where(shades > 7, 255, 182)[..., None]).astype(np.uint8)


def pictures():
    for number in range(CARD_FRAMES):
        display, gray = bytearray(card.display()), number ^ number >> 1
        display[_COUNTER : _COUNTER + 8] = (0x38 * (gray >> 7 - bit & 1) for bit in range(8))
        yield draw(bytes(display), card.BORDER.value)
    for scene in scenes().values():
        yield from [draw(*scene)] * SCENE_FRAMES
