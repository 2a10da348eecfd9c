"""Measures a bench's video and keys: with the test card, and with the border during a load."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from statistics import median
from typing import NamedTuple

import numpy as np

from rig.bench.bench import Sighting
from rig.bench.health import KeyCount
from rig.bench.video.camera import CalibratedCamera, KeysDead, VideoFault, refuse_no_signal
from rig.drivers.keyboard import Keyboard, Stroke
from rig.errors import BenchFault
from rig.loading.link import SetBorder
from rig.programs.assemble import assemble_own, snapshot_of
from rig.programs.build import Build
from rig.screen.screen import Colour, Screen
from rig.spectrum.keys import Control, Key
from rig.spectrum.snapshot import Snapshot
from rig.vision.card import COUNTER_WRAP, Counters, counters, keys_down, keys_seen
from rig.vision.geometry import Floats
from rig.wires.boundary import Clock

LONGEST_LATENCY_S = 1.0

_FRAME_S = 0.02
_DEADLINE_S = 2.0
_HOLD_MS = _GAP_MS = 50
_TIMED_PRESSES = 5
_QUIET_FRAMES = 6
"""After a press, time for the key to come up and for any bounce to end."""
_COUNTED_MS = 8
"""The hold, and the gap, of a press that is only counted. The card scans the keys within 2 ms."""
_MOST_AT_ONCE = COUNTER_WRAP // 2 - 1
"""So that the card's counters cannot go right round, even if every press comes twice."""
_MARGIN_S = 0.002
# Each is on another half-row and another data line than the one before.
_TIMING_KEYS = (Key.Q, Key.S, Key.N3, Key.U, Key.B, Key.L)
_PRESSES = 600
"""A bench that spoils 1% of its presses gets through so many once in 400 times."""
_UNCERTAINTY_S = 0.02
"""By how much two measurements of one latency may differ."""
_BORDERS = (Colour.CYAN, Colour.MAGENTA) * 3
"""The receiver begins in magenta. Red, green and yellow are its verdicts."""
_RECALIBRATE = "Check that this computer is not overloaded, or run `rig calibrate`."


@cache
def card_snapshot(kempston: bool = False) -> Snapshot:
    assembled = assemble_own("testcard/main.asm")
    card = Build(snapshot_of(assembled), assembled.symbols)
    return card.patched({"has_kempston": bytes([kempston])}).snapshot


class Latency(NamedTuple):
    """The time from the start of a Spectrum frame to its picture's arrival, never too short."""

    worst_s: float
    """Of the pictures that were new."""
    each_s: tuple[float, ...]
    """Of every picture that was seen, those that the video repeated included."""


class _CardFrame(NamedTuple):
    arrived_s: float
    frame: int
    """Counted on from the first that was seen, so it does not wrap."""
    counters: Counters
    screen: Screen


class RunningCard:
    """The test card, once it has been loaded. `look` is the calibrated camera's."""

    def __init__(
        self, look: Callable[[float | None], Sighting], keyboard: Keyboard, clock: Clock
    ) -> None:
        self._look = look
        self._keyboard = keyboard
        self._clock = clock
        self._seen: list[_CardFrame] = []
        self._repeats: list[tuple[float, int]] = []
        """The arrival and the frame of each picture that showed nothing new."""

    def prove_live(self) -> None:
        self._wait_frames(_QUIET_FRAMES)

    def latency(self) -> Latency:
        """Measure the video's latency by timing key presses.

        A key cannot be found down before it is sent, which dates the frame that found it.

        The presses are spread over a frame's length, so one of them only just makes its frame.
        """
        self.prove_live()
        presses: list[tuple[float, int]] = []
        for key in _TIMING_KEYS * 2:
            while len(presses) < _TIMED_PRESSES:
                if presses:
                    due_s = presses[0][0] + len(presses) * _FRAME_S / _TIMED_PRESSES
                    self._clock.sleep((due_s - self._clock.now_s()) % _FRAME_S)
                if (press := self._timed_press(key)) is None:
                    break
                presses.append(press)
        if not presses:
            raise KeysDead(
                f"The test card runs, but saw none of the keys {_names(_TIMING_KEYS)}. "
                "Check the adapter's keyboard leads; `rig doctor` tests each key."
            )
        latency = self._latency_from(presses)
        if latency.worst_s < 0:
            raise VideoFault(
                "The video's frames come too unevenly to be timed. Check that this computer is "
                "not overloaded."
            )
        return latency

    def refuse_stuck_keys(self) -> None:
        self._wait_frames(_QUIET_FRAMES)
        if stuck := keys_down(self._seen[-1].screen):
            raise KeysDead(f"Stuck down on the bench: {_names(stuck)}. Run `rig doctor`.")

    def count(self, key: Control, presses: int) -> KeyCount:
        """Press a key many times. Raises KeysDead if it comes as another, or mostly not at all."""
        first, lost, doubled = self._seen[-1], 0, 0
        for done in range(0, presses, _MOST_AT_ONCE):
            sent, before = min(presses - done, _MOST_AT_ONCE), self._seen[-1].counters
            up_s = self._keyboard.press([Stroke((key,), _COUNTED_MS, _COUNTED_MS)] * sent)
            # The card does the counting, so the frames in between need not be read.
            self._next(up_s + 2 * _FRAME_S)
            # That frame may have been a repeat of an old one, but then the next is not.
            self._next()
            after = self._seen[-1].counters
            surplus = (after.presses - before.presses) % COUNTER_WRAP - sent
            lost += max(-surplus, 0)
            doubled += max(surplus, 0) + (after.doubles - before.doubles) % COUNTER_WRAP
        lit = keys_seen(self._seen[-1].screen) or frozenset()
        if others := lit - (keys_seen(first.screen) or set()) - {key}:
            raise KeysDead(f"Key {key} reaches the Spectrum as {_names(others)}. Run `rig doctor`.")
        reached = presses - lost if key in lit else 0
        if 2 * reached < presses:
            raise KeysDead(
                f"Key {key} reached the test card {reached} times in "
                f"{presses}. Check the adapter's keyboard leads; `rig doctor` tests each key."
            )
        return KeyCount(presses, lost, doubled)

    def _timed_press(self, key: Key) -> tuple[float, int] | None:
        """When a key was sent, and the frame that found it. None if it was lost."""
        before = self._seen[-1].counters.presses
        sent_s = self._clock.now_s()
        up_s = self._keyboard.press([Stroke((key,), _HOLD_MS, 0)])
        while self._seen[-1].counters.presses == before:
            self._next()
            if self._seen[-1].arrived_s > up_s + LONGEST_LATENCY_S:
                return None
        self._wait_frames(_QUIET_FRAMES)
        last = self._seen[-1]
        return sent_s, last.frame - (last.counters.frame - last.counters.pressed_in) % COUNTER_WRAP

    def _latency_from(self, presses: Sequence[tuple[float, int]]) -> Latency:
        arrivals, frames = np.array([(seen.arrived_s, seen.frame) for seen in self._seen]).T
        period_s = _frame_period_s(arrivals, frames)
        start_s = max(sent_s - frame * period_s for sent_s, frame in presses)
        latencies = arrivals - (start_s + frames * period_s)
        # The grabber's clock and the Spectrum's drift apart too slowly for us to see every phase.
        worst_s = max(latencies.max(), latencies.min() + period_s)
        each_s = (at_s - (start_s + frame * period_s) for at_s, frame in self._repeats)
        return Latency(float(worst_s + _MARGIN_S), (*latencies.tolist(), *each_s))

    def _wait_frames(self, count: int) -> None:
        self._next()
        start = self._seen[-1]
        while self._seen[-1].frame < start.frame + count:
            self._next()

    def _next(self, after_s: float | None = None) -> None:
        """Wait for a frame of the card that is later than the last."""
        deadline_s = None
        while True:
            sighting = self._look(after_s)
            arrived_s, count = sighting.frame.arrived_s, counters(sighting.screen)
            if count is not None:
                last = self._seen[-1] if self._seen else None
                step = (count.frame - last.counters.frame) % COUNTER_WRAP if last else 1
                if step:
                    frame = (last.frame if last else 0) + step
                    self._seen.append(_CardFrame(arrived_s, frame, count, sighting.screen))
                    return
                self._repeats.append((arrived_s, self._seen[-1].frame))
            deadline_s = deadline_s or arrived_s + _DEADLINE_S
            if arrived_s > deadline_s:
                trouble = "is frozen: the test card stands still" if count else "lost the test card"
                raise VideoFault(
                    f"The video {trouble}. Check the grabber's cable, or plug it in afresh."
                )


def presses_each(keys: int) -> int:
    """How often a strict check presses each of so many keys."""
    return math.ceil(_PRESSES / keys)


def late_share(latency: Latency, allowed_s: float) -> float:
    """The share of the frames that came later than allowed. Raises VideoFault if most did."""
    limit_s, usual_s = allowed_s + _UNCERTAINTY_S, median(latency.each_s)
    if usual_s > limit_s:
        raise VideoFault(
            f"The video is {usual_s * 1000:.0f} ms late, and was at most {allowed_s * 1000:.0f} ms "
            f"when the bench was calibrated. {_RECALIBRATE}"
        )
    return sum(each_s > limit_s for each_s in latency.each_s) / len(latency.each_s)


def border_trouble(camera: CalibratedCamera, set_border: SetBorder) -> BenchFault | None:
    """Change the border until the video shows a change on time. If it never does, say why."""
    # A source that queues frames only while it is being read must have begun to.
    camera.look()
    for colour in _BORDERS:
        by_s = set_border(colour)
        sighting = first = camera.settled_look(by_s)
        while sighting.screen.border is not colour:
            if sighting.shown_s > by_s + LONGEST_LATENCY_S:
                refuse_no_signal(sighting.frame.image)
                return sighting.fault or VideoFault(
                    "The Spectrum took the program, but the video did not show it loading. Check "
                    "that the grabber has a signal, is on this Spectrum, and has not frozen."
                )
            sighting = camera.look()
        if sighting is first:
            return None
    return VideoFault(
        f"The video is about {(sighting.shown_s - by_s) * 1000:.0f} ms later than when the bench "
        f"was calibrated, so old frames could be judged. {_RECALIBRATE}"
    )


def _frame_period_s(arrivals: Floats, frames: Floats) -> float:
    """The length of the Spectrum's frame: 20 ms unless clearly not, as FPGAs can run at 60 Hz."""
    measured_s = float(np.polyfit(frames, arrivals, 1)[0])
    return _FRAME_S if abs(measured_s / _FRAME_S - 1) < 0.02 else measured_s


def _names(keys: Iterable[Control]) -> str:
    return ", ".join(sorted(map(str, keys)))
