"""Finds a profile's items on a Screen."""

from collections.abc import Iterator

from rig.boardgames.inkwar.profile import (
    Profile,
    Results,
    ScoreLabel,
    ScreenPlace,
    Shade,
    Text,
    colour_of,
    is_bright,
)
from rig.boardgames.inkwar.terrain import SIZE
from rig.screen.screen import COLUMNS, ROWS, UNKNOWN_SHAPE, Cell, Screen

SCORE_DIGITS = 2


def text_at(screen: Screen, place: ScreenPlace, length: int) -> str:
    return screen.text[place.row][place.column : place.column + length]


def agrees(screen: Screen, item: Text) -> bool:
    """Whether no character that could be read says otherwise."""
    shown = text_at(screen, item, len(item.text))
    return all(seen in (right, UNKNOWN_SHAPE) for seen, right in zip(shown, item.text, strict=True))


def shows(screen: Screen, item: Text) -> bool:
    """Whether the text is there. A poor picture may cost it a third of its characters."""
    shown = text_at(screen, item, len(item.text))
    if not (unread := shown.count(UNKNOWN_SHAPE)):
        return shown == item.text
    return agrees(screen, item) and 3 * unread <= len(item.text.replace(" ", ""))


def digits_after(screen: Screen, label: ScoreLabel) -> str | None:
    digits = text_at(screen, label, len(label.text) + SCORE_DIGITS)[len(label.text) :]
    return None if UNKNOWN_SHAPE in digits else digits


def could_be(cell: Cell, shade: Shade) -> bool:
    return cell.paper in (None, colour_of(shade)) and cell.bright in (None, is_bright(shade))


def results_shown(screen: Screen, profile: Profile) -> Results | None:
    """The layout of results that has the most lines on the screen. None if none has any."""

    def lines_shown(layout: Results) -> int:
        return sum(
            shows(screen, item) for item in (layout.draw, *(layout.wins or ()), *layout.also)
        )

    best = max(profile.results, key=lines_shown)
    return best if lines_shown(best) else None


def board_places(profile: Profile) -> list[tuple[int, int]]:
    """The screen's row and column for each cell, in cell order."""
    top, left = profile.board.row, profile.board.column
    return [(top + row, left + column) for row in range(SIZE) for column in range(SIZE)]


def frame_places(profile: Profile) -> Iterator[tuple[int, int]]:
    if not profile.board.framed:
        return
    top, left = profile.board.row - 1, profile.board.column - 1
    for row in range(max(top, 0), min(top + SIZE + 2, ROWS)):
        for column in range(max(left, 0), min(left + SIZE + 2, COLUMNS)):
            if row in (top, top + SIZE + 1) or column in (left, left + SIZE + 1):
                yield row, column
