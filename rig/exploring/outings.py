"""The work that the search hands out: a little play from a waypoint, and what came of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rig.exploring.activity import Activity
from rig.exploring.moves import ROM_GAP_FRAMES, Move
from rig.exploring.novelty import Values, changed_values
from rig.exploring.routes import Setup
from rig.exploring.stalls import Stall, stall_at
from rig.exploring.tracer import Pace, Tracer, Waypoint
from rig.spectrum.keys import Control
from rig.spectrum.presses import NO_KEYS, Keys

_LEG_FRAMES = 25
_SHORTEST_TAP, _LONGEST_TAP = 4, 30
_LISTENING_FRAMES = 12
_SETTLING_FRAMES = 200
_MOST_ALIKE = 3


@dataclass(frozen=True)
class Leg:
    """A short part of a run."""

    end: Waypoint
    activity: Activity
    values: Values
    """The variables that it changed. After a single key, only those that this key alone did."""
    key: Control | None = None
    """The key that it tried, if that is all that it did."""
    was_answered: bool = False


@dataclass(frozen=True)
class Outing:
    """What came of a piece of work."""

    frames: int = 0
    legs: Sequence[Leg] = ()
    stall: Stall | None = None


def tap_frames(pace: Pace) -> int:
    """The shortest press that a program is sure to see, by how often it reads the keys."""
    return min(max(2 * pace.poll_frames + 1, _SHORTEST_TAP), _LONGEST_TAP)


def is_listening(pace: Pace) -> bool:
    return bool(pace.poll_frames) and pace.deaf_frames < max(
        _LISTENING_FRAMES, min(pace.poll_frames + 2, _LONGEST_TAP)
    )


def play(setup: Setup, start: Waypoint, moves: Sequence[Move]) -> Outing:
    """Make some moves, and cut the run into legs."""
    tracer, legs, last = _tracer_at(setup, start), [], start
    for number, move in enumerate(moves, 1):
        for done in range(0, move.frames, _LEG_FRAMES):
            tracer.play(move.keys, min(move.frames - done, _LEG_FRAMES))
            is_over = tracer.stop or (number == len(moves) and done + _LEG_FRAMES >= move.frames)
            frames = tracer.frame - last.frame
            if is_over or frames >= (2 * _LEG_FRAMES if move.keys else _LEG_FRAMES):
                legs.append(_leg(tracer, last))
                last = legs[-1].end
            if tracer.stop:
                return Outing(tracer.frame - start.frame, legs)
    return Outing(tracer.frame - start.frame, legs)


def try_keys(
    setup: Setup, start: Waypoint, keys: Sequence[Control], held: Keys, tap: int
) -> Outing:
    """Tap each key from the same moment, while others are `held`, and compare it with no key."""
    tracer, frames = _tracer_at(setup, start), 0

    def tapped(key: Control | None, like: Waypoint) -> tuple[Leg, bytes]:
        """It also gives the picture from just before the key came up."""
        tracer.go_to(start)
        tracer.play(held | {key} if key else held, tap)
        picture = tracer.picture
        tracer.play(NO_KEYS, max(tap, ROM_GAP_FRAMES))
        return replace(_leg(tracer, like), key=key), picture

    idle, idle_picture = tapped(None, start)
    legs = []
    for key in keys:
        leg, picture = tapped(key, idle.end)
        was_answered = (picture, leg.end.picture) != (idle_picture, idle.end.picture)
        leg = replace(leg, was_answered=was_answered)
        if idle.activity.controls_read() and leg.activity.code != idle.activity.code:
            leg = _settled(tracer, leg)
        frames += tracer.frame - start.frame
        legs.append(leg)
    return Outing(frames + idle.end.frame - start.frame, [idle, *_told_apart(legs)])


def look_for_stall(setup: Setup, start: Waypoint, known: Sequence[Stall]) -> Outing:
    tracer = Tracer(setup, notes_reads=False)
    tracer.go_to(start)
    return Outing(stall=stall_at(tracer, known))


def _tracer_at(setup: Setup, start: Waypoint) -> Tracer:
    tracer = Tracer(setup, notes_code=True)
    tracer.go_to(start)
    return tracer


def _leg(tracer: Tracer, before: Waypoint) -> Leg:
    end = tracer.save()
    return Leg(end, tracer.take_activity(), changed_values(before.banks, end.banks, end.sp))


def _settled(tracer: Tracer, leg: Leg) -> Leg:
    """The leg, carried on until the program reads the keys again, if the key set it to work."""
    if tracer.pace.deaf_frames <= tracer.pace.poll_frames + 1 or tracer.stop:
        return leg
    tracer.resume_activity(leg.activity)
    for _ in range(_SETTLING_FRAMES):
        tracer.play(NO_KEYS, 1)
        if not tracer.pace.deaf_frames:
            break
    end = tracer.save()
    was_answered = leg.was_answered or end.picture != leg.end.picture
    return replace(leg, end=end, activity=tracer.take_activity(), was_answered=was_answered)


def _told_apart(legs: Sequence[Leg]) -> list[Leg]:
    """Leave out the variables that merely say which key it was."""
    distinct = {value for leg in legs for value in leg.values.tolist()}
    counts = Counter(value >> 8 for value in distinct)
    common = [offset for offset, count in counts.items() if count > _MOST_ALIKE]
    return [replace(leg, values=leg.values[~np.isin(leg.values >> 8, common)]) for leg in legs]
