"""Renders Ink War's screens as a profile describes them."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from rig.boardgames.inkwar import layout
from rig.boardgames.inkwar.profile import Profile, Results, Shade, Text, colour_of, is_bright
from rig.boardgames.rules import EMPTY, OWNERS, Position, Rules
from rig.boardgames.view import Expectation, Part, Reading, Rendering
from rig.screen.screen import COLUMNS, ROWS, UNKNOWN_SHAPE, Colour


def title(profile: Profile) -> Rendering:
    if not profile.exact:
        bare = _background(profile, besides=profile.decorated_rows)
        free = (_text(item)._replace(text=UNKNOWN_SHAPE * len(item.text)) for item in profile.title)
        return Rendering(None, (*bare, *free, *map(_text, profile.menu)), exact=False)
    return Rendering(
        Colour.BLACK, (*_background(profile), *map(_text, profile.title + profile.menu))
    )


def backdrop(profile: Profile) -> tuple[Part, ...]:
    """Render what is behind and around the board, which never changes."""
    return (*_background(profile), *_frame(profile))


def board(
    profile: Profile,
    rules: Rules,
    behind: tuple[Part, ...],
    expected: Expectation,
    reading: Reading,
    results: Results | None,
) -> Rendering:
    """Render the board on its backdrop, with any `results`. The cursor is where it is seen."""
    position, colours = expected.position, profile.colours
    sides = (colours.red, colours.blue)
    parts = [*behind, *_cells(profile, rules, position, reading)]
    parts += _scores(profile, rules, position)
    parts += map(_text, _level(profile, expected.seats[1]))
    if profile.turn:
        label = _text(profile.turn)._replace(name="turn label")
        if results is None and reading.turn is not None:
            label = _painted(label, sides[reading.turn], colours.label_ink)
        # A label of neither side's colour is already a flaw of the turn.
        if results is None and reading.turn is None:
            parts = [*_without_colours(parts, label.row)]
        parts.append(label)
    if results is not None:
        if colours.ink is None:
            parts = [*_without_colours(parts, results.draw.row)]
        parts += _results(results, rules, position)
        return Rendering(Colour.BLACK, tuple(parts), profile.exact)
    border = None if rules.is_over(position) else colour_of(sides[position.turn])
    return Rendering(border, tuple(parts), profile.exact, frozenset(map(colour_of, sides)))


def _background(profile: Profile, besides: Iterable[int] = ()) -> Iterator[Part]:
    """Render the blank background. Its colours are checked only if the profile is exact."""
    for row in sorted(set(range(ROWS)).difference(besides)):
        blank = Part("background", row, 0, "", size=(1, COLUMNS))
        colours = profile.colours
        yield _painted(blank, colours.background, colours.ink) if profile.exact else blank


def _without_colours(parts: Iterable[Part], row: int) -> Iterator[Part]:
    return (
        part._replace(paper=None) if (part.name, part.row) == ("background", row) else part
        for part in parts
    )


def _frame(profile: Profile) -> Iterator[Part]:
    colours = profile.colours
    for row, column in layout.frame_places(profile):
        yield _painted(Part("frame", row, column, size=(1, 1)), colours.frame, colours.ink)


def _cells(profile: Profile, rules: Rules, position: Position, reading: Reading) -> Iterator[Part]:
    colours = profile.colours
    shades = dict(zip(EMPTY + OWNERS, (colours.empty, colours.red, colours.blue), strict=True))
    marks = dict(zip(shades, profile.cursor_marks or UNKNOWN_SHAPE * len(shades), strict=True))
    for cell, owner, place in zip(
        rules.cells, position.cells, layout.board_places(profile), strict=True
    ):
        if cell not in reading.cursors:
            yield _plain_cell(cell, place, shades[owner] if profile.exact else None, colours.ink)
            continue
        part = Part("cursor", *place, marks[owner], cell=cell)
        if profile.exact:
            # A cursor may go through several shades, and the Reading has found one of them.
            shade, *others = colours.cursor
            ink = "black" if owner == EMPTY else shades[owner]
            part = _painted(part, shade, ink if profile.cursor_marks else None)
            part = part._replace(paper=None) if others else part
        yield part


@lru_cache(maxsize=256)
def _plain_cell(cell: str, place: tuple[int, int], paper: Shade | None, ink: Shade | None) -> Part:
    part = Part("board", *place, "", size=(1, 1), cell=cell)
    return part if paper is None else _painted(part, paper, ink)


def _scores(profile: Profile, rules: Rules, position: Position) -> Iterator[Part]:
    colours = profile.colours
    for label, side, shade, points in zip(
        profile.scores or (), rules.sides, (colours.red, colours.blue), position.score, strict=False
    ):
        whole = _text(label)._replace(size=(1, len(label.text) + layout.SCORE_DIGITS))
        yield _painted(whole, shade, colours.label_ink)
        digits = f"{points:02}" if profile.exact else UNKNOWN_SHAPE * layout.SCORE_DIGITS
        column = label.column + len(label.text)
        yield Part(f"score of {side.name}", label.row, column, digits, kind="score")


def _level(profile: Profile, level: str | None) -> list[Text]:
    place = profile.level
    if level is None or place is None or "no-level" in profile.variants:
        return []
    return [Text(text=level.upper()[: COLUMNS - place.column], **place.model_dump())]


def _results(results: Results, rules: Rules, position: Position) -> Iterator[Part]:
    verdict = results.verdict(rules.winner(position)) if rules.is_over(position) else None
    if verdict is None:
        for row in {item.row for item in (results.draw, *(results.wins or ()))}:
            yield Part("result", row, 0, UNKNOWN_SHAPE * COLUMNS)
    else:
        line = (" " * verdict.column + verdict.text).ljust(COLUMNS)
        yield Part("result", verdict.row, 0, line, kind="result")
    yield from map(_text, results.also)
    for label in results.scores or ():
        yield Part("result", label.row, label.column, label.text + UNKNOWN_SHAPE * 2, kind="result")


def _text(item: Text) -> Part:
    return Part(f"label {item.text}", item.row, item.column, item.text)


@lru_cache(maxsize=1024)  # Most of one position's parts are the last one's.
def _painted(part: Part, paper: Shade, ink: Shade | None) -> Part:
    ink_colour = None if ink is None else colour_of(ink)
    return part._replace(paper=colour_of(paper), ink=ink_colour, bright=is_bright(paper))
