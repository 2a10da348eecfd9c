"""The config's `keyboard` section, and what the adapter that it describes can press."""

from collections.abc import Collection
from typing import Self

from pydantic import model_validator

from rig.errors import UsageError
from rig.spectrum.keys import Control, Joy, Joystick, Key
from rig.userfiles import StrictModel, mistake_at
from rig.wires.adapter.protocol import Interface
from rig.wires.adapter.ps2 import LETTERS_AND_DIGITS


class KeyboardSettings(StrictModel):
    """How the adapter is wired to the machine's keyboard, joystick and power."""

    interface: Interface = Interface.MT8808
    relay: bool = False
    """Whether a relay can cut the machine's power."""
    joystick: Joystick | None = None

    def wired(self, key: Control) -> Control:
        """What the Spectrum sees when this is pressed."""
        if isinstance(key, Key):
            return key
        if self.joystick is None:
            raise UsageError(
                f"This bench has no joystick for {key}. Set keyboard.joystick in its config to "
                f"one of {', '.join(Joystick)}."
            )
        return self.joystick.wired(key)

    def check_can_change(self, key: Control, down: Collection[Control]) -> None:
        """Raise UsageError if the machine would not see this key move while others are down."""
        if self.interface is Interface.PS2_UNO and Joy.FIRE in down and key in LETTERS_AND_DIGITS:
            raise UsageError(
                f"A ZX-Uno cannot see {key} go down or come up while JOY_FIRE is held: its fire "
                "is Alt, which hides the letters and digits. Hold the key first, and for longer."
            )

    @model_validator(mode="after")
    def _has_switches_for_its_joystick(self) -> Self:
        if self.joystick is Joystick.KEMPSTON and self.interface is Interface.MT8808:
            raise mistake_at(
                "joystick",
                "An MT8808 has no switches to spare for a Kempston joystick. Fit an MT8816 and set "
                "`interface: mt8816`, or choose a joystick that is keys.",
            )
        return self
