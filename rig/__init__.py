"""A hardware-in-the-loop test rig for real and FPGA ZX Spectrums.

The names in `__all__` are the public API. Every module below this one is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rig.errors import BenchFault, ProgramFault, RigError, UsageError
    from rig.games.game import Game
    from rig.games.rules import EMPTY, OWNERS, PASS, Move, Position, Rules, Side, Strategy
    from rig.games.view import STRAY, UNREAD, Expectation, Flaw, Pace, Phase, Reading, Seats, View
    from rig.referee.findings import Finding
    from rig.report.result import Result
    from rig.runs.workbench import GameFailed, WaitTimeout, Workbench, open_bench
    from rig.spectrum.keys import Chord, Key
    from rig.spectrum.screen import Colour, Screen

__all__ = [
    "EMPTY",
    "OWNERS",
    "PASS",
    "STRAY",
    "UNREAD",
    "BenchFault",
    "Chord",
    "Colour",
    "Expectation",
    "Finding",
    "Flaw",
    "Game",
    "GameFailed",
    "Key",
    "Move",
    "Pace",
    "Phase",
    "Position",
    "ProgramFault",
    "Reading",
    "Result",
    "RigError",
    "Rules",
    "Screen",
    "Seats",
    "Side",
    "Strategy",
    "UsageError",
    "View",
    "WaitTimeout",
    "Workbench",
    "open_bench",
]

_HOMES = (
    "errors",
    "spectrum.keys",
    "spectrum.screen",
    "games.rules",
    "games.view",
    "games.game",
    "referee.findings",
    "runs.workbench",
)
"""The lightest first."""

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Imported on first use, so that `rig --help` and pytest's start do not wait for OpenCV.
        if name in __all__:
            for home in _HOMES:
                if hasattr(module := import_module(f"rig.{home}"), name):
                    return getattr(module, name)
        raise AttributeError(f"module 'rig' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
