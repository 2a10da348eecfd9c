"""Programs that only show a screen, and fonts of our own making."""

import numpy as np

from rig.programs.formats import sna_bytes
from rig.screen.bitmap import Bitmap
from rig.screen.font import Font, compose, glyphs
from rig.screen.layers import screen_from, screen_of
from rig.spectrum.display import Colour
from rig.spectrum.snapshot import Registers, Snapshot

_STAY = bytes([0x18, 0xFE])


def showing(path, display, border=1):
    """Write a snapshot that shows a display file for ever."""
    ram = display.ljust(0x4000, b"\0") + _STAY.ljust(0x8000, b"\0")
    path.write_bytes(sna_bytes(Snapshot.of_48k(Registers(pc=0x8000, sp=0xFF00), ram, border)))
    return path


def bold_font():
    return Font(np.packbits(glyphs() | np.roll(glyphs(), 1, axis=2)).tobytes())


def narrow_font(width):
    """The ROM's shapes, squeezed by folding columns together. Some come out alike."""
    folds = {
        4: ((1, 2), (3, 4), (5, 6)),
        5: ((1,), (2, 3), (4, 5), (6,)),
        6: ((1,), (2,), (3, 4), (5,), (6,)),
    }
    columns = [glyphs()[:, :, fold].any(axis=2) for fold in folds[width]]
    return Font(np.packbits(np.stack(columns, axis=2), axis=2).tobytes(), width)


def text_screen(*rows):
    return screen_of(compose(rows, 0x38), Colour.WHITE)


def blurred(screen, *cells):
    """The same screen, with nothing known of the cells at these (row, column)."""
    bitmap = screen.bitmap
    parts = [part.copy() for part in (bitmap.lightness, bitmap.colour_costs, bitmap.bright_costs)]
    for part in parts:
        part[..., [32 * row + column for row, column in cells]] = 0
    return screen_from(Bitmap(*parts), screen.border)
