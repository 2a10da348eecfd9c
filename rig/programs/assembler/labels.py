"""The symbols of one pass over a source, and the rules by which a name finds its symbol.

| Name | Is found |
|---|---|
| `loop` | As it is spelt, or else in the only other case that there is |
| `.loop` | Under the last plain label or in this use of a macro, or else if there is only one |
| `@loop`, `@-loop`, `@+loop` | Nearest, nearest above or nearest below, in this file or macro |
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from rig.programs.assembler.dialects import BadStatement, Unsupported
from rig.programs.assembler.expressions import Value
from rig.programs.assembler.instructions import REGISTERS


class Scope(NamedTuple):
    """Where a name stands."""

    block: int
    """Counts the files and macros that have been entered."""
    line: int
    parent: str
    """The last plain label."""
    macro: int | None
    """The block of the macro that it is in, if any."""


class Symbol(NamedTuple):
    value: Value | None
    """None in the first pass, if it depends on something further down."""
    scope: Scope
    is_variable: bool


class Labels:
    """The symbols that one pass has defined so far."""

    def __init__(self) -> None:
        self.symbols: dict[str, Symbol] = {}
        """By their full names, which are unique."""
        self._alike: dict[str, list[str]] = defaultdict(list)
        """The full names for each name as it was written, in lower case."""

    def define(self, name: str, symbol: Symbol) -> str:
        """Add a symbol, and give its full name. Raises BadStatement."""
        if name.lower() in REGISTERS or name.startswith(("@+", "@-")):
            raise Unsupported(f"{name} cannot be a label")
        full_name = next(_full_names(name, symbol.scope))
        if (earlier := self.symbols.get(full_name)) is None:
            self._alike[name.lower()].append(full_name)
        elif not (earlier.is_variable and symbol.is_variable):
            if name.startswith("_"):
                raise Unsupported(f"{name} is defined twice, as only `[pasmo, --alocal]` allows")
            raise BadStatement(f"{name} is defined twice")
        self.symbols[full_name] = symbol
        return full_name

    def find(self, name: str, scope: Scope) -> str | None:
        """The full name of the symbol that a name means there."""
        if name.startswith("@"):
            return self._nearest(name, scope)
        for full_name in _full_names(name, scope):
            if full_name in self.symbols:
                return full_name
        alike = self._alike.get(name.lower(), ())
        return alike[0] if len(alike) == 1 else None

    def _nearest(self, name: str, scope: Scope) -> str | None:
        direction = {"+": 1, "-": -1}.get(name[1], 0)
        alike = self._alike.get(f"@{name.lstrip('@+-').lower()}", [])
        # Two that differ only in case are two labels to pasmo and sjasmplus.
        alike = [each for each in alike if each.startswith(f"{name} ")] or alike
        distances = {}
        for full_name in alike:
            there = self.symbols[full_name].scope
            distance = there.line - scope.line
            if there.block == scope.block and (not direction or distance * direction > 0):
                distances[full_name] = abs(distance)
        if distances:
            return min(distances, key=distances.__getitem__)
        return alike[0] if len(alike) == 1 and not direction else None


def _full_names(name: str, scope: Scope) -> Iterator[str]:
    """The full names that a name may stand for, best first. One with a space is private."""
    if name.startswith("@"):
        yield f"{name} {scope.block} {scope.line}"
    elif name.startswith("."):
        if scope.macro is not None:
            yield f"{name} {scope.macro}"
        yield scope.parent + name
    else:
        yield name
