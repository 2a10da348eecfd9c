"""Reads a BASIC listing, in the conventions of zmakebas, and makes it ready to run."""

import re
import struct
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from rig.errors import UsageError
from rig.programs.basic_editor import Editor
from rig.programs.basic_names import variables_in
from rig.programs.basic_tokens import (
    MOST_PROGRAM_BYTES,
    PLAY,
    SPECTRUM,
    BadLine,
    Token,
    check_size,
    tokenise,
)
from rig.programs.formats.reading import read_file
from rig.programs.paging import in_usr0_mode
from rig.programs.tape_loading import TapeLoad, load_whole, waiting_for
from rig.spectrum.models import ZX48, ZX128, Model
from rig.spectrum.tape import FileKind, Tape, program_tape
from rig.userfiles import printable, read_text

_OF_OTHER_ROMS = re.compile(rb"[\xcf-\xd3]|[\xd5\xd6\xef\xf8][*!]")
"""CAT, FORMAT, MOVE, ERASE and OPEN, and the `*` and `!` forms of LOAD and its kin."""
_OF_BAS2TAP = re.compile(
    r"(?i)\\.|(\{(?:[0-9a-f]{2}|[a-u]|[-+][1-8]|\(c\)|code|cat"
    r"|(?:ink|paper|flash|bright|inverse|over) *[0-9]+|(?:at|tab) *[0-9]+, *[0-9]+)\})"
)
_OF_TXT2BAS = re.compile(
    r" *(#autoline(?: +[0-9].*)?|#bank(?:file)? +\S+|(?i:#define) +\w+ *=.*) *"
)
_AUTOSTART = re.compile(r" *#autostart(?: +([0-9]{1,9})\b.*)? *")
LIMIT_BYTES = 256 * 1024
LAST_LINE = 9999
_FIRST_AUTOMATIC, _AUTOMATIC_STEP = 10, 2
_NUMBERED = re.compile(r" *([0-9]+)(.*)")
_LABELLED = re.compile(r" *@([^ :]+):(.*)")
_REFERENCE = re.compile(r"\\.|@([^ :]+)")
_CONTINUED = re.compile(r"((?:[^\\]|\\[ '.:]{2}|\\[^ ])*+)\\ *")
_TYPOGRAPHY = str.maketrans("\xa0\u2018\u2019\u2013\u2212", " ''--", "\t\f\ufeff\u200b")
_TABS_BETWEEN_WORDS = re.compile(r'"[^"\n]*+"|(?<=\w)(\t++)(?=\w)')
"""A tab keeps two words apart. Any other, even in a string, is dropped, as zmakebas does."""
_CURLY_QUOTES = str.maketrans("\u201c\u201d", '""')
_SHOWN = 60


@dataclass(frozen=True)
class Listing:
    program: bytes
    needs_128_basic: bool
    first_line: int


class _ListingLine(NamedTuple):
    place: int
    """Its line in the file."""
    number: int
    text: str


class _BadListing(Exception):
    def __init__(self, place: int, reason: str) -> None:
        super().__init__(f"line {place}: {reason}.")


def read_listing(path: Path) -> Listing:
    """Tokenise a listing, and check its syntax. Raises UsageError, which names the line."""
    whole = _TABS_BETWEEN_WORDS.sub(
        lambda found: " " if found[1] else found[0], read_text(path, LIMIT_BYTES)
    ).translate(_TYPOGRAPHY)
    written = list(_written_lines(whole))
    try:
        _refuse_other_dialects(whole, written)
        is_numbered = any(_NUMBERED.match(text) for _, text in written)
        lines = list(_numbered(written) if is_numbered else _labelled(written))
        if not lines:
            raise UsageError(f"{path} has no lines of BASIC.")
        return _listing(lines, _first_line(whole, lines))
    except _BadListing as mistake:
        raise UsageError(f"{path}, {printable(str(mistake))}") from None


def _written_lines(text: str) -> Iterator[tuple[int, str]]:
    """Join continued lines and drop comments. Give each line with its place in the file."""
    lines = enumerate(text.split("\n"), 1)
    for place, line in lines:
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        pieces = []
        while continued := _CONTINUED.fullmatch(line):
            pieces.append(continued[1])
            line = next(lines, (0, ""))[1]
        yield place, "".join([*pieces, line]).translate(_CURLY_QUOTES)


def _refuse_other_dialects(whole: str, written: list[tuple[int, str]]) -> None:
    """Refuse what would pass for a comment or for plain text, but means more to another tool."""
    for place, text in enumerate(whole.split("\n"), 1):
        if directive := _OF_TXT2BAS.fullmatch(text):
            raise _BadListing(
                place,
                f"{directive[1].split()[0]} is a directive of txt2bas that the rig does not "
                "follow. Build the listing with txt2bas, and load what that writes",
            )
    for place, text in written:
        if code := next(filter(None, _OF_BAS2TAP.findall(text)), None):
            raise _BadListing(
                place,
                f"{code:.{_SHOWN}} is a code of bas2tap. Build the listing with bas2tap, and load "
                "the tape. If the brace itself is meant, write it as \\{123}",
            )


def _first_line(whole: str, lines: list[_ListingLine]) -> int:
    """Where txt2bas's `#autostart` says to start. With no number, that is the line after it."""
    first_line = 0
    for place, text in enumerate(whole.split("\n"), 1):
        if autostart := _AUTOSTART.fullmatch(text):
            following = bisect(lines, place, key=lambda line: line.place)
            if autostart[1]:
                first_line = int(autostart[1])
            elif following < len(lines):
                first_line = lines[following].number
            if first_line > lines[-1].number:
                raise _BadListing(place, f"#autostart names line {first_line}, after the last")
    return first_line


def _numbered(written: list[tuple[int, str]]) -> Iterator[_ListingLine]:
    last = -1
    for place, text in written:
        if not (line := _NUMBERED.match(text)):
            raise _BadListing(place, f"it has no line number, though others do: {text:.{_SHOWN}}")
        number = int(line[1].lstrip("0")[:6] or 0)
        if number <= last:
            raise _BadListing(place, f"line numbers must rise, and {number} comes after {last}")
        yield _ListingLine(place, last := number, line[2])


def _labelled(written: list[tuple[int, str]]) -> Iterator[_ListingLine]:
    """Number the lines of a listing that has no numbers, and put those in place of its labels."""
    labels: dict[str, int] = {}
    lines: list[_ListingLine] = []
    for place, text in written:
        number = _FIRST_AUTOMATIC + _AUTOMATIC_STEP * len(lines)
        if labelled := _LABELLED.match(text):
            if labelled[1] in labels:
                raise _BadListing(place, f"the label @{labelled[1]:.{_SHOWN}} is there twice")
            labels[labelled[1]], text = number, labelled[2]
        if text.strip():
            lines.append(_ListingLine(place, number, text))

    def resolved(reference: re.Match[str]) -> str:
        name = reference[1] or ""
        # A label may hold any character, so one that is followed by `)` or `"` is the shorter.
        for label in (name, re.split(r"[^\w.-]", name)[0]):
            if label in labels:
                return f"{labels[label]}{name[len(label) :]}"
        return reference[0]

    return (line._replace(text=_REFERENCE.sub(resolved, line.text)) for line in lines)


def _is_right(tokens: Sequence[Token], editor: Editor) -> bool:
    """Whether the ROM accepts the line. Lines for a 128 or a disk system are not checked."""
    outside_strings = b"".join(token.typed for token in tokens if len(token.typed) == 1)
    if _OF_OTHER_ROMS.search(outside_strings) or {PLAY, SPECTRUM} & set(outside_strings):
        return True
    return editor.takes(b"".join(token.typed for token in tokens))


def _listing(lines: list[_ListingLine], first_line: int) -> Listing:
    program, keywords, editor = bytearray(), set[int | None](), Editor()
    variables = variables_in(line.text for line in lines)
    for place, number, text in lines:
        try:
            if number > LAST_LINE:
                raise BadLine(f"line numbers go up to {LAST_LINE}")
            tokens = tokenise(text, variables)
            stored = b"".join(token.stored for token in tokens) + b"\r"
            check_size(len(program) + len(stored) + 4)
            if any(token.stored == b"@" for token in tokens):
                raise BadLine("it names a label that no line has")
            if not _is_right(tokens, editor):
                raise BadLine("BASIC would not take it. Check its keywords and its punctuation")
        except BadLine as mistake:
            shown = f"{number} {text.strip()}"
            raise _BadListing(place, f"in `{shown:.{_SHOWN}}`, {mistake}") from None
        keywords |= {token.keyword for token in tokens}
        program += number.to_bytes(2) + struct.pack("<H", len(stored)) + stored
    return Listing(bytes(program), not keywords.isdisjoint((PLAY, SPECTRUM)), first_line)


_PLUS3DOS = struct.Struct("<8s7xBHHH106x")
"""A signature, and then as on tape: the kind, the length, the first line, the program's length."""
_NO_FIRST_LINE = 0x8000


def load_basic(path: Path, model: Model | None, real_tape: bool, usr0: bool = False) -> TapeLoad:
    """Make a .bas file ready to run: in 48 BASIC, unless it uses the 128's keywords."""
    data, basic = read_file(path), ZX48
    if data.startswith(b"PLUS3DOS"):
        tape = _saved_program(path, data)
    else:
        listing = read_listing(path)
        tape = program_tape(listing.program, listing.first_line)
        basic = ZX128 if listing.needs_128_basic else ZX48
    if basic.has_paging and model is not None and not model.has_paging:
        raise UsageError(
            f"{path} uses PLAY or SPECTRUM, so it needs a 128K, and the bench's machine is a 48K. "
            "Choose a 128K bench."
        )
    if usr0 and basic.has_paging:
        raise UsageError(f"{path} uses PLAY or SPECTRUM, which USR 0 mode does not have.")
    if real_tape:
        return TapeLoad(waiting_for(tape, basic, usr0), tape.blocks)
    snapshot = load_whole(tape, basic)
    return TapeLoad(in_usr0_mode(snapshot) if usr0 else snapshot)


def _saved_program(path: Path, data: bytes) -> Tape:
    """A program as esxDOS or a +3 saves it, which is tokenised already."""
    _, kind, length, line, program_bytes = _PLUS3DOS.unpack_from(data.ljust(_PLUS3DOS.size))
    body = data[_PLUS3DOS.size :][:length]
    if kind != FileKind.PROGRAM or not program_bytes <= length == len(body) <= MOST_PROGRAM_BYTES:
        raise UsageError(
            f"{path} is a +3DOS file, but not a whole BASIC program of up to "
            f"{MOST_PROGRAM_BYTES:,} bytes. Save it again."
        )
    first_line = 0 if line >= _NO_FIRST_LINE else line
    return program_tape(body[:program_bytes], first_line, body[program_bytes:])
