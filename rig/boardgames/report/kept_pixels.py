"""Packs a judged Screen's pixels into a line of text, so that it can be judged again."""

import zlib
from base64 import b64decode, b64encode

import numpy as np

from rig.boardgames.proof import proof_in
from rig.screen.bitmap import UNSEEN, Bitmap
from rig.screen.screen import Screen

_EMPTY = (UNSEEN.lightness, UNSEEN.colour_costs, UNSEEN.bright_costs)
_ENDS = np.cumsum([part.size for part in _EMPTY]).tolist()


def pack_pixels(screen: Screen | None) -> str | None:
    if screen is None or screen.bitmap is UNSEEN:
        return None
    kept = proof_in(screen.bitmap)
    parts = (kept.lightness, kept.colour_costs, kept.bright_costs)
    return b64encode(zlib.compress(b"".join(part.tobytes() for part in parts))).decode()


def with_pixels(screen: Screen, packed: str) -> Screen:
    """Give a screen back its packed pixels. Raises ValueError if they are damaged."""
    try:
        data = zlib.decompressobj().decompress(b64decode(packed), _ENDS[-1] + 1)
        parts = np.split(np.frombuffer(data, np.int8), _ENDS[:-1])
        bitmap = Bitmap(
            *(part.reshape(like.shape) for part, like in zip(parts, _EMPTY, strict=True))
        )
    except (ValueError, zlib.error):
        raise ValueError("its pixels cannot be unpacked") from None
    colours = (screen.paper, screen.ink, screen.bright)
    return Screen.of_pixels(bitmap, screen.border, screen.text, *colours)
