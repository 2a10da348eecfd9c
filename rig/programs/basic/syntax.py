"""Has the 48K ROM check the syntax of a line, as it does when one is entered."""

import re
import struct
from collections.abc import Sequence
from dataclasses import replace

from rig.programs.basic.tokens import PLAY, SPECTRUM, Token
from rig.programs.emulating import Emulator, set_registers
from rig.programs.tapes.starting import after_typing
from rig.spectrum.models import ZX48
from rig.spectrum.system_variables import ERR_NR

_CALL_LINE_SCAN, _AFTER_LINE_SCAN = 0x12B4, 0x12B7
_ERR_SP, _E_LINE, _WORKSP = 0x5C3D, 0x5C59, 0x5C61
_NO_ERROR = 0xFF
_PATIENCE_T = 30 * ZX48.clock_hz
_OF_OTHER_ROMS = re.compile(rb"[\xcf-\xd3]|[\xd5\xd6\xef\xf8][*!]")
"""CAT, FORMAT, MOVE, ERASE and OPEN, and the `*` and `!` forms of LOAD and its kin."""


class SyntaxChecker:
    def __init__(self) -> None:
        self._basic = after_typing('LOAD ""\n', ZX48)
        self._emulator = Emulator(ZX48, self._basic)

    def takes(self, tokens: Sequence[Token]) -> bool:
        """Whether the editor would take the line. One for a 128 or a disk system always passes."""
        outside_strings = b"".join(token.typed for token in tokens if len(token.typed) == 1)
        if _OF_OTHER_ROMS.search(outside_strings) or {PLAY, SPECTRUM} & set(outside_strings):
            return True
        # An ENTER in a string, which only an escape can put there, would end the line early.
        line = b"".join(token.typed for token in tokens).replace(b"\r", b" ") + b"\r\x80"
        emulator, word = self._emulator, struct.Struct("<H")
        emulator.banks[5][:] = self._basic.banks[5]
        (start,), (stack,) = (word.unpack_from(emulator.memory(), at) for at in (_E_LINE, _ERR_SP))
        emulator.write(start, line)
        # WORKSP, STKBOT and STKEND: the workspace and the calculator's stack are empty.
        emulator.write(_WORKSP, word.pack(start + len(line)) * 3)
        registers = replace(self._basic.registers, pc=_CALL_LINE_SCAN, sp=stack + 2)
        set_registers(emulator.state, registers)
        emulator.run(emulator.now_t + _PATIENCE_T, _AFTER_LINE_SCAN)
        return emulator.memory()[ERR_NR] == _NO_ERROR
