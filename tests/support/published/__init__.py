"""Our Ink War, made to behave as the Code198x course's builds do, faults and all.

The sources here stand in for the parts of asm/inkwar/ that differ. They were written from what
those builds show on the screen. What that leaves open is marked "assumed" in them.
"""

from functools import cache
from pathlib import Path

from rig.programs.assemble import assemble
from rig.programs.build import Build
from rig.spectrum.snapshot import RAM_START, Registers, Snapshot

UNITS = range(9, 22)


@cache
def published(unit=13, right_hard=False):
    """With `right_hard`, Hard follows the rules, as it would for a student who had mended it."""
    assert unit in UNITS
    defines = {"UNIT": unit, "RIGHT_HARD": int(right_hard)}
    assembly = assemble(Path(__file__).with_name("main.asm"), defines)
    # As pasmonext writes it: no system variables, and IY and I at 0.
    memory = bytearray(0x10000)
    memory[0x5800:0x5B00] = b"\x38" * 768
    memory[0x8000 : 0x8000 + len(assembly.code)] = assembly.code
    memory[0xFFFC:0xFFFE] = b"\x00\x80"
    registers = Registers(pc=0x8000, sp=0xFFFE, interrupts_on=True)
    return Build(Snapshot.of_48k(registers, memory[RAM_START:]), assembly.symbols)
