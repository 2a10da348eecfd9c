"""The options that several commands share, and the values that a shell can complete.

It imports nothing heavy, so that `--help` is quick.
"""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, TypeAlias, cast, get_args

import typer
from typer.models import OptionInfo

from rig.bench.choice import BenchChoice
from rig.errors import RigError

_Command: TypeAlias = Callable[..., None]


def complete_benches() -> list[str]:
    from rig.bench.config import Config, load_config

    with suppress(RigError):
        return load_config().names
    return Config().names


def complete_videos() -> list[str]:
    from rig.bench.settings import VideoKind

    return list(get_args(VideoKind))


def complete_games() -> list[str]:
    from rig.boardgames.game import game_names

    return game_names()


def complete_levels() -> list[str]:
    from rig.boardgames.game import TWO_PLAYER

    return sorted({TWO_PLAYER, *_strategies()})


def complete_players() -> list[str]:
    from rig.boardgames.request import PLAYERS

    return sorted({*PLAYERS, *_strategies()})


def _strategies() -> set[str]:
    from rig.boardgames.game import find_game

    found: set[str] = set()
    for name in complete_games():
        with suppress(RigError):
            found.update(find_game(name).levels)
    return found


def bench_option(help_text: str, metavar: str = "NAME") -> OptionInfo:
    """`--bench`, for a command that has its own words for it."""
    option = typer.Option(
        "--bench", metavar=metavar, help=help_text, autocompletion=complete_benches
    )
    return cast(OptionInfo, option)


BenchName = Annotated[str | None, bench_option("The bench to use. Default: the config's.")]
ConfigFile = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", help="Default: ./config.yaml, else built-in benches."),
]
_VideoOption = Annotated[
    str | None,
    typer.Option(
        "--video",
        metavar="KIND",
        help="On a virtual bench: clean, hdmi (the default), composite or camera.",
        autocompletion=complete_videos,
    ),
]
_FaultsOption = Annotated[
    str | None,
    typer.Option(
        "--faults",
        metavar="keys=P,serial=P,frames=P",
        help="On a virtual bench: the chance that each of these goes wrong.",
    ),
]
_LockWait = Annotated[
    int,
    typer.Option(
        "--wait-for-bench",
        metavar="SECONDS",
        min=0,
        max=86_400,
        help="How long to wait for a busy bench.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Out = Annotated[
    Path | None,
    typer.Option(
        "--out", metavar="DIR", help="The run folder. Default: a new one in captures/runs."
    ),
]
Seed = Annotated[
    int | None,
    typer.Option(
        "--seed", metavar="N", min=0, help="Makes the run repeatable. Default: a new one."
    ),
]
Defines = Annotated[
    list[str] | None,
    typer.Option("-D", metavar="NAME=VALUE", help="A build option for the assembler. Repeatable."),
]
PokesOption = Annotated[
    list[str] | None,
    typer.Option(metavar="ADDRESS=VALUE", help="Change a byte first, as in lives=9 or 3:0xC000=1."),
]
RealTape = Annotated[
    bool, typer.Option("--real-tape", help="Play the tape into EAR, for its own loader.")
]
SymbolsFile = Annotated[
    Path | None,
    typer.Option("--symbols", metavar="FILE", help="Labels from sjasmplus, pasmo or z88dk."),
]
LastWait = Annotated[
    float | None,
    typer.Option(
        "--wait",
        metavar="SECONDS",
        help="From the last key to the last screen. Default: 1, or 0 after a recording.",
    ),
]
PressesFile = Annotated[
    Path | None,
    typer.Option("--presses", metavar="FILE", help="Keys by frame, from the program's start."),
]
Usr0 = Annotated[bool, typer.Option("--usr0", help="Load a tape in a 128's USR 0 mode.")]
Build = Annotated[
    Path | None,
    typer.Option(
        "--snapshot", metavar="FILE", help="A snapshot or a source. Default: the rig's own build."
    ),
]
KeysOption = Annotated[
    str, typer.Option(metavar='"4 SPACE"', help="Keys to press in turn; + joins a chord.")
]
RunPath = Annotated[Path, typer.Argument(metavar="RUN", help="The folder that --out named.")]
Fonts = Annotated[
    list[str] | None,
    typer.Option(
        "--font",
        metavar="FILE[:WIDTH][:144=á,...]",
        help="Read text in a .ch8 or .fzx font too, and name its shapes by their codes.",
    ),
]
Scr = Annotated[
    Path | None, typer.Option(metavar="FILE.scr", help="Save the pixels that were read.")
]
FilmPasses = Annotated[
    bool, typer.Option("--film", help="Keep a film in the report of a pass too.")
]
Bisect = Annotated[
    bool,
    typer.Option(
        "--bisect",
        help="Exit with 125 in place of 2 or 3, so that `git bisect run` skips the commit.",
    ),
]


def choosing_a_bench(**changes: object) -> Callable[[_Command], _Command]:
    """Give a command the options that choose a bench, in place of its parameter `choice`.

    Each keyword is a field of BenchChoice, with another option for it, or None to leave it out.
    """
    usual = {
        "name": BenchName,
        "config": ConfigFile,
        "video": _VideoOption,
        "faults": _FaultsOption,
        "wait_s": _LockWait,
    }
    options = [
        inspect.Parameter(
            field,
            inspect.Parameter.KEYWORD_ONLY,
            default=getattr(BenchChoice, field),
            annotation=option,
        )
        for field, option in (usual | changes).items()
        if option
    ]

    def decorate(command: _Command) -> _Command:
        @wraps(command)
        def with_options(**values: Any) -> None:
            choice = BenchChoice(**{each.name: values.pop(each.name) for each in options})
            command(choice=choice, **values)

        parameters: list[inspect.Parameter] = []
        for each in inspect.signature(command).parameters.values():
            parameters += (
                options if each.name == "choice" else [each.replace(kind=each.KEYWORD_ONLY)]
            )
        vars(with_options)["__signature__"] = inspect.Signature(parameters)
        with_options.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_options

    return decorate
