"""Reads a source's files into lines, and a line into its label and its statements."""

import re
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from rig.errors import UsageError
from rig.programs.assembler.dialects import BadStatement, Dialect, Dialects, Place, Unsupported
from rig.programs.assembler.tokens import LONGEST_LINE, Tokens, is_name, split, tokens_of
from rig.userfiles import portable_path, read_bytes, read_text

LIMIT_BYTES = 4 * 1024 * 1024
"""For all of a source's files together."""
MOST_STATEMENTS = 200_000
DEADLINE_S = 20
_NEED_A_LABEL = ("equ", "defl", "=", "macro")
_FREE_IN_PASMO = ("align", "assert", "block", "byte", "dm", "dup", "for", "mdat", "word")
"""The directives that both pasmo and sjasmplus would take for labels, if they are not indented."""


class SourceLine(NamedTuple):
    place: Place
    tokens: Tokens

    @property
    def is_indented(self) -> bool:
        return self.place.text[0].isspace()


class Statement(NamedTuple):
    label: str | None
    word: str
    """The mnemonic, directive or macro, in lower case. Empty after a label that stands alone."""
    rest: Tokens = ()


class SourceFiles:
    """The files of one source, each read once, within the limits of size and time."""

    def __init__(self, main: Path) -> None:
        self.main = main
        self.words: set[str] = set()
        """Every token that has been read, in lower case."""
        self._lines: dict[Path, list[SourceLine]] = {}
        self._data: dict[Path, bytes] = {}
        self._bytes_left = LIMIT_BYTES
        self._deadline_s = time.thread_time() + DEADLINE_S

    def check_time(self) -> None:
        if time.thread_time() > self._deadline_s:
            raise UsageError(f"Assembling {self.main} took over {DEADLINE_S:g} s.")

    def lines(self, path: Path) -> list[SourceLine]:
        """The lines that are not blank. Raises UsageError."""
        if path not in self._lines:
            text = read_text(path, LIMIT_BYTES)
            self._spend(len(text))
            if text.count("\n") > MOST_STATEMENTS:
                raise UsageError(f"{path} has over {MOST_STATEMENTS:,} lines.")
            self._lines[path] = list(self._read(path, text))
        return self._lines[path]

    def data(self, path: Path) -> bytes:
        if path not in self._data:
            self._data[path] = read_bytes(path, LIMIT_BYTES)
            self._spend(len(self._data[path]))
        return self._data[path]

    def named_in(self, line: SourceLine, rest: Tokens, dialects: Dialects) -> Path:
        """The file that an INCLUDE or an INCBIN names."""
        written = "".join(rest)
        if not (name := re.fullmatch(r"\"([^\"]+)\"|'([^']+)'|([^\"',<]+)", written)):
            raise Unsupported("Only the name of one file may follow")
        beside, beside_main = (
            portable_path(file.parent, name[name.lastindex or 0])
            for file in (line.place.file, self.main)
        )
        try:
            if not beside.exists():
                return beside_main if beside_main.exists() else beside
            if beside_main.exists() and not beside_main.samefile(beside):
                dialects.differs(
                    Dialect.PASMO, f"sjasmplus reads {beside}, and pasmo {beside_main}"
                )
        except OSError as error:
            raise BadStatement(f"Cannot read that file: {error.strerror}") from None
        return beside

    def _read(self, path: Path, text: str) -> Iterator[SourceLine]:
        for number, written in enumerate(text.split("\n"), 1):
            if len(written) > LONGEST_LINE:
                too_long = BadStatement(f"The line is over {LONGEST_LINE:,} characters")
                raise Place(path, number, written).error(too_long)
            if written and (tokens := tokens_of(written)):
                self.check_time()
                self.words.update(map(str.lower, tokens))
                yield SourceLine(Place(path, number, written), tokens)

    def _spend(self, size: int) -> None:
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise UsageError(f"The files of {self.main} are over {LIMIT_BYTES >> 20} MB in all.")


def statements_of(
    line: SourceLine, is_word: Callable[[str], bool], dialects: Dialects
) -> list[Statement]:
    """Split a line. `is_word` knows the mnemonics, directives and macros, in lower case."""
    tokens, label = line.tokens, None
    if _has_label(line, is_word, dialects):
        label, tokens = tokens[0], tokens[2:] if tokens[1:2] == [":"] else tokens[1:]
    runs = [run for run in split(tokens, ":") if run]
    if len(runs) > 1:
        dialects.rule_out(Dialect.PASMO)
    statements = [Statement(None, _word(run[0], is_word), run[1:]) for run in runs]
    first = statements[0] if statements else Statement(None, "")
    return [first._replace(label=label), *statements[1:]]


def _word(token: str, is_word: Callable[[str], bool]) -> str:
    """A directive may have a dot before it."""
    word = token.lower()
    return word[1:] if word[0] == "." and is_word(word[1:]) else word


def _has_label(line: SourceLine, is_word: Callable[[str], bool], dialects: Dialects) -> bool:
    """To sjasmplus a label is whatever is not indented, and to pasmo any word that is not taken."""
    first, second = line.tokens[0], "".join(line.tokens[1:2]).lower()
    if not is_name(first):
        return False
    if second in _NEED_A_LABEL:
        return True
    if line.is_indented:
        if is_word(second) and not is_word(_word(first, is_word)):
            dialects.rule_out(Dialect.SJASMPLUS)
            return True
        return second == ":" and not is_word(first.lower())
    if second == ":" or not is_word(_word(first, is_word)):
        return True
    is_free_in_pasmo = first.startswith(".") or first.lower() in _FREE_IN_PASMO
    if is_free_in_pasmo and (not second or is_word(second)):
        return True
    if not second and first.lower() != "endif":
        dialects.differs(Dialect.SJASMPLUS, f"To sjasmplus, {first} is a label. Indent it")
    elif is_word(second):
        raise Unsupported(f"{first} may be a label or not. Give it a colon, or indent it")
    else:
        dialects.rule_out(Dialect.SJASMPLUS)
    return False
