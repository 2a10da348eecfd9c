"""Notices that a picture is no longer where it was when the bench was calibrated."""

import numpy as np

from rig.screen.screen import UNKNOWN_SHAPE, Screen
from rig.vision.geometry import Floats
from rig.vision.locate.characters import FEWEST_CHARACTERS, find_characters
from rig.vision.read.border import paper_has_strayed

_PROBES = 24


def has_moved(screen: Screen, luma: Floats, palette: Floats) -> bool:
    """Whether the picture has left its place. `luma` is the plane that `screen` was read from."""
    return paper_has_strayed(luma, palette) or _text_has_strayed(screen, luma)


def _text_has_strayed(screen: Screen, luma: Floats) -> bool:
    """Whether the cells hold no characters, though there are characters just beside them.

    This finds the move where the paper has the border's colour, and so no edge.
    """
    text = "".join(screen.text)
    unread = text.count(UNKNOWN_SHAPE)
    if unread < FEWEST_CHARACTERS or len(text) - text.count(" ") - unread > unread / 4:
        return False
    cells = np.flatnonzero([character == UNKNOWN_SHAPE for character in text])
    offsets = find_characters(luma, among=cells, most=_PROBES).offset
    if len(offsets) < FEWEST_CHARACTERS:
        return False
    usual = np.median(offsets, axis=0)
    return bool(usual.any() and (np.abs(offsets - usual).max(axis=1) <= 1).mean() > 0.75)
