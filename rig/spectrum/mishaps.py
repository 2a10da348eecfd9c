"""What a program can do to a Spectrum that the machine itself shows to be wrong."""

from dataclasses import dataclass, field

from rig.spectrum.snapshot import Snapshot


@dataclass(frozen=True)
class Crash:
    """The end of a program."""

    is_reset: bool
    """Whether it reset the machine. Otherwise it ran a HALT with interrupts off."""
    address: int
    """Of the instruction that did it."""
    frame: int
    snapshot: Snapshot | None = field(default=None, compare=False, repr=False)
    """The machine just before that instruction, when the ROM had not yet cleared anything."""


@dataclass(frozen=True)
class Snow:
    """Register I pointed into contended RAM while the ULA was reading the display."""

    i: int
    address: int | None
    """Of the instruction that set I. None if that is not known, or the program started so."""
    frame: int

    def __str__(self) -> str:
        place = "" if self.address is None else f" by LD I,A at 0x{self.address:04X}"
        return (
            f"Register I is set to 0x{self.i:02X}{place}, and so points into contended RAM. "
            "That puts snow on the picture of a 48K, 128 or +2, and can crash a 128. "
            "Keep I below 0x40, or from 0x80 to 0xBF."
        )
