"""Turns assembled code into a snapshot that starts it."""

from rig.spectrum.assemble import Assembly
from rig.spectrum.snapshot import RAM_START, Registers, Snapshot


def snapshot_of(assembly: Assembly) -> Snapshot:
    memory = bytearray(0x10000)
    memory[0x5800:0x5B00] = b"\x38" * 768
    for segment in assembly.segments:
        memory[segment.address : segment.address + len(segment.data)] = segment.data
    registers = Registers(pc=assembly.entry, sp=0xFF58, iy=0x5C3A, i=0x3F, interrupts_on=True)
    return Snapshot.of_48k(registers, bytes(memory[RAM_START:]))
