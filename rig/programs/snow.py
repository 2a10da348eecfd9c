"""Foresees snow, for a bench that cannot look inside its machine."""

from skoolkit import simutils as index

from rig.programs.emulating import HostEmulator
from rig.spectrum.mishaps import Snow
from rig.spectrum.models import Model
from rig.spectrum.snapshot import Snapshot, is_contended

_REHEARSED_FRAMES = 150


def rehearsed_snow(snapshot: Snapshot, model: Model) -> Snow | None:
    """The snow that a program makes in its first seconds, with no key pressed."""
    emulator = HostEmulator(model, snapshot)
    for frame in range(_REHEARSED_FRAMES):
        emulator.run_by_ear((), 0, frame * model.frame_t + model.frame_t // 2, None)
        if is_contended((i := emulator.state[index.I]) << 8, emulator.paging):
            return Snow(i, None, frame)
    return None
