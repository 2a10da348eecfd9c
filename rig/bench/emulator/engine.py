"""What an emulator bench asks of the machine behind it."""

from collections.abc import Sequence
from typing import Protocol

from rig.spectrum.display import Shades
from rig.spectrum.presses import Keys
from rig.spectrum.snapshot import Snapshot
from rig.spectrum.tape import Block
from rig.wires.boundary import Samples


class ExactFrame(Protocol):
    """One TV frame, exactly. Two that are equal look the same."""

    def shades(self) -> Shades:
        """288 lines of 352 pixels, with the paper at (48, 48)."""
        ...

    def flashed(self) -> Shades | None:
        """The same in FLASH's other phase, which shows even the ink of a blank cell.

        None if only the pixels are known.
        """
        ...


class Engine(Protocol):
    """A Spectrum that runs only when it is told to. Times are T-states since frame 0 began."""

    def start(self, snapshot: Snapshot) -> None:
        """Forget all that has run, and stand at the program's first instruction."""
        ...

    def run_until(self, end_t: int) -> int:
        """Run on, and return the time that was reached."""
        ...

    def set_keys(self, keys: Keys) -> None:
        """Have just these keys, and switches of a Kempston joystick, down from now on."""
        ...

    def check_tape(self) -> None:
        """Raise MissingAbility if it cannot play tapes."""
        ...

    def play_tape(self, blocks: Sequence[Block], start_t: int) -> int:
        """Have these blocks play into EAR from a time on, and return when they will end."""
        ...

    def picture(self) -> ExactFrame:
        """The last frame that has ended."""
        ...

    def sound(self, start_s: float, end_s: float) -> Samples:
        """The sound between two past times. Before the program started, there was none."""
        ...

    def close(self) -> None: ...
