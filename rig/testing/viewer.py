"""Watches a bench's video on behalf of a test's steps."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

from rig.bench.bench import Bench, Sighting
from rig.screen.font import Font
from rig.screen.layers import in_fonts
from rig.testing.outcome import Given

Follower: TypeAlias = Callable[[Sighting], None]

_LOST_S = 1.5
"""A grabber may need this long to lock on again. A picture that is out for longer is a fault."""


@dataclass(frozen=True)
class Watched:
    """How a watch ended."""

    sighting: Sighting
    met: bool
    was_dark: bool
    """Whether the video may have been out for some of the time."""

    @property
    def given(self) -> Given:
        doubtful = self.sighting.doubtful if self.met else self.was_dark
        return Given(self.sighting.screen, may_be_no_signal=doubtful)


class Viewer:
    """The one way in which steps look. `on_sighting` is shown every frame that is read."""

    def __init__(self, bench: Bench, on_sighting: Follower) -> None:
        self._bench = bench
        self._on_sighting = on_sighting

    def watch(
        self,
        condition: Callable[[Sighting], object],
        timeout_s: float,
        fonts: tuple[Font, ...] = (),
        follow: Follower = lambda _: None,
    ) -> Watched:
        """Watch the frames that are drawn from now on, until one meets the condition.

        The condition is shown only the legible frames, and `follow` all of them. Raises BenchFault
        if the video is out for long.
        """
        self._bench.require_program(to_look=True)
        legible_s = began_s = self._bench.clock.now_s()
        sighting, was_dark = self._bench.video.look(began_s), False
        while True:
            if sighting.fault is None:
                sighting = replace(sighting, screen=in_fonts(sighting.screen, fonts))
            self._on_sighting(sighting)
            follow(sighting)
            was_dark |= sighting.dark
            if sighting.fault is None:
                legible_s = sighting.shown_s
                if condition(sighting):
                    return Watched(sighting, True, was_dark)
                if sighting.shown_s > began_s + timeout_s:
                    return Watched(sighting, False, was_dark)
            elif sighting.shown_s > legible_s + _LOST_S:
                raise sighting.fault
            sighting = self._bench.video.look()

    def look(self, fonts: tuple[Font, ...] = ()) -> Watched:
        return self.watch(lambda _: True, 0, fonts)

    def legible_frames(self, seconds: float) -> list[Sighting]:
        """Watch for so long, and return all that was legible."""
        frames: list[Sighting] = []
        self.watch(frames.append, seconds)
        return frames
