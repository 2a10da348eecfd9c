"""Runs a program with a test's keys on the host's emulator, to see where it goes."""

from collections.abc import Iterator

from rig.programs.emulating import HostEmulator
from rig.programs.presses_file import MOST_FRAMES
from rig.spectrum.presses import NO_KEYS, Presses

_SPARE_FRAMES = 100


def visits(emulator: HostEmulator, address: int, presses: Presses, frames: int) -> Iterator[None]:
    """Run with these keys for so many frames and a little longer. Pause each time at an address."""
    end_frame = min(frames, MOST_FRAMES) + _SPARE_FRAMES
    changes = [change for change in presses.changes if change[0] < end_frame]
    for frame, keys in (*changes, (end_frame, NO_KEYS)):
        while emulator.now_t < (until_t := frame * emulator.model.frame_t):
            if emulator.run(until_t, stop_at=address):
                yield
        emulator.hold(keys)
