"""Tells whether a program has gone on just as it was, which is how a lost key looks."""

from collections.abc import Sequence

from rig.bench.video.camera import Sighting
from rig.screen.likeness import alike

LEARNING_S = 0.4
"""Long enough to see both phases of FLASH."""
_RETURNS_S = 0.7
"""Within so long, a picture that flashes is as it was again."""


class Idling:
    """Compares what is seen after a key with what was seen just before it."""

    def __init__(self, before: Sequence[Sighting]) -> None:
        self._last = before[-1].screen
        self._known = list(dict.fromkeys(sighting.screen for sighting in reversed(before)))
        self._as_it_was_s = self._latest_s = before[-1].shown_s
        self._saw_news = False

    def add(self, sighting: Sighting) -> None:
        self._latest_s = sighting.shown_s
        if self._saw_news:
            return
        if sighting.fault is None and alike(sighting.screen, self._last):
            self._as_it_was_s = sighting.shown_s
        elif sighting.fault or not any(alike(sighting.screen, known) for known in self._known):
            self._saw_news = True

    @property
    def nothing_happened(self) -> bool:
        """Whether every frame was legible and known, and the picture is still as it was."""
        return not self._saw_news and self._latest_s - self._as_it_was_s <= _RETURNS_S
