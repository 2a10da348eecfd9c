"""Golden comparisons on captured screens, for the tests and the benchmark."""

from itertools import count

import numpy as np

from rig.screen.font import glyphs
from rig.spectrum.cells import CELL, CELLS, COLUMNS, HEIGHT, WIDTH
from rig.spectrum.display import PIXEL_BYTES, display_file, shades_of
from rig.virtual.video import CHAINS
from rig.vision.golden.comparing import Comparer
from tests.vision.capturing import attributes_of, calibration, capture


def frames_of(kind, display, seed=1, **how):
    return frames_by(CHAINS[kind](seed), calibration(kind).reader(), display, **how)


def frames_by(chain, reader, display, **how):
    """As many different pictures of a display file as a bench gives, each with its Screen."""
    images = [capture(chain, display, **how) for _ in range(chain.takes)]
    return [(image, reader.read(image)) for image in images]


def compare(kind, golden, frames, ignore=()):
    """The first verdict. A camera is asked only for characters."""
    detail = "characters" if kind == "camera" else "pixels"
    comparer = Comparer(golden, calibration(kind), ignore, detail)
    verdicts = (comparer.offer(*frames[number % len(frames)]) for number in count())
    return next(verdict for verdict in verdicts if verdict is not None)


def ink_of(display):
    return shades_of(display[:PIXEL_BYTES] + bytes([1]) * CELLS) == 1


def cells_with_colours(display, least_apart, most_apart=7):
    attributes = attributes_of(display).astype(int)
    apart = np.abs((attributes & 7) - (attributes >> 3 & 7))
    return np.flatnonzero((apart >= least_apart) & (apart <= most_apart))


def _cell_with(display, random, *apart):
    return divmod(random.choice(cells_with_colours(display, *apart)), COLUMNS)


def with_a_pixel_changed(display, random, least_apart=2, most_apart=7):
    (row, column), ink = _cell_with(display, random, least_apart, most_apart), ink_of(display)
    ink[row * CELL + random.integers(CELL), column * CELL + random.integers(CELL)] ^= True
    return display_file(ink, attributes_of(display))


def with_a_character_changed(display, random):
    """Another letter stands in one cell whose colours are two or more apart."""
    (row, column), ink = _cell_with(display, random, 2), ink_of(display)
    cell = ink[row * CELL :, column * CELL :][:CELL, :CELL]
    letters = [shape for shape in glyphs()[33:59] if (shape != cell).any()]
    cell[:] = letters[random.integers(len(letters))]
    return display_file(ink, attributes_of(display))


def with_a_colour_changed(display, random):
    """The ink or the paper under some pixel has another colour."""
    y, x = random.integers((HEIGHT, WIDTH))
    attributes, shift = attributes_of(display).copy(), 0 if ink_of(display)[y, x] else 3
    attributes[y // CELL * COLUMNS + x // CELL] ^= random.integers(1, 8) << shift
    return display[:PIXEL_BYTES] + attributes.tobytes()
