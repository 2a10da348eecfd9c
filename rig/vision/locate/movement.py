"""Notices that a picture is no longer where it was when the bench was calibrated."""

from enum import Enum, auto

import numpy as np

from rig.screen.screen import UNKNOWN_SHAPE, Screen
from rig.vision.geometry import Floats, Geometry
from rig.vision.locate.characters import find_characters
from rig.vision.no_signal import could_be_no_signal
from rig.vision.read.border import paper_has_strayed, paper_shows_its_edges
from rig.vision.read.reader import read_sampled
from rig.vision.read.shapes import FEWEST_CHARACTERS
from rig.vision.read.shifts import shifted_sampler
from rig.vision.response import Response
from rig.wires.boundary import Image

_PROBES = 24
_FEWEST_KINDS = 3
_HALF_STEPS = (0.5, 0.0), (0.0, 0.5), (0.5, 0.5)


class PicturePlace(Enum):
    IN_PLACE = auto()
    MOVED = auto()
    TEXT_ASTRAY = auto()
    """No edge shows, and the text is off the grid. A program can draw that too."""


def placement_of(screen: Screen, luma: Floats, palette: Floats) -> PicturePlace:
    """Whether the picture has left its place. `luma` is the plane that `screen` was read from."""
    if paper_has_strayed(luma, palette):
        return PicturePlace.MOVED
    if _text_has_strayed(screen, luma, palette):
        return PicturePlace.TEXT_ASTRAY
    return PicturePlace.IN_PLACE


def is_between_pixels(
    image: Image, geometry: Geometry, field: int | None, response: Response
) -> bool:
    """Whether marks that miss the Spectrum's pixels would fit them half a pixel away.

    A few sprites do not show which way the picture went, so that move cannot be followed.
    """
    samplers = (shifted_sampler(geometry, field, step) for step in _HALF_STEPS)
    screens = (read_sampled(image, each, response) for each in samplers)
    return not all(map(could_be_no_signal, screens))


def _text_has_strayed(screen: Screen, luma: Floats, palette: Floats) -> bool:
    """Whether the cells hold no characters, though there are characters just beside them.

    This finds the move where the paper has the border's colour, and so no edge.
    """
    text = "".join(screen.text)
    unread = text.count(UNKNOWN_SHAPE)
    if unread < FEWEST_CHARACTERS or len(text) - text.count(" ") - unread > unread / 4:
        return False
    if paper_shows_its_edges(luma, palette):
        return False
    cells = np.flatnonzero([character == UNKNOWN_SHAPE for character in text])
    _, glyphs, offsets = find_characters(luma, among=cells, most=_PROBES)
    # A pattern that repeats is as like one character in every cell as it is in the first.
    if len(offsets) < FEWEST_CHARACTERS or len(set(glyphs)) < _FEWEST_KINDS:
        return False
    usual = np.median(offsets, axis=0)
    return bool(usual.any() and (np.abs(offsets - usual).max(axis=1) <= 1).mean() > 0.75)
