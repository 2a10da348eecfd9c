"""Assembles Z80 source with the built-in assembler, and puts the code into a snapshot."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from rig.errors import UsageError
from rig.programs.assembler.dialects import BadStatement
from rig.programs.assembler.passes import Pass
from rig.programs.assembler.statements import SourceFiles
from rig.programs.assembler.tokens import number_in
from rig.programs.paging import names_the_paging_port
from rig.programs.symbols import Symbols, bank_and_address, symbols_of, value_of
from rig.programs.unset_memory import without
from rig.sources import ASM
from rig.spectrum import system_variables
from rig.spectrum.snapshot import PAGED_START, RAM_END, RAM_START, Registers, Segment, Snapshot

_ATTRIBUTES = Segment(0x5800, b"\x38" * 768)
_USUAL_STACK_TOP = 0xFF58
_STACK_BYTES = 128
_DEFINE = re.compile(r"([A-Za-z_][A-Za-z0-9_]*)(?:\s*=\s*(.*))?")


@dataclass(frozen=True)
class Assembly:
    """The code and the symbols that a source assembled to."""

    segments: tuple[Segment, ...]
    """One for each ORG that is followed by any bytes, in the source's order."""
    symbols: Symbols
    words: frozenset[str] = frozenset()
    """Every word of the sources that were read, in lower case."""
    end: int | None = None
    """The address that END names."""

    @property
    def code(self) -> bytes:
        """The segments end to end."""
        return b"".join(segment.data for segment in self.segments)

    @property
    def entry(self) -> int:
        """What END names, or else the label `start`, or else the first byte."""
        choices = (self.end, value_of("start", self.symbols), self.segments[0].address)
        return next(bank_and_address(value)[1] for value in choices if value is not None)


def assemble(source: Path, defines: Mapping[str, int] | None = None) -> Assembly:
    """Assemble a file. Raises UsageError, which names the line."""
    files = SourceFiles(source)
    try:
        first = Pass(files, defines or {})
    except BadStatement as mistake:
        raise UsageError(f"Cannot use that build option (-D): {mistake}.") from None
    first.run()
    second = Pass(files, defines or {}, first)
    second.run()
    second.values.dialects.check()
    if not (segments := second.segments):
        raise UsageError(f"{source} assembles to no bytes. Is it the program's main file?")
    symbols = symbols_of(
        (name, symbol.value.number)
        for name, symbol in second.values.labels.symbols.items()
        if symbol.value and " " not in name
    )
    return Assembly(segments, symbols, frozenset(files.words), second.entry)


@lru_cache(maxsize=64)
def assemble_own(name: str, /, **defines: int) -> Assembly:
    """Assemble one of the rig's own sources, named from asm/, once per process."""
    return assemble(ASM / name, defines)


def parse_number(text: str) -> int | None:
    """A number as any Z80 assembler writes it: 32768, 0x8000, $8000, &8000, 8000h, %101."""
    text = text.strip()
    number = number_in(text.removeprefix("-"))
    return -number if number and text.startswith("-") else number


def parse_defines(texts: Iterable[str]) -> dict[str, int]:
    """Read -D options. A name alone stands for NAME=1."""
    defines = {}
    for text in texts:
        match = _DEFINE.fullmatch(text.strip())
        value = parse_number("1" if match[2] is None else match[2]) if match else None
        if match is None or value is None:
            raise UsageError(f"Cannot read -D {text!r}. Write NAME, NAME=1 or NAME=0x8000.")
        defines[match[1]] = value
    return defines


def snapshot_of(assembly: Assembly) -> Snapshot:
    """Put code into a 48K, set up as for RANDOMIZE USR, so that it may call the ROM."""
    segments = sorted(assembly.segments, key=lambda segment: segment.address)
    _check_places(segments)
    basic, sp = system_variables.after_start_up(_stack_top(assembly, segments))
    memory = bytearray(RAM_END)
    for segment in (_ATTRIBUTES, *basic, *segments):
        memory[segment.address : _end(segment)] = segment.data
    registers = Registers(
        pc=assembly.entry, sp=sp, iy=system_variables.ERR_NR, i=0x3F, interrupts_on=True
    )
    filled = (segment.addresses for segment in (*basic, *segments))
    unset = without([range(system_variables.END, RAM_END)], filled)
    return replace(Snapshot.of_48k(registers, bytes(memory[RAM_START:])), unset=unset)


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
    if (excess := _end(segments[-1]) - RAM_END) > 0:
        raise UsageError(f"The code runs {excess} bytes past the end of memory. Lower its ORG.")


def _stack_top(assembly: Assembly, segments: Sequence[Segment]) -> int:
    """Choose where the stack goes. Just below code is safest, as variables often follow code."""
    below_code = [segment.address for segment in segments]
    tops = [_USUAL_STACK_TOP, *below_code, RAM_END]
    if assembly.end is not None:
        # END is for pasmo's tape, whose loader does CLEAR. The top of memory is then the program's.
        tops = [*below_code, *tops]
    if names_the_paging_port(assembly.code):
        tops = [*(top for top in (*below_code, PAGED_START) if top <= PAGED_START), *tops]
    for top in tops:
        bottom = top - _STACK_BYTES
        clear = all(_end(segment) <= bottom or segment.address >= top for segment in segments)
        if clear and bottom >= system_variables.END:
            return top
    raise UsageError(
        f"The code leaves no room for a stack. Keep {_STACK_BYTES} bytes free, "
        f"above {system_variables.END:#06x}."
    )
