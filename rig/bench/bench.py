"""A Spectrum that the host can load, press and watch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from rig.bench.journal import Journal
from rig.bench.parts import Keyboard, Loader, LoadReport, Progress, Stroke, no_progress
from rig.spectrum.keys import Key, chord_name
from rig.spectrum.screen import Screen
from rig.spectrum.snapshot import Snapshot
from rig.vision.calibration import Calibration
from rig.wires.ends import Clock, Frame


@dataclass(frozen=True)
class Sighting:
    """A frame and what was read from it."""

    frame: Frame
    screen: Screen
    shown_s: float
    """The earliest that the Spectrum can have drawn it: its arrival, less the worst latency."""


class Eyes(Protocol):
    """The camera, with what is known of its picture."""

    def prepare(self, progress: Progress = no_progress) -> Calibration:
        """Calibrate, unless that has been done. It may load the test card."""
        ...

    def look(self, after_s: float | None = None) -> Sighting:
        """Read a frame not read before; with `after_s`, one that was drawn later than that."""
        ...

    def check(self, keys: Sequence[Key] = ()) -> None:
        """Load the test card, and raise BenchFault unless the video and these keys work."""
        ...


@dataclass(frozen=True)
class Bench:
    name: str
    hardware: bool
    """Whether a physical machine may be at the far end. For reports only: nothing acts on it."""
    clock: Clock
    loader: Loader
    keyboard: Keyboard
    eyes: Eyes
    journal: Journal
    settings: dict[str, object]
    """The bench's config as JSON values, for the record."""

    def load(self, snapshot: Snapshot, progress: Progress = no_progress) -> LoadReport:
        self.loader.check(snapshot)
        # Calibrating needs the machine, so it cannot wait until the program is running.
        self.eyes.prepare(progress)
        return self.loader.load(snapshot, progress)

    def press(self, strokes: Sequence[Stroke]) -> float:
        """As Keyboard.press, and noted in the journal."""
        self.journal.note("keys", " ".join(chord_name(stroke.chord) for stroke in strokes))
        return self.keyboard.press(strokes)
