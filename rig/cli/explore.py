"""`rig explore`."""

from pathlib import Path
from typing import Annotated

import typer

from rig.cli.options import ConfigFile, Json, Out, Seed, SymbolsFile, Usr0, complete_benches


def explore(
    file: Annotated[
        Path, typer.Argument(metavar="PROGRAM", help="A snapshot, a tape, a .bas or a source.")
    ],
    seconds: Annotated[
        float,
        typer.Option(metavar="N", min=1, max=1_000_000, help="How long to play, in machine time."),
    ] = 900,
    seed: Seed = None,
    presses: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Start where these presses end.")
    ] = None,
    add_to: Annotated[
        Path | None,
        typer.Option(metavar="SUITE.yaml", help="Add each finding to this suite, or make it."),
    ] = None,
    symbols: SymbolsFile = None,
    usr0: Usr0 = False,
    out: Out = None,
    bench: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="A bench that is the rig's own emulator. Default: emulator.",
            autocompletion=complete_benches,
        ),
    ] = None,
    config: ConfigFile = None,
    as_json: Json = False,
) -> None:
    """Play a program unaided, to find its resets, hangs and hardware traps."""
    from rig.bench.choice import BenchChoice
    from rig.cli.reporting import begin_run, conclude
    from rig.evidence.terminal import live_display
    from rig.exploring import run
    from rig.exploring.terminal import TerminalWatcher, print_summary

    console = begin_run(as_json)
    request = run.ExploreRequest(file, seconds, seed, presses, symbols, usr0, add_to)
    with live_display(console) as live:
        watcher = TerminalWatcher(console, live)
        result = run.explore(request, BenchChoice(bench, config), out, watcher)
    print_summary(console, result)
    conclude(result, as_json)
