"""A snapshot's registers and ports, in the forms that the receiver's last pieces take."""

from rig.bench.loading.jobs import Job
from rig.bench.loading.receiver import byte, words
from rig.spectrum.models import Model
from rig.spectrum.snapshot import Registers, Snapshot

_AY_SELECT, _AY_WRITE = 0xFFFD, 0xBFFD
_MIXER, _IO_PORT = 7, 14
_SILENT = bytes(0xFF if register in (_MIXER, _IO_PORT) else 0 for register in range(16))
"""With the RS232 lines at rest, as the 128's ROM leaves them."""
_INTERRUPT_MODES = (0x46, 0x56, 0x5E)
_DI, _EI = 0xF3, 0xFB


def early_ay_jobs(snapshot: Snapshot, model: Model, link: str) -> list[Job]:
    """Set every register of the AY that the link can spare."""
    if not model.has_paging and snapshot.ay_registers is None:
        return []
    selected = _IO_PORT if link == "ay" else snapshot.ay_selected
    return [
        Job.ay(register, value, selected)
        for register, value in enumerate(snapshot.ay_registers or _SILENT)
        if link != "ay" or register not in (_MIXER, _IO_PORT)
    ]


def ports_table(snapshot: Snapshot, link: str) -> bytes:
    """The words for RESTORE_AY, where the link has need of it, and then the border's."""
    border = words(snapshot.border << 8)
    if link != "ay":
        return border
    ay = snapshot.ay_registers or _SILENT
    writes = (
        (_AY_WRITE, ay[_IO_PORT]),
        (_AY_SELECT, _MIXER),
        (_AY_WRITE, ay[_MIXER]),
        (_AY_SELECT, snapshot.ay_selected),
    )
    return words(*(port & 0xFF00 | value for port, value in writes)) + border


def finish_operands(registers: Registers, fetches: int) -> dict[str, bytes]:
    """R counts `fetches` more opcodes, in its low seven bits, before the program's first."""
    return {
        "i": byte(registers.i),
        "im": byte(_INTERRUPT_MODES[registers.interrupt_mode]),
        "r": byte(registers.r & 0x80 | (registers.r - fetches) & 0x7F),
    }


def interrupt_opcode(registers: Registers) -> bytes:
    return byte(_EI if registers.interrupts_on else _DI)
