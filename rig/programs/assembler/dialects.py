"""Keeps track of which assemblers a source could have been written for."""

from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from rig.errors import UsageError
from rig.userfiles import printable

_SHOWN = 80
_ADVICE = (
    "If it is written for sjasmplus, pasmo or pasmonext, name that `assembler` in config.yaml."
)


class Dialect(Enum):
    PASMO = "pasmo"
    SJASMPLUS = "sjasmplus"


class BadStatement(Exception):
    """The message says what is wrong with a statement."""


class Unsupported(BadStatement):
    """A statement that may be right for another assembler."""


@dataclass(frozen=True)
class Place:
    """A line of a source."""

    file: Path
    line: int
    text: str

    def error(self, mistake: BadStatement) -> UsageError:
        statement = " ".join(self.text.split())[:_SHOWN]
        said = printable(f"{self.file}:{self.line}: {mistake!s:.300}, in `{statement}`")
        return UsageError(f"{said}. {_ADVICE}" if isinstance(mistake, Unsupported) else said)


class Dialects:
    """Collects the lines to which pasmo or sjasmplus would give other bytes than ours.

    Such a line does no harm if that assembler would refuse the source for some other line.
    """

    def __init__(self) -> None:
        self.place = Place(Path(), 0, "")
        """The line that is being assembled."""
        self._ruled_out: set[Dialect] = set()
        self._differences: dict[Dialect, tuple[Place, str]] = {}

    def rule_out(self, *dialects: Dialect) -> None:
        self._ruled_out.update(dialects)

    def differs(self, dialect: Dialect, how: str) -> None:
        self._differences.setdefault(dialect, (self.place, how))

    def check(self) -> None:
        """Raise UsageError if the source has two meanings."""
        for dialect, (place, how) in self._differences.items():
            if dialect not in self._ruled_out:
                raise place.error(Unsupported(how))
