"""`rig regress`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from rig.bench.choice import BenchChoice
from rig.cli.options import Bisect, FilmPasses, Json, Out, bench_option, choosing_a_bench


@choosing_a_bench(name=None)
def regress(
    suite: Annotated[
        Path | None,
        typer.Argument(metavar="SUITE.yaml", help="Default: the suite of the rig's own games."),
    ] = None,
    benches: Annotated[
        list[str] | None,
        bench_option(
            "Repeat it to spread the cases over several benches, here or on other hosts.",
            "NAME[@GATEWAY]",
        ),
    ] = None,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: junit.xml in the run folder.")
    ] = None,
    text: Annotated[
        str, typer.Option("-k", metavar="TEXT", help="Run only the cases whose names hold this.")
    ] = "",
    program: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Try this build in place of the cases' own.")
    ] = None,
    update: Annotated[
        bool,
        typer.Option(
            "--update", help="Write each golden screen or sound that is missing or differs."
        ),
    ] = False,
    film: FilmPasses = False,
    out: Out = None,
    *,
    choice: BenchChoice,
    as_json: Json = False,
    _bisect: Bisect = False,
) -> None:
    """Run a suite of scripts and refereed games, and write JUnit XML and an index page."""
    from rig.boardgames.cases import SHIPPED
    from rig.cli.reporting import begin_run, conclude
    from rig.evidence.terminal import print_case, print_suite_summary
    from rig.suites.cases import Selection
    from rig.suites.running import run_suite

    console = begin_run(as_json)
    tell, selection = partial(print_case, console), Selection(text, program, update, film)
    result = run_suite(suite or SHIPPED, benches or [], choice, out, junit, tell, selection)
    print_suite_summary(console, result)
    conclude(result, as_json)
