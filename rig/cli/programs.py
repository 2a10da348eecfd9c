"""The commands that work on a program's file and need no bench: `rig build` and `rig font`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from rig.cli.options import BenchName, ConfigFile, Defines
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
    from rig.programs.formats import sna_bytes
    from rig.programs.program import open_source
    from rig.userfiles import write_file

    defines, source = parse_defines(define or ()), Path(target)
    if source.suffix or source.name != target:
        name, assembler = source.stem, load_config(config).assembler
    else:
        game = find_game(target)
        name, source, assembler = game.name, game.source, None
    output = _checked(output or Path(), name)
    program = open_source(source, defines, assembler)
    write_file(output, sna_bytes(program.snapshot))
    if program.suffix == ".sna":
        print(f"Wrote {output}, which starts at {program.snapshot.registers.pc:#06x}.")
    else:
        print(f"Wrote {output}, which starts as the assembler's tape ends.")


def _checked(output: Path, name: str) -> Path:
    if os.path.isdir(output):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        return output / f"{name}.sna"
    if output.suffix.lower() != ".sna":
        raise UsageError(f"The output is a .sna snapshot, so name it {output.stem}.sna.")
    return output


def font(
    program: Annotated[
        Path, typer.Argument(metavar="PROGRAM", help="Anything that `rig load` takes.")
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE.ch8", help="Save the font.")
    ] = None,
    at: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Where its space is, such as 64000 or 0xFA00."),
    ] = None,
    bench: BenchName = None,
    config: ConfigFile = None,
) -> None:
    """Find a program's font, and show it. The bench is not touched."""
    from rig.bench.config import load_config
    from rig.evidence.terminal import plain_console, print_font
    from rig.programs.font_finding import find_font, font_at
    from rig.programs.program import open_program
    from rig.userfiles import write_file

    address = None if at is None else _parse_address(at)
    settings = load_config(config)
    model = settings.bench(bench)[1].model
    snapshot = open_program(program, assembler=settings.assembler, model=model).snapshot
    if output and output.exists() and output.samefile(program):
        raise UsageError(f"The font would overwrite {program}. Give it another name.")
    found = find_font(snapshot) if address is None else font_at(snapshot, address)
    if found is None:
        raise UsageError(
            f"No font but the ROM's was found in {program}. If it has one, give --at its address."
        )
    if output:
        write_file(output, found.font.data)
    console = plain_console()
    print_font(found.font, console)
    console.print(f"{found.place}. It looks {found.font.width} pixels wide.")
    if output:
        width = "" if found.font.width == 8 else f":{found.font.width}"
        console.print(f"Saved. To read it: --font {output}{width}")


def _parse_address(text: str) -> int:
    from rig.programs.assemble import parse_number

    if (address := parse_number(text)) is None:
        raise UsageError(f"--at takes an address such as 64000 or 0xFA00, not {text!r:.40}.")
    return address
