"""A Spectrum that the host can load, press, watch and perhaps hear."""

from collections.abc import Sequence
from dataclasses import dataclass

from rig.bench.audio import Audio
from rig.bench.video import Video
from rig.drivers.journal import Journal
from rig.drivers.keyboard import Keyboard, KeyChange, Stroke
from rig.drivers.progress import Progress, no_progress
from rig.loading.loader import Loader, LoadReport
from rig.spectrum.keys import Joystick, chord_name
from rig.spectrum.models import ZX48, Model
from rig.spectrum.snapshot import Snapshot
from rig.wires.boundary import Clock


@dataclass(frozen=True)
class Bench:
    """An open bench: the host's end of each of its wires, and what is known of the machine."""

    name: str
    hardware: bool
    """Whether every device is a chip on this computer. For reports only: nothing acts on it."""
    clock: Clock
    loader: Loader
    keyboard: Keyboard
    video: Video
    journal: Journal
    settings: dict[str, object]
    """The bench's config as JSON values, for the record."""
    simulated: bool = False
    """Whether the far end is known to be simulated. For reports only."""
    model: Model = ZX48
    joystick: Joystick | None = None
    audio: Audio | None = None

    def load(self, snapshot: Snapshot, progress: Progress = no_progress) -> LoadReport:
        self.loader.check(snapshot)
        return self.video.load(snapshot, progress)

    def press(self, strokes: Sequence[Stroke]) -> float:
        """Start pressing, note it in the journal, and return when the last key will be up."""
        self.journal.note("keys", " ".join(chord_name(stroke.chord) for stroke in strokes))
        return self.keyboard.press(strokes)

    def change_keys(self, changes: Sequence[KeyChange], gap_ms: int = 0) -> float:
        """Start moving keys, note it in the journal, and return when the last will have moved."""
        words = (f"{key} {'down' if down else 'up'} at {at_ms}" for at_ms, key, down in changes)
        self.journal.note("keys", ", ".join(words))
        return self.keyboard.change(changes, gap_ms)
