"""Whether two readings could be of one and the same picture."""

from rig.screen.screen import UNKNOWN, UNKNOWN_SHAPE, Screen
from rig.spectrum.cells import CELL, COLUMNS, ROWS

_SPECKS = 2
"""Noisy video may give so many wrong pixels in a cell."""


def alike(one: Screen, other: Screen) -> bool:
    """Whether nothing that is known of both screens differs, the specks of noisy video aside."""
    if one == other:
        return True
    if None not in (one.border, other.border) and one.border != other.border:
        return False
    exact = min(one.pixels.min(), other.pixels.min()) >= 0
    differing = one.bitmap.differs_from(other.bitmap).reshape(ROWS, CELL, COLUMNS, CELL)
    return (
        differing.sum(axis=(1, 3)).max() <= (0 if exact else _SPECKS)
        and _agree(one.text, other.text, UNKNOWN_SHAPE)
        and _agree(one.bright, other.bright, UNKNOWN)
    )


def _agree(rows: tuple[str, ...], others: tuple[str, ...], unknown: str) -> bool:
    pairs = (pair for both in zip(rows, others, strict=True) for pair in zip(*both, strict=False))
    return all(one == other or unknown in (one, other) for one, other in pairs)
