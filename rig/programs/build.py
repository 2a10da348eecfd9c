"""Makes a Build (a snapshot with its symbols) from a source, and pokes bytes into one."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from rig.errors import UsageError
from rig.programs.assemble import Assembly, assemble, assemble_own, parse_number, snapshot_of
from rig.programs.external import assemble_externally
from rig.sources import ASM
from rig.spectrum.snapshot import RAM_END, RAM_START, Snapshot, place_of
from rig.userfiles import nearest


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
        if not RAM_START <= address <= RAM_END - len(data):
            place = f"{name} ({address:#06x})" if name else f"{address} ({address:#06x})"
            raise UsageError(
                f"The bytes to write at {place} are not in RAM, "
                f"which is from {RAM_START} to {RAM_END - 1}."
            )
        banks = {number: bytearray(bank) for number, bank in self.snapshot.banks.items()}
        for target, value in enumerate(data, address):
            bank, offset = place_of(target, self.snapshot.port_7ffd)
            banks[bank][offset] = value
        frozen = {number: bytes(bank) for number, bank in banks.items()}
        return replace(self, snapshot=replace(self.snapshot, banks=frozen))


_SOURCE_SUFFIXES = (".asm", ".s", ".a80", ".z80s", ".z8a", ".src")


def is_source(path: Path) -> bool:
    return path.suffix.lower() in _SOURCE_SUFFIXES


def build_program(
    source: Path, defines: Mapping[str, int] | None = None, assembler: Sequence[str] | None = None
) -> Build:
    """Assemble a source. `assembler` is the config's, for users' sources only."""
    # Check the path first, or the assembler would report it as a mistake in the source.
    with suppress(FileNotFoundError):
        source.stat()
    is_own = source.resolve().is_relative_to(ASM)
    if assembler and not is_own:
        if defines:
            raise UsageError(
                f"Build options go only to pyz80. Give {assembler[0]} its own, "
                "in the config's `assembler`."
            )
        return Build(assemble_externally(source, assembler), {})
    if is_own:
        assembly = assemble_own(str(source.resolve().relative_to(ASM)), **defines or {})
    else:
        assembly = assemble(source, defines)
    _check_heeded(source, assembly, defines or {})
    return Build(snapshot_of(assembly), assembly.symbols)


def _check_heeded(source: Path, assembly: Assembly, defines: Mapping[str, int]) -> None:
    """Refuse a build option that had no effect, since the wrong build would be tested."""
    for name, value in defines.items():
        if name.lower() not in assembly.words:
            guess = nearest(name, assembly.words.intersection(assembly.symbols))
            cure = f"Did you mean {guess.upper()}?" if guess else "Check its spelling."
            raise UsageError(f"{source} has no option {name}. {cure}")
        if assembly.symbols[name.lower()] != value:
            raise UsageError(
                f"{source} sets {name} itself. Put that line inside IF defined({name}) == 0."
            )


Pokes: TypeAlias = Mapping[int | str, int | bytes | Sequence[int]]
"""An address, a symbol or `symbol+offset`; and a byte, or bytes from there on."""


def parse_pokes(options: Sequence[str]) -> Pokes:
    """Read `--poke` options, such as `35899=0`, `0x8000=1,2` and `lives=9`."""
    pokes: dict[int | str, list[int]] = {}
    for option in options:
        place, _, written = option.partition("=")
        values = [parse_number(value.strip()) for value in written.split(",")]
        if not place.strip() or None in values:
            raise UsageError(
                f"--poke takes ADDRESS=VALUE, such as 35899=0 or lives=9, not {option!r:.60}."
            )
        pokes[place.strip()] = [value or 0 for value in values]
    return {**pokes}


def poked(program: Build, pokes: Pokes) -> Build:
    if not isinstance(pokes, Mapping):
        raise UsageError(f"Give pokes as {{address: value}}, not {pokes!r:.60}.")
    for place, value in pokes.items():
        program = program.written(_address(program, place), _bytes(place, value))
    return program


def _address(program: Build, place: object) -> int:
    if isinstance(place, int):
        return place
    if not isinstance(place, str) or not (parts := re.fullmatch(r"([^+]+)(?:\+(.+))?", place)):
        raise UsageError(f"Cannot poke {place!r:.60}. Give an address or a symbol.")
    name, offset = parts[1].strip(), parse_number((parts[2] or "0").strip())
    if offset is None:
        raise UsageError(f"Cannot poke {place!r:.60}. Only a number can be added to a symbol.")
    address = None if name.lower() in program.symbols else parse_number(name)
    return (program.address_of(name) if address is None else address) + offset


def _bytes(place: int | str, value: int | bytes | Sequence[int]) -> bytes:
    try:
        return bytes([value] if isinstance(value, int) else list(value))
    except (TypeError, ValueError):
        raise UsageError(
            f"Cannot poke {value!r:.60} at {place}. A value is from 0 to 255, or a list of those."
        ) from None
