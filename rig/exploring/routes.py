"""What decides a run of a program: the machine that it is on, and its keys. Pure."""

import struct
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, Self

from rig.spectrum.hardware import USUAL_HARDWARE, Hardware, HardwareDifference
from rig.spectrum.keys import CONTROLS
from rig.spectrum.models import Model
from rig.spectrum.presses import NO_KEYS, NO_PRESSES, FramePress, Keys, Presses
from rig.spectrum.snapshot import Snapshot

FRAMES_PER_S = 50
_CHANGE = struct.Struct("<IQ")


@dataclass(frozen=True)
class Setup:
    """A program as it is loaded, and the machine that it is loaded into."""

    snapshot: Snapshot
    model: Model
    hardware: Hardware = USUAL_HARDWARE
    kempston: bool = True
    usr0: bool = False
    """Whether it is loaded in USR 0 mode, which leaves a 48K program free to page."""
    has_plus2a_ports: bool = False
    """Whether it pages only for a port that a +2A takes for 7FFD. No bench is like this."""

    def differing(self, difference: HardwareDifference) -> Self:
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
    """A route that is still being played."""

    changes: bytes = b""
    """Each frame at which the keys changed, and a bit for each. Many long trails are kept."""
    frame: int = 0

    @property
    def route(self) -> Route:
        states = ((frame, _keys_of(bits)) for frame, bits in _CHANGE.iter_unpack(self.changes))
        return Route(Presses.of_states((*states, (self.frame, NO_KEYS))), self.frame)

    @property
    def keys(self) -> Keys:
        """Those that are down at its end."""
        if not self.changes:
            return NO_KEYS
        return _keys_of(_CHANGE.unpack(self.changes[-_CHANGE.size :])[1])

    def then(self, frame: int, keys: Keys) -> "Trail":
        change = _CHANGE.pack(frame, sum(1 << key.value for key in keys))
        return Trail(self.changes + change, frame)

    def leads_to(self, other: "Trail") -> bool:
        """Whether the other is this one, carried on."""
        rest = other.changes[len(self.changes) :]
        later = _CHANGE.unpack_from(rest)[0] if rest else other.frame
        return later >= self.frame and other.changes.startswith(self.changes)


@lru_cache(maxsize=4096)
def _keys_of(bits: int) -> Keys:
    return frozenset(key for key in CONTROLS if bits >> key.value & 1)
