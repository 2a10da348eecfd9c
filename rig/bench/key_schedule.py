"""Which keys are down at each moment of a program's run, past and to come. Pure.

Times are T-states since frame 0 began.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

from rig.drivers.keyboard import KeyChange, Stroke
from rig.spectrum.keys import Control
from rig.spectrum.models import KEYS_LEAD_T, Model
from rig.spectrum.presses import NO_KEYS, FramePress, Keys, Presses
from rig.wires.adapter import KEY_SLOT_MS, MOVE_TICKS, TICKS_PER_S

_TIME = itemgetter(0)


class KeySkew(NamedTuple):
    """How far a wired bench's keys are from the times that they have on an emulator."""

    first_late_us: float = 0
    """How late the first of the keys that should move together is."""
    apart_us: float = 0
    """The time between one of those keys and the next."""
    late_frames: int = 0
    """How late the keys of a step start. A load's presses are never a frame late."""


FIRMWARE_SKEWS = KeySkew(-3, 5.5), KeySkew(3, 1e6 * MOVE_TICKS / TICKS_PER_S)
"""The soonest and the latest that the firmware may move each key."""


class _Track:
    """The keys that one source holds, as of each of its changes."""

    def __init__(self, changes: Iterable[tuple[int, Keys]] = ()) -> None:
        self.changes = list(changes)

    def count_until(self, time_t: int) -> int:
        return bisect_right(self.changes, time_t, key=_TIME)

    def at(self, time_t: int) -> Keys:
        count = self.count_until(time_t)
        return self.changes[count - 1][1] if count else NO_KEYS

    def forget_after(self, time_t: int) -> None:
        del self.changes[self.count_until(time_t) :]


class KeySchedule:
    """Joins a load's presses, the keys that steps time, and those of live play."""

    def __init__(self, model: Model, presses: Presses, skew: KeySkew | None = None) -> None:
        self._model = model
        self._skew = skew or KeySkew()
        changes = [(self.edge_t(frame), keys) for frame, keys in presses.changes]
        self._by_frame = _Track(self._one_by_one(changes) if self._skew.apart_us else changes)
        self._timed, self._live = _Track(), _Track()
        self._tracks = self._by_frame, self._timed, self._live
        self._busy_until_t = 0

    def edge_t(self, frame: int) -> int:
        """When a frame's keys change."""
        return frame * self._model.frame_t - KEYS_LEAD_T

    def down_at(self, time_t: int) -> Keys:
        return NO_KEYS.union(*(track.at(time_t) for track in self._tracks))

    def changes(self, after_t: int, until_t: int) -> list[tuple[int, Keys]]:
        """Each time at which keys move, with all that are then down."""
        times_t = {
            time_t
            for track in self._tracks
            for time_t, _ in track.changes[track.count_until(after_t) : track.count_until(until_t)]
        }
        return [(time_t, self.down_at(time_t)) for time_t in sorted(times_t)]

    def presses_until(self, end_t: int) -> Presses:
        """The keys so far, by the first frame to begin after each moved. None lasts under one."""
        down_since: dict[Control, int] = {}
        presses = []
        for time_t, keys in [*self.changes(-self._model.frame_t, end_t), (end_t, NO_KEYS)]:
            frame = time_t // self._model.frame_t + 1
            for key in down_since.keys() - keys:
                down_frame = down_since.pop(key)
                presses.append(FramePress(key, down_frame, max(frame, down_frame + 1)))
            down_since |= dict.fromkeys(keys - down_since.keys(), frame)
        return Presses.of(presses)

    def play(
        self, changes: Sequence[KeyChange], gap_ms: int, now_t: int, *, on_edge: bool = True
    ) -> int:
        """Add a sequence after any earlier one, and return the time of its last change.

        With `on_edge` it starts at the next moment at which a frame's keys change.
        """
        start_t = max(now_t, self._busy_until_t - 1)
        if on_edge:
            start_t = self.edge_t(self._next_frame(start_t) + self._skew.late_frames)
            start_t = max(start_t + round(self._skew.first_late_us * self._t_per_us), now_t + 1)
        keys, last_t = self._timed.at(start_t), start_t
        for at_ms, key, down in changes:
            keys, last_t = keys | {key} if down else keys - {key}, start_t + self._t_of(at_ms)
            self._timed.changes.append((last_t, keys))
        self._busy_until_t = last_t + self._t_of(gap_ms)
        return last_t

    @property
    def left_down(self) -> Keys:
        """The keys that the sequences so far will leave down."""
        return self._timed.changes[-1][1] if self._timed.changes else NO_KEYS

    def hold(self, keys: Keys, now_t: int) -> int:
        """Have these keys of live play down from the next frame, and return that frame."""
        self.hold_from(frame := self._next_frame(now_t), keys)
        return frame

    def hold_from(self, frame: int, keys: Keys) -> None:
        self._live.changes.append((self.edge_t(frame), keys))

    def release(self, now_t: int) -> None:
        """Let go of every key now, and forget all that were to come."""
        for track in self._tracks:
            track.forget_after(now_t)
            track.changes.append((now_t, NO_KEYS))
        self._busy_until_t = now_t

    def go_back(self, time_t: int) -> None:
        """Forget the keys that were pressed after a time. The load's own presses stay."""
        for track in (self._timed, self._live):
            track.forget_after(time_t)
        self._busy_until_t = time_t

    @property
    def _t_per_us(self) -> float:
        return self._model.clock_hz / 1e6

    def _one_by_one(self, changes: Iterable[tuple[int, Keys]]) -> Iterator[tuple[int, Keys]]:
        """Move each frame's keys in turn, as the firmware does: first those that come up."""
        skew, down = self._skew, NO_KEYS
        for edge_t, keys in changes:
            moved = sorted(down ^ keys, key=lambda key: (key in keys, key.value))
            needed_t = len(moved) * MOVE_TICKS * self._model.clock_hz / TICKS_PER_S
            first_t = edge_t - max(needed_t - KEYS_LEAD_T, 0) + skew.first_late_us * self._t_per_us
            for place, key in enumerate(moved):
                down ^= {key}
                yield round(first_t + place * skew.apart_us * self._t_per_us), down

    def _next_frame(self, time_t: int) -> int:
        return (time_t + KEYS_LEAD_T) // self._model.frame_t + 1

    def _t_of(self, ms: int) -> int:
        return ms * self._model.clock_hz // 1000


def changes_of(strokes: Sequence[Stroke]) -> list[KeyChange]:
    """The movements of some strokes, with the keys of a chord staggered as the adapter does."""
    changes, at_ms = [], 0
    for stroke in strokes:
        for keys, down, after_ms in (
            (stroke.chord, True, stroke.hold_ms),
            (stroke.chord[::-1], False, stroke.gap_ms),
        ):
            changes += [KeyChange(at_ms + n * KEY_SLOT_MS, key, down) for n, key in enumerate(keys)]
            at_ms = changes[-1].at_ms + after_ms
    return changes
