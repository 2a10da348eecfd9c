"""What was heard in a stretch of time."""

from functools import cached_property
from itertools import pairwise

from rig.hearing.loudness import SILENCE, level, without_hum
from rig.hearing.notes import Note
from rig.hearing.voices import find_notes
from rig.wires.boundary import SAMPLE_HZ, Samples

_MOST_NAMED = 12
_OVERLAP_S = 0.01


class Sound:
    """Some samples, and the notes in them. Noise and clicks are not silent, but have no notes."""

    def __init__(self, samples: Samples) -> None:
        self.samples = samples
        """One channel, 48,000 to a second, from -1 to 1."""

    @property
    def seconds(self) -> float:
        return len(self.samples) / SAMPLE_HZ

    def between(self, start_s: float, end_s: float) -> "Sound":
        """As much of it as lies between two times, which count from its start."""
        first, end = (max(round(each * SAMPLE_HZ), 0) for each in (start_s, end_s))
        return Sound(self.samples[first:end])

    @cached_property
    def level(self) -> float:
        """The RMS of its loudest 5 ms, hum aside. Full scale is 1."""
        return level(without_hum(self.samples))

    @property
    def silent(self) -> bool:
        return self.level < SILENCE

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        """In the order in which they begin. Those of a chord overlap."""
        return () if self.silent else find_notes(self.samples)

    @property
    def has_chords(self) -> bool:
        """Whether any two of its notes sound at once."""
        pairs = pairwise(self.notes)
        return any(one.start_s + one.seconds > other.start_s + _OVERLAP_S for one, other in pairs)

    def pitches_at(self, time_s: float) -> tuple[float, ...]:
        """The pitches that sound at a time, in Hz, from the lowest. A chord has several."""
        sounding = (note for note in self.notes if 0 <= time_s - note.start_s < note.seconds)
        return tuple(sorted(note.hz for note in sounding))

    def __str__(self) -> str:
        if not self.notes:
            return "silence" if self.silent else "sound with no steady pitch"
        named = [f"{note.hz:.0f} Hz for {note.seconds:.2f} s" for note in self.notes[:_MOST_NAMED]]
        if len(self.notes) > _MOST_NAMED:
            named.append(f"and {len(self.notes) - _MOST_NAMED} more")
        return ("notes that sound together: " if self.has_chords else "") + ", ".join(named)

    def __repr__(self) -> str:
        return f"<Sound of {self.seconds:g} s: {self}>"
