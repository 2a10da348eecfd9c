"""Tells whether two readings could be of the same picture, and so whether a picture is still."""

from rig.screen.bitmap import SPECKS
from rig.screen.screen import UNKNOWN, UNKNOWN_SHAPE, Screen
from rig.spectrum.cells import CELL, COLUMNS, ROWS

SETTLED_S = 0.55
"""Longer than a phase of FLASH, and than the half second for which programs like to blink."""


def alike(one: Screen, other: Screen) -> bool:
    """Whether nothing that is known of both screens differs, the specks of noisy video aside."""
    if one == other:
        return True
    if None not in (one.border, other.border) and one.border != other.border:
        return False
    exact = min(one.pixels.min(), other.pixels.min()) >= 0
    differing = one.bitmap.differs_from(other.bitmap).reshape(ROWS, CELL, COLUMNS, CELL)
    return (
        differing.sum(axis=(1, 3)).max() <= (0 if exact else SPECKS)
        and _agree(one.text, other.text, UNKNOWN_SHAPE)
        and _agree(one.bright, other.bright, UNKNOWN)
    )


def _agree(rows: tuple[str, ...], others: tuple[str, ...], unknown: str) -> bool:
    pairs = (pair for both in zip(rows, others, strict=True) for pair in zip(*both, strict=False))
    return all(one == other or unknown in (one, other) for one, other in pairs)


class Stillness:
    """Follows a picture from frame to frame, and tells for how long it has not changed."""

    def __init__(self) -> None:
        self.screen: Screen | None = None
        """The screen since the last change. Each new one is compared with it, so a fade counts."""
        self._changed_s = self._latest_s = 0.0

    def add(self, screen: Screen, shown_s: float) -> None:
        if self.screen is None or not alike(screen, self.screen):
            self.screen, self._changed_s = screen, shown_s
        self._latest_s = shown_s

    @property
    def still_s(self) -> float:
        return self._latest_s - self._changed_s

    @property
    def has_settled(self) -> bool:
        return self.still_s >= SETTLED_S
