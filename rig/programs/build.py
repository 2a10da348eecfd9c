"""A program that is ready to load, and how assembled code becomes one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from rig.errors import UsageError
from rig.programs.assemble import Assembly
from rig.spectrum import system_variables
from rig.spectrum.snapshot import RAM_START, Registers, Segment, Snapshot, place_of
from rig.userfiles import nearest

_RAM_END = 0x10000
_ATTRIBUTES = Segment(0x5800, b"\x38" * 768)
_USUAL_STACK_TOP = 0xFF58
_STACK_BYTES = 128


@dataclass(frozen=True)
class Build:
    """A snapshot, with the symbols by which it can be patched."""

    snapshot: Snapshot
    symbols: Mapping[str, int]
    """By their names in lower case. Only what pyz80 assembled has any."""

    def patched(self, patches: Mapping[str, bytes]) -> "Build":
        """This program with bytes written at some of its symbols."""
        program = self
        for name, data in patches.items():
            program = program.written(self.address_of(name), data, name)
        return program

    def address_of(self, symbol: str) -> int:
        if (address := self.symbols.get(symbol.lower())) is not None:
            return address
        if not self.symbols:
            cure = " Symbols come only from a source that pyz80 builds."
        else:
            guess = nearest(symbol, self.symbols)
            cure = f" Did you mean {guess}?" if guess else ""
        raise UsageError(f"The program has no symbol {symbol!r:.60} to patch.{cure}")

    def written(self, address: int, data: bytes, name: str | None = None) -> "Build":
        """This program with bytes written at an address, as the Z80 sees memory when it starts."""
        if not RAM_START <= address <= _RAM_END - len(data):
            place = f"{name} ({address:#06x})" if name else f"{address} ({address:#06x})"
            raise UsageError(
                f"The bytes to write at {place} are not in RAM, "
                f"which is from {RAM_START} to {_RAM_END - 1}."
            )
        banks = {number: bytearray(bank) for number, bank in self.snapshot.banks.items()}
        for target, value in enumerate(data, address):
            bank, offset = place_of(target, self.snapshot.port_7ffd)
            banks[bank][offset] = value
        frozen = {number: bytes(bank) for number, bank in banks.items()}
        return replace(self, snapshot=replace(self.snapshot, banks=frozen))


def snapshot_of(assembly: Assembly) -> Snapshot:
    """A 48K as BASIC would leave it for RANDOMIZE USR, so that the code may call the ROM."""
    segments = sorted(assembly.segments, key=lambda segment: segment.address)
    _check_places(segments)
    basic, sp = system_variables.after_start_up(_stack_top(segments))
    memory = bytearray(_RAM_END)
    for segment in (_ATTRIBUTES, *basic, *segments):
        memory[segment.address : _end(segment)] = segment.data
    registers = Registers(
        pc=assembly.entry, sp=sp, iy=system_variables.ERR_NR, i=0x3F, interrupts_on=True
    )
    return Snapshot.of_48k(registers, bytes(memory[RAM_START:]))


def _end(segment: Segment) -> int:
    return segment.address + len(segment.data)


def _check_places(segments: Sequence[Segment]) -> None:
    if (first := segments[0].address) < RAM_START:
        raise UsageError(
            f"There is code at {first:#06x}, in the ROM. Use an ORG of 0x4000 or more."
        )
    for lower, upper in pairwise(segments):
        if _end(lower) > upper.address:
            raise UsageError(
                f"The code at {lower.address:#06x} runs into that at {upper.address:#06x}. "
                "Move one ORG."
            )
    if (excess := _end(segments[-1]) - _RAM_END) > 0:
        raise UsageError(f"The code runs {excess} bytes past the end of memory. Lower its ORG.")


def _stack_top(segments: Sequence[Segment]) -> int:
    """Choose the stack's place: under some code, since unlisted variables tend to follow it."""
    for top in (_USUAL_STACK_TOP, *(segment.address for segment in segments), _RAM_END):
        bottom = top - _STACK_BYTES
        clear = all(_end(segment) <= bottom or segment.address >= top for segment in segments)
        if clear and bottom >= system_variables.END:
            return top
    raise UsageError(
        f"The code leaves no room for a stack. Keep {_STACK_BYTES} bytes free, "
        f"above {system_variables.END:#06x}."
    )
