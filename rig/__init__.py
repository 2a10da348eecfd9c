"""A hardware-in-the-loop test rig for real and FPGA ZX Spectrums.

The names in `__all__` are the public API. Every module below this one is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rig.bench.emulator.plugin import Emulator, EmulatorOutput
    from rig.boardgames.cases import GameFailed
    from rig.boardgames.diagnosis.diagnose import Diagnosis
    from rig.boardgames.game import Game
    from rig.boardgames.judge import Finding
    from rig.boardgames.result import ChanceTest, GameResult, Result, Tally
    from rig.boardgames.rules import (
        EMPTY,
        OWNERS,
        PASS,
        Boards,
        Formula,
        Mistake,
        Move,
        Opening,
        Position,
        Rules,
        Side,
        Strategy,
        Term,
    )
    from rig.boardgames.sounds import GameSounds, Tone
    from rig.boardgames.view import (
        STRAY,
        UNREAD,
        Expectation,
        Flaw,
        Pace,
        Part,
        Phase,
        Reading,
        Rendering,
        Seats,
        View,
    )
    from rig.errors import BenchFault, ProgramFault, RigError, UsageError
    from rig.hearing.notes import Note
    from rig.hearing.sound import Sound
    from rig.loading.footprint import Risk
    from rig.loading.loader import LoadReport
    from rig.screen.screen import Cell, Colour, Screen
    from rig.spectrum.keys import Chord, Joy, Key
    from rig.testing.outcome import ScreenMismatch, WaitTimeout
    from rig.testing.steps.recording import Recording
    from rig.workbench import Workbench, open_bench

__all__ = [
    "EMPTY",
    "OWNERS",
    "PASS",
    "STRAY",
    "UNREAD",
    "BenchFault",
    "Boards",
    "Cell",
    "ChanceTest",
    "Chord",
    "Colour",
    "Diagnosis",
    "Emulator",
    "EmulatorOutput",
    "Expectation",
    "Finding",
    "Flaw",
    "Formula",
    "Game",
    "GameFailed",
    "GameResult",
    "GameSounds",
    "Joy",
    "Key",
    "LoadReport",
    "Mistake",
    "Move",
    "Note",
    "Opening",
    "Pace",
    "Part",
    "Phase",
    "Position",
    "ProgramFault",
    "Reading",
    "Recording",
    "Rendering",
    "Result",
    "RigError",
    "Risk",
    "Rules",
    "Screen",
    "ScreenMismatch",
    "Seats",
    "Side",
    "Sound",
    "Strategy",
    "Tally",
    "Term",
    "Tone",
    "UsageError",
    "View",
    "WaitTimeout",
    "Workbench",
    "open_bench",
]

_HOMES = (
    "errors",
    "spectrum.keys",
    "screen.screen",
    "hearing.notes",
    "hearing.sound",
    "bench.emulator.plugin",
    "boardgames.rules",
    "boardgames.view",
    "boardgames.game",
    "boardgames.judge",
    "boardgames.sounds",
    "boardgames.diagnosis.diagnose",
    "loading.loader",
    "boardgames.result",
    "testing.outcome",
    "testing.steps.recording",
    "boardgames.cases",
    "workbench",
)
"""The modules that define the public names, those that are quickest to import first."""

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
