"""Watches a bench's video on behalf of a test's steps."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

from rig.bench.bench import Ability, Bench, Sighting
from rig.programs.symbols import Symbols
from rig.screen.font import Font
from rig.screen.layers import in_fonts
from rig.screen.rom_screens import ResetCounter, basic_report, is_start_up_screen
from rig.screen.screen import UNKNOWN_SHAPE, Colour, Screen
from rig.spectrum.mishaps import Crash
from rig.testing.blinking import BlinkWatch
from rig.testing.liveness import Liveness
from rig.testing.machine_state import crash_in_words
from rig.testing.outcome import Given

Follower: TypeAlias = Callable[[Sighting], None]

_RESET = "The machine reset: it showed its start-up screen."
_PRINTING_S = 0.5
"""The ROM prints its start-up screen within so long."""
_NO_TEXT = (" ", UNKNOWN_SHAPE)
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

    It also glances at the program between looks, for a reset and for signs of live video.
    """

    def __init__(self, bench: Bench, on_sighting: Follower) -> None:
        self.counter = ResetCounter()
        self.liveness = Liveness()
        self.unexpected_resets = 0
        """The resets after which the test has not waited for the start-up screen."""
        self.loaded_s = -math.inf
        """When the program was started."""
        self.last_input_s = -math.inf
        """The time of the last load, the end of the last tape, or the last movement of a key."""
        self.backlog: deque[Sighting] = deque()
        """Frames that went by unjudged, which the next watch is shown first."""
        self.blink_watches: list[BlinkWatch] = []
        """The watches that are still open. Each is shown the frames that are read."""
        self._bench = bench
        self._on_sighting = on_sighting
        self._has_program = False
        self._earlier_resets = 0
        self._looked_s = -math.inf
        self._memory = bench.memory if Ability.MEMORY in bench.abilities else None
        self._symbols: Symbols = {}
        self._crash: Crash | None = None
        self._stopped_s: float | None = None
        self._has_looked_at_stop = False

    @property
    def is_stopped(self) -> bool:
        """Whether the machine stands where `run_to` stopped it, as no time has passed since."""
        return self._stopped_s == self._bench.clock.now_s()

    @property
    def reset_in_words(self) -> str:
        is_known = self._crash and self._crash.is_reset and not self._earlier_resets
        return crash_in_words(self._crash, self._symbols) if self._crash and is_known else _RESET

    def run_to(self, address: int, bank: int | None, timeout_s: float) -> bool:
        """Stop the machine before an instruction. False if it crashed, or did not come in time."""
        self._bench.require_program()
        self.backlog.clear()
        has_arrived = self._bench.memory.run_to(address, timeout_s, bank)
        self._note_crash()
        if has_arrived:
            # What the program would go on to do is no part of the test, so no reset is awaited.
            self._stopped_s, self.last_input_s = self._bench.clock.now_s(), -math.inf
            self._has_looked_at_stop = False
        return has_arrived

    def watch(
        self,
        condition: Callable[[Sighting], object],
        timeout_s: float,
        fonts: tuple[Font, ...] = (),
        follow: Follower = lambda _: None,
    ) -> Watched:
        """Watch the frames that are drawn from now on, until one meets the condition.

        The condition is shown only the legible frames, and `follow` all of them. Raises BenchFault
        if the video is out for long. A stopped machine first shows the screen that is in memory.
        """
        self._bench.require_program(to_look=True)
        legible_s = began_s = self._bench.clock.now_s()
        was_dark = False
        if self.is_stopped:
            self.backlog.append(self._bench.memory.look())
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
                if sighting.shown_s >= began_s + timeout_s:
                    return Watched(sighting, False, was_dark)
            elif sighting.shown_s > legible_s + _LOST_S:
                raise sighting.fault

    def look(self, fonts: tuple[Font, ...] = ()) -> Watched:
        if self._has_looked_at_stop:
            self._stopped_s = None  # Or else a loop of looks would never end.
        self._has_looked_at_stop = self.is_stopped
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
        # A machine tells of its first crash by itself.
        must_glance = self._has_program and (self._memory is None or self._crash is not None)
        while (must_glance or self._may_see_blink) and (
            due_s := self._looked_s + _GLANCE_S
        ) < until_s - _READING_S:
            clock.sleep(max(due_s - clock.now_s(), 0))
            if clock.now_s() >= until_s - _READING_S:
                break
            self._read()
        clock.sleep(max(until_s - clock.now_s(), 0))
        self._note_crash()

    def finish_blink_watches(self) -> None:
        """Watch on until no more blinking can be found. Nothing else that shows is noted."""
        while self._may_see_blink and not self.is_stopped:
            self._bench.clock.sleep(_GLANCE_S)
            if (sighting := self._bench.video.look()).fault is None:
                self._watch_blinks(sighting.screen, sighting.shown_s)
        self.blink_watches.clear()

    def note_load(self, first_screen: Screen | None, symbols: Symbols | None = None) -> None:
        """Begin to follow a program. With no screen, it is one that has been running unwatched."""
        self._symbols, self._crash, self._stopped_s = symbols or {}, None, None
        self.counter, self._has_program = ResetCounter(first_screen), first_screen is not None
        self._earlier_resets = self.unexpected_resets
        self.loaded_s = self.last_input_s = self._looked_s = self._bench.clock.now_s()
        self.liveness.note_load(self.last_input_s)
        self.backlog.clear()

    def glance(self) -> None:
        """Read one frame, only to notice a reset or a change."""
        if self.is_stopped:
            self._take_note(self._bench.memory.look())
        elif self._has_program:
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
        self._watch_blinks(screen, shown_s)

    def expect_resets_if_awaited(self, screen: Screen, awaited: Callable[[Screen], bool]) -> None:
        """Expect the resets so far if a step has just waited for the start-up screen.

        It may have been met while the ROM was still printing that screen.
        """
        if is_start_up_screen(screen):
            is_expected = awaited(screen)
        elif (self.unexpected_resets or self.counter.may_be_resetting) and awaited(screen):
            later = self.watch(lambda seen: is_start_up_screen(seen.screen), _PRINTING_S)
            pairs = zip("".join(screen.text), "".join(later.sighting.screen.text), strict=False)
            is_expected = later.met and all(then in (now, *_NO_TEXT) for then, now in pairs)
        else:
            is_expected = False
        if is_expected:
            self.expect_resets()

    def expect_resets(self) -> None:
        """Note that the test waited for the start-up screen, and so for this program's resets."""
        self.unexpected_resets = self._earlier_resets

    def remarks(self, last: Sighting | None) -> tuple[str, ...]:
        """What has been noticed that may explain a failure on this screen."""
        if self.unexpected_resets:
            return (self.reset_in_words,)
        if self._crash and not self._crash.is_reset:
            return (crash_in_words(self._crash, self._symbols),)
        if last and (report := basic_report(last.screen)):
            return (f"BASIC has stopped, with the report {report!r}.",)
        if last and self.liveness.before_key and not self.liveness.has_changed_since_key:
            return ("The screen has not changed since the last key.",)
        return ()

    @property
    def _may_see_blink(self) -> bool:
        return any(each.is_open(self._bench.clock.now_s()) for each in self.blink_watches)

    def _watch_blinks(self, screen: Screen, shown_s: float) -> None:
        for each in self.blink_watches:
            each.add(screen, shown_s, self.last_input_s)
        self.blink_watches[:] = [each for each in self.blink_watches if each.is_open(shown_s)]

    def _read(self, after_s: float | None = None) -> Sighting:
        return self._take_note(self._bench.video.look(after_s))

    def _take_note(self, sighting: Sighting) -> Sighting:
        self._looked_s = self._bench.clock.now_s()
        self._note_crash()
        if sighting.fault is None:
            self.notice(sighting.screen, sighting.shown_s, sighting.doubtful)
        return sighting

    def _note_crash(self) -> None:
        if self._has_program and self._memory and not self._crash:
            self._crash = self._memory.crash
            self.unexpected_resets += bool(self._crash and self._crash.is_reset)
