"""Works out how often a picture was updated, from frames that came at another rate. No devices.

A video that is at least as fast as the Spectrum shows each of its frames, so the changes can be
counted. A slower one shows at most one change in each of its own.
"""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from rig.errors import BenchFault, MissingAbility

SPECTRUM_HZ = 50
TOLERANCE = 0.03
"""Two rates that differ by no more than this share are the same."""
_MOST_HZ = 50.6
_FAST_ENOUGH_HZ = 49.5
_LONGEST_RUN = 10
"""When so many frames in a row are all new, a slow video may be missing changes between them."""
_MOST_NEW_IF_NOISY = 0.6
"""Above this share of new frames, the rest may well hold changes that noise has hidden."""
_FEW_UNCLEAR = 2
_MOST_LOST = 0.1
MOST_DRIFT = 0.02
"""By how much a video's own rate may seem to vary, if its frames are dated truly."""
_JITTER = 0.15
"""Of the time between frames. A grabber's own dates are far steadier than this."""
_STRETCHES = 4
_FEWEST_IN_A_STRETCH = 5


class UpdateRate:
    """The rate of a recording's updates, and of its frames.

    `changed` says of each frame after the first whether it began an update.
    On noisy video, `unclear` counts the frames in which noise may have hidden an update. `fewest`
    is another count of the updates, if the picture can be read in two ways.
    """

    def __init__(
        self,
        times_s: Sequence[float],
        changed: Sequence[bool],
        unclear: int | None = None,
        fewest: int | None = None,
    ) -> None:
        self._fewest = fewest
        self._unclear = unclear
        self._times_s, self._unevenness_s = _steadied(np.array(times_s))
        self._changed = np.array(changed, bool)
        self._period_s = _period_s(self._times_s)

    @property
    def frames_per_s(self) -> float:
        return 1 / self._period_s

    @property
    def sees_every_frame(self) -> bool:
        """Whether the video is as fast as the Spectrum."""
        return self.frames_per_s >= _FAST_ENOUGH_HZ

    @property
    def seen_per_s(self) -> float:
        """The changes that were seen, with no allowance for any that the video missed."""
        return float(self._changed.sum() / np.ptp(self._times_s))

    @property
    def loss(self) -> BenchFault | None:
        """The fault of a video that lost too many frames, or sent old ones in a rush."""
        came, due = len(self._changed), round(float(np.ptp(self._times_s)) / self._period_s)
        if due - came > _MOST_LOST * due:
            trouble = f"lost {due - came} of {due} frames of a recording"
        elif came - due > 1 + MOST_DRIFT * due:
            trouble = f"gave {came} frames of a recording in the time of {due}"
        elif self._unevenness_s > self._period_s:
            trouble = "gave the frames of a recording in fits and starts"
        else:
            return None
        return BenchFault(
            f"The video {trouble}. Check the grabber's USB lead, and that this computer is not "
            "overloaded."
        )

    def per_s(self) -> float:
        """The updates in a second. Raises if this video cannot tell."""
        if self.loss:
            raise self.loss
        self._refuse_slow_video()
        self._refuse_noisy_video()
        self._refuse_two_readings()
        first, last = self._whole_updates()
        times_s, changes = self._times_s[first : last + 1], int(self._changed[first:last].sum())
        updates, seconds = changes + self._hidden(times_s, changes), float(np.ptp(times_s))
        if updates > _MOST_HZ * seconds + 1:
            raise BenchFault(
                f"The video showed {updates / seconds:.1f} updates a second, more than a Spectrum "
                "can draw, so its frames came unevenly. Check that this computer is not overloaded."
            )
        return updates / seconds

    def require_able_to_show(self, updates_per_s: float) -> None:
        """Refuse to look for a rate that this video cannot show, which no program could meet."""
        is_slow = self.frames_per_s < (1 - MOST_DRIFT) * SPECTRUM_HZ
        if is_slow and updates_per_s >= (1 - MOST_DRIFT) * self.frames_per_s:
            raise MissingAbility(
                f"The video has {self.frames_per_s:.0f} frames a second, too few to measure "
                f"{updates_per_s:g} updates. Use a grabber, and a video.fps, of {SPECTRUM_HZ} or "
                "more."
            )

    def may_have_hidden(self, updates_per_s: float) -> bool:
        """Whether the frames that noise left unclear could make up the rest of a higher rate."""
        unclear_per_s = (self._unclear or 0) / float(np.ptp(self._times_s))
        return self.seen_per_s < updates_per_s <= self.seen_per_s + unclear_per_s

    def is_too_short_to_rule_out(self, updates_per_s: float) -> bool:
        """Whether a rate would fit, were the first or last update dated one video frame out."""
        first, last = self._whole_updates()
        slack = self._period_s / (self._times_s[last] - self._times_s[first])
        return bool(abs(self.per_s() - updates_per_s) < slack * updates_per_s)

    def was_too_quick_for(self, slow: "UpdateRate") -> bool:
        """Whether slow video of the same program gave too low a rate, by missing these updates."""
        gaps_s = np.diff(self._times_s[1:][self._changed])
        too_quick_per_s = (gaps_s < (1 - _JITTER) * slow._period_s).sum() / np.ptp(self._times_s)
        least_per_s = max(TOLERANCE * self.seen_per_s, 1 / float(np.ptp(self._times_s)))
        return bool(min(too_quick_per_s, self.seen_per_s - slow.seen_per_s) > least_per_s)

    def _refuse_slow_video(self) -> None:
        longest = max(
            (len(list(run)) for is_new, run in groupby(self._changed) if is_new), default=0
        )
        if not self.sees_every_frame and longest >= min(_LONGEST_RUN, len(self._changed)):
            highest = self.frames_per_s * (_LONGEST_RUN - 1) / _LONGEST_RUN
            raise MissingAbility(
                f"The picture changed in every frame of the video, which has "
                f"{self.frames_per_s:.0f} a second, so it can measure at most {highest:.1f} "
                f"updates a second. Use a grabber, and a video.fps, of {SPECTRUM_HZ} or more."
            )

    def _refuse_noisy_video(self) -> None:
        if self._unclear is None:
            return
        seen, frames = self._changed.sum(), len(self._changed)
        if not self.sees_every_frame and seen + self._unclear > _MOST_NEW_IF_NOISY * frames:
            raise MissingAbility(
                f"The picture changed in most frames of the video, which has "
                f"{self.frames_per_s:.0f} a second and hides small changes in its noise, so it can "
                f"measure at most {_MOST_NEW_IF_NOISY * self.frames_per_s:.1f} updates a second. "
                f"Use a digital grabber, and a video.fps, of {SPECTRUM_HZ} or more."
            )
        if self._unclear > max(seen, _FEW_UNCLEAR):
            raise MissingAbility(
                "Most of what changed in the picture was too small to tell from the video's noise, "
                "so it cannot measure a rate. Use a digital grabber."
            )

    def _refuse_two_readings(self) -> None:
        seen = int(self._changed.sum())
        if self._fewest is not None and seen - self._fewest > max(TOLERANCE * seen, 1):
            raise MissingAbility(
                f"What moved may be one thing that changed {seen} times, or two that overlap and "
                f"changed {self._fewest} times each. Give a `region` in which something else moves."
            )

    def _whole_updates(self) -> tuple[int, int]:
        """The frames of the first and the last change, if changes go on throughout; else the ends.

        The part of an update at each end would spoil a short recording of a low rate.
        """
        new, frames = np.flatnonzero(self._changed) + 1, len(self._changed)
        if len(new) > 2 and max(new[0], frames - new[-1]) <= np.median(np.diff(new)) + 1:
            return int(new[0]), int(new[-1])
        return 0, frames

    def _hidden(self, times_s: NDArray[np.float64], changes: int) -> float:
        """The updates that lost frames are likely to have held, beyond the one that shows next."""
        gaps_s = np.diff(times_s)
        rate = changes / (len(gaps_s) * self._period_s)
        in_gaps = (rate * gaps_s[gaps_s > 1.5 * self._period_s] - 1).clip(min=0).sum()
        # A frame that is only late leaves a gap too, but hides nothing.
        return float(min(in_gaps, rate * self._period_s * _lost(times_s, self._period_s)))


def _steadied(times_s: NDArray[np.float64]) -> tuple[NDArray[np.float64], float]:
    """The times without their jitter, and how far the video strayed from one pace besides.

    A stream's frames are dated as they arrive, so a long gap between two is seldom a lost frame.
    They are late but never early, so the least late of each stretch show the grabber's pace.
    """
    gaps_s = np.diff(times_s)
    if len(gaps_s) < _STRETCHES * _FEWEST_IN_A_STRETCH or not np.median(gaps_s):
        return times_s, 0.0
    periods = gaps_s / np.median(gaps_s)
    if np.mean(np.abs(periods - periods.round()) > _JITTER) < 1 / 4:
        return times_s, 0.0
    numbers = np.arange(len(times_s))
    late_s = times_s - np.polyval(np.polyfit(numbers, times_s, 1), numbers)
    prompt = [each[late_s[each].argmin()] for each in np.array_split(numbers, _STRETCHES)]
    period_s, first_s = np.polyfit(prompt, times_s[prompt], 1)
    steady_s = first_s + period_s * numbers
    return steady_s, float(np.ptp((times_s - steady_s)[prompt]))


def _period_s(times_s: NDArray[np.float64]) -> float:
    """The time from one frame to the next, when none is lost between them."""
    gaps_s = np.diff(times_s)
    # A late frame makes a long gap and then a short one. Leaving out only the long would mislead.
    is_whole = np.abs(gaps_s / np.median(gaps_s) - 1) < 0.5
    return float(gaps_s[is_whole].mean())


def _lost(times_s: NDArray[np.float64], period_s: float) -> int:
    return max(round(float(np.ptp(times_s)) / period_s) - (len(times_s) - 1), 0)
