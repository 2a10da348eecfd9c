"""Shows a run of games on the terminal: its progress, its boards, and its summary at the end."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from rich.console import Console, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from rig.boardgames.judge import Finding, Judge
from rig.boardgames.result import (
    WIN_RATE_HEADING,
    GameResult,
    Result,
    Tally,
    game_line,
    pairing,
    rules_of,
    severities,
)
from rig.boardgames.rules import EMPTY, OWNERS, Position, Rules
from rig.evidence.result import load_line
from rig.evidence.terminal import badge, live_display, print_notes, print_report_path, progress_bar
from rig.loading.loader import LoadReport
from rig.screen.screen import Colour

_PLIES_PER_LINE = 16
_MOVE_PAIRS_SHOWN = 6

_MOST_BOARDS = 3
_MOST_FINDINGS = 40

_CELL_WIDTH = 4
"""It is even, so that a row with one cell fewer can be indented by half a cell."""


class Audience:
    """Receives a run's progress, and ignores it. Override the methods that are of interest."""

    def progress(self, stage: str, done: float) -> None:
        """A load or a calibration is going on. `done` runs from 0 to 1 within each stage."""

    def loaded(self, program: str, bench: str, load: LoadReport) -> None:
        """The program has started."""

    def game_began(self, number: int, judge: Judge) -> None:
        """A game has begun. They are counted from 1."""

    def game_moved_on(self, judge: Judge) -> None:
        """There is a new move or a new finding, or a random opening has been read."""

    def game_ended(self, number: int, game: GameResult) -> None:
        """A game has ended, or was cut short."""


class PlainLines(Audience):
    """Prints a run line by line, for an output that cannot be redrawn."""

    def __init__(self, console: Console) -> None:
        self.console = console
        self._moves: tuple[str, ...] = ()
        self._printed = 0
        self._opened = False

    def loaded(self, program: str, bench: str, load: LoadReport) -> None:
        self.console.print(load_line(program, bench, load))

    def game_began(self, number: int, judge: Judge) -> None:
        self._moves, self._printed, self._opened = (), 0, False
        self.console.print(f"Game {number}: {pairing(judge.view.rules, judge.seats)}.")

    def game_moved_on(self, judge: Judge) -> None:
        if judge.view.tossed_cells and judge.start and not self._opened:
            self._opened = True
            self.console.print(f"Opening: {judge.view.rules.to_text(judge.start)}")
        self._moves = judge.moves
        if len(self._moves) - self._printed >= _PLIES_PER_LINE:
            self._print_moves()

    def game_ended(self, number: int, game: GameResult) -> None:
        self._print_moves()
        self.console.print(f"Game {number}: {game_line(game)}.")

    def _print_moves(self) -> None:
        if new := self._moves[self._printed :]:
            self.console.print(f"{self._printed + 1:5}. {' '.join(new)}")
        self._printed = len(self._moves)


class LiveBoard(PlainLines):
    """Prints a run on a terminal, with a board that is redrawn after each move."""

    def __init__(self, live: Live) -> None:
        super().__init__(live.console)
        self._live = live
        self._judge: Judge | None = None

    def progress(self, stage: str, done: float) -> None:
        progress_bar(self._live)(stage, done)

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
    """Show a run's progress: on a live board if this is a terminal, or else line by line."""
    with live_display(console) as live:
        yield LiveBoard(live) if live else PlainLines(console)


def board_and_moves(judge: Judge) -> RenderableType:
    rules, moves = judge.view.rules, judge.moves
    beside = Text()
    for side, points in zip(rules.sides, judge.position.score, strict=True):
        beside.append(f" {side.name} {points:2} ", side_style(side.colour)).append(" ")
    beside.append("\n")
    wrong = {finding.ply for finding in judge.findings if finding.severity == "error"}
    for first in range(0, len(moves), 2)[-_MOVE_PAIRS_SHOWN:]:
        beside.append(f"\n{first + 1:3}.", "dim")
        for ply, move in enumerate(moves[first : first + 2], first + 1):
            text, style = (f"{move}!", "bold red") if ply in wrong else (move, "")
            beside.append(f" {text:<5}", style)
    if judge.findings:
        beside.append(f"\n{severities(judge.findings)}", "red" if wrong else "yellow")
    both = Table.grid(padding=(0, 3))
    both.add_row(draw_board(rules, judge.position, seen=moves[-1:]), beside)
    return both


def print_summary(console: Console, result: Result) -> None:
    rules = rules_of(result)
    _print_diagnosis(console, result)
    _print_findings(console, result, rules)
    if result.tournament:
        _print_tally(console, result.tournament, rules)
    for test in result.chances or ():
        console.print(test.line(), style="yellow" if test.departs else None)
    print_notes(console, tuple(filter(None, (*result.notes, result.unchecked_line()))))
    console.print()
    console.print(badge(result.verdict).append(f" {result.headline()}"))
    print_report_path(console, result)
    console.print(f"Repeat: {result.command}")


def _print_diagnosis(console: Console, result: Result) -> None:
    if line := result.diagnosis_line():
        console.print(Text.assemble("\n", ("Diagnosis:", "bold red"), " ", (line, "bold")))
        for rival in result.diagnosis.rivals if result.diagnosis else ():
            console.print(f"This would fit as well: {rival}")


def _print_findings(console: Console, result: Result, rules: Rules) -> None:
    findings, boards, with_board = result.findings_to_tell(), 0, False
    for number, finding in findings[:_MOST_FINDINGS]:
        after_board = with_board
        with_board = bool(finding.cells) and finding.severity == "error" and boards < _MOST_BOARDS
        label, _, message = result.finding_line(number, finding).partition(": ")
        style = "bold red" if finding.severity == "error" else "bold yellow"
        gap = "\n" if with_board or after_board else ""
        console.print(Text.assemble(gap, (f"{label}:", style), " ", message))
        if with_board:
            boards += 1
            console.print(_board_of_finding(finding, rules))
    if (more := len(findings) - _MOST_FINDINGS) > 0:
        console.print(f"The report has {more:,} more.")


def _board_of_finding(finding: Finding, rules: Rules) -> Text:
    position = rules.from_text(finding.position)
    expected = finding.expected if finding.kind == "wrong-move" else ()
    text = draw_board(rules, position, finding.cells, expected)
    if expected and finding.seen:
        for form, move in (("({}) expected", expected[0]), ("[{}] seen", finding.seen)):
            score = f", scores {finding.scores[move]:.3g}" if move in finding.scores else ""
            text.append(f"\n   {form.format(move)}{score}")
    return text


def _print_tally(console: Console, tally: Tally, rules: Rules) -> None:
    names = [f"{s.name} {name}" for s, name in zip(rules.sides, tally.strategies, strict=True)]
    width = max(map(len, names))
    console.print(f"\n{'':{width}}  Wins  Draws  Stones  {WIN_RATE_HEADING}", style="bold")
    for side, name in enumerate(names):
        counts = f"{tally.wins[side]:4}  {tally.draws:5}  {tally.stones[side]:6}"
        console.print(f"{name:{width}}  {counts}  {tally.win_rate_words(side)}")


def side_style(colour: Colour) -> str:
    return f"bold {'black' if colour >= Colour.GREEN else 'bright_white'} on {colour}"


def draw_board(
    rules: Rules, position: Position, seen: Collection[str] = (), expected: Collection[str] = ()
) -> Text:
    """Draw a position, with the `seen` cells in [ ] and the `expected` ones in ( )."""
    widest = max(map(len, rules.rows))
    square = all(len(row) == widest for row in rules.rows)
    board = Text(no_wrap=True)
    if square:
        letters = "".join(f" {cell[0]:<{_CELL_WIDTH - 1}}" for cell in rules.rows[0])
        board.append(f"   {letters.rstrip()}\n", "dim")
    for row in rules.rows:
        board.append(" " * (_CELL_WIDTH // 2) * (widest - len(row)))
        board.append(f"{row[0][1:] if square else row[0]:>2} ", "dim")
        for cell in row:
            brackets = "[]" if cell in seen else "()" if cell in expected else "  "
            board.append(_cell(rules, position.cells[rules.index[cell]], brackets))
            if cell != row[-1] or not square:
                board.append(" ")
        board.append("\n" if square else f"{row[-1]}\n", "dim")
    board.remove_suffix("\n")
    return board


def _cell(rules: Rules, owner: str, brackets: str) -> Text:
    if owner == EMPTY:
        letter, style = ".", {"[]": "bold black on yellow", "()": "bold black on green"}
        return Text(letter.join(brackets), style.get(brackets, "dim"))
    side = rules.sides[OWNERS.index(owner)]
    return Text(side.name[0].upper().join(brackets), side_style(side.colour))
