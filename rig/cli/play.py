"""`rig play`."""

import random
from typing import Annotated

import typer

from rig.cli import completion
from rig.cli.options import (
    BenchName,
    Build,
    ConfigFile,
    Defines,
    Faults,
    Json,
    LockWait,
    Out,
    Seed,
    Video,
)


def play(
    game: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="inkwar, hexareversi, or a game that you added.",
            autocompletion=completion.games,
        ),
    ] = "inkwar",
    difficulty: Annotated[
        str | None,
        typer.Option(
            metavar="LEVEL",
            help="Ink War: easy, medium, defensive, hard or expert. HexaReversi: a strategy, "
            "such as t77. With two-player the rig plays both sides. Default: hard.",
            autocompletion=completion.levels,
        ),
    ] = None,
    snapshot: Build = None,
    profile: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE",
            help="How the build looks, and which variant's rules it follows. "
            "Default: chosen from the title screen.",
        ),
    ] = None,
    player: Annotated[
        str,
        typer.Option(
            metavar="WHO",
            help="Who makes the rig's moves: random, nearest (the quickest), human, a strategy, "
            "or stop (leave the game after --moves).",
            autocompletion=completion.players,
        ),
    ] = "random",
    moves: Annotated[
        str | None, typer.Option(metavar="a1,c4", help="The rig's first moves in each game.")
    ] = None,
    games: Annotated[int, typer.Option(metavar="N", help="How many games to play.")] = 1,
    seed: Seed = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    probes: Annotated[
        str | None,
        typer.Option(
            metavar="refusals,edges,repeat",
            help="Also try taken cells, the board's edges, or held keys.",
        ),
    ] = None,
    position: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Start from this position, patched into the build."),
    ] = None,
    define: Defines = None,
    out: Out = None,
    bench: BenchName = None,
    config: ConfigFile = None,
    video: Video = None,
    faults: Faults = None,
    wait_s: LockWait = 0,
    as_json: Json = False,
) -> None:
    """Play a game on the Spectrum, and referee every move."""
    from rig.bench.opening import BenchChoice
    from rig.cli.human import Human
    from rig.cli.reporting import conclude, reporting, stop_like_ctrl_c
    from rig.report.terminal import Lines, plain_console
    from rig.runs import play as job
    from rig.runs.request import PlayRequest, prepare, split_list
    from rig.spectrum.assemble import parse_defines

    request = PlayRequest(
        game=game,
        difficulty=difficulty,
        snapshot=snapshot,
        profile=profile,
        defines=parse_defines(define or []),
        position=position,
        player=player,
        moves=split_list(moves),
        probes=split_list(probes),
        games=games,
        seed=random.randrange(100_000) if seed is None else seed,
        strict=strict,
    )
    choice = BenchChoice(bench, config, video, faults, wait_s, request.seed)
    match = prepare(request, config)
    if match.player == "human":
        # A live board would draw over the prompt.
        stop_like_ctrl_c()
        console = plain_console(stderr=as_json)
        result = job.play(choice, match, out, Lines(console), Human(console))
    else:
        with reporting(as_json) as audience:
            result = job.play(choice, match, out, audience)
    conclude(result, as_json)
