"""The PS/2 codes (set 2) that the FPGA machines take for the Spectrum's keys, by default."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from rig.spectrum.keys import Control, Joy, Key
from rig.wires.adapter import Interface

EXTENDED = 0xE0
"""Goes before some codes. Here it is their high byte."""
BREAK = 0xF0
SELF_TEST_PASSED = 0xAA
ACKNOWLEDGE = 0xFA
RESEND = 0xFE

_LEFT_SHIFT = 0x12
_LEFT_CTRL = 0x14
_RIGHT_CTRL = 0xE014
_LEFT_ALT = 0x11
_DELETE = 0xE071
_MENU = 0xE02F
_F4 = 0x0C

# In the order of Key, a half-row to a line. The two shifts differ by machine.
_CODES = bytes.fromhex(
    "00 1A 22 21 2A"
    "1C 1B 23 2B 34"
    "15 1D 24 2D 2C"
    "16 1E 26 25 2E"
    "45 46 3E 3D 36"
    "4D 44 43 3C 35"
    "5A 4B 42 3B 33"
    "29 00 3A 31 32"
)
PC_CODES: Mapping[Control, int] = {key: code for key, code in zip(Key, _CODES, strict=True) if code}
"""The 38 keys that a PC's keyboard has too."""
UNO_JOYSTICK: Mapping[Control, int] = {
    Joy.RIGHT: 0x74,
    Joy.LEFT: 0x6B,
    Joy.DOWN: 0x72,
    Joy.UP: 0x75,
    Joy.FIRE: _LEFT_ALT,
}
"""Keypad 6, 4, 2 and 8, and Alt. A Next has no keys for its joystick."""
LETTERS_AND_DIGITS = frozenset(PC_CODES) - {Key.SPACE, Key.ENTER}
"""A ZX-Uno's key maps have none of these while Ctrl or Alt is down."""


@dataclass(frozen=True)
class Keymap:
    codes: Mapping[Control, int]
    reset: tuple[int, ...]
    """The chord that resets the machine."""
    cancels: Mapping[int, int] = field(default_factory=dict)
    """After the make of each of these codes comes the break of another."""


_NEXT = Keymap({**PC_CODES, Key.CAPS: _LEFT_SHIFT, Key.SYMBOL: _LEFT_CTRL}, (_F4,))
# The ZX-Uno's built-in map has CAPS only on left Ctrl, and no letters or digits while Ctrl is
# down. A break of right Ctrl clears that flag, and leaves CAPS down. It lets go of SYMBOL too.
_UNO = Keymap(
    {**PC_CODES, **UNO_JOYSTICK, Key.CAPS: _LEFT_CTRL, Key.SYMBOL: _MENU},
    (_RIGHT_CTRL, _LEFT_ALT, _DELETE),
    cancels={_LEFT_CTRL: _RIGHT_CTRL},
)


def keymap_of(interface: Interface) -> Keymap:
    """The codes that the firmware sends over a PS/2 interface."""
    return _NEXT if interface is Interface.PS2_NEXT else _UNO


def frame_bits(byte: int) -> list[int]:
    """Start, eight bits from the lowest, odd parity, stop."""
    return [0, *(byte >> bit & 1 for bit in range(8)), 1 - byte.bit_count() % 2, 1]


def byte_of(bits: list[int]) -> int | None:
    """What a frame holds, or None if it is damaged."""
    byte = sum(bit << place for place, bit in enumerate(bits[1:9]))
    return byte if bits == frame_bits(byte) else None
