"""Puts into words where a program is, or where it crashed, on a bench that can see inside."""

from rig.bench.bench import Memory
from rig.programs.formats import snapshot_file
from rig.programs.symbols import Symbols, place_in_words
from rig.spectrum.mishaps import Crash
from rig.spectrum.snapshot import RAM_START, Snapshot

_PAIRS = ("af", "bc", "de", "hl")
_STACK_WORDS = 6


def crash_in_words(crash: Crash, symbols: Symbols) -> str:
    top_bank = crash.snapshot.top_bank if crash.snapshot else 0
    place = place_in_words(crash.address, symbols, top_bank)
    if crash.is_reset:
        return f"The machine reset in frame {crash.frame}, from the instruction at {place}."
    return f"The machine hung in frame {crash.frame}, on a HALT with interrupts off at {place}."


def state_at_failure(memory: Memory, symbols: Symbols) -> tuple[str, bytes]:
    """The registers in words, and a .z80 file. After a crash, they are from just before it."""
    crash = memory.crash
    snapshot = (crash and crash.snapshot) or memory.snapshot()
    place = place_in_words(snapshot.registers.pc, symbols, snapshot.top_bank)
    when = "Just before it crashed, the" if crash and crash.snapshot else "The"
    lines = [f"{when} Z80 was at {place}.", *_registers(snapshot), _stack(snapshot, symbols)]
    return "\n".join(filter(None, lines)), snapshot_file(snapshot, ".z80")


def _registers(snapshot: Snapshot) -> list[str]:
    z80 = snapshot.registers
    main = [f"{pair.upper()} {getattr(z80, pair):04X}" for pair in (*_PAIRS, "ix", "iy", "sp")]
    others = [f"{pair.upper()}' {getattr(z80, f'{pair}2'):04X}" for pair in _PAIRS]
    others += [f"I {z80.i:02X}", f"R {z80.r:02X}", f"IM {z80.interrupt_mode}"]
    others.append("EI" if z80.interrupts_on else "DI")
    if snapshot.paging is not None:
        others.append(f"7FFD {snapshot.paging:02X}")
    return ["  ".join(main), "  ".join(others)]


def _stack(snapshot: Snapshot, symbols: Symbols) -> str:
    """The top of the stack, which often shows who called a routine of the ROM."""
    offset = snapshot.registers.sp - RAM_START
    top = snapshot.ram[offset:][: 2 * _STACK_WORDS] if offset >= 0 else b""
    words = (int.from_bytes(top[at : at + 2], "little") for at in range(0, len(top) - 1, 2))
    places = ", ".join(place_in_words(word, symbols, snapshot.top_bank) for word in words)
    return f"The stack held {places}." if places else ""
