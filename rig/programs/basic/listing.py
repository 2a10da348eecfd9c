"""Reads a BASIC listing, in the conventions of zmakebas, into a program."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from rig.errors import UsageError
from rig.programs.basic.syntax import SyntaxChecker
from rig.programs.basic.tokens import PLAY, SPECTRUM, BadLine, tokenise
from rig.userfiles import printable, read_text

LIMIT_BYTES = 256 * 1024
MOST_PROGRAM_BYTES = 41_000
"""What fits under RAMTOP, with a little to spare for running."""
LAST_LINE = 9999
_FIRST_AUTOMATIC, _AUTOMATIC_STEP = 10, 2
_NUMBERED = re.compile(r" *([0-9]+)(.*)")
_LABELLED = re.compile(r" *@([^ :]+):(.*)")
_REFERENCE = re.compile(r"\\.|@([^ :]+)")
_CONTINUED = re.compile(r"((?:[^\\]|\\[ '.:]{2}|\\[^ ])*+)\\ *")
_TYPOGRAPHY = str.maketrans("\xa0\u2018\u2019\u2013\u2212", " ''--", "\t\f\ufeff\u200b")
_CURLY_QUOTES = str.maketrans("\u201c\u201d", '""')
_SHOWN = 60


@dataclass(frozen=True)
class Listing:
    program: bytes
    needs_128_basic: bool


class _Line(NamedTuple):
    place: int
    """Its line in the file."""
    number: int
    text: str


class _BadListing(Exception):
    def __init__(self, place: int, reason: str) -> None:
        super().__init__(f"line {place}: {reason}.")


def read_listing(path: Path) -> Listing:
    """Tokenise a listing, and check its syntax. Raises UsageError, which names the line."""
    written = list(_written_lines(read_text(path, LIMIT_BYTES)))
    try:
        is_numbered = any(_NUMBERED.match(text) for _, text in written)
        lines = list(_numbered(written) if is_numbered else _labelled(written))
        if not lines:
            raise UsageError(f"{path} has no lines of BASIC.")
        return _listing(lines)
    except _BadListing as mistake:
        raise UsageError(f"{path}, {printable(str(mistake))}") from None


def _written_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line that is no comment, with those that continue it, and its place in the file."""
    lines = enumerate(text.translate(_TYPOGRAPHY).split("\n"), 1)
    for place, line in lines:
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        pieces = []
        while continued := _CONTINUED.fullmatch(line):
            pieces.append(continued[1])
            line = next(lines, (0, ""))[1]
        yield place, "".join([*pieces, line]).translate(_CURLY_QUOTES)


def _numbered(written: list[tuple[int, str]]) -> Iterator[_Line]:
    last = -1
    for place, text in written:
        if not (line := _NUMBERED.match(text)):
            raise _BadListing(place, f"it has no line number, though others do: {text:.{_SHOWN}}")
        number = int(line[1].lstrip("0")[:6] or 0)
        if number <= last:
            raise _BadListing(place, f"line numbers must rise, and {number} comes after {last}")
        yield _Line(place, last := number, line[2])


def _labelled(written: list[tuple[int, str]]) -> Iterator[_Line]:
    """Number the lines of a listing that has no numbers, and put those in place of its labels."""
    labels: dict[str, int] = {}
    lines: list[_Line] = []
    for place, text in written:
        number = _FIRST_AUTOMATIC + _AUTOMATIC_STEP * len(lines)
        if labelled := _LABELLED.match(text):
            if labelled[1] in labels:
                raise _BadListing(place, f"the label @{labelled[1]:.{_SHOWN}} is there twice")
            labels[labelled[1]], text = number, labelled[2]
        if text.strip():
            lines.append(_Line(place, number, text))

    def resolved(reference: re.Match[str]) -> str:
        name = reference[1] or ""
        # A label may hold any character, so one that is followed by `)` or `"` is the shorter.
        for label in (name, re.split(r"[^\w.-]", name)[0]):
            if label in labels:
                return f"{labels[label]}{name[len(label) :]}"
        return reference[0]

    return (line._replace(text=_REFERENCE.sub(resolved, line.text)) for line in lines)


def _listing(lines: list[_Line]) -> Listing:
    program, keywords, checker = bytearray(), set[int | None](), SyntaxChecker()
    for place, number, text in lines:
        try:
            if number > LAST_LINE:
                raise BadLine(f"line numbers go up to {LAST_LINE}")
            tokens = tokenise(text)
            stored = b"".join(token.stored for token in tokens) + b"\r"
            if len(program) + len(stored) + 4 > MOST_PROGRAM_BYTES:
                raise BadLine(f"the program passes {MOST_PROGRAM_BYTES:,} bytes, all that fits")
            if any(token.stored == b"@" for token in tokens):
                raise BadLine("it names a label that no line has")
            if not checker.takes(tokens):
                raise BadLine("BASIC would not take it. Check its keywords and its punctuation")
        except BadLine as mistake:
            shown = f"{number} {text.strip()}"
            raise _BadListing(place, f"in `{shown:.{_SHOWN}}`, {mistake}") from None
        keywords |= {token.keyword for token in tokens}
        program += number.to_bytes(2) + struct.pack("<H", len(stored)) + stored
    return Listing(bytes(program), not keywords.isdisjoint((PLAY, SPECTRUM)))
