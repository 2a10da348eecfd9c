"""Notices the Next's own opcodes, since the Z80 would pass over them in silence."""

from collections.abc import Mapping

import numpy as np

from rig.spectrum.hardware import Hardware
from rig.spectrum.models import Model
from rig.spectrum.snapshot import RAM_START, banks_in_view
from rig.virtual.machine.contended_core import ContendedCore
from rig.virtual.machine.history import Z80Run
from rig.virtual.machine.ports import Ports
from rig.virtual.machine.simulator import PC, T, takes_paging
from rig.virtual.machine.unmodelled import Meet

_PREFIX = 0xED
_IS_Z80N = np.zeros(256, np.bool_)
"""For each byte, whether it makes one of those opcodes after the prefix."""
_IS_Z80N[[0x23, 0x24, *range(0x27, 0x2D), *range(0x30, 0x37), 0x8A, *range(0x90, 0x96)]] = True
_IS_Z80N[[0x98, 0xA4, 0xA5, 0xAC, 0xB4, 0xB7, 0xBC]] = True


class NextAs128Core(ContendedCore):
    """The Core of a Next that starts as a plain 128. `meet` is told if it runs such an opcode."""

    def __init__(self, model: Model, ports: Ports, hardware: Hardware, meet: Meet) -> None:
        super().__init__(model, ports, hardware, reads_page=False)
        self._meet = meet
        self.watch_writes(self._pause_for_paging)

    def advance(self, end_t: int, stop_at: int | None) -> bool:
        run, self.executed = self._run, set()
        has_arrived = super().advance(end_t, stop_at)
        if opcode := z80n_run_by(self, run, self.executed):
            self._meet(opcode)
        return has_arrived

    def _pause_for_paging(self, port: int, _value: int) -> None:
        """End the run, so that an address stands for one bank throughout it."""
        if takes_paging(port, paging=0):
            self.pause()


def z80n_in_words(opcode: bytes, address: int) -> str | None:
    """Name the two bytes at an address, if they are one of the Next's own opcodes."""
    if len(opcode) == 2 and opcode[0] == _PREFIX and _IS_Z80N[opcode[1]]:
        return f"the Next's own opcode {opcode.hex(' ').upper()}, at {address:04X}"
    return None


def z80n_run_by(core: ContendedCore, run: Z80Run, executed: set[object]) -> str | None:
    """Name such an opcode, if the core has run one at any of these addresses in its latest run."""
    suspects = _addresses_in(run.start.banks, run.start.paging)
    suspects |= _addresses_in(core.z80.banks, run.start.paging)
    for address in sorted(suspects.intersection(executed)):
        # Other code may have lain there when the address was run.
        spare = core.history.replay(run)
        while spare.registers[T] < core.now_t:
            opcode = spare.peek_word(address).to_bytes(2, "little")
            if spare.registers[PC] == address and (words := z80n_in_words(opcode, address)):
                return words
            spare.run(core.now_t, address)
    return None


def _addresses_in(banks: Mapping[int, bytes | memoryview], paging: int) -> set[int]:
    """Where in RAM there are bytes that would be one of those opcodes, if they were run."""
    ram = np.frombuffer(b"".join(banks[number] for number in banks_in_view(paging)), np.uint8)
    prefixes = np.flatnonzero(ram[:-1] == _PREFIX)
    return set((prefixes[_IS_Z80N[ram[prefixes + 1]]] + RAM_START).tolist())
