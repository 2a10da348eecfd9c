"""`rig shrink`."""

from pathlib import Path
from typing import Annotated

import typer

from rig.cli.options import ConfigFile, Faults, Json, LockWait, RunPath, Video


def shrink(
    run: RunPath,
    add_to: Annotated[
        Path | None,
        typer.Option(metavar="SUITE.yaml", help="Add the shortest case to this suite, or make it."),
    ] = None,
    tries: Annotated[
        int, typer.Option(metavar="N", min=1, help="The most games to spend on the search.")
    ] = 40,
    bench: Annotated[
        str | None, typer.Option(metavar="NAME", help="The bench to use. Default: the run's.")
    ] = None,
    config: ConfigFile = None,
    video: Video = None,
    faults: Faults = None,
    wait_s: LockWait = 0,
    as_json: Json = False,
) -> None:
    """Search for the fewest moves that still show a run's first finding."""
    from rig.bench.opening import BenchChoice
    from rig.cli.reporting import stop_like_ctrl_c
    from rig.report.terminal import plain_console
    from rig.report.words import count
    from rig.runs import shrink as job
    from rig.runs.regress.adding import add_case, check_suite

    stop_like_ctrl_c()
    console = plain_console()
    console.quiet = as_json
    target = job.find_target(run, BenchChoice(bench, config, video, faults, wait_s))
    if add_to:
        check_suite(add_to)

    def tell(moves: tuple[str, ...], shown: bool) -> None:
        outcome = f"shows {target.finding.kind}" if shown else "does not show it"
        console.print(f"{' '.join(moves) or 'No move'}: {outcome}", style=None if shown else "dim")

    shrunk = job.shrink(target, tries, tell)
    if shrunk.finding is None:
        console.print(f"\nThe run's own moves no longer show its {shrunk.kind} finding.")
    else:
        before, after = count(len(shrunk.original_moves), "move"), len(shrunk.moves)
        console.print(f"\nFrom {before} to {after}, in {count(shrunk.tries, 'game')}.")
        console.print(f"{shrunk.kind}, ply {shrunk.finding.ply}: {shrunk.finding.message}")
    console.print(shrunk.command, style="bold")
    if add_to and shrunk.finding:
        name = f"{shrunk.kind} after {' '.join(shrunk.moves) or 'no move'}"[:200]
        added = add_case(add_to, name, shrunk.request)
        console.print(f"Added to {add_to}." if added else f"{add_to} has this case already.")
    if as_json:
        print(shrunk.model_dump_json(exclude={"request"}))
