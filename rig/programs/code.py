"""A program's instructions: where each is, what it says, and where it can lead. Pure."""

import re
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from skoolkit.traceutils import disassemble

from rig.programs.symbols import Symbols, place_in_words
from rig.spectrum.snapshot import BANK_BYTES, PAGED_START, RAM_END, RAM_START, place_of

Place: TypeAlias = int
"""An address, with a page above its 16 bits: the bank from C000 up, or 8 for the 128's own ROM."""
Banks: TypeAlias = Mapping[int, bytes]

NOWHERE = 0x3FFF
"""A place in the ROM's font, for when it is BASIC that acts, and no one instruction."""
ROM_48 = 0x10
"""The bit of port 7FFD that selects it."""
_ROM_128_PAGE = 8
_ROM_SWITCHER = range(0x5B00, 0x5C00)
"""128 BASIC keeps the code that changes ROMs here, in RAM."""
_BRANCH = re.compile(r"(JP|JR|CALL|DJNZ|RET|RST)[IN]? ?(N?[ZC]\b|P[OE]?\b|M\b)?,?(?:\$(\w+))?")
_ENDS_A_CALL = ("RST $08", "RST $28")
"""The ROM takes the bytes after these as data."""


def place_at(address: int, paging: int) -> Place:
    if address >= PAGED_START:
        return (paging & 7) << 16 | address
    if address < RAM_START and not paging & ROM_48:
        return _ROM_128_PAGE << 16 | address
    return address


def address_of(place: Place) -> int:
    return place & 0xFFFF


def is_own(place: Place) -> bool:
    """Whether code there is the program's, and not BASIC's."""
    return address_of(place) >= RAM_START and place not in _ROM_SWITCHER


@dataclass(frozen=True)
class Instruction:
    place: Place
    text: str = ""
    """Empty for one in the ROM."""
    size: int = 1
    basic_line: int | None = None
    """The line that the ROM was running, if it is the ROM's."""

    @classmethod
    def at(cls, place: Place, banks: Banks) -> "Instruction":
        if address_of(place) < RAM_START:
            return cls(place)
        return cls(place, *disassemble(_Memory(banks, place >> 16), address_of(place)))

    @property
    def address(self) -> int:
        return address_of(self.place)

    @property
    def is_conditional(self) -> bool:
        branch = _BRANCH.match(self.text)
        return bool(branch and (branch[2] or branch[1] == "DJNZ"))

    @property
    def has_unknown_target(self) -> bool:
        """Whether it may or may not return, or jumps through a register."""
        return self.text.startswith(("RET ", "JP ("))

    def successors(self) -> Iterator[Place]:
        """The places that it names or runs on into."""
        branch = _BRANCH.match(self.text)
        if branch and branch[3]:
            yield self._near(int(branch[3], 16))
        comes_back = branch and branch[1] in ("CALL", "RST") and self.text not in _ENDS_A_CALL
        if not branch or self.is_conditional or comes_back:
            yield self._near((self.address + self.size) % RAM_END)

    def in_words(self, symbols: Symbols) -> str:
        """As in "`JP $0000` at 8012 (lose_life+3)"."""
        if self.basic_line is not None:
            return f"line {self.basic_line} of BASIC"
        if not self.text:
            return f"the ROM's instruction at {self.address:04X}"
        bank = self.place >> 16
        where = place_in_words(self.address, symbols, bank)
        return f"`{self.text}` at {where}{f' in bank {bank}' if bank else ''}"

    def _near(self, address: int) -> Place:
        return place_at(address, self.place >> 16 | ROM_48)


class _Memory:
    """The banks as the Z80 sees them, for SkoolKit to read."""

    def __init__(self, banks: Banks, top_bank: int) -> None:
        self._banks, self._top_bank = banks, top_bank

    def __getitem__(self, address: int) -> int:
        if address < RAM_START:
            return 0
        bank, offset = place_of(address, self._top_bank)
        return self._banks[bank][offset % BANK_BYTES]


def code_reached_from(
    starts: Iterable[Place], banks: Banks, known: Set[Place] = frozenset()
) -> Iterator[Instruction]:
    """The program's instructions that some places lead to, without passing through `known` ones."""
    waiting, passed = list(starts), set[Place]()
    while waiting:
        if (place := waiting.pop()) in known or place in passed or not is_own(place):
            continue
        passed.add(place)
        instruction = Instruction.at(place, banks)
        if instruction.text != "NOP" and not instruction.text.startswith("DEFB"):
            yield instruction
            waiting += instruction.successors()


class Unreached(NamedTuple):
    """Code that lies behind a branch which was never taken."""

    place: Place
    instructions: int


def unreached_code(ran: Set[Place], banks: Banks) -> list[Unreached]:
    """The code that the program's branches lead to and that never ran, the largest part first.

    What only a jump through a table leads to cannot be told from data, and is left out.
    """
    own = sorted(filter(is_own, ran))
    branches = [each for place in own if (each := Instruction.at(place, banks)).is_conditional]
    known, parts = set(ran), []
    for start in sorted({place for each in branches for place in each.successors()}):
        if part := {each.place for each in code_reached_from([start], banks, known)}:
            parts.append(Unreached(start, len(part)))
            known |= part
    return sorted(parts, key=lambda part: -part.instructions)
