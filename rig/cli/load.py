"""`rig load`."""

from pathlib import Path
from typing import Annotated

import typer

from rig.bench.choice import BenchChoice
from rig.cli.options import (
    FilmPasses,
    Fonts,
    Json,
    KeysOption,
    LastWait,
    Out,
    PokesOption,
    PressesFile,
    RealTape,
    Scr,
    SymbolsFile,
    Usr0,
    choosing_a_bench,
)


@choosing_a_bench()
def load(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="A snapshot, a tape, an .rzx, a .bas or a source."),
    ],
    keys: KeysOption = "",
    wait: LastWait = None,
    shot: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help="Save the frame that was read.")
    ] = None,
    poke: PokesOption = None,
    real_tape: RealTape = False,
    symbols: SymbolsFile = None,
    usr0: Usr0 = False,
    presses: PressesFile = None,
    scr: Scr = None,
    font: Fonts = None,
    film: FilmPasses = False,
    out: Out = None,
    *,
    choice: BenchChoice,
    as_json: Json = False,
) -> None:
    """Load a program, press keys, and read the screen."""
    from rig.cli.reporting import begin_run, conclude
    from rig.evidence import terminal
    from rig.testing.load import LoadRequest, PreparedLoad
    from rig.userfiles.pictures import check_picture_name, write_picture

    if shot:
        check_picture_name(shot)
    console = begin_run(as_json)
    request = LoadRequest(
        file,
        keys,
        wait,
        tuple(font or ()),
        scr,
        tuple(poke or ()),
        real_tape,
        symbols=symbols,
        usr0=usr0,
        presses=presses,
    )
    with terminal.live_display(console) as live:
        progress = terminal.progress_bar(live)
        result, seen = PreparedLoad(request, choice).run(
            out, console.print, progress, film_passes=film
        )
    if seen and result.load:
        if shot:
            write_picture(shot, seen.frame.image)
        terminal.print_screen(seen.screen, console)
        if result.load.lost:
            console.print(_what_was_lost(result.load.lost))
    if result.failure:
        console.print(terminal.badge("fail").append(f" {result.failure}"))
    terminal.print_notes(console, result.notes)
    terminal.print_report_path(console, result)
    conclude(result, as_json)


def _what_was_lost(lost: tuple[int, ...]) -> str:
    firsts = [address for address in lost if address - 1 not in lost]
    lasts = [address for address in lost if address + 1 not in lost]
    spans = ", ".join(f"{first:04X}-{last:04X}" for first, last in zip(firsts, lasts, strict=True))
    return f"The load may have changed {len(lost)} bytes: {spans}."
