"""What can be wrong on HexaReversi's screens that no rendering of one position shows."""

from collections.abc import Iterator, Sequence

from rig.boardgames.hexareversi import layout
from rig.boardgames.rules import Rules
from rig.boardgames.view import Expectation, Flaw, Phase, Reading
from rig.screen.screen import Screen

_FIRST_CURSOR = "e5"


def agrees_on_turn(reading: Reading, expected: Expectation, rules: Rules) -> bool:
    """Where the game and the referee do not, the cursor and the marks would only repeat that."""
    position = expected.position
    return (
        reading.phase is Phase.RESULTS if rules.is_over(position) else reading.turn == position.turn
    )


def in_cursor(reading: Reading, expected: Expectation, rules: Rules) -> Iterator[Flaw]:
    if not agrees_on_turn(reading, expected, rules):
        return
    position = expected.position
    wanted = not rules.is_over(position) and expected.seats[position.turn] is None
    cells = tuple(cell for cell in layout.TILES if cell in reading.cursors)
    if len(cells) != wanted:
        should = "one cursor" if wanted else "no cursor, as no person is to move"
        message = f"The board should have {should}. It has {', '.join(cells) or 'none'}."
        yield Flaw("display", "cursor", message, cells=cells)
    elif cells and cells[0] != _FIRST_CURSOR and not (expected.moves or expected.cursor_moved):
        message = f"The cursor starts on {cells[0]}; it should start on {_FIRST_CURSOR}."
        yield Flaw("display", "cursor", message, "error", (_FIRST_CURSOR,), cells[0], cells)


def in_standing(screen: Screen, winners: Sequence[int | None], rounds: int) -> Iterator[Flaw]:
    """Check the Spectrum's tally on a round's results. `winners` has every round's up to that."""
    counts = (len(winners), rounds, *map(winners.count, (0, 1, None)))
    for (label, field), count in zip(layout.STANDING.items(), counts, strict=True):
        if not field.shows(screen, str(count)):
            seen = field.seen(screen)
            message = (
                f"After round {len(winners)} the tally has {label} {seen}; it should be {count}."
            )
            yield Flaw("result", f"tally {label}", message, expected=(str(count),), seen=seen)
