"""A paused frame, with what the program showed and played on either side of it. Pure.

Lengths of time are in frames, of which there are 50 to a second.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from rig.hearing.sound import Sound
from rig.screen.font import Font
from rig.screen.layers import in_fonts
from rig.screen.screen import Screen
from rig.spectrum.presses import Presses
from rig.testing.matching import VideoTraits
from rig.vision.golden.files import Golden

FRAMES_BEFORE, FRAMES_AFTER = 60, 130
"""How far a moment reaches. That leaves room for a few checks of it, one after another."""
CLIP_FRAMES = 500
"""How far back a sound can be checked."""
CLIP_MARGIN = 40
"""Extra frames of sound to keep at each end of a clip, since a bench's delay varies."""
DRIFT_FRAMES = 20
"""How far a replay that keeps time by the clock may be ahead of the recording, or behind it."""
_FIRST_FRAME = 10
"""A load through wires has returned by then."""
_AFTER_KEYS = 12
"""`press_timed` returns within this many frames of its last key coming up."""


class Seen(NamedTuple):
    frame: int
    screen: Screen


class Clip(NamedTuple):
    """Some sound, and the frames that it lasts from and to."""

    first_frame: int
    end_frame: int
    sound: Sound

    def between(self, first_frame: int, end_frame: int) -> "Clip":
        """As much of it as lies between two frames."""
        first, end = np.clip([first_frame, end_frame], self.first_frame, self.end_frame).tolist()
        per_frame = len(self.sound.samples) / max(self.end_frame - self.first_frame, 1)
        kept = slice(*(round((frame - self.first_frame) * per_frame) for frame in (first, end)))
        return Clip(first, max(first, end), Sound(self.sound.samples[kept]))


NO_CLIP = Clip(0, 0, Sound(np.zeros(0, np.float32)))


@dataclass(frozen=True, eq=False)
class Moment:
    frame: int
    seen: tuple[Seen, ...]
    """Each legible frame, in order. The paused one is among them."""
    golden: Golden
    """Of the paused frame."""
    clip: Clip
    fonts: tuple[Font, ...]
    video: VideoTraits
    timed_presses: Presses | None
    """The keys so far, if they are kept by time. A replay cannot watch while it presses those."""

    @cached_property
    def screen(self) -> Screen:
        """The paused frame, read in the fonts."""
        paused = next(screen for frame, screen in self.seen if frame == self.frame)
        return in_fonts(paused, self.fonts)

    @property
    def first_start(self) -> int:
        """The first frame in which a replay could begin to watch or listen."""
        if self.timed_presses:
            return self.timed_presses.end_frame + _AFTER_KEYS
        return _FIRST_FRAME

    @property
    def has_every_frame(self) -> bool:
        """Whether each frame was seen exactly, and will be the same in a replay."""
        return self.video.exact and self.timed_presses is None

    @property
    def drift(self) -> int:
        return 0 if self.timed_presses is None else DRIFT_FRAMES

    def sound_to_check(self) -> Clip:
        """The sound up to the paused frame, from as early as a replay could listen."""
        return self.clip.between(max(self.frame - CLIP_FRAMES, self.first_start), self.frame)

    def starts(self, holds: Callable[[Seen], bool], stay_frames: int, step_frames: int) -> range:
        """The frames in which a replay could begin a check of something in the paused frame.

        The thing must hold for `stay_frames` from then, and its step may take `step_frames`.
        """
        earlier = (each for each in reversed(self.seen) if each.frame <= self.frame)
        later = (each for each in self.seen if each.frame >= self.frame)
        before, after = (list(takewhile(holds, way)) for way in (earlier, later))
        if not (before and after):
            return range(0)
        last = after[-1].frame - stay_frames - self.drift
        if self.timed_presses is not None:
            # The next key may come as soon as this moment has ended.
            last = min(last, self.seen[-1].frame - step_frames)
        return range(max(before[-1].frame, self.first_start), last + 1)
