"""Encodes the Z80's instructions, by a table that is SkoolKit's disassembler turned round."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cache
from itertools import product
from typing import NamedTuple, Protocol

from skoolkit.traceutils import disassemble

from rig.programs.assembler.dialects import BadStatement, Unsupported
from rig.programs.assembler.tokens import Tokens

REGISTERS = frozenset("a b c d e h l i r af af' bc de hl sp ix iy ixh ixl iyh iyl".split())  # noqa: SIM905
_FLAGS = frozenset(("nz", "z", "nc", "po", "pe", "p", "m", "f"))
_CLOSING = {"(": ")", "[": "]"}
_PREFIXES = (b"", b"\xcb", b"\xed", b"\xdd", b"\xfd")
_FIRST, _SECOND = 0x11, 0x22
"""Stand for the operands' bytes while the table is made."""
_TAKE_A_CONSTANT = ("bit", "res", "set", "rst", "im")
"""The first operand of these is part of the opcode."""


class Field(Enum):
    """What an operand's value is stored as."""

    BYTE = auto()
    WORD = auto()
    INDEX = auto()
    JUMP = auto()
    CONSTANT = auto()


class Operands(Protocol):
    """Works out operands, and checks that they fit."""

    def number(self, tokens: Tokens, field: Field) -> int: ...


class _Encoding(NamedTuple):
    opcode: bytes
    fields: tuple[Field, ...]
    last_byte: bytes = b""
    """The bit instructions on (IX+d) and (IY+d) end with a byte of their opcode."""


class _Reading(NamedTuple):
    """One way to take an operand."""

    shape: str
    expression: Tokens | None = None


def is_mnemonic(word: str) -> bool:
    return word in _table()


def encode(mnemonic: str, operands: Sequence[Tokens], values: Operands) -> bytes:
    """The bytes of an instruction. Raises BadStatement."""
    readings = [list(_readings(operand)) for operand in operands[:4]]
    if mnemonic in _TAKE_A_CONSTANT and operands:
        readings[0] = [_Reading(str(values.number(operands[0], Field.CONSTANT)))]
    elif mnemonic in ("add", "adc", "sbc") and len(operands) == 1:
        readings.insert(0, [_Reading("a")])
    for reading in product(*readings):
        if encoding := _table()[mnemonic].get(",".join(each.shape for each in reading)):
            break
    else:
        raise Unsupported(f"The Z80 has no {mnemonic.upper()} with these operands")
    code = encoding.opcode
    expressions = [each.expression for each in reading if each.expression is not None]
    for field, expression in zip(encoding.fields, expressions, strict=True):
        size = 2 if field is Field.WORD else 1
        code += (values.number(expression, field) % 256**size).to_bytes(size, "little")
    return code + encoding.last_byte


def _readings(tokens: Tokens) -> Iterator[_Reading]:
    """The ways to take an operand, best first: `(5)` is an address only where one may stand."""
    if not tokens:
        raise BadStatement("An operand is missing")
    word = tokens[0].lower()
    if len(tokens) == 1 and word in REGISTERS:
        yield _Reading(word)
        return
    if len(tokens) == 1 and (word in _FLAGS or word == "0"):
        yield _Reading(word)
    if _is_bracketed(tokens):
        inner, register = tokens[1:-1], tokens[1].lower()
        if register in REGISTERS:
            if len(inner) == 1:
                yield _Reading(f"({register})")
            if len(inner) == 1 or inner[1] in ("+", "-"):
                yield _Reading(f"({register}+n)", inner[1:] or ["+", "0"])
            return
        yield _Reading("(n)", inner)
    yield _Reading("n", tokens)


def _is_bracketed(tokens: Tokens) -> bool:
    """Whether the bracket that opens an operand is the one that closes it."""
    if tokens[-1] != _CLOSING.get(tokens[0]):
        return False
    depth = 0
    for token in tokens[1:-1]:
        depth += (token == tokens[0]) - (token == tokens[-1])
        if depth < 0:
            return False
    return True


@cache
def _table() -> dict[str, dict[str, _Encoding]]:
    """For each mnemonic, the encoding of each shape of operands, such as `a,(ix+n)`."""
    table: dict[str, dict[str, _Encoding]] = {}
    for opcode, last_byte in _opcodes():
        text, _ = disassemble(opcode + bytes([_FIRST]) + (last_byte or bytes([_SECOND])), 0)
        mnemonic, _, shape = text.lower().partition(" ")
        if mnemonic == "rst":
            shape = str(int(shape[1:], 16))
        fields = tuple(_field(mnemonic, number) for number in re.findall(r"\+?\$\w+", shape))
        shapes = table.setdefault(mnemonic, {})
        shapes.setdefault(re.sub(r"\$\w+", "n", shape), _Encoding(opcode, fields, last_byte))
    del table["defb"]
    return table


def _opcodes() -> Iterator[tuple[bytes, bytes]]:
    """Every opcode, with the usual one first where several do the same."""
    for prefix, byte in product(_PREFIXES, range(256)):
        if bytes([byte]) not in _PREFIXES or prefix == b"\xcb":
            yield prefix + bytes([byte]), b""
    for prefix, byte in product((b"\xdd\xcb", b"\xfd\xcb"), range(256)):
        yield prefix, bytes([byte ^ 6])


def _field(mnemonic: str, number: str) -> Field:
    if mnemonic in ("jr", "djnz"):
        return Field.JUMP
    if number.startswith("+"):
        return Field.INDEX
    return Field.WORD if number == f"${_SECOND:x}{_FIRST:x}" else Field.BYTE
