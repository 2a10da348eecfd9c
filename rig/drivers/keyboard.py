"""Key presses, and what the host asks of anything that makes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from rig.spectrum.keys import Chord, Control, chord_name
from rig.spectrum.models import Model


@dataclass(frozen=True)
class Stroke:
    """One press. The defaults suit the ROM, which needs four empty scans between like keys."""

    chord: Chord
    hold_ms: int = 80
    gap_ms: int = 120


class KeyChange(NamedTuple):
    """A key going down or coming up, so long after its sequence began."""

    at_ms: int
    key: Control
    down: bool


def strokes_in_words(strokes: Sequence[Stroke]) -> str:
    return " ".join(chord_name(stroke.chord) for stroke in strokes)


def changes_in_words(changes: Sequence[KeyChange]) -> str:
    return ", ".join(f"{key} {'down' if down else 'up'} at {at_ms}" for at_ms, key, down in changes)


class Keyboard(Protocol):
    """Anything that can press the Spectrum's keys and work its joystick."""

    def press(self, strokes: Sequence[Stroke], on_edge_of: Model | None = None) -> float:
        """Start pressing, after any earlier strokes, without waiting for the end.

        Returns the time on the bench's clock by which the last key will be up again. With the
        frame wire, `on_edge_of` makes the first wait for the edge of that machine's frame.
        """
        ...

    def change(
        self, changes: Sequence[KeyChange], gap_ms: int = 0, on_edge_of: Model | None = None
    ) -> float:
        """Start a sequence of changes, which is in order of time. Keys stay as it leaves them.

        Returns the time by which the last will have been made. Later work waits out the gap too.
        """
        ...

    def wired(self, key: Control) -> Control:
        """What the Spectrum sees when this is pressed: most joysticks are keys to it."""
        ...

    def release_all(self) -> None:
        """Let go of every key now, and forget strokes that have not been made."""
        ...
