"""Goes through a source twice: once to place its labels, and once to make its bytes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from rig.errors import UsageError
from rig.programs.assembler.dialects import BadStatement, Dialect, Dialects, Place, Unsupported
from rig.programs.assembler.expressions import Value
from rig.programs.assembler.instructions import Field, encode, is_mnemonic
from rig.programs.assembler.macros import Macro
from rig.programs.assembler.statements import (
    MOST_STATEMENTS,
    SourceFiles,
    SourceLine,
    Statement,
    statements_of,
)
from rig.programs.assembler.tokens import Tokens, bytes_in, is_string, only, split
from rig.programs.assembler.values import Values
from rig.spectrum.snapshot import Segment

USUAL_ORIGIN = 0x8000
"""Where code goes until the first ORG."""
DEEPEST = 32
"""For includes, macros and repeats together."""
MOST_TOKENS = 1_000_000
MOST_CODE_BYTES = 256 * 1024
_OPENS_A_BODY = ("macro", "rept", "dup")
_CLOSES_A_BODY = ("endm", "endr", "edup")
_OPENS_AN_IF = ("if", "ifdef", "ifndef", "ifn", "ifused", "ifnused")
_CONDITIONALS = (*_OPENS_AN_IF, "elseif", "else", "endif")
_SETS_A_LABEL = ("equ", "defl", "=")
_STRUCTURE = frozenset((*_OPENS_A_BODY, *_CLOSES_A_BODY, *_CONDITIONALS, *_SETS_A_LABEL))
_ONLY_IN_PASMO = ("local", "proc", "endp", "exitm", "public", "irp")
"""These must not pass for labels when they are not indented."""


@dataclass
class _If:
    place: Place
    is_taken: bool
    """Whether the present branch is assembled."""
    is_settled: bool
    """Whether no later branch can be."""
    has_else: bool = False


class _Block(NamedTuple):
    """A file, a use of a macro or a turn of a repeat, which is being assembled."""

    lines: Iterator[SourceLine]
    number: int
    macro: int | None
    parameters: tuple[str, ...]
    used_at: Place | None
    """The line that used the outermost macro, which is the one that errors name."""


class _End(Exception):
    """The source's END has been reached."""


class Pass:
    """One pass over a source. The second is given the first."""

    def __init__(
        self, files: SourceFiles, defines: Mapping[str, int], first: "Pass | None" = None
    ) -> None:
        self.values: Values = Values(defines, first.values if first else None)
        self.entry: int | None = None
        """What END names."""
        self._files, self._dialects = files, self.values.dialects
        self._segments = [(USUAL_ORIGIN, bytearray())]
        self._statements = self._tokens = self._code_bytes = 0
        self._ifs: list[_If] = []
        self._blocks: list[_Block] = []
        self._block_numbers = count(1)
        self._macros: dict[str, Macro] = {}
        self._directives: dict[str, Callable[[SourceLine, Tokens], None]] = {
            **dict.fromkeys(("db", "defb", "dm", "defm", "byte"), self._bytes),
            **dict.fromkeys(("dw", "defw", "word"), self._words),
            **dict.fromkeys(("ds", "defs", "block"), self._space),
            **dict.fromkeys(("incbin", "mdat"), self._binary),
            **dict.fromkeys(("rept", "dup"), self._repeat),
            "org": self._origin,
            "align": self._align,
            "include": self._include,
            "for": self._for,
            "assert": self._assert,
            "end": self._end,
        }

    @property
    def segments(self) -> tuple[Segment, ...]:
        return tuple(Segment(address, bytes(code)) for address, code in self._segments if code)

    def run(self) -> None:
        """Raises UsageError."""
        try:
            self._assemble(self._files.lines(self._files.main))
        except _End:
            return
        except BadStatement as mistake:
            raise self._dialects.place.error(mistake) from None
        if self._ifs:
            raise self._ifs[0].place.error(BadStatement("This IF has no ENDIF"))

    def _assemble(self, lines: Sequence[SourceLine], macro: Macro | None = None) -> None:
        if len(self._blocks) > DEEPEST:
            raise BadStatement(
                f"A file or a macro includes itself, or they nest over {DEEPEST} deep"
            )
        number, place = next(self._block_numbers), self._dialects.place
        outer = self._blocks[-1] if self._blocks else _Block(iter(()), 0, None, (), None)
        block = outer._replace(lines=iter(lines), number=number)
        if macro:
            parameters = (*outer.parameters, *macro.parameters)
            block = _Block(block.lines, number, number, parameters, outer.used_at or place)
        self._blocks.append(block)
        self._count_statement()
        for line in block.lines:
            self._dialects.place = block.used_at or line.place
            statements = self._split(line)
            if len(statements) > 1 and any(each.word in _OPENS_A_BODY for each in statements):
                raise Unsupported("The start of a block needs a line to itself")
            for statement in statements:
                scope = self.values.scope
                self.values.scope = scope._replace(
                    block=number, line=line.place.line, macro=block.macro
                )
                self._statement(line, statement)
        self._blocks.pop()
        self._dialects.place = place

    def _is_word(self, word: str) -> bool:
        is_directive = word in self._directives or word in _STRUCTURE or word in _ONLY_IN_PASMO
        return is_directive or is_mnemonic(word) or word in self._macros

    @property
    def _is_skipping(self) -> bool:
        return bool(self._ifs) and not self._ifs[-1].is_taken

    def _split(self, line: SourceLine) -> list[Statement]:
        if self._is_skipping and all(each.word != "else" for each in self._skimmed(line)):
            return self._skimmed(line)
        return statements_of(line, self._is_word, self._dialects)

    def _skimmed(self, line: SourceLine) -> list[Statement]:
        """Split a line that is not being assembled, and so says nothing of the dialect."""
        try:
            return statements_of(line, self._is_word, Dialects())
        except BadStatement:
            return []

    def _count_statement(self, tokens: Tokens = ()) -> None:
        self._files.check_time()
        self._statements += 1
        self._tokens += len(tokens)
        if self._tokens > MOST_TOKENS:
            raise BadStatement(f"The source's operands come to over {MOST_TOKENS:,} tokens")
        if self._statements > MOST_STATEMENTS:
            raise BadStatement(f"The source comes to over {MOST_STATEMENTS:,} statements")

    def _statement(self, line: SourceLine, statement: Statement) -> None:
        label, word, rest = statement
        self._count_statement(rest)
        values, (origin, code) = self.values, self._segments[-1]
        values.address = Value.of(origin + len(code))
        if self._is_skipping:
            if word in _CONDITIONALS:
                self._conditional(word, rest)
        elif word == "macro":
            self._define_macro(statement)
        elif word in _SETS_A_LABEL:
            if label is None:
                raise Unsupported(f"{word.upper()} needs a label")
            values.define(label, values.value(rest), is_variable=word != "equ")
        else:
            if label is not None:
                if word == "org" and self.values.count(rest) != values.address.number:
                    self._dialects.differs(Dialect.PASMO, f"pasmo gives {label} the new address")
                values.define(label, values.address)
            if word:
                self._obey(line, word, rest)

    def _obey(self, line: SourceLine, word: str, rest: Tokens) -> None:
        if is_mnemonic(word):
            self._emit(encode(word, split(rest, ","), self.values))
        elif macro := self._macros.get(word):
            if macro.is_numbered:
                self._dialects.rule_out(*Dialect)
            self._assemble(macro.expanded(rest, self._blocks[-1].parameters), macro)
        elif word in self._directives:
            self._directives[word](line, rest)
        elif word in _CONDITIONALS:
            self._conditional(word, rest)
        elif word in _CLOSES_A_BODY:
            raise BadStatement(f"This {word.upper()} has nothing to close")
        else:
            raise Unsupported(f"There is no instruction {word.upper()}")

    def _emit(self, code: bytes) -> None:
        self._code_bytes += len(code)
        if self._code_bytes > MOST_CODE_BYTES:
            raise BadStatement(f"The source comes to over {MOST_CODE_BYTES // 1024} KB of code")
        self._segments[-1][1].extend(code)

    def _conditional(self, word: str, rest: Tokens) -> None:
        if word in _OPENS_AN_IF:
            is_skipped = self._is_skipping
            is_taken = not is_skipped and self._holds(word, rest)
            self._ifs.append(_If(self._dialects.place, is_taken, is_taken or is_skipped))
            return
        if not self._ifs or (word != "endif" and self._ifs[-1].has_else):
            raise Unsupported(f"This {word.upper()} has no IF")
        if word == "else" and rest and rest[0].lower() == "if":
            self._dialects.rule_out(*Dialect)
            word, rest = "elseif", rest[1:]
        if word != "elseif" and rest:
            raise Unsupported(f"Nothing may follow {word.upper()}")
        if word == "endif":
            self._ifs.pop()
            return
        last = self._ifs[-1]
        last.is_taken = not last.is_settled and (word == "else" or self._holds("if", rest))
        last.is_settled |= last.is_taken
        last.has_else = word == "else"

    def _holds(self, word: str, rest: Tokens) -> bool:
        if word == "if":
            return self.values.is_true(rest)
        if word not in ("ifdef", "ifndef") or len(rest) != 1:
            raise Unsupported(f"Cannot make sense of this {word.upper()}")
        if (is_defined := self.values.is_defined(rest[0])) and not self.values.is_option(rest[0]):
            raise Unsupported(f"{word.upper()} sees a label in pasmo, but not in sjasmplus")
        return is_defined == (word == "ifdef")

    def _body(self) -> list[SourceLine]:
        """Take the lines up to the end of the macro or repeat that has just been opened."""
        body, depth = list[SourceLine](), 1
        for line in self._blocks[-1].lines:
            statements = self._skimmed(line)
            depth += sum((s.word in _OPENS_A_BODY) - (s.word in _CLOSES_A_BODY) for s in statements)
            if depth <= 0:
                if len(statements) > 1 or statements[0].label or statements[0].rest:
                    raise Unsupported("The end of this block needs a line to itself")
                return body
            body.append(line)
        raise Unsupported("This block has no ENDM")

    def _define_macro(self, head: Statement) -> None:
        macro = Macro.of(head, self._body())
        name = macro.name.lower()
        if is_mnemonic(name) or name in _STRUCTURE or self._macros.get(name, macro) != macro:
            raise Unsupported(f"The name {macro.name} is taken")
        self._macros[name] = macro

    def _repeat(self, _line: SourceLine, rest: Tokens) -> None:
        turns, body = self.values.count(only(split(rest, ","), "rept")), self._body()
        for _ in range(turns):
            self._assemble(body)

    def _for(self, line: SourceLine, rest: Tokens) -> None:
        """`FOR 3, rrca` repeats one statement, in which the symbol FOR counts from 0."""
        self._dialects.rule_out(*Dialect)
        if "," not in rest[:-1]:
            raise BadStatement("FOR takes a count, a comma and a statement")
        comma = rest.index(",")
        if (word := rest[comma + 1].lower()) in ("for", *_STRUCTURE):
            raise BadStatement(f"FOR cannot repeat {word.upper()}")
        for turn in range(self.values.count(rest[:comma])):
            tokens = [str(turn) if token.lower() == "for" else token for token in rest[comma + 2 :]]
            self._statement(line, Statement(None, word, tokens))

    def _bytes(self, _line: SourceLine, rest: Tokens) -> None:
        for item in split(rest, ",") or [()]:
            if len(item) == 1 and is_string(item[0]):
                self._emit(bytes_in(item[0]))
            else:
                self._emit(bytes([self.values.number(item, Field.BYTE) & 0xFF]))

    def _words(self, _line: SourceLine, rest: Tokens) -> None:
        for item in split(rest, ",") or [()]:
            self._emit((self.values.number(item, Field.WORD) & 0xFFFF).to_bytes(2, "little"))

    def _space(self, _line: SourceLine, rest: Tokens) -> None:
        size, *fill = split(rest, ",") or [()]
        if len(fill) > 1:
            raise Unsupported("DEFS takes a size, and perhaps one byte to fill it with")
        byte = self.values.number(fill[0], Field.BYTE) & 0xFF if fill else 0
        self._emit(bytes([byte]) * self.values.count(size))

    def _align(self, _line: SourceLine, rest: Tokens) -> None:
        self._dialects.rule_out(Dialect.PASMO)
        boundary = self.values.count(only(split(rest, ","), "align"))
        if boundary.bit_count() != 1:
            raise BadStatement("ALIGN takes a power of two")
        self._emit(bytes(-self.values.address.number % boundary))

    def _origin(self, _line: SourceLine, rest: Tokens) -> None:
        self._segments.append((self.values.count(only(split(rest, ","), "org")), bytearray()))

    def _assert(self, _line: SourceLine, rest: Tokens) -> None:
        if (value := self.values.value(rest)) is not None and not value.number:
            raise BadStatement("The assertion does not hold")

    def _end(self, _line: SourceLine, rest: Tokens) -> None:
        if rest:
            self.entry = self.values.number(rest, Field.WORD) & 0xFFFF
        raise _End

    def _include(self, line: SourceLine, rest: Tokens) -> None:
        try:
            lines = self._files.lines(self._files.named_in(line, rest, self._dialects))
        except UsageError as error:
            raise BadStatement(str(error).rstrip(".")) from None
        self._assemble(lines)

    def _binary(self, line: SourceLine, rest: Tokens) -> None:
        try:
            self._emit(self._files.data(self._files.named_in(line, rest, self._dialects)))
        except UsageError as error:
            raise BadStatement(str(error).rstrip(".")) from None
