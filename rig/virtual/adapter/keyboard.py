"""The twin of firmware/keys.c and ps2.c: presses keys by crosspoint switch, or over PS/2."""

import random
from enum import Enum, auto
from functools import reduce
from operator import or_
from typing import TypeAlias

from rig.spectrum.keys import CONTROLS, Control, Joy, Key
from rig.virtual.adapter.board import Chip, Output, Task, switch_of
from rig.wires.adapter import Interface
from rig.wires.ps2 import (
    ACKNOWLEDGE,
    BREAK,
    EXTENDED,
    RESEND,
    SELF_TEST_PASSED,
    Keymap,
    byte_of,
    frame_bits,
    keymap_of,
)

_HALF_S = 40e-6
_SETUP_S = 15e-6
_BUS_FREE_S = 50e-6
_BYTE_GAP_S = 300e-6
_GIVE_UP_S = 0.05
"""A machine without power holds the clock low for good."""

_SET_LEDS, _ECHO, _CODE_SET, _READ_ID, _SET_RATE, _RESET = 0xED, 0xEE, 0xF0, 0xF2, 0xF3, 0xFF
_REPLIES = {
    _ECHO: bytes([_ECHO]),
    _READ_ID: bytes([ACKNOWLEDGE, 0xAB, 0x83]),
    _RESET: bytes([ACKNOWLEDGE, SELF_TEST_PASSED]),
}

AnyKey: TypeAlias = Control | int
"""A Spectrum's key or joystick switch, or the PS/2 code of a key that only a PC has."""


class Holder(Enum):
    """What holds a switch closed: a step, a move queued for its frame, or a key sent live."""

    STEP = auto()
    QUEUE = auto()
    LIVE = auto()


class BadContact:
    """Picks the presses to lose or double, each with the chance `faults`. The firmware has none."""

    def __init__(self, faults: float, seed: int) -> None:
        self._faults = faults
        self._chance = random.Random(f"keys {seed}")

    def fails(self) -> bool:
        return bool(self._faults) and self._chance.random() < self._faults

    def bounces(self) -> bool:
        """Whether a press that fails is doubled, and not lost."""
        return self._chance.random() < 0.5


class _Outgoing:
    """Bytes that are sent again from the first if the machine cuts one of them short."""

    def __init__(self, data: bytes = b"") -> None:
        self.data = data
        self.sent = 0

    @property
    def pending(self) -> bool:
        return self.sent < len(self.data)


class Ps2Keyboard:
    """Sends scan codes to the machine, and answers its commands."""

    def __init__(self, chip: Chip) -> None:
        self._chip = chip
        self._code = self._reply = _Outgoing()
        self._last_sent = SELF_TEST_PASSED
        self._wants_argument: int | None = None

    @property
    def has_work(self) -> bool:
        """Whether `serve` would do anything."""
        chip = self._chip
        return not chip.machine_pulls_clock and (
            chip.machine_pulls_data or self._reply.pending or self._code.pending
        )

    def announce(self) -> Task[None]:
        yield from self._deliver(bytes([SELF_TEST_PASSED]))

    def key(self, code: int, down: bool) -> Task[None]:
        prefix = [EXTENDED] if code > 0xFF else []
        yield from self._deliver(bytes([*prefix, *([] if down else [BREAK]), code & 0xFF]))

    def serve(self) -> Task[None]:
        """Take a command, or send one byte."""
        if self._chip.machine_pulls_data:
            self._reply = _Outgoing(self._answer((yield from self._receive())))
            if self._code.pending:
                self._code.sent = 0
        else:
            yield from self._chip.spin(_BUS_FREE_S)
            if self._chip.machine_pulls_clock or self._chip.machine_pulls_data:
                return
            outgoing = self._reply if self._reply.pending else self._code
            whole = yield from self._send(outgoing.data[outgoing.sent])
            outgoing.sent = outgoing.sent + 1 if whole else 0
        yield from self._chip.spin(_BYTE_GAP_S)

    def _deliver(self, data: bytes) -> Task[None]:
        self._code = _Outgoing(data)
        give_up_s = self._chip.now_s + _GIVE_UP_S
        while self._code.pending and self._chip.now_s < give_up_s:
            if self.has_work:
                yield from self.serve()
            else:
                yield give_up_s
        self._code = _Outgoing()

    def _send(self, byte: int) -> Task[bool]:
        for bit in frame_bits(byte):
            if not (yield from self._clock_out(bit)):
                return False
        if byte != RESEND:
            self._last_sent = byte
        return True

    def _receive(self) -> Task[int | None]:
        bits = [0]
        for _ in range(10):
            if not (yield from self._clock_out(1)):
                return None
            bits.append(int(not self._chip.machine_pulls_data))
        yield from self._clock_out(0)
        self._chip.set(Output.PS2_DATA, 0)
        byte = byte_of(bits)
        return -1 if byte is None else byte

    def _clock_out(self, bit: int) -> Task[bool]:
        """One clock pulse, unless the machine is holding the clock."""
        chip = self._chip
        chip.set(Output.PS2_DATA, 1 - bit)
        yield from chip.spin(_SETUP_S)
        if chip.machine_pulls_clock:
            chip.set(Output.PS2_DATA, 0)
            return False
        chip.set(Output.PS2_CLOCK, 1)
        yield from chip.spin(_HALF_S)
        chip.set(Output.PS2_CLOCK, 0)
        yield from chip.spin(_HALF_S - _SETUP_S)
        return True

    def _answer(self, byte: int | None) -> bytes:
        """The reply to a byte, which is None if the machine broke off, and negative if damaged."""
        if byte is None:
            return b""
        if byte < 0:
            return bytes([RESEND])
        if byte == RESEND:
            return bytes([self._last_sent])
        command, self._wants_argument = self._wants_argument, None
        if byte < _SET_LEDS:
            if command == _CODE_SET and byte == 0:
                return bytes([ACKNOWLEDGE, 2])
            return bytes([RESEND if command is None else ACKNOWLEDGE])
        if byte in (_SET_LEDS, _CODE_SET, _SET_RATE):
            self._wants_argument = byte
        return _REPLIES.get(byte, bytes([ACKNOWLEDGE]))


class KeyDriver:
    """The keys that are down, and the switches or PS/2 codes that work them."""

    def __init__(self, chip: Chip, ps2: Ps2Keyboard) -> None:
        self.interface = Interface.MT8808
        self.held: list[AnyKey] = []
        """The keys that steps hold, in the order in which they went down."""
        self._closed = dict.fromkeys(Holder, 0)
        self._chip = chip
        self._ps2 = ps2

    @property
    def reset_chord(self) -> tuple[int, ...]:
        return self._keymap.reset if self.interface.is_ps2 else ()

    @property
    def any_down(self) -> bool:
        return bool(self.held) or any(self._closed.values())

    def has(self, number: int) -> bool:
        has_joystick = self.interface is not Interface.MT8808
        return number < len(CONTROLS if has_joystick else Key)

    def use(self, interface: Interface) -> Task[None]:
        """Let go of every key by the old interface, then change to this one."""
        self._closed = dict.fromkeys(Holder, 0)
        self._chip.set(Output.SWITCHES, 0)
        while self.held:
            yield from self.set(self.held[-1], down=False)
        was_ps2, self.interface = self.interface.is_ps2, interface
        if interface.is_ps2 and not was_ps2:
            yield from self._ps2.announce()

    def set(self, key: AnyKey, down: bool) -> Task[None]:
        """Press or release a key, unless it is so already."""
        if down == (key in self.held):
            return
        (self.held.append if down else self.held.remove)(key)
        if isinstance(key, int):
            yield from self._send(key, down)
        elif self._has_code(key):
            yield from self._send(self._keymap.codes[key], down)
        else:
            self.switch(Holder.STEP, key, down)

    def switch(self, holder: Holder, key: Control, down: bool) -> None:
        """Move a key's switch, which is closed for as long as anything holds it."""
        closed, switch = self._closed[holder], switch_of(key)
        self._closed[holder] = closed | switch if down else closed & ~switch
        self._chip.set(Output.SWITCHES, reduce(or_, self._closed.values()))

    @property
    def _keymap(self) -> Keymap:
        return keymap_of(self.interface)

    def _has_code(self, key: Control) -> bool:
        if isinstance(key, Joy):
            return self.interface is Interface.PS2_UNO
        return self.interface.is_ps2

    def _send(self, code: int, down: bool) -> Task[None]:
        yield from self._ps2.key(code, down)
        if down and (cancel := self._keymap.cancels.get(code)):
            yield from self._ps2.key(cancel, down=False)
            if Key.SYMBOL in self.held:
                yield from self._ps2.key(self._keymap.codes[Key.SYMBOL], down=True)
