"""Notices a program that uses a part of a Next or a ZX-Uno which the simulation lacks.

Each part here would change what is seen or heard, so the simulation no longer speaks for the real
machine. Nothing that a 48K or a 128 has is among them.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from rig.errors import BenchFault

Meet: TypeAlias = Callable[[str], None]
"""Told what the program has used, in words that follow "The program used"."""


class Unmodelled(BenchFault):
    """What the machine's picture and sound raise from then on, until it is reset."""

    def __init__(self, what: str) -> None:
        super().__init__(
            f"The program used {what}, which this virtual bench does not model. "
            "Test it on the real machine."
        )
        self.what = what


class _Port(NamedTuple):
    name: str
    address: int
    """With no high byte, only the low one is decoded."""
    active_bits: int = 0xFF
    """A write with none of these leaves the part off."""
    is_read: bool = False
    """Whether a program may also read it, to learn something that the simulation cannot say."""


@dataclass(frozen=True)
class MissingParts:
    """What the simulation lacks of one machine."""

    ports: tuple[_Port, ...]
    register_name: str
    number_port: int
    """It selects a register, whose value is at the next high byte."""
    modelled: frozenset[int]
    """The registers that are modelled, or that do nothing by themselves."""
    at_rest: Mapping[int, int] = field(default_factory=dict)
    """The value that a register has in effect, which a program may therefore write again."""


_SHARED_PORTS = (
    _Port("the Timex video modes", 0xFF, active_bits=0x47),
    _Port("ULAplus", 0xFF3B, is_read=True),
    _Port("the SpecDrum's sound", 0xDF),
)
_NEXT = MissingParts(
    (
        *_SHARED_PORTS,
        _Port("the Next's Layer 2", 0x123B, active_bits=0x07),
        _Port("the Next's DMA", 0x6B),
        _Port("the Next's DMA", 0x0B),
        _Port("the Next's further banks", 0xDFFD, active_bits=0x0F),
        _Port("the Next's clock", 0x113B, is_read=True),
        *(_Port("the Next's timers", port) for port in range(0x183B, 0x2000, 0x100)),
    ),
    "NextReg",
    0x243B,
    modelled=frozenset({0x0B, 0x11, 0x8C, *range(0xB8, 0xBC)}),
    # 3.5 MHz, no other layers, no scrolling, and the ROM in the MMU's first two slots.
    at_rest=dict.fromkeys((0x07, 0x15, 0x26, 0x27, 0x68, 0x69, 0x6B), 0) | {0x50: 0xFF, 0x51: 0xFF},
)
_UNO = MissingParts(
    _SHARED_PORTS,
    "ZX-Uno register",
    0xFC3B,
    modelled=frozenset({0xC6, 0xC7}),
    at_rest={0x40: 0},  # The Radastan mode is off.
)
MISSING_PARTS = {"next": _NEXT, "uno": _UNO}


class MissingPorts:
    """A Peripheral that answers nothing, and reports any use of a part that is missing."""

    def __init__(self, parts: MissingParts, meet: Meet) -> None:
        self._parts = parts
        self._meet = meet
        self._value_port = parts.number_port + 0x100
        self._ports = {each.address: each for each in parts.ports}
        self._read_ports = {each.address: each for each in parts.ports if each.is_read}
        self._register = 0

    def read(self, port: int, now_t: int) -> None:
        if port == self._value_port:
            if self._register not in self._parts.modelled:
                self._meet_register()
        elif port in self._read_ports:
            self._meet_port(self._read_ports[port])

    def write(self, port: int, value: int, now_t: int) -> None:
        parts = self._parts
        if port == parts.number_port:
            self._register = value
        elif port == self._value_port:
            if self._register not in parts.modelled and value != parts.at_rest.get(self._register):
                self._meet_register()
        else:
            part = self._ports.get(port) or self._ports.get(port & 0xFF)
            if part and value & part.active_bits:
                self._meet_port(part)

    def reset(self) -> None:
        self._register = 0

    def _meet_register(self) -> None:
        self._meet(f"{self._parts.register_name} {self._register:02X}")

    def _meet_port(self, part: _Port) -> None:
        self._meet(f"{part.name}, at port {part.address:02X}")
