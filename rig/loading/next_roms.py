"""Puts Sinclair's ROMs in a Next's alternative ROM, since NextZXOS's own break some programs."""

from collections.abc import Iterator
from dataclasses import replace

from rig.errors import BenchFault
from rig.loading.packets import Packet
from rig.loading.plan import Plan, packet
from rig.loading.receiver import Receiver, byte
from rig.programs.emulating import Emulator
from rig.spectrum.firmware_calls import CALL_ADDRESS, call_in
from rig.spectrum.models import ZX128, roms_of
from rig.spectrum.snapshot import Snapshot

_WRITE_TO_ROM = (0xD0, 0xE0)
"""The values of NextReg 8C that send writes to each alternative ROM."""
_COPY_S = 0.12
_PAGING_LOCK = 0x20
_REHEARSAL_S = 2


def refuse_firmware_calls(snapshot: Snapshot) -> None:
    """Raise BenchFault if a program starts by calling NextZXOS, which these ROMs shut out."""
    emulator = Emulator(ZX128, snapshot)
    if emulator.run(_REHEARSAL_S * ZX128.clock_hz, stop_at=CALL_ADDRESS) and (
        call := call_in(emulator.memory(), emulator.snapshot().registers.sp)
    ):
        raise BenchFault(
            f"The program uses {call}, but this bench turns NextZXOS off to give programs "
            "Sinclair's ROMs. On a real Next, set `loader.roms: nextzxos`."
        )


def with_sinclair_roms(plan: Plan, snapshot: Snapshot) -> Plan:
    """The plan, after packets that change the ROMs. They pass through RAM, so they come first."""
    paging = snapshot.port_7ffd
    reachable = [paging >> 4 & 1] if paging & _PAGING_LOCK else [0, 1]
    return replace(plan, parcels=(*_packets(plan.receiver, reachable), *plan.parcels))


def _packets(receiver: Receiver, numbers: list[int]) -> Iterator[Packet]:
    start = receiver["roms"]
    for number in numbers:
        yield packet(receiver, receiver["rom_buffer"], roms_of(ZX128)[number])
        code = receiver.piece("roms", mode=byte(_WRITE_TO_ROM[number]))
        yield replace(packet(receiver, start, code, run=receiver["copy_rom"]), busy_s=_COPY_S)
    yield packet(receiver, start, receiver.piece("roms"), run=receiver["use_roms"])
