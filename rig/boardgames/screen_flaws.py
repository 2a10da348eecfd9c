"""Says in words where a Screen differs from the Rendering that a view gave for it. Pure."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from rig.boardgames.checks import some
from rig.boardgames.mismatches import Mismatch, mismatches
from rig.boardgames.rendering import draw
from rig.boardgames.view import FLASHING, Flaw, Kind, Part, Rendering
from rig.screen.bitmap import UNSEEN
from rig.screen.screen import UNKNOWN_SHAPE, Colour, Screen
from rig.spectrum.cells import COLUMNS

_RowAndColumn = tuple[int, int]
Spots = Sequence[tuple[Part, _RowAndColumn]]
"""The cells at which parts of one name are wrong in one way, in reading order."""


def screen_flaws(
    rendering: Rendering, screen: Screen, explained: Collection[str] = ()
) -> Iterator[Flaw]:
    """One flaw for each thing that is wrong, but for the board's cells that are `explained`."""
    yield from _border(rendering, screen)
    canvas, groups = draw(rendering.parts), defaultdict(list)
    found = mismatches(canvas, screen)
    for cell in found.nonzero()[0].tolist():
        how = Mismatch(found[cell])
        part = rendering.parts[
            (canvas.shaped_by if how is Mismatch.SHAPE else canvas.coloured_by)[cell]
        ]
        if how is Mismatch.SWAPPED or part.cell not in explained:
            groups[how, "" if how is Mismatch.SWAPPED else part.name].append(
                (part, divmod(cell, COLUMNS))
            )
    for (how, _), spots in groups.items():
        if how is Mismatch.SWAPPED:
            yield _flashing(spots)
        elif how is Mismatch.COLOURS:
            yield _miscoloured(spots, screen)
        elif rendering.exact or any(_contradicts(screen, *spot) for spot in spots):
            yield _misshapen(spots, screen)
        # What was recorded without pixels was also recorded before this was a warning.
        elif screen.bitmap is not UNSEEN:
            yield replace(_misshapen(spots, screen), severity="warning")


def _border(rendering: Rendering, screen: Screen) -> Iterator[Flaw]:
    right = rendering.border
    if right is not None and screen.border is not right:
        seen = "of no one colour" if screen.border is None else str(screen.border)
        kind: Kind = "turn" if screen.border in rendering.turn_borders else "display"
        message = f"The border is {seen}; it should be {right}."
        yield Flaw(kind, "border", message, expected=(str(right),), seen=seen)


def _flashing(spots: Spots) -> Flaw:
    message = f"Ink and paper have changed places {_where(spots)}, as FLASH would do."
    return Flaw("display", FLASHING, message, cells=_cells(spots))


def _miscoloured(spots: Spots, screen: Screen) -> Flaw:
    part, place = spots[0]
    character, paper, ink, bright = screen.cell(*place)
    # The reader takes the commoner colour of a picture for its paper.
    if part.art and (ink == part.paper or (paper == part.ink and ink is not None)):
        paper, ink = ink, paper
    right = _colours(None if character == " " else part.ink, part.paper, part.bright)
    seen = _colours(
        None if part.ink is None else ink, paper, part.bright if bright is None else bright
    )
    if paper is None or seen in (right, _colours(None, part.paper, part.bright)):
        seen = "of other colours"
    message = f"The {part.name} is {seen} {_where(spots)}; it should be {right}."
    return Flaw("display", part.name, message, expected=(right,), seen=seen, cells=_cells(spots))


def _misshapen(spots: Spots, screen: Screen) -> Flaw:
    part, (row, column) = spots[0]
    last = max(place[1] for _, place in spots if place[0] == row)
    shown = screen.text[row][column : last + 1].strip(" " + UNKNOWN_SHAPE)
    if part.text == "" and part.cell is None:
        if shown:
            message = f"Row {row} has text that does not belong: {shown!r}."
            return Flaw("display", "stray text", message, seen=shown)
        return Flaw("display", "stray graphics", f"There are stray pixels {_where(spots)}.")
    if part.text and _reads_otherwise(screen, *spots[0]):
        right = part.text.replace(UNKNOWN_SHAPE, "?").strip()
        seen = screen.text[row][part.column :][: len(part.text)].strip()
        message = f"The {part.name} reads {seen!r} {_where(spots)}; it should read {right!r}."
        if seen in (right, ""):
            message = (
                f"The {part.name} is {'out of its place in' if seen else 'missing from'} row {row}."
            )
        return Flaw(part.kind, part.name, message, "error", (right,), seen, _cells(spots))
    message = f"The {part.name} has wrong pixels {_where(spots)}."
    return Flaw("display", part.name, message, cells=_cells(spots))


def _reads_otherwise(screen: Screen, part: Part, place: _RowAndColumn) -> bool:
    return screen.cell(*place).character not in (None, _character(part, place))


def _contradicts(screen: Screen, part: Part, place: _RowAndColumn) -> bool:
    """Whether a character that the part has, and not a blank, is plainly another."""
    return _character(part, place) != " " and _reads_otherwise(screen, part, place)


def _character(part: Part, place: _RowAndColumn) -> str:
    offset = (place[0] - part.row) * part.extent[1] + place[1] - part.column
    return (part.text or "")[offset : offset + 1] or " "


def _colours(ink: Colour | None, paper: Colour | None, bright: bool) -> str:
    lit = "bright " * bright
    if ink is None:
        return f"{lit * (paper is not Colour.BLACK)}{paper}"
    return f"{lit}{ink} on {paper}" if paper is Colour.BLACK else f"{ink} on {lit}{paper}"


def _cells(spots: Spots) -> tuple[str, ...]:
    return tuple(dict.fromkeys(part.cell for part, _ in spots if part.cell))


def _where(spots: Spots) -> str:
    if spots[0][0].cell:
        return f"at {some(_cells(spots))}"
    row, column = spots[0][1]
    return f"at row {row}, column {column}"
