"""Notices that what met a key's `until` blinks, and so may have come without the key. Pure."""

from collections.abc import Callable

from rig.screen.screen import Screen

LONGEST_PHASE_S = 2.5
"""Anything that blinks is taken to be on, or off, for no longer than this."""
_SAMPLE_S = 0.15
_ANSWER_S = 0.5
"""A change so soon after a key may be that key's doing."""


class BlinkWatch:
    """Follows the screens after an `until` was met, to see whether it goes and comes back.

    `is_shown` tells whether a screen shows it. It was met at `met_s`.
    """

    def __init__(self, is_shown: Callable[[Screen], bool], met_s: float) -> None:
        self.blinks = False
        self._is_shown = is_shown
        self._has_gone = self._has_changed_unasked = False
        self._changed_s = self._sampled_s = met_s

    def is_open(self, now_s: float) -> bool:
        """Whether later screens could still show that it blinks."""
        return now_s - self._changed_s < LONGEST_PHASE_S

    def add(self, screen: Screen, shown_s: float, key_s: float) -> None:
        """Take a later screen. `key_s` is when a key last moved."""
        if not self.is_open(self._sampled_s) or shown_s - self._sampled_s < _SAMPLE_S:
            return
        self._sampled_s = shown_s
        if self._is_shown(screen) != self._has_gone:
            return
        self._has_changed_unasked |= shown_s - key_s > _ANSWER_S or key_s < self._changed_s
        if self._has_gone:
            self.blinks, self._changed_s = self._has_changed_unasked, float("-inf")
        else:
            self._has_gone, self._changed_s = True, shown_s
