"""Finds the Next's own opcodes in memory, since the Z80 core would pass over them in silence.

The core cannot report an opcode, and watching every write would make it many times slower. So the
memory is searched once a frame, for places to put breakpoints. A frame in which new ones appeared
is run again on a spare Z80, in case the program made that code and ran it at once.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from rig.spectrum.models import ZX128
from rig.spectrum.snapshot import RAM_START
from rig.virtual.machine.core import takes_paging

if TYPE_CHECKING:
    from z80 import Z80Machine

_PREFIX = 0xED
_IS_Z80N = np.zeros(256, np.bool_)
"""For each byte, whether it makes one of those opcodes after the prefix."""
_IS_Z80N[[0x23, 0x24, *range(0x27, 0x2D), *range(0x30, 0x37), 0x8A, *range(0x90, 0x96)]] = True
_IS_Z80N[[0x98, 0xA4, 0xA5, 0xAC, 0xB4, 0xB7, 0xBC]] = True
_NO_DEVICE = 0xFF


def is_z80n(memory: memoryview, address: int) -> bool:
    return memory[address] == _PREFIX and bool(_IS_Z80N[memory[address + 1 & 0xFFFF]])


class OpcodeFinder:
    """Searches one Z80's memory. `keys` is what port FE gives, by its high byte."""

    def __init__(self, cpu: "Z80Machine", keys: Sequence[int]) -> None:
        self._keys = keys
        self._state = cpu.get_state_view()
        self._ram = np.frombuffer(cpu.memory, np.uint8, offset=RAM_START)
        self._earlier = bytearray(self._state)
        self._is_astray = False
        self._spare = spare = type(cpu)()
        spare.set_input_callback(self._read_port)
        spare.set_output_callback(self._write_port)
        spare.set_get_int_vector_callback(lambda: _NO_DEVICE)
        spare.set_write_callback(lambda _address, _value: None)
        spare.mark_addrs(0, RAM_START, spare.WRITE_MARK)

    def addresses(self) -> set[int]:
        """Where in RAM there are bytes that would be one of those opcodes, if they were run."""
        prefixes = np.flatnonzero(self._ram[:-1] == _PREFIX)
        return set((prefixes[_IS_Z80N[self._ram[prefixes + 1]]] + RAM_START).tolist())

    def ran_unwatched(self, new: set[int]) -> int | None:
        """Which of these new addresses was run since the last call, a frame ago, if any."""
        found = self._run_again(new) if new else None
        self.forget()
        return found

    def forget(self) -> None:
        """Never run again what the Z80 has run so far."""
        self._earlier[:] = self._state

    def _run_again(self, new: set[int]) -> int | None:
        spare, self._is_astray = self._spare, False
        spare.get_state_view()[:] = self._earlier
        for address in new:
            spare.set_breakpoint(address)
        spare.on_handle_active_int()
        spare.ticks_to_stop = ZX128.frame_t
        # A run also ends at each of the library's own frames.
        while spare.ticks_to_stop and spare.pc not in new:
            spare.run()
        for address in new:
            spare.clear_breakpoint(address)
        has_run = spare.pc in new and is_z80n(memoryview(spare.memory), spare.pc)
        return spare.pc if has_run and not (self._is_astray or spare.halted) else None

    # The spare has no devices and no paging. After it needs either, it may not do as the Z80 did.

    def _read_port(self, port: int) -> int:
        self._is_astray |= bool(port & 1)
        return _NO_DEVICE if port & 1 else self._keys[port >> 8]

    def _write_port(self, port: int, _value: int) -> None:
        self._is_astray |= takes_paging(port, paging=0)
