"""Renders HexaReversi's menu and board as they should look.

A tile of art is 16 x 16 pixels, in which `#` is ink.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from string import ascii_lowercase

import numpy as np

from rig.boardgames.hexareversi import layout
from rig.boardgames.hexareversi.board import SIZE
from rig.boardgames.hexareversi.layout import TextField
from rig.boardgames.hexareversi.menu import LINES, USUAL, Menu, MenuLine, player_name
from rig.boardgames.hexareversi.rules import HexaRules
from rig.boardgames.rendering import likeliest
from rig.boardgames.rules import EMPTY, OWNERS, PASS, Rules
from rig.boardgames.view import Expectation, Kind, Part, Phase, Reading, Rendering
from rig.screen.font import CHARACTERS, glyphs
from rig.screen.screen import COLUMNS, ROWS, UNKNOWN_SHAPE, Colour, Screen
from rig.spectrum.cells import CELL

Art = tuple[str, ...]
BLANK = ("." * 2 * CELL,) * 2 * CELL

_BACKGROUND = Part(
    "background", 0, 0, "", size=(ROWS, COLUMNS), paper=Colour.BLACK, ink=Colour.WHITE, bright=True
)
_PANEL, _PANEL_WIDTH = 21, 11
_RULE_ROWS = (1, 7, 9, 16)
_HELP_ROW = 22
_PLAY_HELP = ("[QAOP] MOVE   [SPACE] PLAY    [N] PASS", "[1/2] NOW [3/4] NEXT [M] MENU [R] RELOAD")
_MENU_HELP = ("    [Q/A] SELECT    [O/P] CHANGE", "    [0-9] TYPE      [ENTER] DO")
"""The names of keys, in brackets here, are drawn white. The other words are cyan."""
_LOGO = (("HEXA", Colour.RED), ("REVERSI", Colour.YELLOW))
_HONEYCOMB = ((1, 2, 14), (3, 1, 15), (5, 2, 14))
"""The row, the first column and the number of cells of each strip behind the logo."""
_LINE = TextField(0, 3, 26)
_BUSY_PAPER = Colour.BLUE
_REFUSAL = "NOT A LEGAL MOVE"


def _art(lines: str) -> Art:
    return tuple(lines.split())


OUTLINE = _art("""
    .......#........
    .....##.##......
    ...##.....##....
    .##.........##..
    #.............#.
    #.............#.
    #.............#.
    #.............#.
    #.............#.
    #.............#.
    #.............#.
    #.............#.
    .##.........##..
    ...##.....##....
    .....##.##......
    .......#........
""")
HEXAGON = tuple(
    "." * line.index("#") + "#" * len(line.strip(".")) + "." * (len(line) - 1 - line.rindex("#"))
    for line in OUTLINE
)
"""The outline, filled in."""
STONE = _art("""
    .....#####......
    ...#########....
    ..###..######...
    .###.#########..
    .##.##########..
    ##.############.
    ##.############.
    ###############.
    ###############.
    ###############.
    .#############..
    .#############..
    ..###########...
    ...#########....
    .....#####......
    ................
""")
RULE = _art("........ ........ ........ ######## ........ ........ ........ ........")


def quarter(art: Art, down: int, right: int) -> Art:
    return tuple(line[right * CELL :][:CELL] for line in art[down * CELL :][:CELL])


@cache
def stamped(art: Art, character: str) -> Art:
    """A tile with a bold character inverted in its middle."""
    glyph = glyphs()[CHARACTERS.index(character)]
    bold = glyph | np.pad(glyph[:, 1:], ((0, 0), (0, 1)))
    pixels = (np.array([list(line) for line in art]) == "#") ^ np.pad(bold, CELL // 2)
    return tuple(map("".join, np.where(pixels, "#", ".")))


def menu(screen: Screen) -> Rendering:
    """Render the menu. The players, opening and seed vary, so they are drawn as seen."""
    parts = [_BACKGROUND, *_logo(), *_help(_MENU_HELP)]
    selected, usual = Menu.read(screen).selected, USUAL.numbers()
    for number, line in enumerate(LINES):
        label, end = line.label, _LINE.column + _LINE.width - 1
        if words := line.words:
            width = max(map(len, words))
            value = likeliest(screen, line, end - width, (word.rjust(width) for word in words))
        elif line is MenuLine.SEED:
            value = _any_number(screen, TextField(line, end - 4, 4), "")
        else:
            value = usual.get(line, label[0])
        unit = " ms" if label.startswith("DELAY") else ""
        text = f" {label}{unit}".ljust(_LINE.width - 1 - len(value))
        paper = Colour.BLUE if number == selected else Colour.BLACK
        part = Part(f"line {label}", line, _LINE.column, f"{text}{value} ")
        parts.append(part._replace(paper=paper, ink=Colour.WHITE, bright=True))
    return Rendering(Colour.BLACK, tuple(parts))


def board(screen: Screen, reading: Reading, expected: Expectation, rules: Rules) -> Rendering:
    """Render the board and its panel. The cursor is drawn where it is seen."""
    agreed = agrees_on_turn(reading, expected, rules)
    parts = (
        *_surroundings(),
        *_panel(screen, expected, rules, reading.phase is Phase.RESULTS),
        *_tiles(reading, expected, rules, agreed),
        _bar(expected, rules) if agreed else None,
    )
    return Rendering(Colour.BLACK, tuple(part for part in parts if part))


def passing(screen: Screen, expected: Expectation, rules: Rules) -> Rendering | None:
    """The bare board, while the bar announces a pass. None if the bar is refusing a move."""
    if layout.BAR.seen(screen) == _REFUSAL:
        return None
    words = f"{rules.sides[1 - expected.position.turn].name} PASSES"
    parts = (
        *_surroundings(),
        *_panel(screen, expected, rules, ended=False),
        *(_tile(*each) for each in zip(rules.cells, expected.position.cells, strict=True)),
        _in_bar("announcement", words, _BUSY_PAPER),
    )
    return Rendering(Colour.BLACK, parts)


def agrees_on_turn(reading: Reading, expected: Expectation, rules: Rules) -> bool:
    """Whether the game and the referee agree on whose turn it is.

    If they do not, the cursor and the marks of legal moves are not checked, since they would only
    repeat that fault.
    """
    position = expected.position
    return (
        reading.phase is Phase.RESULTS if rules.is_over(position) else reading.turn == position.turn
    )


@cache
def _surroundings() -> tuple[Part, ...]:
    """The parts that never change during a match."""
    parts = [_BACKGROUND._replace(size=(layout.BAR.row, COLUMNS)), *_help(_PLAY_HELP)]
    for number in range(1, SIZE + 1):
        before = max(number - (SIZE + 1) // 2, 0)
        for place, mark in (
            ((number, before), str(number)),
            ((before, number), ascii_lowercase[number - 1]),
        ):
            picture = stamped(BLANK, mark)
            parts.append(_label(Part("coordinate", *layout.tile_at(*place), art=picture)))
    for field, text in layout.PANEL_LABELS.items():
        label = _written(f"label {text}", field, text)
        parts.append(_label(label) if field.row else label)
    parts.append(_label(Part("label DELAY", 17, _PANEL, "DELAY    ms")))
    rule = tuple(line * _PANEL_WIDTH for line in RULE)
    parts += (_lit(Part("rule", row, _PANEL, art=rule), Colour.BLUE) for row in _RULE_ROWS)
    for side, count in zip(HexaRules.sides, layout.STONES, strict=True):
        stone = Part(f"panel's stone of {side.name}", count.row, _PANEL, art=STONE)
        parts += _lit(stone, side.colour), Part(f"label {side.name}", count.row, 24, side.name)
    return tuple(parts)


def _panel(screen: Screen, expected: Expectation, rules: Rules, ended: bool) -> Iterator[Part]:
    position = expected.position
    for turn, side in enumerate(rules.sides):
        stones, player = f"{position.score[turn]:02}", player_name(expected.seats[turn])
        yield _written(f"score of {side.name}", layout.STONES[turn], stones, "score")
        yield _written(f"name of {side.name}'s player", layout.PLAYERS[turn], player)
    yield _written("last move", layout.LAST_MOVE, expected.moves[-1] if expected.moves else "-")
    winners = [rules.winner(position)] if ended else []
    counts = (1, 1, *map(winners.count, (0, 1, None)), USUAL.delay_ms, USUAL.delay_ms)
    # A tournament's tally depends on earlier rounds, so `in_standing` checks it instead.
    known = None in expected.seats and ended == rules.is_over(position)
    for (label, field), count in zip(
        (layout.STANDING | layout.DELAYS).items(), counts, strict=True
    ):
        number = str(count) if known else _any_number(screen, field, " ")
        tally = label in layout.STANDING
        name = f"tally {label}" if tally else f"delay {label}"
        yield _written(name, field, number, "result" if tally and ended else "display")


def _tiles(reading: Reading, expected: Expectation, rules: Rules, agreed: bool) -> Iterator[Part]:
    position = expected.position
    legal = () if rules.is_over(position) else rules.legal(position)
    for cell, owner in zip(rules.cells, position.cells, strict=True):
        row, column = layout.TILES[cell]
        tile = _tile(cell, owner, is_marked=cell in legal)
        if owner == EMPTY and not agreed:
            tile = tile._replace(text=UNKNOWN_SHAPE * 4, art=(), size=(2, 2), ink=None)
        yield tile
        for step in (0, 1) if cell in reading.cursors else ():
            picture = quarter(HEXAGON, step, step)
            cursor = Part("cursor", row + step, column + step, art=picture, cell=cell)
            yield _lit(cursor, Colour.WHITE)


def _tile(cell: str, owner: str, is_marked: bool = False) -> Part:
    if owner != EMPTY:
        side = HexaRules.sides[OWNERS.index(owner)]
        name, picture, ink = f"stone of {side.name}", STONE, side.colour
    elif is_marked:
        name, picture, ink = "mark of a legal move", HEXAGON, Colour.BLUE
    else:
        name, picture, ink = "outline of an empty cell", OUTLINE, Colour.BLUE
    return _lit(Part(name, *layout.TILES[cell], art=picture, cell=cell), ink)


def _bar(expected: Expectation, rules: Rules) -> Part:
    position = expected.position
    if rules.is_over(position):
        winner = rules.winner(position)
        words = "DRAW" if winner is None else f"{rules.sides[winner].name} WINS"
        return _in_bar("result", words, layout.RESULT_PAPER, "result")
    side = rules.sides[position.turn]
    stuck = expected.seats[position.turn] is None and list(rules.legal(position)) == [PASS]
    words = f"{side.name} {'HAS NO MOVE: N TO PASS' if stuck else 'TO MOVE'}"
    return _in_bar("prompt", words, side.colour)


def _in_bar(name: str, words: str, paper: Colour, kind: Kind = "display") -> Part:
    line = (" " * ((COLUMNS - len(words)) // 2) + words).ljust(COLUMNS)
    ink = Colour.WHITE if paper in (Colour.BLUE, Colour.RED) else Colour.BLACK
    return _written(name, layout.BAR, line, kind)._replace(paper=paper, ink=ink, bright=True)


@cache
def _logo() -> tuple[Part, ...]:
    parts = [
        _lit(Part("logo", row, column, art=tuple(line * cells for line in OUTLINE)), Colour.BLUE)
        for row, column, cells in _HONEYCOMB
    ]
    letters = ((letter, colour) for word, colour in _LOGO for letter in word)
    for number, (letter, colour) in enumerate(letters):
        picture = stamped(HEXAGON, letter)
        parts.append(_lit(Part("logo", 3, 5 + 2 * number, art=picture), colour))
    return tuple(parts)


def _help(lines: Sequence[str]) -> Iterator[Part]:
    for row, line in enumerate(lines, _HELP_ROW):
        pieces, column = line.replace("]", "[").split("["), 0
        yield _label(Part("help", row, 0, "".join(pieces).ljust(COLUMNS)))
        for number, piece in enumerate(pieces):
            if number % 2:
                yield _lit(Part("help", row, column, size=(1, len(piece))), Colour.WHITE)
            column += len(piece)


def _any_number(screen: Screen, field: TextField, padding: str) -> str:
    columns = range(field.column, field.column + field.width)
    return "".join(likeliest(screen, field.row, each, "0123456789" + padding) for each in columns)


def _written(name: str, field: TextField, text: str, kind: Kind = "display") -> Part:
    return Part(name, field.row, field.column, text.rjust(field.width), kind=kind)


def _lit(part: Part, ink: Colour) -> Part:
    return part._replace(paper=Colour.BLACK, ink=ink, bright=True)


def _label(part: Part) -> Part:
    return part._replace(paper=Colour.BLACK, ink=Colour.CYAN)
