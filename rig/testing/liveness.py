"""Tells which of a test's screens may have been a frozen picture, on video with no noise. Pure.

A still screen and a frozen one are the same there, until something that should change it does.
"""

from rig.screen.screen import Screen
from rig.screen.stillness import Stillness

_FRESH_S = 0.5
"""A picture that changed so recently is live."""
_ANSWER_S = 2.0
"""A change so soon after a key is that key's doing."""


class Liveness:
    """Follows the picture, the keys, and the screens that a test is given."""

    def __init__(self) -> None:
        self.is_unproved = False
        """Whether the test was given a screen that has not changed since, and may be frozen."""
        self.may_have_thawed = False
        """Whether such a screen changed with no key, as it would if a frozen picture came back."""
        self.has_changed_since_key = True
        self.before_key: Screen | None = None
        self._stillness = Stillness()
        self._has_changed_since_load = True
        self._key_s = self._moved_s = self._latest_s = float("-inf")
        self._given_long_still_s: float | None = None

    @property
    def still_s(self) -> float:
        return self._latest_s - self._moved_s

    def note_load(self, now_s: float) -> None:
        """A load proves the video live, and so that the screen before it was the Spectrum's."""
        self._stillness, self._has_changed_since_load = Stillness(), False
        self._key_s, self._moved_s, self.before_key = float("-inf"), now_s, None
        self.is_unproved, self.has_changed_since_key, self._given_long_still_s = False, True, None

    def note_key(self, now_s: float) -> None:
        self._key_s, self.has_changed_since_key = now_s, False
        self.before_key = self._stillness.screen

    def add(self, screen: Screen, shown_s: float) -> None:
        before = self._stillness.screen
        self._stillness.add(screen, shown_s)
        if before is not None and self._stillness.screen is not before:
            if (given_s := self._given_long_still_s) is not None:
                is_answer = self._key_s >= given_s and shown_s - self._key_s <= _ANSWER_S
                self.may_have_thawed |= not is_answer
            self.is_unproved, self._given_long_still_s = False, None
            self.has_changed_since_key = self._has_changed_since_load = True
            # All that is known is that it changed after the frame before.
            self._moved_s = max(self._latest_s, self._moved_s)
        self._latest_s = shown_s

    def note_given(self, as_it_comes: bool) -> bool:
        """Note that the test was given the last screen, and say whether that may be frozen.

        A screen that a step waited for is live if the picture has changed since the last key.
        `as_it_comes` means that the step took whatever was showing, as `look` does. Such a screen
        may be frozen whenever the picture is still.
        """
        is_old = self.still_s > _FRESH_S or not self._has_changed_since_load
        if self.has_changed_since_key and not (as_it_comes and is_old):
            return False
        self.is_unproved = True
        if as_it_comes and self._latest_s - max(self._moved_s, self._key_s) > _FRESH_S:
            self._given_long_still_s = self._latest_s
        return True
