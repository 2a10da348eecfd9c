"""Follows a program with presses on a bench, beside the reference, until their pictures differ."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pydantic import InstanceOf

from rig.bench.bench import Sighting
from rig.bench.health import BenchUse
from rig.bench.reference.machines import Reference
from rig.bench.reference.running import ReferenceRun
from rig.evidence.settled import SettledScreen
from rig.programs.program import Program
from rig.screen.screen import Screen
from rig.spectrum.cells import Flags
from rig.testing.matching import Matcher, Misfit, Picture, VideoTraits, frames_of
from rig.testing.outcome import Answer, Outcome
from rig.testing.step import Context, Step

_KEPT_PICTURES = 100
_AFTERWARDS_FRAMES = 125
"""A difference is followed for so long, to see a reset and to tell one cause from another."""
_RESET_SHOWS_S = 2.0
_CHECKED_FRAMES = 250


@dataclass(frozen=True)
class Followed:
    """What a bench showed."""

    misfit: Misfit | None
    pictures: Sequence[Picture]
    """The last, which include those round about any misfit."""
    video: VideoTraits
    lost: Sequence[int]
    """The addresses that the load lost."""
    unclear: Flags
    """The cells that could seldom be compared."""
    reference_reset: int | None
    """The frame in which the reference reset, if that ended the comparison."""

    def fits(self, run: ReferenceRun) -> bool:
        """Whether these pictures could be of another machine's run."""
        matcher = Matcher(run, self.video, self.lost)
        for picture in self.pictures:
            matcher.add(picture)
            if matcher.misfit or matcher.reference_reset is not None:
                break
        return matcher.misfit is None


class Follow(Step[Followed]):
    """Fail at the first picture that the reference never drew at about its time."""

    reference: InstanceOf[Reference]
    program: InstanceOf[Program]
    """As the reference loads it."""
    end_frame: int

    def run(self, context: Context) -> Outcome[Followed]:
        watch = _Watch(context, ReferenceRun(self.reference, self.program), self.end_frame)
        watched = context.viewer.watch(watch.has_seen_enough, math.inf)
        matcher, followed = watch.matcher, watch.followed()
        if followed.reference_reset is not None:
            context.sleep_until(context.bench.clock.now_s() + _RESET_SHOWS_S)
        state = replace(context.state, counts_frames=True)
        outcome = Outcome(value=followed, state=state, use=BenchUse(looks=1))
        if misfit := matcher.misfit:
            said = f"The reference never drew the picture of frame {misfit.picture.frame}."
            return replace(outcome, answer=Answer.NOT_MET, said=said, sighting=watch.first_wrong)
        if doubt := matcher.doubt:
            said = f"It cannot be told whether the bench kept to the reference. {doubt}"
            return replace(outcome, answer=Answer.CANNOT_TELL, said=said, sighting=watched.sighting)
        said = f"Kept to the reference until frame {followed.pictures[-1].frame}."
        return replace(outcome, said=said, sighting=watched.sighting, given=watched.given)


class _Watch:
    """Dates each picture by its frames, and shows it to a Matcher."""

    def __init__(self, context: Context, reference: ReferenceRun, end_frame: int) -> None:
        self._video = VideoTraits.of(context.bench.video)
        self._lost = context.state.lost
        self.matcher = Matcher(reference, self._video, self._lost)
        self.first_wrong: Sighting | None = None
        self._context = context
        self._end_frame = end_frame
        self._before: deque[Picture] = deque(maxlen=_KEPT_PICTURES)
        self._after: list[Picture] = []
        self._last: tuple[Screen, SettledScreen] | None = None
        self._checked_frame = 0

    def followed(self) -> Followed:
        pictures = (*self._before, *self._after)
        misfit, unclear = self.matcher.misfit, self.matcher.mostly_unclear
        reset = self.matcher.reference_reset
        return Followed(misfit, pictures, self._video, self._lost, unclear, reset)

    def has_seen_enough(self, sighting: Sighting) -> bool:
        if (picture := self._dated(sighting)) is None:
            return False
        if misfit := self.matcher.misfit:
            self._after.append(picture)
            return picture.frame >= misfit.picture.frame + _AFTERWARDS_FRAMES
        self._before.append(picture)
        self.matcher.add(picture)
        if self.matcher.reference_reset is not None:
            return True
        if self.matcher.misfit:
            self.first_wrong = sighting
        if picture.frame >= self._checked_frame + _CHECKED_FRAMES:
            self._checked_frame = picture.frame
            self._context.bench.frames.check()
            self._context.progress("Following", min(picture.frame / self._end_frame, 1))
        is_over = picture.frame >= self._end_frame and not self.matcher.misfit
        return is_over and not self.matcher.is_suspicious

    def _dated(self, sighting: Sighting) -> Picture | None:
        """A picture with its frames. None if it may be from before the program started."""
        frame, first, last = frames_of(sighting, self._context.bench)
        if first < 0:
            return None
        if self._last is None or self._last[0] is not sighting.screen:
            self._last = sighting.screen, SettledScreen.of(sighting.screen)
        return Picture(self._last[1], frame, first, last)
