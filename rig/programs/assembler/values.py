"""Gives a pass the values of its operands, and checks that they fit and are not in dispute."""

from collections.abc import Mapping

from rig.programs.assembler.dialects import BadStatement, Dialect, Dialects, Unsupported
from rig.programs.assembler.expressions import Value, evaluate
from rig.programs.assembler.instructions import REGISTERS, Field
from rig.programs.assembler.labels import Labels, Scope, Symbol
from rig.programs.assembler.tokens import Tokens

_RANGES = {
    Field.BYTE: (range(-256, 256), "a byte"),
    Field.WORD: (range(-65536, 65536), "two bytes"),
    Field.INDEX: (range(-128, 128), "an index's offset"),
}
_REGISTERS_IN_SJASMPLUS = frozenset(("xh", "xl", "yh", "yl", "hx", "lx", "hy", "ly"))


class _NotYet(Exception):
    """In the first pass, a symbol has no value so far."""


class Values:
    """The symbols and expressions of one pass. `first` is the first pass's, during the second."""

    def __init__(self, defines: Mapping[str, int], first: "Values | None") -> None:
        self.dialects = Dialects()
        self.labels = Labels()
        self.scope = Scope(0, 0, "", None)
        self.address = Value.of(0)
        """Of the statement that is being assembled."""
        self._first = first.labels if first else None
        self._defines = {name.lower() for name in defines}
        for name, number in defines.items():
            self.labels.define(name, Symbol(Value.of(number), self.scope, is_variable=False))

    def define(self, name: str, value: Value | None, is_variable: bool = False) -> None:
        if name.lower() in self._defines:
            self._check_against_define(name, value)
            return
        full_name = self.labels.define(name, Symbol(value, self.scope, is_variable))
        if self._first and not is_variable:
            earlier = self._first.symbols.get(full_name)
            if earlier is None or earlier.value not in (None, value):
                raise Unsupported(f"{name} has another value in the second pass")
        if name[0] not in ".@":
            self.scope = self.scope._replace(parent=name)

    def _check_against_define(self, name: str, value: Value | None) -> None:
        if value is not None and value.number != self.value_of(name).number:
            raise BadStatement(f"The source sets {name} itself. Put this line inside IFNDEF {name}")

    def is_defined(self, name: str) -> bool:
        return self.labels.find(name, self.scope) is not None

    def is_option(self, name: str) -> bool:
        """Whether -D gave this name."""
        return name.lower() in self._defines

    def value_of(self, name: str) -> Value:
        if name == "$":
            return self.address
        if name.lower() in REGISTERS:
            raise Unsupported(f"The register {name} cannot stand here")
        if name.startswith(("@+", "@-")):
            self.dialects.rule_out(*Dialect)
        full_name = (self._first or self.labels).find(name, self.scope)
        symbol = self.labels.symbols.get(full_name or "")
        if self._first is None:
            if symbol is None or symbol.value is None:
                raise _NotYet(name)
            return symbol.value
        if full_name is None:
            raise Unsupported(f"Undefined symbol {name}")
        if symbol is None and (symbol := self._first.symbols[full_name]).is_variable:
            raise Unsupported(f"The variable {name} is used before it is set")
        if symbol.value is None:
            raise Unsupported(f"{name} depends on a later symbol. Move its EQU above this line")
        return symbol.value

    def value(self, tokens: Tokens) -> Value | None:
        """An expression's value. In the first pass, it may have none yet."""
        try:
            return evaluate(tokens, self, self.dialects)
        except _NotYet:
            return None

    def known(self, tokens: Tokens) -> Value:
        """The value of an expression that decides what is assembled, or where."""
        try:
            return evaluate(tokens, self, self.dialects)
        except _NotYet as unknown:
            raise Unsupported(f"{unknown} must be defined above this line") from None

    def count(self, tokens: Tokens) -> int:
        """An address, or a number of bytes or repeats."""
        value = self.known(tokens)
        if not 0 <= value.number <= 0x10000:
            raise BadStatement(f"{value.number} is not from 0 to 65536")
        return self._agreed(value, 0x1FFFF)

    def is_true(self, tokens: Tokens) -> bool:
        number, in_pasmo = self.known(tokens)
        if in_pasmo is not None and bool(in_pasmo) != bool(number):
            self._disputed(number, in_pasmo)
        return bool(number)

    def number(self, tokens: Tokens, field: Field) -> int:
        """An operand, as it is to be stored."""
        if len(tokens) == 1 and tokens[0].lower() in _REGISTERS_IN_SJASMPLUS:
            self.dialects.differs(Dialect.SJASMPLUS, f"To sjasmplus, {tokens[0]} is a register")
        if self._first is None and field is not Field.CONSTANT:
            return 0
        if (value := self.value(tokens)) is None:
            return 0
        if field is Field.INDEX:
            value = value._replace(in_pasmo=self._index_in_pasmo(tokens))
        number = self._agreed(value, 0xFF if field in (Field.BYTE, Field.INDEX) else 0xFFFF)
        if field is Field.JUMP:
            if not -128 <= (distance := number - self.address.number - 2) < 128:
                raise BadStatement(f"A relative jump cannot go {distance} bytes")
            return distance
        if field in _RANGES and number not in _RANGES[field][0]:
            raise BadStatement(f"{number} does not fit in {_RANGES[field][1]}")
        return number

    def _index_in_pasmo(self, tokens: Tokens) -> int | None:
        """pasmo takes the sign off first, so that `(ix-1+2)` is `(ix-3)`."""
        try:
            size = self.known(tokens[1:]).in_pasmo
        except BadStatement:
            return None
        return -size if size and tokens[0] == "-" else size

    def _agreed(self, value: Value, mask: int) -> int:
        if value.in_pasmo is not None and (value.in_pasmo ^ value.number) & mask:
            self._disputed(value.number, value.in_pasmo)
        return value.number

    def _disputed(self, number: int, in_pasmo: int) -> None:
        self.dialects.differs(
            Dialect.PASMO,
            f"sjasmplus makes {number} of this, and pasmo makes {in_pasmo}. "
            "Add brackets, and keep each step from 0 to 65535",
        )
