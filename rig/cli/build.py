"""`rig build`: assemble a game or a source into a snapshot."""

import os
from pathlib import Path
from typing import Annotated

import typer

from rig.cli.options import ConfigFile, Defines
from rig.errors import UsageError


def build(
    target: Annotated[
        str, typer.Argument(metavar="GAME|FILE.asm", help="A game, such as inkwar, or a source.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE.sna", help="Default: its name, here."),
    ] = None,
    define: Defines = None,
    config: ConfigFile = None,
) -> None:
    """Assemble a game or a Z80 source into a .sna snapshot."""
    from rig.bench.config import load_config
    from rig.boardgames.game import find_game
    from rig.programs.assemble import parse_defines
    from rig.programs.building import build_program
    from rig.programs.formats import sna_bytes
    from rig.userfiles import write_file

    defines, source = parse_defines(define or ()), Path(target)
    if source.suffix or source.name != target:
        name, assembler = source.stem, load_config(config).assembler
    else:
        game = find_game(target)
        name, source, assembler = game.name, game.source, None
    output = _checked(output or Path(), name)
    snapshot = build_program(source, defines, assembler).snapshot
    write_file(output, sna_bytes(snapshot))
    print(f"Wrote {output}, which starts at {snapshot.registers.pc:#06x}.")


def _checked(output: Path, name: str) -> Path:
    if os.path.isdir(output):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        return output / f"{name}.sna"
    if output.suffix.lower() != ".sna":
        raise UsageError(f"The output is a .sna snapshot, so name it {output.stem}.sna.")
    return output
