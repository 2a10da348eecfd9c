"""Gives lines of BASIC to the 48K ROM's own editor, which checks them and works out numbers."""

import struct
from dataclasses import replace

from rig.programs.emulating import HostEmulator, set_registers
from rig.programs.tape_loading import after_typing
from rig.spectrum.models import ZX48
from rig.spectrum.system_variables import ERR_NR, ERR_SP

_CALL_LINE_SCAN, _AFTER_LINE_SCAN = 0x12B4, 0x12B7
_E_LINE, _WORKSP = 0x5C59, 0x5C61
_NO_ERROR = 0xFF
_PATIENCE_T = 30 * ZX48.clock_hz
_PRINT = b"\xf5"
_WORD = struct.Struct("<H")


class Editor:
    """A 48K that is given one line after another, as if each had been typed."""

    def __init__(self) -> None:
        self._basic = after_typing('LOAD ""\n', ZX48)
        self._emulator = HostEmulator(ZX48, self._basic)
        self._line_at, self._stack = self._basic.word_at(_E_LINE), self._basic.word_at(ERR_SP)

    def takes(self, typed: bytes) -> bool:
        """Whether the ROM accepts a line's syntax."""
        # An ENTER in a string, which only an escape can put there, would end the line early.
        line, emulator = typed.replace(b"\r", b" ") + b"\r\x80", self._emulator
        emulator.banks[5][:] = self._basic.banks[5]
        emulator.write(self._line_at, line)
        # WORKSP, STKBOT and STKEND: the workspace and the calculator's stack are empty.
        emulator.write(_WORKSP, _WORD.pack(self._line_at + len(line)) * 3)
        registers = replace(self._basic.registers, pc=_CALL_LINE_SCAN, sp=self._stack + 2)
        set_registers(emulator.state, registers)
        has_ended = emulator.run(emulator.now_t + _PATIENCE_T, _AFTER_LINE_SCAN)
        return has_ended and emulator.memory()[ERR_NR] == _NO_ERROR

    def value_of(self, digits: bytes) -> bytes | None:
        """The five bytes that the ROM makes of a number, or None if it is too big."""
        if not self.takes(_PRINT + digits):
            return None
        start = self._line_at + len(_PRINT + digits) + 1
        return self._emulator.memory()[start : start + 5]
