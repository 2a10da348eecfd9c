"""The work that the search hands out: a little play from a waypoint, and what came of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rig.exploring.activity import Activity
from rig.exploring.deafness import DeafLoop, deaf_loop_at
from rig.exploring.moves import ROM_GAP_FRAMES, KeyHold
from rig.exploring.novelty import Values, changed_values
from rig.exploring.routes import Setup
from rig.exploring.stalls import EndlessLoop, stall_at
from rig.exploring.tracer import SignsOfLife, Tracer, Waypoint
from rig.spectrum.keys import Control
from rig.spectrum.presses import NO_KEYS, Keys

_SEGMENT_FRAMES = 25
_SHORTEST_TAP, _LONGEST_TAP = 4, 30
_LISTENING_FRAMES = 12
_SETTLING_FRAMES = 200
_MOST_ALIKE = 3


@dataclass(frozen=True)
class PlaySegment:
    """About half a second of play, and the waypoint at its end."""

    end: Waypoint
    activity: Activity
    values: Values
    """The variables that it changed. After a single key, only those that this key alone did."""
    key: Control | None = None
    """The key that it tried, if that is all that it did."""
    was_answered: bool = False


@dataclass(frozen=True)
class TaskResult:
    """What a task played, or what it found when it looked for a stall."""

    frames: int = 0
    segments: Sequence[PlaySegment] = ()
    stall: EndlessLoop | None = None
    deaf_loop: DeafLoop | None = None


def tap_frames(pace: SignsOfLife) -> int:
    """The shortest press that a program is sure to see, by how often it reads the keys."""
    return min(max(2 * pace.poll_frames + 1, _SHORTEST_TAP), _LONGEST_TAP)


def is_listening(pace: SignsOfLife) -> bool:
    return bool(pace.poll_frames) and pace.deaf_frames < max(
        _LISTENING_FRAMES, min(pace.poll_frames + 2, _LONGEST_TAP)
    )


def play(setup: Setup, start: Waypoint, moves: Sequence[KeyHold]) -> TaskResult:
    """Make some moves, and cut the run into segments."""
    tracer, segments, last = _tracer_at(setup, start), [], start
    for number, move in enumerate(moves, 1):
        for done in range(0, move.frames, _SEGMENT_FRAMES):
            tracer.play(move.keys, min(move.frames - done, _SEGMENT_FRAMES))
            is_over = tracer.stop or (
                number == len(moves) and done + _SEGMENT_FRAMES >= move.frames
            )
            frames = tracer.frame - last.frame
            if is_over or frames >= (2 * _SEGMENT_FRAMES if move.keys else _SEGMENT_FRAMES):
                segments.append(_segment(tracer, last))
                last = segments[-1].end
            if tracer.stop:
                return TaskResult(tracer.frame - start.frame, segments)
    return TaskResult(tracer.frame - start.frame, segments)


def try_keys(
    setup: Setup, start: Waypoint, keys: Sequence[Control], held: Keys, tap: int
) -> TaskResult:
    """Tap each key from the same moment, while others are `held`, and compare it with no key."""
    tracer, frames = _tracer_at(setup, start), 0

    def tapped(key: Control | None, like: Waypoint) -> tuple[PlaySegment, bytes]:
        """Tap a key. Returns the segment, and the picture from just before the key came up."""
        tracer.go_to(start)
        tracer.play(held | {key} if key else held, tap)
        picture = tracer.picture
        tracer.play(NO_KEYS, max(tap, ROM_GAP_FRAMES))
        return replace(_segment(tracer, like), key=key), picture

    idle, idle_picture = tapped(None, start)
    segments = []
    for key in keys:
        segment, picture = tapped(key, idle.end)
        was_answered = (picture, segment.end.picture) != (idle_picture, idle.end.picture)
        segment = replace(segment, was_answered=was_answered)
        if idle.activity.controls_read() and segment.activity.code != idle.activity.code:
            segment = _settled(tracer, segment)
        frames += tracer.frame - start.frame
        segments.append(segment)
    return TaskResult(frames + idle.end.frame - start.frame, [idle, *_without_key_codes(segments)])


def look_for_stall(
    setup: Setup,
    start: Waypoint,
    stalls: Sequence[EndlessLoop],
    deaf_loops: Sequence[DeafLoop],
    is_deaf: bool,
) -> TaskResult:
    """With `is_deaf`, a program that has not stalled is also watched until it next reads a key."""
    tracer = Tracer(setup, notes_reads=False)
    tracer.go_to(start)
    if (stall := stall_at(tracer, stalls)) or not is_deaf:
        return TaskResult(stall=stall)
    return TaskResult(deaf_loop=deaf_loop_at(setup, start, deaf_loops))


def _tracer_at(setup: Setup, start: Waypoint) -> Tracer:
    tracer = Tracer(setup, notes_code=True)
    tracer.go_to(start)
    return tracer


def _segment(tracer: Tracer, before: Waypoint) -> PlaySegment:
    end = tracer.save()
    return PlaySegment(end, tracer.take_activity(), changed_values(before.banks, end.banks, end.sp))


def _settled(tracer: Tracer, segment: PlaySegment) -> PlaySegment:
    """The segment, carried on until the program reads the keys again, if the key set it to work."""
    if tracer.pace.deaf_frames <= tracer.pace.poll_frames + 1 or tracer.stop:
        return segment
    tracer.resume_activity(segment.activity)
    for _ in range(_SETTLING_FRAMES):
        tracer.play(NO_KEYS, 1)
        if not tracer.pace.deaf_frames:
            break
    end = tracer.save()
    was_answered = segment.was_answered or end.picture != segment.end.picture
    return replace(segment, end=end, activity=tracer.take_activity(), was_answered=was_answered)


def _without_key_codes(segments: Sequence[PlaySegment]) -> list[PlaySegment]:
    """Leave out the variables that only record which key was pressed."""
    distinct = {value for segment in segments for value in segment.values.tolist()}
    counts = Counter(value >> 8 for value in distinct)
    common = [offset for offset, count in counts.items() if count > _MOST_ALIKE]
    return [
        replace(segment, values=segment.values[~np.isin(segment.values >> 8, common)])
        for segment in segments
    ]
