"""The commands for board games: `rig play`, `rig tournament` and `rig replay`."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from rig.bench.choice import BenchChoice
from rig.cli.options import (
    Bisect,
    Build,
    Defines,
    Json,
    Out,
    RunPath,
    Seed,
    choosing_a_bench,
    complete_games,
    complete_levels,
    complete_players,
)

if TYPE_CHECKING:
    from rig.boardgames.report.terminal import Audience
    from rig.boardgames.result import Result

OpeningOption = Annotated[
    str | None,
    typer.Option(
        metavar="course|ring",
        help="How HexaReversi starts: with the course's ten random stones, or with the ring. "
        "Default: course, but ring with --moves.",
    ),
]


@choosing_a_bench()
def play(
    game: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="inkwar, hexareversi, or a game that you added.",
            autocompletion=complete_games,
        ),
    ] = "inkwar",
    difficulty: Annotated[
        str | None,
        typer.Option(
            metavar="LEVEL",
            help="Ink War: easy, medium, defensive, hard or expert. HexaReversi: a strategy, "
            "such as t77. With two-player the rig plays both sides. Default: hard.",
            autocompletion=complete_levels,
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
            help="Who makes the rig's moves: random, nearest (the quickest), hunter (brings a "
            "wrong strategy to light soonest), human, a strategy, or stop "
            "(leave the game after --moves).",
            autocompletion=complete_players,
        ),
    ] = "random",
    moves: Annotated[
        str | None, typer.Option(metavar="a1,c4", help="The rig's first moves in each game.")
    ] = None,
    games: Annotated[int, typer.Option(metavar="N", help="How many games to play.")] = 1,
    seed: Seed = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    careful: Annotated[
        bool,
        typer.Option("--careful", help="Confirm every move of the cursor from the picture."),
    ] = False,
    probes: Annotated[
        str | None,
        typer.Option(
            metavar="NAME,...",
            help="Try what good play never does: refusals, edges, repeat, steps, menu, result.",
        ),
    ] = None,
    position: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Start from this position, patched into the build."),
    ] = None,
    opening: OpeningOption = None,
    define: Defines = None,
    out: Out = None,
    *,
    choice: BenchChoice,
    as_json: Json = False,
    _bisect: Bisect = False,
) -> None:
    """Play a game on the Spectrum, and referee every move."""
    from rig.boardgames import play as job
    from rig.boardgames.report.terminal import PlainLines
    from rig.boardgames.request import PlayRequest, prepare, split_list
    from rig.cli.human import Human
    from rig.cli.reporting import stop_like_ctrl_c
    from rig.evidence.terminal import plain_console
    from rig.programs.assemble import parse_defines
    from rig.testing.run import RunOptions

    request = PlayRequest(
        game=game,
        difficulty=difficulty,
        snapshot=snapshot,
        profile=profile,
        defines={name.upper(): value for name, value in parse_defines(define or []).items()},
        position=position,
        opening=opening,
        player=player,
        moves=split_list(moves),
        probes=split_list(probes),
        games=games,
        seed=random.randrange(100_000) if seed is None else seed,
        strict=strict,
        careful=careful,
    )
    options = RunOptions(replace(choice, seed=request.seed))
    match = prepare(request, options.files(None))
    if match.player == "human":
        # A live board would draw over the prompt.
        stop_like_ctrl_c()
        console = plain_console(stderr=as_json)
        result = job.play(None, match, out, PlainLines(console), Human(console), options)
    else:
        with _following(as_json) as audience:
            result = job.play(None, match, out, audience, options=options)
    _report(result, as_json)


@choosing_a_bench()
def tournament(
    x: Annotated[
        str,
        typer.Option(
            "-x",
            metavar="STRATEGY",
            help="Who plays X: t77, stability, mobility, greedy, random, greedy-random or "
            "value-random.",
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
    opening: OpeningOption = None,
    seed: Seed = None,
    snapshot: Build = None,
    out: Out = None,
    *,
    choice: BenchChoice,
    as_json: Json = False,
) -> None:
    """Let HexaReversi play itself, and referee every move by watching."""
    from rig.boardgames import tournament as job
    from rig.testing.run import RunOptions

    seed = random.randrange(10_000) if seed is None else seed
    request = job.TournamentRequest(x, y, rounds, delay, seed, snapshot, opening)
    choice = replace(choice, seed=seed)
    with _following(as_json) as audience:
        result = job.tournament(None, request, out, audience, RunOptions(choice))
    _report(result, as_json)


def replay(run: RunPath, as_json: Json = False) -> None:
    """Judge a run's recorded screens again, with no bench."""
    from rig.boardgames import replay as job

    _report(job.replay(run), as_json)


@contextmanager
def _following(as_json: bool) -> Iterator["Audience"]:
    from rig.boardgames.report.terminal import Audience, following
    from rig.cli.reporting import stop_like_ctrl_c
    from rig.evidence.terminal import plain_console

    stop_like_ctrl_c()
    if as_json:
        yield Audience()
        return
    with following(plain_console()) as audience:
        yield audience


def _report(result: "Result", as_json: bool) -> NoReturn:
    from rig.boardgames.report.terminal import print_summary
    from rig.cli.reporting import conclude
    from rig.evidence.terminal import plain_console

    if not as_json:
        print_summary(plain_console(), result)
    conclude(result, as_json)
