"""Shows a run as it goes: a live board on a terminal, plain lines anywhere else."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from rig.bench.parts import LoadReport
from rig.referee.judge import Judge
from rig.report import words
from rig.report.audience import Audience
from rig.report.board_text import draw_board, side_style
from rig.report.result import GameResult

_PLIES_PER_LINE = 16
_ROUNDS_SHOWN = 6


def plain_console(stderr: bool = False) -> Console:
    """Users' text stays text, and a command that is printed can be pasted."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


class Lines(Audience):
    def __init__(self, console: Console) -> None:
        self.console = console
        self._moves: tuple[str, ...] = ()
        self._printed = 0

    def loaded(self, program: str, bench: str, load: LoadReport) -> None:
        sent = words.count(load.bytes_sent, "byte")
        self.console.print(f"Loaded {program} on {bench} in {load.seconds:.1f} s ({sent} sent).")

    def game_began(self, number: int, judge: Judge) -> None:
        self._moves, self._printed = (), 0
        self.console.print(f"Game {number}: {words.pairing(judge.view.rules, judge.seats)}.")

    def game_moved_on(self, judge: Judge) -> None:
        self._moves = judge.moves
        if len(self._moves) - self._printed >= _PLIES_PER_LINE:
            self._print_moves()

    def game_ended(self, number: int, game: GameResult) -> None:
        self._print_moves()
        self.console.print(f"Game {number}: {words.game_line(game)}.")

    def _print_moves(self) -> None:
        if new := self._moves[self._printed :]:
            self.console.print(f"{self._printed + 1:5}. {' '.join(new)}")
        self._printed = len(self._moves)


class LiveBoard(Lines):
    def __init__(self, live: Live) -> None:
        super().__init__(live.console)
        self._live = live
        self._judge: Judge | None = None

    def progress(self, stage: str, done: float) -> None:
        row = Table.grid(padding=(0, 1))
        row.add_row(Text(stage), ProgressBar(1, done, width=32), f"{done:4.0%}")
        self._live.update(row)

    def loaded(self, program: str, bench: str, load: LoadReport) -> None:
        self._live.update(Text())
        super().loaded(program, bench, load)

    def game_began(self, number: int, judge: Judge) -> None:
        super().game_began(number, judge)
        self.game_moved_on(judge)

    def game_moved_on(self, judge: Judge) -> None:
        self._judge = judge
        self._live.update(board_and_moves(judge))

    def game_ended(self, number: int, game: GameResult) -> None:
        self._live.update(Text())
        if self._judge and number == 1:
            self.console.print(board_and_moves(self._judge))
        super().game_ended(number, game)


@contextmanager
def following(console: Console) -> Iterator[Audience]:
    if not console.is_terminal or console.is_dumb_terminal:
        yield Lines(console)
        return
    with Live(Text(), console=console, refresh_per_second=12, transient=True) as live:
        yield LiveBoard(live)


def board_and_moves(judge: Judge) -> RenderableType:
    rules, moves = judge.view.rules, judge.moves
    beside = Text()
    for side, points in zip(rules.sides, judge.position.score, strict=True):
        beside.append(f" {side.name} {points:2} ", side_style(side.colour)).append(" ")
    beside.append("\n")
    wrong = {finding.ply for finding in judge.findings if finding.severity == "error"}
    for first in range(0, len(moves), 2)[-_ROUNDS_SHOWN:]:
        beside.append(f"\n{first + 1:3}.", "dim")
        for ply, move in enumerate(moves[first : first + 2], first + 1):
            beside.append(f" {move + '!' * (ply in wrong):<5}", "bold red" * (ply in wrong))
    if judge.findings:
        beside.append(f"\n{words.severities(judge.findings)}", "red" if wrong else "yellow")
    both = Table.grid(padding=(0, 3))
    both.add_row(draw_board(rules, judge.position, seen=moves[-1:]), beside)
    return both
