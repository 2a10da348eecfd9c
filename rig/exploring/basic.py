"""Reads from a machine's memory what its BASIC is doing."""

import re
from collections.abc import Callable, Iterator, Set
from typing import TypeAlias

from rig.programs.code import Place
from rig.spectrum.models import ZX48, roms_of
from rig.spectrum.system_variables import ERR_NR, ERR_SP

Peek: TypeAlias = Callable[[int, int], bytes]
"""Gives so many bytes from an address."""

_PPC, _SUBPPC, _VARS, _PROG, _FLAGX, _T_ADDR = 0x5C45, 0x5C47, 0x5C4B, 0x5C53, 0x5C71, 0x5C74
_REPORT_48, _REPORT_128, _EDITOR_ERROR = 0x1303, 0x5B1D, 0x107F
"""Where ERR_SP leads when a program of 48 or 128 BASIC stops, and while a line is being typed."""
_REPORT_128_BEGINS = bytes.fromhex("F3 3A 5C 5B")
_MESSAGES = 0x1392
_CODES = "0123456789ABCDEFGHIJKLMNOPQR"
NO_ERRORS = "09DHL"
"""OK, STOP and BREAK."""
_AFTER_INPUT = (0x1AA0, 0x1734)
"""T_ADDR during an INPUT, in the two ROMs' tables of syntax."""
_IN_INPUT = 0x20
_LAST_LINE = 9999
_HIDDEN_NUMBER = re.compile(rb"(?s)\x0e.{5}")
_PEEK = 0xBE
_DECIDING_TOKENS = frozenset({0xFA, 0xA6, 0xBF, _PEEK, 0xEE, 0xC0})
"""IF, INKEY$, IN, PEEK, INPUT and USR."""


def report_address(peek: Peek) -> int:
    """The instruction that runs when the program goes back to BASIC."""
    return _REPORT_128 if _error_handler(peek) == _REPORT_128 else _REPORT_48


def is_reporting(pc: Place, peek: Peek) -> bool:
    """Whether it is BASIC that is at that address, and not another ROM or a program's own code."""
    return pc == _REPORT_48 or (pc == _REPORT_128 and peek(pc, 4) == _REPORT_128_BEGINS)


def is_in_editor(peek: Peek) -> bool:
    return _error_handler(peek) == _EDITOR_ERROR and not peek(_FLAGX, 1)[0] & _IN_INPUT


def line_being_run(peek: Peek) -> int | None:
    return line if 0 < (line := _word(peek, _PPC)) <= _LAST_LINE else None


def line_numbers(peek: Peek) -> Iterator[int]:
    return (number for number, _ in _lines(peek))


def may_branch_or_ask(peek: Peek, numbers: Set[int]) -> bool:
    """Whether any of these lines has an IF, looks at the keys or memory, or runs machine code."""
    return not _DECIDING_TOKENS.isdisjoint(_tokens_in(peek, numbers))


def may_peek(peek: Peek, numbers: Set[int]) -> bool:
    return _PEEK in _tokens_in(peek, numbers)


def _tokens_in(peek: Peek, numbers: Set[int]) -> bytes:
    texts = (_HIDDEN_NUMBER.sub(b"", text) for number, text in _lines(peek) if number in numbers)
    return b"".join(texts)


def _lines(peek: Peek) -> Iterator[tuple[int, bytes]]:
    at, end = _word(peek, _PROG), _word(peek, _VARS)
    while at < end and (line := int.from_bytes(peek(at, 2), "big")) <= _LAST_LINE:
        size = _word(peek, at + 2)
        if line:  # While line 0 runs, BASIC seems to be running none.
            yield line, peek(at + 4, min(size, max(end - at - 4, 0)))
        at += 4 + size


def report(peek: Peek) -> str:
    """The report that BASIC is about to print, such as `2 Variable not found, 10:1`."""
    number = peek(ERR_NR, 1)[0] + 1 & 0xFF
    where = f"{line_being_run(peek) or 0}:{peek(_SUBPPC, 1)[0]}"
    if number >= len(_CODES):
        return f"error {number}, {where}"
    text = "".join(
        chr(byte & 0x7F) + ("\n" if byte & 0x80 else "")
        for byte in roms_of(ZX48)[0][_MESSAGES : _MESSAGES + 0x200]
    )
    return f"{_CODES[number]} {text.splitlines()[number]}, {where}"


def is_error(peek: Peek) -> bool:
    """Whether that report is the program's fault. Nonsense that was typed for INPUT is not."""
    return report(peek)[0] not in NO_ERRORS and _word(peek, _T_ADDR) not in _AFTER_INPUT


def _error_handler(peek: Peek) -> int:
    return _word(peek, _word(peek, ERR_SP))


def _word(peek: Peek, address: int) -> int:
    return int.from_bytes(peek(address, 2), "little")
