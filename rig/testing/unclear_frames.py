"""Follows a question from frame to frame, to tell whether its yes could have gone by unread."""

from collections.abc import Sequence

from rig.bench.bench import Sighting
from rig.screen.unnamed_fonts import Absence
from rig.screen.unreadable import Unreadable, show_the_same

BRIEF_S = 0.25
"""A picture that looks the same after no longer than this has probably been the same meanwhile."""
_SAMPLE_S, _MOST_SAMPLES = 0.37, 30
"""The time is out of step with the usual rates of blinking."""


class SampledAbsences:
    """Keeps what a few of a wait's frames lacked, to look for it in unnamed fonts at the end."""

    def __init__(self) -> None:
        self._samples: dict[int, Sequence[Absence]] = {}

    def add(self, shown_s: float, absences: Sequence[Absence]) -> None:
        self._samples[int(shown_s / _SAMPLE_S)] = absences
        if len(self._samples) > _MOST_SAMPLES:
            self._samples = dict(list(self._samples.items())[::2])

    @property
    def doubt(self) -> Unreadable | None:
        try:
            for absences in reversed(self._samples.values()):
                for each in absences:
                    each.require_in_any_font()
        except Unreadable as unreadable:
            return unreadable
        return None


class UnclearFrames:
    """Is told of each frame whether it could answer the question.

    Frames that could not are excused by a clear one that follows. That holds for a single frame,
    which may be a blend of its neighbours, and for a brief stretch that shows the same picture.
    """

    def __init__(self) -> None:
        self._stretch: list[tuple[Sighting, Unreadable]] = []
        """The first and the last of the frames since the last clear one."""
        self._unexcused: Unreadable | None = None

    def add(self, sighting: Sighting, unreadable: Unreadable | None) -> None:
        if unreadable:
            self._stretch[1:] = [(sighting, unreadable)]
            return
        if len(self._stretch) > 1:
            (first, _), (last, why) = self._stretch
            is_same = show_the_same(last.screen.bitmap, sighting.screen.bitmap, why.doubt.about)
            if not is_same or last.shown_s - first.shown_s > BRIEF_S:
                self._unexcused = why
        self._stretch = []

    @property
    def may_yet_clear(self) -> bool:
        """Whether one clear frame might still excuse all those that were not."""
        if self._unexcused or not self._stretch:
            return False
        return self._stretch[-1][0].shown_s - self._stretch[0][0].shown_s <= BRIEF_S

    @property
    def remaining(self) -> Unreadable | None:
        return self._stretch[-1][1] if self._stretch else self._unexcused
