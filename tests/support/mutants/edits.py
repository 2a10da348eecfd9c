"""A deliberately broken build: one of our games with an edit to its source."""

import re
import shutil
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from rig.programs.build import build_program
from rig.sources import ASM

_WORD = re.compile(r'(?:"[^"]*"|\S)+')


@dataclass(frozen=True)
class Edit:
    """`old` must stand exactly once in the file, which is named from the game's folder.

    In both texts `|` separates statements. Comments and spacing in the file do not count.
    """

    file: str
    old: str
    new: str

    def apply(self, text):
        lines = (" ".join(_WORD.findall(line.partition(";")[0])) for line in text.splitlines())
        statements = "|".join(filter(None, lines))
        found = statements.count(self.old)
        assert found == 1, f"{self.old!r} stands {found} times in {self.file}"
        return statements.replace(self.old, self.new).replace("|", "\n") + "\n"


@dataclass(frozen=True)
class Mutant:
    name: str
    area: str
    """strategy, rules, input, display or hang."""
    kind: str
    """Of the first finding that it should give."""
    edit: Edit
    game: str = "inkwar"
    defines: tuple[str, ...] = ()

    # What it takes to bring the fault out. These are the options of `rig play`.
    level: str = "hard"
    moves: tuple[str, ...] = ()
    preset: str | None = None
    opening: str | None = None
    probes: tuple[str, ...] = ()
    games: int = 1

    def build(self, **defines):
        return _build(self, **dict.fromkeys(self.defines, 1) | defines)

    def write_sources(self, folder):
        """Returns the main file."""
        for part in ("lib", self.game):
            shutil.copytree(ASM / part, folder / part)
        path = folder / self.game / self.edit.file
        path.write_text(self.edit.apply(path.read_text()))
        return folder / self.game / "main.asm"


def maker(area, usual_kind, game="inkwar"):
    """A short way to write the mutants of one area. Files go without their .asm."""

    def make(name, file, old, new, kind=usual_kind, **exposure):
        return Mutant(name, area, kind, Edit(f"{file}.asm", old, new), game, **exposure)

    return make


@cache
def _build(mutant, **defines):
    with tempfile.TemporaryDirectory() as folder:
        return build_program(mutant.write_sources(Path(folder)), defines)
