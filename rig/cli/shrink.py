"""`rig shrink`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rig.bench.choice import BenchChoice
from rig.cli.options import Json, RunPath, bench_option, choosing_a_bench

if TYPE_CHECKING:
    from rich.console import Console


@choosing_a_bench(name=Annotated[str | None, bench_option("The bench to use. Default: the run's.")])
def shrink(
    run: RunPath,
    add_to: Annotated[
        Path | None,
        typer.Option(metavar="SUITE.yaml", help="Add the shortest case to this suite, or make it."),
    ] = None,
    tries: Annotated[
        int, typer.Option(metavar="N", min=1, help="The most runs to spend on the search.")
    ] = 40,
    *,
    choice: BenchChoice,
    as_json: Json = False,
) -> None:
    """Search for the fewest moves or steps that still show a run's first fault."""
    from rig.cli.reporting import begin_run
    from rig.evidence.folder import RunFolder
    from rig.suites.adding import check_suite
    from rig.suites.scripts import JOB

    console = begin_run(as_json)
    job = _shrink_script if RunFolder.open(run).run().job == JOB else _shrink_game
    if add_to:
        check_suite(add_to)
    result = job(run, choice, tries, add_to, console)
    if as_json:
        print(result)


def _shrink_game(
    run: Path, choice: BenchChoice, tries: int, add_to: Path | None, console: "Console"
) -> str:
    from rig.boardgames import shrink as job
    from rig.boardgames.cases import GameEntry
    from rig.suites.adding import add_case
    from rig.wording import count

    target = job.find_target(run, choice)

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
        _tell_added(
            console, add_to, add_case(add_to, GameEntry.of(name, shrunk.request, add_to.parent))
        )
    return shrunk.model_dump_json(exclude={"request"})


def _shrink_script(
    run: Path, choice: BenchChoice, tries: int, add_to: Path | None, console: "Console"
) -> str:
    from rig.suites.adding import add_case, case_block, named_from
    from rig.suites.shrinking import find_failure, shrink_script
    from rig.userfiles import portable_path
    from rig.wording import count

    def tell(numbers: tuple[int, ...], fails: bool) -> None:
        outcome = "the same failure" if fails else "not the same failure"
        console.print(
            f"Steps {' '.join(map(str, numbers))}: {outcome}", style=None if fails else "dim"
        )

    shrunk = shrink_script(find_failure(run, choice), tries, tell)
    if shrunk.verdict == "pass":
        console.print("\nThe run's own steps no longer fail in that way.")
    else:
        before, after = count(shrunk.original_steps, "step"), len(shrunk.kept)
        console.print(f"\nFrom {before} to {after}, in {count(shrunk.tries, 'run')}.")
        console.print(case_block(shrunk.case, 2), style="bold", end="")
    if add_to and shrunk.verdict == "fail":
        name = f"{shrunk.case.name or shrunk.case.program}"[:190] + " (shrunk)"
        moved = shrunk.case.with_files(
            lambda file: named_from(add_to.parent, portable_path(shrunk.folder, file))
        )
        _tell_added(console, add_to, add_case(add_to, moved.model_copy(update={"name": name})))
    return shrunk.model_dump_json()


def _tell_added(console: "Console", suite: Path, added: bool) -> None:
    console.print(f"Added to {suite}." if added else f"{suite} has this case already.")
