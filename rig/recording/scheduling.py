"""Turns a recording into steps, with each check at a time when a replay is free for it. Pure."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from rig.recording.checks import RecordedCheck
from rig.spectrum.presses import FramePress, Presses
from rig.testing.step import Step
from rig.testing.steps.frames import WaitForFrame, WaitForTime
from rig.testing.steps.keys import LONGEST_SEQUENCE_MS, MOST_PRESSES, PressTimed
from rig.testing.steps.loading import Load

_TIMEOUT_S, _TIMED_TIMEOUT_S = 1, 3
"""Short, so that what comes much later than it did is not taken for the same thing."""
_SPARE_FRAMES = (30, 15, 0)
"""Poor video can make a replay late for a check, so it gets the first of these that has room."""
_BETWEEN_SEQUENCES = 25
"""The frames that a replay needs with no key down, to end one `press_timed` and begin another."""


class Slot(NamedTuple):
    """A check, and the frame in which a replay begins it."""

    frame: int
    check: RecordedCheck


def steps_of(
    presses: Presses, files: Mapping[RecordedCheck, str], timed_frame_s: float | None
) -> list[Step[Any]]:
    """The steps that follow the first load. `files` has each check, with the name of its file.

    With `timed_frame_s` they press the keys, by the clock. Otherwise that is left to the load.
    """
    steps: list[Step[Any]] = []
    *earlier, last = schedule(list(files))
    for slots in earlier:
        steps += [*_one_play(presses, slots, files, timed_frame_s, slots[-1].frame), Load()]
    return steps + list(_one_play(presses, last, files, timed_frame_s, presses.end_frame))


def schedule(checks: Sequence[RecordedCheck]) -> list[list[Slot]]:
    """Share the checks among plays of the whole recording, of which one is nearly always enough.

    The program does not wait for a check, so those that would overlap go in different plays.
    """
    plays: list[list[RecordedCheck]] = [[]]
    for check in sorted(checks, key=lambda each: each.frame):
        for play in plays:
            orders = ([*play[:n], check, *play[n:]] for n in reversed(range(len(play) + 1)))
            if order := next(filter(_slots, orders), None):
                play[:] = order
                break
        else:
            plays.append([check])
    return [
        next(filter(None, (_slots(play, spare) for spare in _SPARE_FRAMES)), []) for play in plays
    ]


def _slots(checks: Sequence[RecordedCheck], spare_frames: int = 0) -> list[Slot]:
    """Time checks in this order, each as near to its own frame as can be. Empty if they clash.

    Each begins `spare_frames` before its last chance, or else at its first.
    """
    latest: list[int] = []
    for check in reversed(checks):
        last = max(check.starts[-1] - spare_frames, check.starts[0])
        if latest:
            last = min(last, latest[-1] - check.step_frames)
        if last not in check.starts:
            return []
        latest.append(last)
    slots, free = [], 0
    for check, last in zip(checks, reversed(latest), strict=True):
        slots.append(Slot(min(max(check.frame, check.starts[0], free), last), check))
        free = slots[-1].frame + check.step_frames
    return slots


def _one_play(
    presses: Presses,
    slots: Sequence[Slot],
    files: Mapping[RecordedCheck, str],
    timed_frame_s: float | None,
    end_frame: int,
) -> Iterator[Step[Any]]:
    if timed_frame_s is None:
        for frame, check in slots:
            yield from (WaitForFrame(frame=frame), check.step(files[check], _TIMEOUT_S))
        if not slots or end_frame > slots[-1].frame + slots[-1].check.step_frames:
            yield WaitForFrame(frame=end_frame)
        return
    done = 0
    for frame, check in slots:
        yield from _pressing([p for p in presses if done <= p.down_frame < frame], timed_frame_s)
        yield WaitForTime(seconds=round(frame * timed_frame_s, 2))
        yield check.step(files[check], _TIMED_TIMEOUT_S)
        done = frame
    yield from _pressing([p for p in presses if done <= p.down_frame < end_frame], timed_frame_s)


def _pressing(presses: Sequence[FramePress], frame_s: float) -> Iterator[Step[Any]]:
    """Steps that play these presses by the clock, in as few sequences as the limits allow."""
    most_frames = int(LONGEST_SEQUENCE_MS / 1000 / frame_s)
    while presses:
        start = presses[0].down_frame
        end = _end_of_sequence(presses, start + most_frames)
        timed = [
            (str(key), *(round(1000 * frame_s * (at - start)) for at in (down, min(up, end))))
            for key, down, up in presses
            if down < end
        ]
        yield WaitForTime(seconds=round(start * frame_s, 2))
        yield PressTimed.model_validate({"presses": timed})
        rest = (p._replace(down_frame=max(p.down_frame, end)) for p in presses if p.up_frame > end)
        presses = list(rest)


def _end_of_sequence(presses: Sequence[FramePress], limit: int) -> int:
    """The last frame within the limits that begins a rest for every key; or else the limit."""
    if len(presses) > MOST_PRESSES:
        limit = min(limit, presses[MOST_PRESSES].down_frame)
    rests, all_up = [], presses[0].up_frame
    for press in presses:
        if press.down_frame >= all_up + _BETWEEN_SEQUENCES:
            rests.append(all_up)
        all_up = max(all_up, press.up_frame)
    return max((rest for rest in [*rests, all_up] if rest <= limit), default=limit)
