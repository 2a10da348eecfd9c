"""Macros: their parameters have names, or else are \\0, \\1 and so on."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from rig.programs.assembler.dialects import BadStatement, Unsupported
from rig.programs.assembler.statements import SourceLine, Statement
from rig.programs.assembler.tokens import LONGEST_LINE, Tokens, is_name, split


@dataclass(frozen=True)
class Macro:
    name: str
    parameters: tuple[str, ...]
    body: Sequence[SourceLine]

    @classmethod
    def of(cls, head: Statement, body: Sequence[SourceLine]) -> "Macro":
        """Read `name MACRO a,b`, `MACRO name a,b` or `MACRO name,a,b`."""
        names = [token for token in (head.label, *head.rest) if token and token != ","]
        if not names or not all(map(is_name, names)):
            raise Unsupported("A macro needs a name, and so does each of its parameters")
        numbers = [int(t[1:4]) for line in body for t in line.tokens if t[0] == "\\" and t[1:]]
        numbered = [f"\\{number}" for number in range(max(numbers, default=-1) + 1)]
        return cls(names[0], tuple(names[1:] or numbered), body)

    @property
    def is_numbered(self) -> bool:
        return "\\0" in self.parameters

    def expanded(self, rest: Tokens, outer_parameters: Collection[str]) -> list[SourceLine]:
        """The body, with arguments in place of the parameters."""
        arguments = split(rest, ",")
        if len(arguments) != len(self.parameters) or not all(arguments):
            raise Unsupported(f"{self.name} takes {len(self.parameters)} arguments")
        given = dict(zip(self.parameters, arguments, strict=True))
        self._check_names(given, outer_parameters)
        lines = []
        for place, tokens in self.body:
            if sum(len(given.get(token, "")) for token in tokens) > LONGEST_LINE:
                raise BadStatement(f"A line of {self.name} grows to over {LONGEST_LINE:,} tokens")
            lines.append(
                SourceLine(place, [new for old in tokens for new in given.get(old, [old])])
            )
        return lines

    def _check_names(self, given: dict[str, Tokens], outer_parameters: Collection[str]) -> None:
        """Refuse the names that sjasmplus replaces and pasmo leaves.

        It looks between a name's underscores, in the arguments, and in macros that this one uses.
        """
        parameters = [name for name in (*given, *outer_parameters) if is_name(name)]
        if not parameters:
            return
        kept = {token for line in self.body for token in line.tokens if token not in given}
        kept.update(t for name, tokens in given.items() if tokens != [name] for t in tokens)
        for token in sorted(filter(is_name, kept)):
            for name in parameters:
                if f"_{name.strip('_')}_" in f"_{token}_":
                    raise Unsupported(f"sjasmplus may replace the parameter {name} in {token}")
