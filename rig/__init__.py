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

_HOMES = {
    "bench.emulator.plugin": "Emulator EmulatorOutput",
    "boardgames.cases": "GameFailed",
    "boardgames.diagnosis.diagnose": "Diagnosis",
    "boardgames.game": "Game",
    "boardgames.judge": "Finding",
    "boardgames.result": "ChanceTest GameResult Result Tally",
    "boardgames.rules": (
        "EMPTY OWNERS PASS Boards Formula Mistake Move Opening Position Rules Side Strategy Term"
    ),
    "boardgames.sounds": "GameSounds Tone",
    "boardgames.view": (
        "STRAY UNREAD Expectation Flaw Pace Part Phase Reading Rendering Seats View"
    ),
    "errors": "BenchFault ProgramFault RigError UsageError",
    "hearing.notes": "Note",
    "hearing.sound": "Sound",
    "loading.footprint": "Risk",
    "loading.loader": "LoadReport",
    "screen.screen": "Cell Colour Screen",
    "spectrum.keys": "Chord Joy Key",
    "testing.outcome": "ScreenMismatch WaitTimeout",
    "testing.steps.recording": "Recording",
    "workbench": "Workbench open_bench",
}
"""The public names that each module defines."""

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Imported on first use, so that `rig --help` and pytest's start do not wait for OpenCV.
        for home, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f"rig.{home}"), name)
        raise AttributeError(f"module 'rig' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
