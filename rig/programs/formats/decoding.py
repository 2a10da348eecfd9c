"""Decodes a snapshot with SkoolKit. Check the file first: SkoolKit accepts many damaged ones."""

from dataclasses import replace

from rig.spectrum.models import ZX128
from rig.spectrum.snapshot import BANK_BYTES, Registers, Snapshot

LIMIT_BYTES = 4 * 1024 * 1024
"""The largest size of a file, and of what its compressed parts unpack to."""
_PLUS3_ALL_RAM = 0x01
_DI_AND_EI, _EXTENDED = (0xF3, 0xFB), 0xED
_READ_IFF2 = frozenset({*range(0x45, 0x80, 8), 0x57, 0x5F})
"""After that prefix: every form of RETN and RETI; LD A,I; and LD A,R."""
_STEPS_FOLLOWED = 100_000


class Unusable(Exception):
    """A file cannot be loaded. The message completes a sentence that begins with its name."""


def decode(data: bytes, kind: str, *, paged: bool, has_ay: bool) -> Snapshot:
    # Importing SkoolKit takes a tenth of a second, which writing a .sna should not pay.
    from skoolkit.snapshot import Snapshot as Decoder
    from skoolkit.snapshot import SnapshotError

    try:
        state = Decoder.get(data, kind)
    except SnapshotError as error:
        raise damaged(kind, str(error)) from None
    except IndexError:
        raise damaged(kind, "its compressed memory breaks off") from None
    same = ("pc", "sp", "bc", "de", "hl", "bc2", "de2", "hl2", "ix", "iy", "i", "r")
    if state.im & 3 == 3:
        raise damaged(kind, "there is no interrupt mode 3")
    registers = Registers(
        **{name: getattr(state, name) for name in same},
        af=state.a << 8 | state.f,
        af2=state.a2 << 8 | state.f2,
        interrupt_mode=state.im & 3,
        interrupts_on=bool(state.iff1),
    )
    if paged:
        ram = bytes(state.ram(-1))
        banks = {bank: ram[bank * BANK_BYTES : (bank + 1) * BANK_BYTES] for bank in range(8)}
        snapshot = Snapshot(registers, banks, state.border, state.out7ffd)
    else:
        snapshot = Snapshot.of_48k(registers, bytes(state.ram()), state.border)
    if state.iff2 and not state.iff1 and not _sets_interrupts_first(snapshot):
        raise Unusable(
            "was saved in the routine of a non-maskable interrupt, such as a Multiface's. No load "
            "can restore the interrupt flag that is kept for its RETN. Save it after that."
        )
    if has_ay:
        return replace(snapshot, ay_registers=bytes(state.ay), ay_selected=state.outfffd)
    return snapshot


def _sets_interrupts_first(snapshot: Snapshot) -> bool:
    """Whether a program soon runs DI or EI, before any instruction that reads the flag IFF2."""
    from rig.programs.emulating import HostEmulator

    emulator = HostEmulator(ZX128, snapshot)
    for _ in range(_STEPS_FOLLOWED):
        opcode, second = (emulator.peek(emulator.pc + offset & 0xFFFF) for offset in (0, 1))
        if opcode in _DI_AND_EI:
            return True
        if opcode == _EXTENDED and second in _READ_IFF2:
            break
        emulator.run(emulator.now_t + 1)
    return False


def damaged(kind: str, how: str) -> Unusable:
    return Unusable(f"is a damaged .{kind} snapshot: {how}. Save or copy it again.")


def other_machine(name: str) -> Unusable:
    return Unusable(f"is a snapshot of {name}. Save it from a 48K or a 128K Spectrum.")


def check_plus3_paging(port_1ffd: int) -> None:
    if port_1ffd & _PLUS3_ALL_RAM:
        raise other_machine("a +2A or +3 with RAM in place of its ROM")
