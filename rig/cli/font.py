"""`rig font`."""

from pathlib import Path
from typing import Annotated

import typer

from rig.cli.options import BenchName, ConfigFile
from rig.errors import UsageError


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
