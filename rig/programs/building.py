"""Builds a program from its source."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from rig.errors import UsageError
from rig.programs.assemble import Assembly, assemble, assemble_own
from rig.programs.build import Build, snapshot_of
from rig.programs.external import assemble_externally
from rig.sources import ASM
from rig.userfiles import nearest

_SOURCE_SUFFIXES = (".asm", ".s", ".a80", ".z80s", ".z8a", ".src")


def is_source(path: Path) -> bool:
    return path.suffix.lower() in _SOURCE_SUFFIXES


def build_program(
    source: Path, defines: Mapping[str, int] | None = None, assembler: Sequence[str] | None = None
) -> Build:
    """Assemble a source. `assembler` is the config's, for users' sources only."""
    # The assembler would call any trouble with the path a mistake in the source.
    with suppress(FileNotFoundError):
        source.stat()
    is_own = source.resolve().is_relative_to(ASM)
    if assembler and not is_own:
        if defines:
            raise UsageError(
                f"Build options go only to pyz80. Give {assembler[0]} its own, "
                "in the config's `assembler`."
            )
        return Build(assemble_externally(source, assembler), {})
    if is_own:
        assembly = assemble_own(str(source.resolve().relative_to(ASM)), **defines or {})
    else:
        assembly = assemble(source, defines)
    _check_heeded(source, assembly, defines or {})
    return Build(snapshot_of(assembly), assembly.symbols)


def _check_heeded(source: Path, assembly: Assembly, defines: Mapping[str, int]) -> None:
    """Refuse a build option that had no effect, since the wrong build would be tested."""
    for name, value in defines.items():
        if name.lower() not in assembly.words:
            guess = nearest(name, assembly.words.intersection(assembly.symbols))
            cure = f"Did you mean {guess.upper()}?" if guess else "Check its spelling."
            raise UsageError(f"{source} has no option {name}. {cure}")
        if assembly.symbols[name.lower()] != value:
            raise UsageError(
                f"{source} sets {name} itself. Put that line inside IF defined({name}) == 0."
            )
