"""Splits a line of source into tokens, and reads numbers and strings."""

import re
from collections.abc import Sequence
from typing import TypeAlias

from rig.programs.assembler.dialects import Unsupported

Tokens: TypeAlias = Sequence[str]

LONGEST_LINE = 10_000
_TOKEN = re.compile(
    r"""(?x) ;.* | \#(?![0-9A-Za-z]).*
    | [aA][fF]' | "(?:\\.|"{2}|[^"\\])*+" | '(?:''|[^'])*+'
    | @[+-]\w+ | [@.]?[A-Za-z_][\w.]* | @\w+ | [$\#]?\w[\w.]* | \\[0-9]+
    | << | >> | <= | >= | == | != | && | \|\| | // | \S""",
    re.ASCII,
)
_NUMBER = re.compile(
    r"(?:0x|[$&#])([0-9a-f]+)|([0-9][0-9a-f]*)h|(?:0b|%)([01]+)|([01]+)b|([0-7]+)[oq]|([0-9]+)d?",
    re.IGNORECASE,
)
_BASES = (16, 16, 2, 2, 8, 10)
_MOST_DIGITS = 80
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "a": "\a", "0": "\0"} | {c: c for c in "\\\"'?"}
_ESCAPE = re.compile(r'\\(0[0-7]?|.)|""')


def tokens_of(line: str) -> Tokens:
    """The tokens of a line, less its comment. Nothing is checked, as an IF may skip the line."""
    tokens = _TOKEN.findall(line.replace("\xa0", " "))
    if tokens and (tokens[-1][0] == ";" or re.match(r"#(?![0-9A-Za-z])", tokens[-1])):
        tokens.pop()
    return tokens


def split(tokens: Tokens, separator: str) -> list[Tokens]:
    """The runs of tokens between separators. No tokens give no runs."""
    if separator not in tokens:
        return [tokens] if tokens else []
    runs: list[list[str]] = [[]]
    for token in tokens:
        if token == separator:
            runs.append([])
        else:
            runs[-1].append(token)
    return [*runs]


def is_name(token: str) -> bool:
    first = token[0]
    return first.isascii() and (
        first.isalpha() or first == "_" or (first in "@." and token != first)
    )


def is_string(token: str) -> bool:
    return token[0] in "\"'" and len(token) > 1


def number_in(text: str) -> int | None:
    """A number as Z80 assemblers write it: 32768, 0x8000, $8000, #8000, &8000, 8000h or %101."""
    if len(text) > _MOST_DIGITS or not (match := _NUMBER.fullmatch(text)):
        return None
    assert match.lastindex
    return int(match[match.lastindex], _BASES[match.lastindex - 1])


def bytes_in(string: str) -> bytes:
    """The bytes that a string token stands for."""
    if not string.isascii():
        raise Unsupported("The bytes of a character outside ASCII depend on the file's encoding")
    if string[0] == "'":
        return string[1:-1].replace("''", "'").encode()
    return _ESCAPE.sub(_unescaped, string[1:-1]).encode()


def _unescaped(escape: re.Match[str]) -> str:
    if escape[1] is None:
        return '"'
    if escape[1] not in _ESCAPES:
        raise Unsupported(f"Assemblers do not agree on {escape[0]} in a string")
    return _ESCAPES[escape[1]]


def only(operands: Sequence[Tokens], word: str) -> Tokens:
    """The operand of a directive that takes just one."""
    if len(operands) != 1:
        raise Unsupported(f"{word.upper()} takes one operand")
    return operands[0]
