"""A program's symbols: how they are named, and the files in which other tools list them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TypeAlias

from rig.errors import UsageError
from rig.programs.assembler.tokens import number_in
from rig.spectrum.snapshot import BANK_BYTES, FIXED_BANKS, PAGED_START, RAM_END, RAM_START
from rig.userfiles import printable, read_text

Symbols: TypeAlias = Mapping[str, int]
"""By their names in lower case, but for names that only their case tells apart."""

LIMIT_BYTES = 8 * 1024 * 1024
_IN_A_BANK = 1 << 40
"""Marks a value that has a bank's number above its 16 bits of address."""
_BANKS = 8
_FURTHEST = 1024
"""A symbol that is further before an address says nothing about it."""

_EQU = re.compile(r"([^\s:;=]+)(?::\s*|\s+)equ\s+([^\s;]+)\s*(?:;.*)?", re.IGNORECASE)
"""What pasmo writes, and sjasmplus for --sym and --exp."""
_Z88DK = re.compile(r"([^\s=;]+)\s*=\s*([^\s;]+)\s*(?:;(.*))?")
_LABELS_LIST = re.compile(r"([0-9]{2})?:([0-9a-f]{4})\s+(\S+)", re.IGNORECASE)
_CSPECT_MAP = re.compile(r"([0-9a-f]{8})\s+[0-9a-f]{8}\s+[0-9a-f]{2}\s+(\S+)", re.IGNORECASE)
_SLD_START = "|SLD.data.version|"
_SLD_LABEL = re.compile(r"\|(-?[0-9]{1,9})\|(-?[0-9]{1,10})\|L\|([^,]*),([^,]*),([^,\s]*)(.*)")


def in_bank(bank: int, address: int) -> int:
    """A symbol's value for an address in one bank of a 128K, whichever is paged in."""
    return _IN_A_BANK | bank << 16 | address


def bank_and_address(value: int) -> tuple[int | None, int]:
    """Take a symbol's value apart. With no bank, the address is as memory is paged."""
    return divmod(value - _IN_A_BANK, RAM_END) if value >= _IN_A_BANK else (None, value)


def symbols_of(named: Iterable[tuple[str, int]]) -> dict[str, int]:
    alike: dict[str, dict[str, int]] = defaultdict(dict)
    for name, value in named:
        alike[name.lower()][name] = value
    symbols: dict[str, int] = {}
    for lower, values in alike.items():
        distinct = set(values.values())
        symbols |= values if len(distinct) > 1 else {lower: distinct.pop()}
    return symbols


def value_of(name: str, symbols: Symbols) -> int | None:
    """The value of a symbol, in any case that leaves no doubt."""
    if name in symbols:
        return symbols[name]
    alike = [value for each, value in symbols.items() if each.lower() == name.lower()]
    return alike[0] if len(alike) == 1 else None


def place_in_words(address: int, symbols: Symbols, top_bank: int = 0) -> str:
    """An address in hex, with the nearest symbol before it, as in `8012 (lose_life+3)`.

    `top_bank` is the bank that is paged in.
    """
    places = {name: bank_and_address(value) for name, value in symbols.items()}
    in_view = (None, top_bank, *FIXED_BANKS)
    before = {
        name: address - at
        for name, (bank, at) in places.items()
        if bank in in_view and RAM_START <= at <= address < at + _FURTHEST
    }
    if not before:
        return f"{address:04X}"
    name = min(before, key=before.__getitem__)
    offset = f"+{before[name]}" if before[name] else ""
    return f"{address:04X} ({name}{offset})"


def read_symbols(path: Path) -> dict[str, int]:
    """Read a label file of sjasmplus or pasmo, or a .map of z88dk. Raises UsageError."""
    if not (symbols := symbols_in(read_text(path, LIMIT_BYTES), path)):
        raise UsageError(f"{path} holds no symbols. Is it the right file?")
    return symbols


def symbols_in(text: str, path: Path) -> dict[str, int]:
    if text.lstrip().startswith(_SLD_START):
        return symbols_of(_debugging_data(text))
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for number, written in enumerate(text.split("\n"), 1):
        if not (line := " ".join(written.split())) or line.startswith((";", "#")):
            continue
        if (symbol := _symbol(line, path)) is None:
            raise UsageError(
                f"{path}, line {number}: `{printable(line):.60}` is not a symbol as sjasmplus, "
                "pasmo or z88dk lists one."
            )
        name, module, value = symbol
        if found[name].setdefault(module, value) != value and not module:
            raise UsageError(f"{path}, line {number}: {printable(name):.60} has two values.")
    return symbols_of(_by_module(found))


def _symbol(line: str, path: Path) -> tuple[str, str, int] | None:
    """A line's name, the module that keeps the name to itself if any, and its value."""
    if (match := _EQU.fullmatch(line)) and (value := number_in(match[2])) is not None:
        return match[1], "", value & 0xFFFF_FFFF
    if (match := _Z88DK.fullmatch(line)) and (value := number_in(match[2])) is not None:
        kind, scope, _, module = f"{match[3] or ''},,,".replace(" ", "").split(",")[:4]
        if kind == "addr" and path.suffix.lower() == ".sym":
            raise UsageError(f"{path} has the addresses from before linking. Give z88dk's .map.")
        if kind == "addr" and value >= RAM_END and value & 0xFFFF >= PAGED_START:
            value = in_bank(*divmod(value & 0xFF_FFFF, RAM_END))
        return match[1], module if scope == "local" else "", value
    if match := _LABELS_LIST.fullmatch(line):
        offset = int(match[2], 16)
        return match[3], "", _paged(int(match[1]), offset) if match[1] else offset
    if match := _CSPECT_MAP.fullmatch(line):
        return match[2].replace("@", "."), "", int(match[1], 16)
    return None


def _paged(bank: int, offset: int) -> int:
    if bank in FIXED_BANKS:
        return FIXED_BANKS[bank] + offset % BANK_BYTES
    return in_bank(bank, PAGED_START + offset % BANK_BYTES)


def _by_module(found: Mapping[str, Mapping[str, int]]) -> Iterator[tuple[str, int]]:
    """Where modules use one name for different things, each has its own as `module.name`."""
    for name, values in found.items():
        is_shared = len(set(values.values())) > 1
        for module, value in values.items():
            yield f"{module}.{name}" if module and is_shared else name, value


def _debugging_data(text: str) -> Iterator[tuple[str, int]]:
    """The labels in sjasmplus's --sld file, which also says which bank each is in."""
    is_a_128 = f"pages.size:{BANK_BYTES},pages.count:{_BANKS}," in text
    for page, address, *parts, traits in _SLD_LABEL.findall(text):
        if "+module" in traits or "+endmod" in traits or "+macro" in traits:
            continue
        value, is_label = int(address), "+equ" not in traits
        if is_a_128 and is_label and PAGED_START <= value < RAM_END and 0 <= int(page) < _BANKS:
            value = in_bank(int(page), value)
        yield ".".join(filter(None, parts)), value
