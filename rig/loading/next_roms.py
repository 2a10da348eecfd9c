"""Puts Sinclair's ROMs in a Next's alternative ROM, since NextZXOS's own break some programs."""

from collections.abc import Iterator
from dataclasses import replace

from rig.errors import BenchFault
from rig.loading.packets import Packet
from rig.loading.plan import Plan, packet
from rig.loading.receiver import Receiver, byte
from rig.programs.code import Instruction, code_reached_from, place_at
from rig.programs.emulating import CpuState, HostEmulator
from rig.programs.rehearsing import visits
from rig.spectrum.firmware_calls import CALL_ADDRESS, call_at, call_in
from rig.spectrum.models import ZX128, roms_of
from rig.spectrum.presses import NO_PRESSES, Presses
from rig.spectrum.snapshot import PAGING_LOCK, Snapshot

_WRITE_TO_ROM = (0xD0, 0xE0)
"""The values of NextReg 8C that send writes to each alternative ROM."""
_COPY_S = 0.12
_KEY_TEST_BYTES = 5
"""A branch that comes so soon after a read of the keys is taken to test one."""


def refuse_firmware_calls(snapshot: Snapshot) -> None:
    """Raise BenchFault if a program soon calls NextZXOS, which Sinclair's ROMs shut out."""
    _rehearse(HostEmulator(ZX128, snapshot), NO_PRESSES, 0)


def refuse_possible_calls(snapshot: Snapshot, presses: Presses, frames: int) -> None:
    """Raise BenchFault if a run with these keys, for so many frames, may have called NextZXOS.

    A Next may take a branch that the host's emulator does not, as when a program tests its machine
    or draws a random number. So a call counts if a branch that was not taken leads to it, unless
    that branch only tests a key.
    """
    emulator, key_tests = HostEmulator(ZX128, snapshot), set[int]()

    def read_port(state: CpuState, port: int) -> int:
        if not port & 1:
            key_tests.add(emulator.pc)
        return emulator.read_port(state, port)

    emulator.connect(read_port)
    emulator.executed = addresses = set[int]()
    _rehearse(emulator, presses, frames)
    memory, banks = emulator.memory(), emulator.snapshot().banks
    ran = {place_at(address, emulator.paging) for address in addresses}
    branches = (Instruction.at(place, banks) for place in ran)
    starts = [
        place
        for branch in branches
        if key_tests.isdisjoint(range(branch.address - _KEY_TEST_BYTES, branch.address))
        for place in branch.successors()
    ]
    for each in code_reached_from(starts, banks, ran):
        if call := call_at(memory, each.address):
            raise _fault(f"may have used {call}")


def _rehearse(emulator: HostEmulator, presses: Presses, frames: int) -> None:
    for _ in visits(emulator, CALL_ADDRESS, presses, frames):
        if call := call_in(emulator.memory(), emulator.sp):
            raise _fault(f"uses {call}")


def _fault(said: str) -> BenchFault:
    return BenchFault(
        f"The program {said}, but this bench turns NextZXOS off to give programs Sinclair's ROMs. "
        "On a real Next, set `loader.roms: nextzxos`."
    )


def with_sinclair_roms(plan: Plan, snapshot: Snapshot) -> Plan:
    """The plan, after packets that change the ROMs. They pass through RAM, so they come first."""
    paging = snapshot.port_7ffd
    reachable = [paging >> 4 & 1] if paging & PAGING_LOCK else [0, 1]
    return replace(plan, parcels=(*_packets(plan.receiver, reachable), *plan.parcels))


def _packets(receiver: Receiver, numbers: list[int]) -> Iterator[Packet]:
    start = receiver["roms"]
    for number in numbers:
        yield packet(receiver, receiver["rom_buffer"], roms_of(ZX128)[number])
        code = receiver.piece("roms", mode=byte(_WRITE_TO_ROM[number]))
        yield replace(packet(receiver, start, code, run=receiver["copy_rom"]), busy_s=_COPY_S)
    yield packet(receiver, start, receiver.piece("roms"), run=receiver["use_roms"])
