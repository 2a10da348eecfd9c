"""What a test relied on its bench for, and how well a check found the bench to do that."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from rig.bench.update_rate import UpdateRate
from rig.spectrum.keys import Chord, Control


@dataclass(frozen=True)
class BenchUse:
    """What one step, or a whole test, relied on the bench for."""

    presses: Mapping[Control, int] = field(default_factory=dict)
    """How often each key was pressed."""
    looks: int = 0
    """How often it took whatever was on the screen, which is when late video matters."""
    listened: bool = False
    recorded: tuple[UpdateRate, ...] = ()
    """How the frames came in each of its recordings."""

    def __add__(self, other: "BenchUse") -> "BenchUse":
        return BenchUse(
            Counter(self.presses) + Counter(other.presses),
            self.looks + other.looks,
            self.listened or other.listened,
            self.recorded + other.recorded,
        )


def presses_in(chords: Iterable[Chord]) -> Counter[Control]:
    """Count the keys. A shift counts once, however many keys it shifts."""
    presses = Counter[Control]()
    for *shifts, key in chords:
        presses[key] += 1
        presses |= Counter(shifts)
    return presses


class KeyCount(NamedTuple):
    """What became of the presses of one key."""

    sent: int
    lost: int
    doubled: int


@dataclass(frozen=True)
class Health:
    """What a check measured."""

    keys: Mapping[Control, KeyCount]
    late_share: float
    """Of the frames, those that were older than the calibration allows."""
    also_found: tuple[str, ...] = ()
    """What was measured of the sound and of recordings, in words."""

    @property
    def total(self) -> KeyCount:
        return KeyCount(*(sum(count[part] for count in self.keys.values()) for part in range(3)))

    def chance_of_trouble(self, use: BenchUse) -> float:
        """The chance that the bench spoils one of a test's presses or looks. 0 if it is healthy."""
        (sent, lost, doubled), presses = self.total, use.presses
        pooled = by_key = 1.0
        if lost or doubled:
            # The keys may all be a little bad, or one of them very bad. The worse of the two holds.
            pooled = max(0, 1 - (lost + doubled + 1) / sent) ** sum(presses.values())
            by_key = math.prod(
                max(0, 1 - (count.lost + count.doubled) / count.sent) ** presses.get(key, 0)
                for key, count in self.keys.items()
            )
        return 1 - min(pooled, by_key) * (1 - self.late_share) ** use.looks

    def __str__(self) -> str:
        sent, lost, doubled = self.total
        if lost or doubled:
            share = (lost + doubled) / sent
            keys = f"{lost} lost and {doubled} doubled of {sent} key presses ({share:.1%}), and "
        else:
            keys = f"none of {sent} key presses lost or doubled, and " if sent else ""
        late = f"{self.late_share:.0%} of the frames late" if self.late_share else "video on time"
        return keys + late
