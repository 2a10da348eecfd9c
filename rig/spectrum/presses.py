"""Keys by frame: what is down in each of a program's frames, counted from its start."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self, TypeAlias

from rig.spectrum.keys import Control

Keys: TypeAlias = frozenset[Control]
"""The keys and joystick switches that are down."""
NO_KEYS: Keys = frozenset()


class FramePress(NamedTuple):
    """A key that is down from `down_frame` up to, but not in, `up_frame`."""

    key: Control
    down_frame: int
    up_frame: int


@dataclass(frozen=True)
class Presses:
    """Which keys are down in every frame. None is down before the first change, or after the last.

    Two are equal if they have the same keys down in every frame.
    """

    changes: tuple[tuple[int, Keys], ...] = ()
    """Each frame whose keys differ from the frame before's, in order, with those keys."""

    @classmethod
    def of(cls, presses: Iterable[FramePress]) -> Self:
        """Join presses in any order. Those of one key that touch or overlap become one."""
        moves: defaultdict[int, Counter[Control]] = defaultdict(Counter)
        for key, down_frame, up_frame in presses:
            moves[down_frame][key] += 1
            moves[up_frame][key] -= 1
        depths, states = Counter[Control](), []
        for frame in sorted(moves):
            depths.update(moves[frame])
            states.append((frame, frozenset(+depths)))
        return cls.of_states(states)

    @classmethod
    def of_states(cls, states: Iterable[tuple[int, Keys]]) -> Self:
        """From the keys that are down as of each frame, in order. The last must have none down."""
        changes: list[tuple[int, Keys]] = []
        for frame, keys in dict(states).items():
            if keys != (changes[-1][1] if changes else NO_KEYS):
                changes.append((frame, keys))
        return cls(tuple(changes))

    @property
    def end_frame(self) -> int:
        """The frame from which every key stays up."""
        return self.changes[-1][0] if self.changes else 0

    @cached_property
    def controls(self) -> Keys:
        """All that are pressed at some time."""
        return NO_KEYS.union(*{keys for _, keys in self.changes})

    def down_in(self, frame: int) -> Keys:
        passed = bisect_right(self.changes, frame, key=lambda change: change[0])
        return self.changes[passed - 1][1] if passed else NO_KEYS

    def __iter__(self) -> Iterator[FramePress]:
        """Each press, in order of the frame in which it begins."""
        down_since: dict[Control, int] = {}
        presses = []
        for frame, keys in self.changes:
            for key in down_since.keys() - keys:
                presses.append(FramePress(key, down_since.pop(key), frame))
            down_since |= dict.fromkeys(keys - down_since.keys(), frame)
        return iter(sorted(presses, key=lambda press: (press.down_frame, press.key.value)))

    def __bool__(self) -> bool:
        return bool(self.changes)


NO_PRESSES = Presses()
