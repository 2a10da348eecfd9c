"""`rig tournament`."""

import random
from typing import Annotated

import typer

from rig.cli.options import BenchName, Build, ConfigFile, Faults, Json, LockWait, Out, Seed, Video


def tournament(
    x: Annotated[
        str,
        typer.Option(
            "-x",
            metavar="STRATEGY",
            help="Who plays X: t77, stability, mobility, greedy or random.",
        ),
    ] = "t77",
    y: Annotated[str, typer.Option("-y", metavar="STRATEGY", help="Who plays Y.")] = "random",
    rounds: Annotated[int, typer.Option(metavar="N", help="How many games. X starts each.")] = 10,
    delay: Annotated[
        int | None,
        typer.Option(
            metavar="MS",
            help="The pause between moves. Default: twice the shortest that the video can follow.",
        ),
    ] = None,
    seed: Seed = None,
    snapshot: Build = None,
    out: Out = None,
    bench: BenchName = None,
    config: ConfigFile = None,
    video: Video = None,
    faults: Faults = None,
    wait_s: LockWait = 0,
    as_json: Json = False,
) -> None:
    """Let HexaReversi play itself, and referee every move by watching."""
    from rig.bench.opening import BenchChoice
    from rig.cli.reporting import conclude, reporting
    from rig.runs import tournament as job

    seed = random.randrange(10_000) if seed is None else seed
    request = job.TournamentRequest(x, y, rounds, delay, seed, snapshot)
    choice = BenchChoice(bench, config, video, faults, wait_s, seed)
    with reporting(as_json) as audience:
        result = job.tournament(choice, request, out, audience)
    conclude(result, as_json)
