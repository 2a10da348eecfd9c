"""Says whether a sound is a stretch of a recording, and if it is not, what it seems to be."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np

from rig.hearing.alignment import (
    Placement,
    Scores,
    follow,
    outline,
    search,
    shifted,
    tempos_between,
)
from rig.hearing.bands import ROWS_PER_S, Bands, bands_of
from rig.hearing.differences import Differences, differences
from rig.hearing.sound import Sound

_SAME_TEMPO = 1.03
"""A 128's clock is 1.3% faster than a 48K's, and its contention is not the same."""
_SAME_SHIFT = 2
_NEARBY_TEMPO, _FARTHEST_TEMPO = 1.12, 2.05
_CLEARLY_LIKER = 0.04
_OVERHANG_ROWS = 30
"""So much of a sound may lie beyond an end of the recording, as sound comes late."""
_EDGE_ROWS = 4
"""The rows at each end of a sound are blurred by its end."""


class Likeness(Enum):
    SAME = auto()
    SILENCE = auto()
    STUCK = auto()
    TEMPO = auto()
    KEY = auto()
    LOST_VOICE = auto()
    ADDED_VOICE = auto()
    PASSAGE = auto()
    OTHER_TUNE = auto()
    FAINT = auto()
    BEYOND = auto()
    NEARLY = auto()

    @property
    def is_unsure(self) -> bool:
        return self in (Likeness.FAINT, Likeness.BEYOND, Likeness.NEARLY)


@dataclass(frozen=True)
class Comparison:
    likeness: Likeness
    words: str = ""
    """How the sound differs, as a clause."""
    start_s: float = 0.0
    """Where in the recording it seems to begin."""


def compare(sound: Sound, recording: Sound) -> Comparison:
    """The recording must not be silent, or shorter than the sound."""
    if sound.silent:
        return Comparison(Likeness.SILENCE, "it is silence")
    pair = _Pair(bands_of(sound.samples), bands_of(recording.samples))
    fit = pair.fit(pair.in_tune)
    if (
        fit.differences.are_slight
        and pair.nearby.likeness < fit.placement.likeness + _CLEARLY_LIKER
    ):
        return Comparison(Likeness.SAME, "", fit.start_s)
    return Comparison(Likeness.OTHER_TUNE, "it differs", fit.start_s)


@dataclass(frozen=True)
class _Fit:
    placement: Placement
    differences: Differences

    @property
    def start_s(self) -> float:
        return max(self.placement.first_row, 0) / ROWS_PER_S


class _Pair:
    def __init__(self, heard: Bands, recording: Bands) -> None:
        self.heard, self.recording = heard, recording
        self._outlines = outline(heard), outline(recording)

    @cached_property
    def _scores(self) -> Sequence[Scores]:
        tempos = tempos_between(1 / _NEARBY_TEMPO, _NEARBY_TEMPO, len(self.heard))
        return list(search(*self._outlines, tempos))

    @property
    def in_tune(self) -> Placement:
        scores = (each for each in self._scores if 1 / _SAME_TEMPO <= each.tempo <= _SAME_TEMPO)
        return max(each.best(_inside(each), _SAME_SHIFT) for each in scores)

    @property
    def nearby(self) -> Placement:
        return max(each.best(_inside(each)) for each in self._scores)

    def fit(self, placement: Placement) -> _Fit:
        rows = follow(*self._outlines, placement)
        kept = (rows >= _EDGE_ROWS) & (rows < len(self.recording) - _EDGE_ROWS)
        kept[:_EDGE_ROWS] = kept[-_EDGE_ROWS:] = False
        expected = shifted(self.recording[rows[kept]], placement.shift)
        return _Fit(placement, differences(self.heard[kept], expected))


def _inside(scores: Scores) -> "np.typing.NDArray[np.bool_]":
    return np.asarray(scores.rows_before + scores.rows_after <= _OVERHANG_ROWS)
