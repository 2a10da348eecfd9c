"""Options that several commands share. Imports nothing heavy, so that `--help` is quick."""

from pathlib import Path
from typing import Annotated

import typer

from rig.cli import completion

BenchName = Annotated[
    str | None,
    typer.Option(
        "--bench",
        metavar="NAME",
        help="The bench to use. Default: the config's.",
        autocompletion=completion.benches,
    ),
]
ConfigFile = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", help="Default: ./config.yaml, else built-in benches."),
]
Video = Annotated[
    str | None,
    typer.Option(
        "--video",
        metavar="KIND",
        help="On a virtual bench: clean, hdmi (the default), composite or camera.",
        autocompletion=completion.videos,
    ),
]
Faults = Annotated[
    str | None,
    typer.Option(
        "--faults",
        metavar="keys=P,serial=P,frames=P",
        help="On a virtual bench: the chance that each of these goes wrong.",
    ),
]
LockWait = Annotated[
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
Build = Annotated[
    Path | None,
    typer.Option(
        "--snapshot", metavar="FILE", help="A snapshot or a source. Default: the rig's own build."
    ),
]
RunPath = Annotated[Path, typer.Argument(metavar="RUN", help="The folder that --out named.")]
