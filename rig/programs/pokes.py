"""Changes a program's bytes before it starts, by address or by symbol."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from rig.errors import UsageError
from rig.programs.assemble import parse_number
from rig.programs.build import Build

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
