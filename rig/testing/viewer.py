"""Watches a bench's video on behalf of a test's steps."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

from rig.bench.bench import Bench, Sighting
from rig.screen.font import Font
from rig.screen.layers import in_fonts
from rig.screen.rom_screens import ResetCounter, basic_report
from rig.screen.screen import Colour, Screen
from rig.testing.liveness import Liveness
from rig.testing.outcome import Given

Follower: TypeAlias = Callable[[Sighting], None]

RESET = "The machine reset: it showed its start-up screen."

_LOST_S = 1.5
"""A grabber may need this long to lock on again. A picture that is out for longer is a fault."""
_GLANCE_S = 0.25
"""A 48K tests its memory for over a second, so glances this far apart cannot miss a reset."""
_READING_S = 0.12
"""No glance is begun this close to the end of a wait, which a slow host would then overrun."""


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
        return Given(self.sighting.screen, may_be_no_signal=doubtful, shown_s=self.sighting.shown_s)


class Viewer:
    """The one way in which steps look. `on_sighting` is shown every frame that is read.

    It also keeps an eye on the program between looks, for a reset and for signs of live video.
    """

    def __init__(self, bench: Bench, on_sighting: Follower) -> None:
        self.counter = ResetCounter()
        self.liveness = Liveness()
        self.unexpected_resets = 0
        """Those after which the test has not waited for the start-up screen."""
        self.last_stirred_s = -math.inf
        """The time of the last load, the end of the last tape, or the last movement of a key."""
        self.backlog: deque[Sighting] = deque()
        """Frames that went by unjudged, which the next watch is shown first."""
        self._bench = bench
        self._on_sighting = on_sighting
        self._has_program = False
        self._earlier_resets = 0
        self._looked_s = -math.inf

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
        was_dark = False
        while True:
            sighting = self.backlog.popleft() if self.backlog else self._read(began_s)
            if sighting.fault is None:
                sighting = replace(sighting, screen=in_fonts(sighting.screen, fonts))
            self._on_sighting(sighting)
            follow(sighting)
            was_dark |= sighting.dark
            if sighting.fault is None:
                legible_s = max(sighting.shown_s, legible_s)
                if condition(sighting):
                    return Watched(sighting, True, was_dark)
                if sighting.shown_s > began_s + timeout_s:
                    return Watched(sighting, False, was_dark)
            elif sighting.shown_s > legible_s + _LOST_S:
                raise sighting.fault

    def look(self, fonts: tuple[Font, ...] = ()) -> Watched:
        return self.watch(lambda _: True, 0, fonts)

    def legible_frames(self, seconds: float) -> list[Sighting]:
        """Watch for so long, and return all that was legible."""
        frames: list[Sighting] = []
        self.watch(frames.append, seconds)
        return frames

    def pass_time(self, until_s: float) -> None:
        """Let time pass, and glance at the program now and then."""
        clock = self._bench.clock
        self.backlog.clear()
        while self._has_program and (due_s := self._looked_s + _GLANCE_S) < until_s - _READING_S:
            clock.sleep(max(due_s - clock.now_s(), 0))
            if clock.now_s() >= until_s - _READING_S:
                break
            self._read()
        clock.sleep(max(until_s - clock.now_s(), 0))

    def note_load(self, first_screen: Screen | None) -> None:
        """Begin to follow a program. With no screen, it is one that has been running unwatched."""
        self.counter, self._has_program = ResetCounter(first_screen), first_screen is not None
        self._earlier_resets = self.unexpected_resets
        self.last_stirred_s = self._looked_s = self._bench.clock.now_s()
        self.liveness.note_load(self.last_stirred_s)
        self.backlog.clear()

    def glance(self) -> None:
        """Read one frame of the program, for no step's sake."""
        if self._has_program:
            self._read()

    def before_keys(self) -> None:
        """Glance at the screen that keys are about to change, unless that has just been done."""
        if self._bench.clock.now_s() - self._looked_s > _GLANCE_S:
            self.glance()
        self.liveness.note_key(self._bench.clock.now_s())

    def notice(self, screen: Screen, shown_s: float, doubtful: bool) -> None:
        """Take note of a legible screen, however it was read. `doubtful` is as in a Sighting."""
        resets = self.counter.resets
        # A start-up screen that comes back after a lost signal is no new one.
        if not doubtful or screen.border is Colour.WHITE:
            self.counter.add(screen, shown_s)
        self.unexpected_resets += self.counter.resets - resets
        self.liveness.add(screen, shown_s)

    def expect_resets(self) -> None:
        """Note that the test waited for the start-up screen, and so for this program's resets."""
        self.unexpected_resets = self._earlier_resets

    def remarks(self, last: Sighting | None) -> tuple[str, ...]:
        """What has been noticed that may explain a failure on this screen."""
        if self.unexpected_resets:
            return (RESET,)
        if last and (report := basic_report(last.screen)):
            return (f"BASIC has stopped, with the report {report!r}.",)
        if last and not self.liveness.has_changed_since_key:
            return ("The screen has not changed since the last key.",)
        return ()

    def _read(self, after_s: float | None = None) -> Sighting:
        sighting = self._bench.video.look(after_s)
        self._looked_s = self._bench.clock.now_s()
        if sighting.fault is None:
            self.notice(sighting.screen, sighting.shown_s, sighting.doubtful)
        return sighting
