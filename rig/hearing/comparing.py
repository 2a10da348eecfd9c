"""Says whether a sound is a stretch of a recording, and if it is not, what it seems to be."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from rig.hearing.alignment import Alignment, SoundSearch, follow, rows_within, shifted
from rig.hearing.bands import BANDS_PER_SEMITONE, ROWS_PER_S, Analysis
from rig.hearing.differences import Differences, differences
from rig.hearing.noises import fit_as_noise
from rig.hearing.sound import Sound
from rig.wires.boundary import SAMPLE_HZ
from rig.wording import count

_SLIGHT, _CLEAR, _MUCH = 0.03, 0.05, 0.3
"""Shares of a sound's peaks. Between the first two, a difference may be the input's doing."""
_CHANGED_NOTE, _LOST_MOMENT = 0.2, 0.7
"""Shares of a moment's peaks: both lost and added, and either."""
_MOST_DROWNED = 0.4
_RELATED = 0.4
"""Two sounds that are less alike than this are two tunes."""
_STEADY = 0.9
_EDGE_ROWS = 4
"""So many rows at each end of a sound are blurred by that end."""
_LEAST_CLIPPED = 0.01
_COUPLING_S = 0.025
_ONLY_NOISE, _MOSTLY_NOISE = 0.065, 0.5
"""The most that the peaks of each persist."""
_SAME_DB, _NEARLY_SAME_DB = 3.5, 4.5
"""Chance moves the contour of a noise by up to 3 dB."""


class Resemblance(Enum):
    SAME = auto()
    SILENCE = auto()
    STUCK = auto()
    TEMPO = auto()
    KEY = auto()
    LOST_VOICE = auto()
    ADDED_VOICE = auto()
    PASSAGE = auto()
    OTHER_NOTES = auto()
    OTHER_TUNE = auto()
    FAINT = auto()
    BEYOND_AN_END = auto()
    NEARLY = auto()

    @property
    def is_unsure(self) -> bool:
        return self in (Resemblance.FAINT, Resemblance.BEYOND_AN_END, Resemblance.NEARLY)

    @property
    def is_same_tune(self) -> bool:
        """Whether it is the tune at its own tempo and pitch, with notes clearly lost or added."""
        voices = Resemblance.LOST_VOICE, Resemblance.ADDED_VOICE
        return self in (*voices, Resemblance.PASSAGE, Resemblance.OTHER_NOTES)


@dataclass(frozen=True)
class SoundComparison:
    resemblance: Resemblance
    words: str = ""
    """How the sound differs, as a clause."""
    start_s: float = 0.0
    """Where in the recording it seems to begin."""


def compare(sound: Sound, recording: Sound) -> SoundComparison:
    """The recording must not be silent, nor shorter than the sound."""
    if sound.silent:
        return SoundComparison(Resemblance.SILENCE, "it is silence")
    pair = _Pair(Analysis(sound), Analysis(recording))
    if found := pair.as_a_stretch() or pair.as_a_loop() or pair.as_noise():
        return found
    return pair.as_stuck() or pair.as_moved() or pair.as_changed()


@dataclass(frozen=True)
class _Fit:
    """How a sound differs from a recording, at one alignment."""

    alignment: Alignment
    found: Differences | None
    rows: NDArray[np.intp]
    """The sound's rows that were compared."""

    @property
    def shares(self) -> tuple[float, float]:
        """Of the peaks, those that are lost and those that are added."""
        return (self.found.lost.share, self.found.added.share) if self.found else (1, 1)

    @cached_property
    def is_wrong(self) -> NDArray[np.bool_]:
        """Whether the moment around each of the rows differs clearly."""
        if self.found is None:
            return np.ones(len(self.rows), np.bool_)
        both = np.array([self.found.lost.share_by_row, self.found.added.share_by_row])
        is_wrong = (both.min(axis=0) > _CHANGED_NOTE) | (both.max(axis=0) > _LOST_MOMENT)
        return np.asarray(is_wrong | self.found.has_another_note)

    @property
    def matches(self) -> bool:
        is_close = self.alignment.likeness >= _RELATED and max(self.shares) <= _SLIGHT
        return is_close and not self.is_wrong.any()

    def said(self, resemblance: Resemblance, words: str = "") -> SoundComparison:
        return SoundComparison(resemblance, words, max(self.alignment.first_row, 0) / ROWS_PER_S)


class _Pair:
    """A sound and a recording, and the ways in which the one might be the other."""

    def __init__(self, heard: Analysis, recording: Analysis) -> None:
        self._heard, self._recording = heard, recording
        self._search = SoundSearch(heard.outline, recording.outline)
        self._in_tune = self._fit(self._search.in_tune())

    def as_a_stretch(self) -> SoundComparison | None:
        fit = self._in_tune
        if not fit.matches or self._is_moved(self._search.nearly_in_tune()):
            return None
        if fit.found and fit.found.drowned > _MOST_DROWNED:
            words = "it is too faint for its softer voices to be heard. Turn the input's gain up"
            return fit.said(Resemblance.FAINT, words)
        if fit.found and (doubtful := fit.found.may_have_another_note).any():
            at_s = fit.rows[doubtful.argmax()] / ROWS_PER_S
            words = f"it is that tune, but one short or soft note may differ, at {at_s:.1f} s"
            return fit.said(Resemblance.NEARLY, words)
        return fit.said(Resemblance.SAME)

    def as_a_loop(self) -> SoundComparison | None:
        """A match for a tune that goes on from the recording's end with an earlier part of it."""
        fit, sound = self._over_the_ends[0], self._heard.sound
        if not fit.matches:
            return None
        turn_s, found = fit.rows[-1] / ROWS_PER_S, None
        for part in (sound.between(turn_s, sound.seconds), sound.between(0, turn_s)):
            if part.silent or not (found := _Pair(Analysis(part), self._recording).as_a_stretch()):
                return None
            if found.resemblance is not Resemblance.SAME:
                break
        return found

    def as_noise(self) -> SoundComparison | None:
        """A match for drums or an explosion, whose peaks are never the same twice."""
        fit = fit_as_noise(self._heard, self._recording)
        if fit is None or fit.persistence > _MOSTLY_NOISE or fit.worst_db > _NEARLY_SAME_DB:
            return None
        start_s = max(fit.first_row, 0) / ROWS_PER_S
        if fit.persistence > _ONLY_NOISE:
            words = "it is like it, but has too much noise for its notes to be compared"
        elif not fit.keeps_tempo:
            words = "it is a noise like it, but its tempo may be wrong"
        elif fit.worst_db > _SAME_DB:
            words = f"it is a noise like it, but differs by up to {fit.worst_db:.0f} dB"
        else:
            return SoundComparison(Resemblance.SAME, start_s=start_s)
        return SoundComparison(Resemblance.NEARLY, words, start_s)

    def as_stuck(self) -> SoundComparison | None:
        if not _is_steady(self._heard.outline) or _is_steady(self._recording.outline):
            return None
        return self._in_tune.said(Resemblance.STUCK, "it seems to be stuck on one note or chord")

    def as_moved(self) -> SoundComparison | None:
        """The same tune, at another tempo or in another key."""
        if not self._is_moved(alignment := self._search.anyhow()):
            return None
        # A slower tempo would squeeze in a sound that only goes a little past an end.
        mostly_inside = (f for f in self._over_the_ends if len(f.rows) > len(self._heard.bands) / 2)
        if any(fit.alignment.likeness >= alignment.likeness for fit in mostly_inside):
            return None
        moved = self._fit(alignment)
        if sum(moved.shares) > min(_MUCH, sum(self._in_tune.shares) + _SLIGHT):
            return None
        return moved.said(*_how_moved(alignment))

    def as_changed(self) -> SoundComparison:
        """Other music, unless it may only be a part of the tune that the recording lacks."""
        changed = self._in_tune.said(*self._how_changed(self._in_tune))
        if changed.resemblance in (Resemblance.SILENCE, Resemblance.STUCK):
            return changed
        ways = ("goes on past the file's end", "begins before the file does")
        for fit, how in zip(self._over_the_ends, ways, strict=True):
            matched_s = len(fit.rows) / ROWS_PER_S
            if fit.matches and matched_s >= min(1, self._heard.sound.seconds / 2):
                words = f"it matches for {matched_s:.1f} s, but {how}"
                return fit.said(Resemblance.BEYOND_AN_END, words)
        return changed

    @cached_property
    def _over_the_ends(self) -> list[_Fit]:
        return [self._fit(each) for each in self._search.over_the_ends()]

    def _is_moved(self, alignment: Alignment) -> bool:
        return alignment.is_moved_from(self._in_tune.alignment, self._heard.sound.seconds)

    def _how_changed(self, fit: _Fit) -> tuple[Resemblance, str]:
        lost, added = fit.shares
        if fit.found is None or (fit.alignment.likeness < _RELATED and added > _CLEAR):
            return Resemblance.OTHER_TUNE, "it seems to be another tune"
        if passage := self._wrong_passage(fit, fit.found):
            return passage
        if max(lost, added) < _CLEAR:
            words = f"it differs by {max(lost, added):.0%}, from a very soft voice or from noise"
            return Resemblance.NEARLY, words
        if added < min(lost / 3, 2 * _CLEAR):
            words = f"a voice or the drums seem to be lost, as {lost:.0%} of the music is missing"
            return Resemblance.LOST_VOICE, words
        if lost < min(added / 3, 2 * _CLEAR):
            return Resemblance.ADDED_VOICE, "the tune is there, but so is another voice or a noise"
        if lost + added < 2 * _MUCH:
            return Resemblance.OTHER_NOTES, "it is like that tune, but some of its notes are others"
        return Resemblance.OTHER_TUNE, "it seems to be another tune"

    def _wrong_passage(self, fit: _Fit, found: Differences) -> tuple[Resemblance, str] | None:
        """What is wrong with one part of a sound, if the rest is right."""
        if not len(wrong := np.flatnonzero(fit.is_wrong)):
            return None
        is_elsewhere = np.ones(len(fit.rows), np.bool_)
        is_elsewhere[max(wrong[0] - 2 * _EDGE_ROWS, 0) : wrong[-1] + 2 * _EDGE_ROWS] = False
        if is_elsewhere.mean() < 0.25 or any(
            each.lacking[is_elsewhere].sum() > _CLEAR * each.total[is_elsewhere].sum()
            for each in (found.lost, found.added)
        ):
            return None
        first, last = fit.rows[wrong[[0, -1]]]
        start_s, end_s = first / ROWS_PER_S, last / ROWS_PER_S
        when = f"from {start_s:.1f} s to {max(end_s, start_s + 0.1):.1f} s"
        if self._heard.sound.between(start_s + 0.1, max(end_s - 0.1, start_s + 0.15)).silent:
            return Resemblance.SILENCE, f"it is that tune, but silent {when}"
        if end_s - start_s > 0.7 and _is_steady(self._heard.outline[first:last]):
            return Resemblance.STUCK, f"it is that tune, but stuck on one note or chord {when}"
        return Resemblance.PASSAGE, f"it is that tune, but differs {when}"

    def _fit(self, alignment: Alignment) -> _Fit:
        heard, recording = self._heard, self._recording
        theirs = follow(heard.outline, recording.outline, alignment)
        rows = rows_within(theirs, len(recording.bands), _EDGE_ROWS)

        def fit_of(one: Analysis, other: Analysis) -> _Fit:
            expected = shifted(other.bands[theirs[rows]], alignment.shift)
            return _Fit(
                alignment, differences(one.bands[rows], expected, one.noise, other.noise), rows
            )

        plain = fit_of(heard, recording)
        if plain.matches or plain.found is None or alignment.likeness < _RELATED:
            return plain
        # Clipping makes new pitches out of a chord's, so the other sound is clipped as much.
        ours = heard.sound.between(*rows[[0, -1]] / ROWS_PER_S)
        stretch = recording.sound.between(*theirs[rows[[0, -1]]] / ROWS_PER_S)
        fits = [plain]
        if (share := _clipped_share(ours)) > _LEAST_CLIPPED:
            fits.append(fit_of(heard, Analysis(_clipped(recording.sound, stretch, share))))
        if (share := _clipped_share(stretch)) > _LEAST_CLIPPED:
            fits.append(fit_of(Analysis(_clipped(heard.sound, ours, share)), recording))
        return min(fits, key=lambda fit: (not fit.matches, sum(fit.shares)))


def _how_moved(alignment: Alignment) -> tuple[Resemblance, str]:
    ways = []
    if not alignment.keeps_key:
        semitones = count(round(abs(alignment.shift) / BANDS_PER_SEMITONE), "semitone")
        ways.append(f"{semitones} too {'high' if alignment.shift > 0 else 'low'}")
    if not alignment.keeps_tempo:
        speed = "fast" if alignment.tempo > 1 else "slow"
        ways.append(f"about {abs(alignment.tempo - 1):.0%} too {speed}")
    resemblance, what = (
        (Resemblance.TEMPO, "at a wrong tempo")
        if alignment.keeps_key
        else (Resemblance.KEY, "in a wrong key")
    )
    return resemblance, f"it seems to be that tune {what}, {' and '.join(ways)}"


def _is_steady(outline: NDArray[np.float32]) -> bool:
    """Whether each fifth of a second is much like the others."""
    smooth = ndimage.uniform_filter1d(outline, ROWS_PER_S // 5, axis=0)
    return bool(np.square(smooth.mean(axis=0)).mean() > _STEADY * np.square(smooth).mean())


def _clipped_share(sound: Sound) -> float:
    if not len(sizes := np.abs(sound.samples)):
        return 0.0
    return float((sizes > 0.97 * np.quantile(sizes, 0.998)).mean())


def _clipped(sound: Sound, part: Sound, share: float) -> Sound:
    """A sound as an input would give it, that clips a share of the samples in a part of it."""

    def coupled(each: Sound) -> NDArray[np.float32]:
        mean = ndimage.uniform_filter1d(each.samples, round(_COUPLING_S * SAMPLE_HZ))
        return np.asarray(each.samples - mean)

    limit = max(float(np.quantile(np.abs(coupled(part)), 1 - share)), 1e-6)
    return Sound((coupled(sound) / limit).clip(-1, 1))
