"""The config's `loader` section, with the kinds of boot and link that it chooses between."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from rig.spectrum.keys import parse_chords
from rig.spectrum.models import Model
from rig.userfiles import StrictModel, mistake_at

BootName = Literal["tape", "dot"]

LinkName = Literal["ay", "next", "uno", "keys"]

LONGEST_WAIT_S = 60
_Seconds = Annotated[float, Field(ge=0, le=LONGEST_WAIT_S)]


@dataclass(frozen=True)
class BootKind:
    """One way to start the receiver. Its code is the file of that name in asm/receiver/."""

    goal: str
    """What the boot's keys start."""
    suspects: str
    """What to check if the receiver does not start."""
    from_card: bool
    """Whether firmware runs the receiver from a card, in DivMMC RAM. If not, it comes by tape."""
    startup_s: float
    """The wait before a config's own `loader.steps`, unless it gives `loader.startup_s`."""


BOOTS: Mapping[BootName, BootKind] = {
    "tape": BootKind(
        "the tape loader",
        "the reset wire, the keyboard and the EAR lead",
        from_card=False,
        startup_s=0.0,
    ),
    "dot": BootKind(
        "the dot command",
        "the reset wire, the keyboard, and that `rig card` has written the card",
        from_card=True,
        startup_s=4.0,
    ),
}


@dataclass(frozen=True)
class LinkKind:
    """The speeds, framing and wiring of one kind of link. Its code is in asm/receiver/links/."""

    number: int
    """The value of LINK in asm/receiver/common.asm."""
    bauds: tuple[int, ...] = ()
    """The first is the default. A link that is not serial has none."""
    stop_bits: int = 1
    """The fewest that the receiver can keep up with."""
    one_stop_bit_baud: int | None = None
    """For a link that needs two stop bits, the fastest rate at which one will do."""
    uses_ay: bool = False
    is_gapped: bool = False
    """Whether an idle byte follows each byte, to pass while the UART is deaf."""
    largest_packet_bytes: int | None = None
    slower: str = "a lower loader.baud"
    """What to try when packets are lost."""
    wiring: str = ""


LINKS: Mapping[LinkName, LinkKind] = {
    "ay": LinkKind(
        0,
        bauds=(57600, 19200, 9600),
        stop_bits=2,
        one_stop_bit_baud=19200,
        uses_ay=True,
        wiring="the computer's TX goes to pin 2 of the RS232 socket, and its RX to pin 3",
    ),
    "next": LinkKind(
        1,
        bauds=(230400, 115200, 57600),
        # At the top rate the Z80 falls behind by a tenth, which the FIFO has to hold.
        largest_packet_bytes=2048,
        wiring="the computer's TX goes to the Next's RX, and its RX to the Next's TX",
    ),
    "uno": LinkKind(
        2,
        bauds=(115200,),
        is_gapped=True,
        slower="loader.stop_bits: 2",
        wiring="the computer's TX goes to the ZX-Uno's RX, and its RX to the ZX-Uno's TX",
    ),
    "keys": LinkKind(3),
}


class BootStep(StrictModel):
    """One thing to do between the reset and the receiver's start."""

    keys: str | None = None
    """Keys to type, as in `J SYMBOL+P SYMBOL+P ENTER`."""
    wait_s: _Seconds | None = None

    @field_validator("keys")
    @classmethod
    def _are_keys(cls, keys: str | None) -> str | None:
        parse_chords(keys or "")
        return keys

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if (self.keys is None) == (self.wait_s is None):
            raise ValueError("A step has either `keys` or `wait_s`. Give each a step of its own.")
        return self


class LoaderSettings(StrictModel):
    """A bench's `loader` section."""

    boot: BootName = "tape"
    link: LinkName = "ay"
    port: str | None = None
    baud: int | None = None
    stop_bits: Literal[1, 2] | None = None
    nibble_us: Annotated[int, Field(ge=24, le=250)] = 44
    """The least time that each nibble takes on the `keys` link."""
    tape: Literal["quick", "standard"] = "quick"
    startup_s: _Seconds | None = None
    """How long firmware, such as esxDOS, holds the machine after a reset before the ROM starts."""
    steps: tuple[BootStep, ...] | None = None
    """The waits and keys to use in place of the machine's usual ones."""
    roms: Literal["sinclair", "nextzxos"] = "sinclair"
    """The ROMs that a program runs on, on a Next."""

    @model_validator(mode="after")
    def _suits_the_link(self) -> Self:
        bauds = self.link_kind.bauds
        for key in ("baud", "stop_bits"):
            if not self.is_serial and getattr(self, key) is not None:
                raise mistake_at(key, "The `keys` link is not serial: nibble_us sets its speed.")
        if self.baud is not None and self.baud not in bauds:
            choices = ", ".join(map(str, bauds))
            raise mistake_at("baud", f"The `{self.link}` link runs at {choices}, not {self.baud}.")
        if self.line_stop_bits < self.link_kind.stop_bits:
            raise mistake_at(
                "stop_bits", f"The `{self.link}` link needs two, to store each byte in."
            )
        return self

    @property
    def boot_kind(self) -> BootKind:
        return BOOTS[self.boot]

    @property
    def link_kind(self) -> LinkKind:
        return LINKS[self.link]

    @property
    def is_serial(self) -> bool:
        return bool(self.link_kind.bauds)

    @property
    def line_baud(self) -> int:
        """The serial link's rate, or 0 on the `keys` link."""
        return self.baud or next(iter(self.link_kind.bauds), 0)

    @property
    def line_stop_bits(self) -> int:
        return self.stop_bits or self.link_kind.stop_bits

    @property
    def byte_s(self) -> float:
        """The time that a byte takes on a serial link's wire."""
        return (9 + self.line_stop_bits) / self.line_baud

    @property
    def wait_before_steps_s(self) -> float:
        return self.boot_kind.startup_s if self.startup_s is None else self.startup_s

    def check_fits(self, model: Model, ps2: bool) -> None:
        """Raise ValueError unless the link can work on this machine and keyboard."""
        if self.link_kind.uses_ay and not model.has_paging:
            raise ValueError("A 48K has no RS232 socket for the `ay` link. Use `link: keys`.")
        if not self.is_serial and ps2:
            raise ValueError("The `keys` link needs a crosspoint switch. Over PS/2, use a UART.")
