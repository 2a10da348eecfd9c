"""Whoever follows a run as it goes."""

from rig.bench.parts import LoadReport
from rig.referee.judge import Judge
from rig.report.result import GameResult


class Audience:
    """Takes no notice. Override what is of interest."""

    def progress(self, stage: str, done: float) -> None:
        """A load or a calibration is going on. `done` runs from 0 to 1 within each stage."""

    def loaded(self, program: str, bench: str, load: LoadReport) -> None:
        """The program has started."""

    def game_began(self, number: int, judge: Judge) -> None:
        """Games are counted from 1."""

    def game_moved_on(self, judge: Judge) -> None:
        """There is a new move or a new finding."""

    def game_ended(self, number: int, game: GameResult) -> None:
        """Also called for a game that was cut short."""
