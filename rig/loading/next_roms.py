"""Puts Sinclair's ROMs in a Next's alternative ROM, since NextZXOS's own break some programs."""

from collections.abc import Iterator
from dataclasses import replace

from rig.loading.packets import Packet
from rig.loading.plan import Plan, packet
from rig.loading.receiver import Receiver, byte
from rig.spectrum.models import ZX128, roms_of
from rig.spectrum.snapshot import Snapshot

_WRITE_TO_ROM = (0xD0, 0xE0)
"""The values of NextReg 8C that send writes to each alternative ROM."""
_COPY_S = 0.12
_PAGING_LOCK = 0x20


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
