"""The parts of a bench that act on the Spectrum. The camera and the clock are in rig.wires."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from rig.spectrum.keys import Chord
from rig.spectrum.snapshot import Snapshot

Progress: TypeAlias = Callable[[str, float], None]
"""Told what a long job is doing, and how much of that stage is done, from 0 to 1."""


def no_progress(_stage: str, _done: float) -> None:
    """The Progress of a job that nobody watches."""


@dataclass(frozen=True)
class Stroke:
    """One press. The defaults suit the ROM, which needs four empty scans between like keys."""

    chord: Chord
    hold_ms: int = 80
    gap_ms: int = 120


class Keyboard(Protocol):
    def press(self, strokes: Sequence[Stroke]) -> float:
        """Start pressing, after any earlier strokes, without waiting for the end.

        Returns the time on the bench's clock by which the last key will be up again.
        """
        ...

    def release_all(self) -> None:
        """Let go of every key now, and forget strokes that have not been made."""
        ...


@dataclass(frozen=True)
class LoadReport:
    seconds: float
    """From reset to the last acknowledgement, or the "go"."""
    bytes_sent: int
    lost: tuple[int, ...]
    """The addresses that may differ from the snapshot."""


class Loader(Protocol):
    def check(self, snapshot: Snapshot) -> None:
        """Raise UsageError if this bench cannot run the snapshot. Touches no device."""
        ...

    def reset(self) -> None:
        """Reset the machine, and leave it to its ROM."""
        ...

    def load(self, snapshot: Snapshot, progress: Progress = no_progress) -> LoadReport:
        """Reset the machine and start the snapshot on it, or raise BenchFault."""
        ...
