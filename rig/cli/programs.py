"""The commands that work on a program's file and need no bench: `rig build` and `rig font`."""

import os
import shlex
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rig.cli.options import BenchName, ConfigFile, Defines, KeysOption
from rig.errors import UsageError

if TYPE_CHECKING:
    from rig.screen.font import Font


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
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE.ch8",
            help="Save the first font, and the rest beside it.",
        ),
    ] = None,
    keys: KeysOption = "",
    at: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS", help="Where its space or FZX header is, such as 64000 or 0xFA00."
        ),
    ] = None,
    bench: BenchName = None,
    config: ConfigFile = None,
) -> None:
    """Find a program's fonts, and show them. The bench is not touched."""
    from rig.bench.config import load_config
    from rig.evidence.terminal import plain_console, print_font
    from rig.programs.font_finding import find_fonts, font_at
    from rig.programs.program import open_program
    from rig.spectrum.keys import parse_chords
    from rig.userfiles import write_file

    address, chords = None if at is None else _parse_address(at), parse_chords(keys)
    settings = load_config(config)
    model = settings.bench(bench)[1].model
    snapshot = open_program(program, assembler=settings.assembler, model=model).snapshot
    if output and output.exists() and output.samefile(program):
        raise UsageError(f"The font would overwrite {program}. Give it another name.")
    fonts = (
        find_fonts(snapshot, chords) if address is None else [font_at(snapshot, address, chords)]
    )
    if not fonts:
        raise UsageError(
            f"No font but the ROM's was found in {program}. If it has one, give the --keys that "
            "bring it up, or --at its address."
        )
    console, options, unsaved = plain_console(), [], output
    for found in fonts:
        console.print(found.description)
        print_font(found.font, console)
        if output:
            path = _font_path(output, found.font, is_free=unsaved is not None)
            unsaved = None if path == output else unsaved
            write_file(path, found.font.data)
            options.append(f"--font {shlex.quote(found.option(path))}")
            console.print(f"Saved as {path}.")
        console.print()
    if options:
        console.print(f"To read {'them' if len(options) > 1 else 'it'}: {' '.join(options)}")


def _font_path(output: Path, font: "Font", is_free: bool) -> Path:
    """The name that was given, if it suits. Or else one like it, that holds no other file."""
    suffix = font.suffix
    if is_free and (suffix == ".fzx") == (output.suffix.lower() == ".fzx"):
        return output
    ends = chain([""] if output.suffix.lower() != suffix else [], (f"-{n}" for n in count(2)))
    paths = (output.parent / f"{output.stem}{end}{suffix}" for end in ends)
    return next(p for p in paths if not p.exists() or (p.is_file() and p.read_bytes() == font.data))


def _parse_address(text: str) -> int:
    from rig.programs.assemble import parse_number

    if (address := parse_number(text)) is None:
        raise UsageError(f"--at takes an address such as 64000 or 0xFA00, not {text!r:.40}.")
    return address
