"""Works out an expression twice: as sjasmplus does, and as pasmo does.

sjasmplus has signed 32-bit numbers and C's precedence. pasmo has unsigned 16-bit numbers, and a
precedence of its own, in which `-1+2` is -3 and `1<<2+1` is 5.
"""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from rig.programs.assembler.dialects import BadStatement, Dialect, Dialects, Unsupported
from rig.programs.assembler.tokens import Tokens, bytes_in, is_name, is_string, number_in

DEEPEST_BRACKETS = 50


class Value(NamedTuple):
    number: int
    """As sjasmplus has it. This is the one that is assembled."""
    in_pasmo: int | None
    """None if pasmo cannot read the expression."""

    @classmethod
    def of(cls, number: int) -> "Value":
        return cls(number, number & 0xFFFF)


class Names(Protocol):
    """What the names in an expression stand for."""

    def value_of(self, name: str) -> Value: ...

    def is_defined(self, name: str) -> bool: ...


class _PastALimit(BadStatement):
    """An expression is refused even if only one grammar meets this."""


def _quotient(left: int, right: int) -> int:
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


def _shift_count(count: int) -> int:
    if not 0 <= count < 32:
        raise _PastALimit(f"A shift must be by 0 to 31 bits, not {count}")
    return count


_BINARY: dict[str, Callable[[int, int], int]] = {
    "*": operator.mul,
    "/": _quotient,
    "%": lambda left, right: left - right * _quotient(left, right),
    "//": operator.floordiv,
    "\\": operator.mod,
    "+": operator.add,
    "-": operator.sub,
    "<<": lambda left, right: left << _shift_count(right),
    ">>": lambda left, right: left >> _shift_count(right),
    "<": lambda left, right: -(left < right),
    ">": lambda left, right: -(left > right),
    "<=": lambda left, right: -(left <= right),
    ">=": lambda left, right: -(left >= right),
    "=": lambda left, right: -(left == right),
    "==": lambda left, right: -(left == right),
    "!=": lambda left, right: -(left != right),
    "&": operator.and_,
    "^": operator.xor,
    "xor": operator.xor,
    "|": operator.or_,
    "&&": lambda left, right: -bool(left and right),
    "||": lambda left, right: -bool(left or right),
}
_UNARY: dict[str, Callable[[int], int]] = {
    "+": operator.pos,
    "-": operator.neg,
    "~": operator.invert,
    "!": lambda number: -(not number),
    "high": lambda number: number >> 8 & 0xFF,
    "low": lambda number: number & 0xFF,
}
_SPELT_OUT = {"mod": "%", "shl": "<<", "shr": ">>", "and": "&", "or": "|"}
_NOT_IN_PASMO = {"==", "^", "//", "\\"}


@dataclass(frozen=True)
class _Grammar:
    dialect: Dialect
    binary: Mapping[str, int]
    """How tightly each operator binds."""
    unary: Mapping[str, int]
    not_means: str
    wrapped: Callable[[int], int]


def _levels(*levels: str) -> dict[str, int]:
    return {word: level for level, words in enumerate(levels) for word in words.split()}


_SJASMPLUS = _Grammar(
    Dialect.SJASMPLUS,
    _levels("||", "&&", "|", "^ xor", "&", "= == !=", "< > <= >=", "<< >>", "+ -", "* / % // \\"),
    dict.fromkeys(_UNARY, 10),
    "!",
    lambda number: (number + 2**31) % 2**32 - 2**31,
)
_PASMO = _Grammar(
    Dialect.PASMO,
    _levels("", "||", "&&", "| xor", "&", "", "= != < > <= >=", "+ -", "* / % << >>"),
    _levels("high low", "", "", "", "", "+ - ~ !"),
    "~",
    lambda number: number & 0xFFFF,
)


class _NotPasmos(Exception):
    """An expression uses a symbol that pasmo could not have worked out."""


def evaluate(tokens: Tokens, names: Names, dialects: Dialects) -> Value:
    """Raises BadStatement, and whatever `names` raises."""
    number = _Reader(_SJASMPLUS, tokens, names, dialects).read()
    if not _NOT_IN_PASMO.isdisjoint(tokens):
        dialects.rule_out(Dialect.PASMO)
        return Value(number, None)
    try:
        return Value(number, _Reader(_PASMO, tokens, names, dialects).read())
    except _PastALimit:
        raise
    except (BadStatement, _NotPasmos):
        return Value(number, None)


class _Reader:
    """Reads one expression by one grammar."""

    def __init__(self, grammar: _Grammar, tokens: Tokens, names: Names, dialects: Dialects) -> None:
        self._grammar, self._names, self._dialects = grammar, names, dialects
        self._left = ["", *reversed(tokens)]
        """The tokens that are still to be read, with the next at the end."""

    def read(self) -> int:
        number = self._expression(0, 0)
        if self._left[-1]:
            raise Unsupported(f"Cannot make sense of `{self._left[-1]}` here")
        return number

    def _next_operator(self) -> str:
        word = self._left[-1].lower()
        return self._grammar.not_means if word == "not" else _SPELT_OUT.get(word, word)

    def _expression(self, least_level: int, depth: int, after: str = "") -> int:
        if depth > DEEPEST_BRACKETS:
            raise _PastALimit(f"The expression is nested over {DEEPEST_BRACKETS} deep")
        number, binary, seen = self._unary(least_level, depth), self._grammar.binary, {after}
        while binary.get(word := self._next_operator(), -1) >= least_level:
            self._left.pop()
            seen.add(word)
            self._check_operator(word, seen)
            right = self._expression(binary[word] + 1, depth + 1, word)
            try:
                number = self._grammar.wrapped(_BINARY[word](number, right))
            except ZeroDivisionError:
                raise BadStatement("This divides by zero") from None
        return number

    def _check_operator(self, word: str, seen: set[str]) -> None:
        if "==" in seen and not seen.isdisjoint("&|^"):
            raise Unsupported("Assemblers do not agree whether == comes before &, | and ^")
        if word == "//" and self._left[-1] != "256":
            self._dialects.differs(
                Dialect.SJASMPLUS, "To sjasmplus, // begins a comment. Write / or ;"
            )

    def _unary(self, least_level: int, depth: int) -> int:
        word, level = self._next_operator(), self._grammar.unary.get(self._next_operator(), -1)
        if level < least_level or not word:
            return self._grammar.wrapped(self._operand(depth))
        if is_name(name := self._left[-1]):
            # LOW, HIGH and NOT may be labels, where nothing follows for them to work on.
            if self._left[-2] in ("", ")"):
                return self._operand(depth)
            if self._names.is_defined(name):
                raise Unsupported(f"{name} is both a symbol and an operator")
        self._left.pop()
        return self._grammar.wrapped(_UNARY[word](self._expression(level, depth + 1)))

    def _operand(self, depth: int) -> int:
        if not (token := self._left.pop()):
            raise BadStatement("A value is missing")
        if token == "(":
            number = self._expression(0, depth + 1)
            if self._left.pop() != ")":
                raise Unsupported("A bracket is not closed where it should be")
            return number
        if token.lower() == "defined" and self._left[-3::2] == [")", "("]:
            self._dialects.rule_out(*Dialect)
            name = self._left[-2]
            del self._left[-3:]
            return int(self._names.is_defined(name))
        if token == "$" or is_name(token):
            return self._symbol(token)
        if is_string(token):
            if len(characters := bytes_in(token)) != 1:
                raise Unsupported("Only a string of one character is a number")
            return characters[0]
        return self._number(token)

    def _symbol(self, name: str) -> int:
        value = self._names.value_of(name)
        if self._grammar.dialect is Dialect.SJASMPLUS:
            return value.number
        if value.in_pasmo is None:
            raise _NotPasmos
        return value.in_pasmo

    def _number(self, token: str) -> int:
        if token == "&":
            self._dialects.rule_out(Dialect.SJASMPLUS)
        if token in ("&", "%"):
            token += self._left.pop()
        if (number := number_in(token)) is None:
            raise Unsupported(f"Cannot make sense of `{token}` here")
        if number >= 2**32:
            raise BadStatement(f"{token} does not fit in 32 bits")
        return number
