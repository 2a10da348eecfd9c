"""What decides a run of a program: the machine that it is on, and its keys. Pure."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from rig.spectrum.hardware import USUAL_HARDWARE, Difference, Hardware
from rig.spectrum.models import Model
from rig.spectrum.presses import NO_KEYS, NO_PRESSES, FramePress, Keys, Presses
from rig.spectrum.snapshot import Snapshot

FRAMES_PER_S = 50


@dataclass(frozen=True)
class Setup:
    """A program as it is loaded, and the machine that it is loaded into."""

    snapshot: Snapshot
    model: Model
    hardware: Hardware = USUAL_HARDWARE
    kempston: bool = True
    usr0: bool = False
    """Whether it is loaded in USR 0 mode, which leaves a 48K program free to page."""

    def differing(self, difference: Difference) -> Self:
        kempston = self.kempston and not difference.removes_kempston
        return replace(self, hardware=difference.applied_to(self.hardware), kempston=kempston)


@dataclass(frozen=True)
class Route:
    """Presses from a new load, and for how many frames the program is followed."""

    presses: Presses = NO_PRESSES
    frames: int = 0

    def until(self, frame: int) -> "Route":
        """The part of it before a frame. A key that is down then comes up."""
        begun = (press for press in self.presses if press.down_frame < frame)
        cut = (press._replace(up_frame=min(press.up_frame, frame)) for press in begun)
        return Route(Presses.of(cut), frame)

    def then_idle(self, frames: int) -> "Route":
        return Route(self.presses, self.frames + frames)

    def delayed(self, frames: int, after_frame: int = 0) -> "Route":
        """With all that happens from some frame on made later, or earlier if it is negative."""

        def moved(frame: int) -> int:
            return frame + frames if frame >= after_frame else frame

        presses = (FramePress(key, moved(down), moved(up)) for key, down, up in self.presses)
        return Route(Presses.of(presses), moved(self.frames))


class Trail(NamedTuple):
    """A route that is still being played: each change of the keys, and the frame reached."""

    changes: tuple[tuple[int, Keys], ...] = ()
    frame: int = 0

    @property
    def route(self) -> Route:
        return Route(Presses.of_states((*self.changes, (self.frame, NO_KEYS))), self.frame)

    def leads_to(self, other: "Trail") -> bool:
        """Whether the other is this one, carried on."""
        count = len(self.changes)
        later = other.changes[count][0] if len(other.changes) > count else other.frame
        return later >= self.frame and other.changes[:count] == self.changes
