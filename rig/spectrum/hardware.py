"""The ways in which real Spectrums of one model differ, and on which a program may depend."""

import random
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Literal, TypeVar

from pydantic import Field, ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from rig.spectrum.snapshot import BANK_BYTES
from rig.userfiles import StrictModel

IDLE_BUS = 0xFF
"""What the data bus reads when nothing drives it."""

_Byte = Annotated[int, Field(ge=0, le=0xFF)]


def _word_or_byte(value: object, check: ValidatorFunctionWrapHandler) -> object:
    try:
        return check(value)
    except ValidationError:
        raise ValueError("Give `cleared`, `random`, or a byte from 0 to 255.") from None


class Hardware(StrictModel):
    """One machine's traits. The defaults are those of most 48Ks and 128s."""

    board_issue: Literal[2, 3] = 3
    """On issue 2, bit 6 of the keyboard's port follows MIC as well as the speaker."""
    floating_bus: bool = True
    """Whether a port that nothing answers reads the picture's bytes, or else always FF."""
    interrupt_byte: _Byte = IDLE_BUS
    """What is on the bus at an interrupt. IM 2 takes it as the low byte of the vector's address."""
    power_on_ram: Annotated[Literal["cleared", "random"] | _Byte, WrapValidator(_word_or_byte)] = (
        "cleared"
    )
    """What is in the RAM that a tape or a source leaves unset. As a rule, the ROM's zeros."""
    snow: bool = True
    """Whether the picture is disturbed while register I points into contended RAM."""
    ay_phase: Annotated[int, Field(ge=0)] = 0
    """A seed for the phases of the AY's tones and noise. With 0, they all start in step."""

    def unset_bank(self, number: int) -> bytes:
        """A bank in which no program has stored anything. It is the same every time."""
        if self.power_on_ram == "random":
            return _random_bank(number)
        return bytes([0 if self.power_on_ram == "cleared" else self.power_on_ram]) * BANK_BYTES


@cache
def _random_bank(number: int) -> bytes:
    return random.Random(number).randbytes(BANK_BYTES)


USUAL_HARDWARE = Hardware()
_Traits = TypeVar("_Traits", bound=Hardware)


@dataclass(frozen=True)
class HardwareDifference:
    """One departure from the usual machine."""

    name: str
    words: str
    """What it is, in words that follow "it behaves"."""
    machines: str
    """The real machines that have it."""
    traits: Mapping[str, object] = field(default_factory=dict, hash=False)
    """The fields of Hardware that it changes."""
    removes_kempston: bool = False

    def applied_to(self, hardware: _Traits) -> _Traits:
        return hardware.model_copy(update=self.traits)


DIFFERENCES = (
    HardwareDifference(
        "issue-2", "as an issue 2 board would", "early 48Ks and 16Ks", {"board_issue": 2}
    ),
    HardwareDifference(
        "no-floating-bus",
        "as a machine with no floating bus would",
        "the +2A and +3, and many clones",
        {"floating_bus": False},
    ),
    HardwareDifference(
        "no-kempston",
        "as a machine with no Kempston interface would",
        "any Spectrum with nothing plugged in",
        removes_kempston=True,
    ),
    HardwareDifference(
        "interrupt-byte",
        "as a machine with another byte than FF on the bus at an interrupt would",
        "any Spectrum with an interface that drives the bus then, as some for joysticks do",
        {"interrupt_byte": 0x40},
    ),
    HardwareDifference(
        "uncleared-ram",
        "as a machine whose RAM was not cleared would",
        "any Spectrum on which something else has run since its reset, such as a card's menu",
        {"power_on_ram": "random"},
    ),
    HardwareDifference(
        "no-snow",
        "as a machine that has no snow would",
        "the +2A and +3, and most clones",
        {"snow": False},
    ),
)
