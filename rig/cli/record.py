"""`rig record`."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rig.bench.choice import BenchChoice
from rig.cli.options import (
    Fonts,
    PokesOption,
    RealTape,
    SymbolsFile,
    Usr0,
    bench_option,
    choosing_a_bench,
)

if TYPE_CHECKING:
    from rig.recording.replaying import Replayed


@choosing_a_bench(
    name=Annotated[str | None, bench_option("The bench to play on. Default: emulator.")]
)
def record(
    program: Annotated[
        Path, typer.Argument(metavar="PROGRAM", help="Anything that `rig load` takes.")
    ],
    output: Annotated[
        Path,
        typer.Option("-o", "--output", metavar="FILE", help="The suite, or .py file, to add to."),
    ] = Path("suite.yaml"),
    font: Fonts = None,
    poke: PokesOption = None,
    symbols: SymbolsFile = None,
    usr0: Usr0 = False,
    real_tape: RealTape = False,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="The page's. 0 takes a free one.")
    ] = 0,
    no_open: Annotated[
        bool, typer.Option("--no-open", help="Only print the page's address.")
    ] = False,
    *,
    choice: BenchChoice,
    as_json: Annotated[
        bool,
        typer.Option("--json", help="Print a line of JSON with the url, and one for each case."),
    ] = False,
) -> None:
    """Play a program in a browser, and save what you did and saw as a test."""
    import webbrowser

    from rig.cli.reporting import begin_run
    from rig.evidence.terminal import badge
    from rig.recording import run as run

    console, statuses = begin_run(as_json), dict[str, int]()

    def announce(bench_name: str, url: str) -> None:
        if as_json:
            print(json.dumps({"format": 1, "bench": bench_name, "url": url}), flush=True)
            return
        print(f"Recording on {bench_name} until Ctrl-C. Play at {url}", flush=True)
        # With no desktop, a browser would take over the terminal.
        if (
            os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}
            and sys.stdout.isatty()
            and not no_open
        ):
            webbrowser.open(url)

    def tell_replayed(replayed: "Replayed") -> None:
        statuses[replayed.case] = replayed.exit_status
        console.print(badge(replayed.verdict).append(f" {replayed.said}"))
        if as_json:
            print(replayed.model_dump_json(exclude_none=True), flush=True)

    def tell_kept(path: Path) -> None:
        console.print(f"The recording that was not saved is kept as a case in {path}.")
        if as_json:
            print(json.dumps({"format": 1, "unsaved": str(path)}), flush=True)

    fonts, pokes = tuple(font or ()), tuple(poke or ())
    request = run.RecordRequest(program, output, fonts, pokes, symbols, usr0, real_tape, port)
    # Ctrl-C is a usual way to end it, and so no failure.
    with suppress(KeyboardInterrupt):
        run.record(request, choice, announce, tell_replayed, tell_kept)
    raise typer.Exit(min(filter(None, statuses.values()), default=0))
