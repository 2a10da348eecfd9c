"""`rig diff` and `rig compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from rig.bench.choice import BenchChoice
from rig.cli.options import (
    Json,
    KeysOption,
    LastWait,
    Out,
    PressesFile,
    SymbolsFile,
    Usr0,
    bench_option,
    choosing_a_bench,
)

if TYPE_CHECKING:
    from rig.suites.diff.result import DiffResult

_MOST_PRINTED = 40


def diff(
    before: Annotated[
        Path, typer.Argument(metavar="RUN", help="The earlier run's or suite's folder.")
    ],
    after: Annotated[Path, typer.Argument(metavar="RUN", help="The later one's.")],
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Say what changed from one run or suite to another, and write a page."""
    from rig.suites.diff.diffing import diff_runs

    _report(diff_runs(before, after, out), as_json)


@choosing_a_bench(name=None)
def compare(
    program: Annotated[
        Path,
        typer.Argument(metavar="PROGRAM", help="A snapshot, a tape, an .rzx, a .bas or a source."),
    ],
    benches: Annotated[list[str] | None, bench_option("Give it twice.")] = None,
    keys: KeysOption = "",
    wait: LastWait = None,
    symbols: SymbolsFile = None,
    usr0: Usr0 = False,
    presses: PressesFile = None,
    out: Out = None,
    *,
    choice: BenchChoice,
    as_json: Json = False,
) -> None:
    """Press the same keys on two benches, and say where and why their screens differ."""
    from rig.cli.reporting import begin_run
    from rig.suites.diff import comparing
    from rig.testing.load import LoadRequest

    console = begin_run(as_json)
    request = LoadRequest(program, keys, wait, symbols=symbols, usr0=usr0, presses=presses)
    _report(comparing.compare(request, benches or [], choice, out, console.print), as_json)


def _report(result: "DiffResult", as_json: bool) -> NoReturn:
    from rig.evidence.folder import REPORT
    from rig.evidence.terminal import plain_console, print_notes

    console = plain_console()
    console.quiet = as_json
    console.print(f"From {result.before} to {result.after}:")
    for each in result.differences[:_MOST_PRINTED]:
        style = {"newly-failing": "red", "fixed": "green"}.get(each.kind, "yellow")
        console.print(each.kind.replace("-", " ").upper(), style=f"bold {style}", end=" ")
        console.print(f"{each.case}: {each.message}")
    left_out = result.left_out_by_message()
    for cases, message in left_out[:_MOST_PRINTED]:
        console.print("LEFT OUT", style="bold", end=" ")
        console.print(f"{cases}: {message}")
    if more := len(result.differences[_MOST_PRINTED:]) + len(left_out[_MOST_PRINTED:]):
        console.print(f"The page has {more:,} more.")
    print_notes(console, filter(None, (result.error, *result.notes)))
    console.print(result.headline(), style="bold")
    console.print(f"Report: {Path(result.folder, REPORT)}")
    if as_json:
        print(result.to_json())
    raise typer.Exit(result.exit_status)
