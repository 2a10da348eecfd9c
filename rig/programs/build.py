"""Makes a Build (a snapshot with its symbols) from a source, and pokes bytes into one."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

from rig.errors import UsageError
from rig.programs.assemble import Assembly, assemble, assemble_own, parse_number, snapshot_of
from rig.programs.external import Assembled, assemble_externally, no_such_option
from rig.programs.symbols import Symbols, bank_and_address, in_bank, value_of
from rig.programs.unset_memory import without
from rig.sources import ASM
from rig.spectrum.snapshot import (
    BANK_BYTES,
    FIXED_BANKS,
    PAGED_START,
    RAM_END,
    RAM_START,
    Snapshot,
    place_of,
)
from rig.userfiles import nearest


@dataclass(frozen=True)
class Build:
    """A snapshot, with the symbols by which it can be patched."""

    snapshot: Snapshot
    symbols: Symbols

    def patched(self, patches: Mapping[str, bytes]) -> "Build":
        """This program with bytes written at some of its symbols."""
        program = self
        for name, data in patches.items():
            bank, address = _symbol(name, self.symbols)
            program = program.written(address, data, name, bank)
        return program

    def written(
        self, address: int, data: bytes, name: str | None = None, bank: int | None = None
    ) -> "Build":
        """This program with bytes written at an address, as the Z80 sees memory when it starts.

        With `bank`, it is as if that bank were paged in.
        """
        if not RAM_START <= address <= RAM_END - len(data):
            place = f"{name} ({address:#06x})" if name else f"{address} ({address:#06x})"
            raise UsageError(
                f"The bytes to write at {place} are not in RAM, "
                f"which is from {RAM_START} to {RAM_END - 1}."
            )
        if bank is not None and bank not in self.snapshot.banks:
            raise UsageError(f"The program runs as a 48K one, so it has no bank {bank}.")
        banks = {number: bytearray(ram) for number, ram in self.snapshot.banks.items()}
        for target, value in enumerate(data, address):
            number, offset = place_of(target, self.snapshot.port_7ffd if bank is None else bank)
            banks[number][offset] = value
        frozen = {number: bytes(ram) for number, ram in banks.items()}
        is_paged_out = address >= PAGED_START and bank != self.snapshot.top_bank
        start = in_bank(bank, address) if bank is not None and is_paged_out else address
        unset = without(self.snapshot.unset, [range(start, start + len(data))])
        return replace(self, snapshot=replace(self.snapshot, banks=frozen, unset=unset))


_SOURCE_SUFFIXES = (".asm", ".s", ".a80", ".z80s", ".z8a", ".src")


def is_source(path: Path) -> bool:
    return path.suffix.lower() in _SOURCE_SUFFIXES


def is_own(source: Path) -> bool:
    """Whether it is one of the rig's own sources."""
    return source.resolve().is_relative_to(ASM)


def assemble_source(
    source: Path, defines: Mapping[str, int] | None, assembler: Sequence[str] | None
) -> Assembled:
    """Assemble a source. `assembler` is the config's, for users' sources only."""
    # An unusable path must raise here, or the assembler would report it as a mistake in the source.
    with suppress(FileNotFoundError):
        source.stat()
    if assembler and not is_own(source):
        return assemble_externally(source, assembler, defines)
    build = build_program(source, defines)
    return Assembled(build.snapshot, build.symbols)


def build_program(source: Path, defines: Mapping[str, int] | None = None) -> Build:
    """Assemble a source with the built-in assembler, for a 48K."""
    if is_own(source):
        assembly = assemble_own(str(source.resolve().relative_to(ASM)), **defines or {})
    else:
        assembly = assemble(source, defines)
    _check_heeded(source, assembly, defines or {})
    return Build(snapshot_of(assembly), assembly.symbols)


def _check_heeded(source: Path, assembly: Assembly, defines: Mapping[str, int]) -> None:
    """Refuse a build option that had no effect, since the wrong build would be tested."""
    for name in defines:
        if name.lower() not in assembly.words:
            raise no_such_option(source, name, assembly.words.intersection(assembly.symbols))


_PLACE = re.compile(r"(?:\s*([0-9]{1,3})\s*:)?([^+]+)(?:\+(.+))?")
Pokes: TypeAlias = Mapping[int | str, int | bytes | Sequence[int]]
"""A place as `locate` takes it; and a byte, or bytes from there on."""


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
        bank, address = locate(place, program.symbols)
        program = program.written(address, bytes_to_poke(place, value), bank=bank)
    return program


class Location(NamedTuple):
    bank: int | None
    """The bank that is meant from C000 up. None for whichever is paged in."""
    address: int


def locate(place: object, symbols: Symbols, verb: str = "poke") -> Location:
    """Read an address, a symbol or `symbol+offset`, perhaps after a 128K's bank: `3:0xC000`.

    `verb` says in messages what was to be done there.
    """
    if isinstance(place, int):
        return Location(None, place)
    if not isinstance(place, str) or not (parts := _PLACE.fullmatch(place)):
        raise UsageError(f"Cannot {verb} {place!r:.60}. Give an address or a symbol.")
    name, offset = parts[2].strip(), parse_number(parts[3] or "0")
    if offset is None:
        raise UsageError(f"Cannot {verb} {place!r:.60}. Only a number can be added to a symbol.")
    number = parse_number(name) if value_of(name, symbols) is None else None
    bank, address = _symbol(name, symbols) if number is None else (None, number)
    if parts[1] is None:
        return Location(bank, address + offset)
    bank, start = int(parts[1]), address - address % BANK_BYTES
    if bank > 7 or start not in (0, PAGED_START, FIXED_BANKS.get(bank)):
        raise UsageError(
            f"Cannot {verb} {place!r:.60}. A bank is from 0 to 7, and an address in it is from "
            "0xC000 to 0xFFFF, or an offset under 0x4000."
        )
    return Location(bank, (start or PAGED_START) + address % BANK_BYTES + offset)


def _symbol(name: str, symbols: Symbols) -> Location:
    if (value := value_of(name, symbols)) is not None:
        return Location(*bank_and_address(value))
    if not symbols:
        cure = " Give its label file with --symbols, or `symbols` in a test."
    else:
        guess = nearest(name, symbols)
        cure = f" Did you mean {guess}?" if guess else ""
    raise UsageError(f"The program has no symbol {name!r:.60}.{cure}")


def bytes_to_poke(place: int | str, value: int | bytes | Sequence[int]) -> bytes:
    try:
        return bytes([value] if isinstance(value, int) else list(value))
    except (TypeError, ValueError):
        raise UsageError(
            f"Cannot poke {value!r:.60} at {place}. A value is from 0 to 255, or a list of those."
        ) from None
