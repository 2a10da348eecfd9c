"""Draws a position on the terminal."""

from collections.abc import Collection

from rich.text import Text

from rig.boardgames.rules import EMPTY, OWNERS, Position, Rules
from rig.screen.screen import Colour

_CELL_WIDTH = 4
"""Even, so that a row that is one cell shorter can be set in by half a cell."""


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
            board.append(" " * (cell != row[-1] or not square))
        board.append("\n" if square else f"{row[-1]}\n", "dim")
    board.remove_suffix("\n")
    return board


def _cell(rules: Rules, owner: str, brackets: str) -> Text:
    if owner == EMPTY:
        letter, style = ".", {"[]": "bold black on yellow", "()": "bold black on green"}
        return Text(letter.join(brackets), style.get(brackets, "dim"))
    side = rules.sides[OWNERS.index(owner)]
    return Text(side.name[0].upper().join(brackets), side_style(side.colour))
