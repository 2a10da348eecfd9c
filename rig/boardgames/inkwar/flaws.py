"""What can be wrong on Ink War's screens that no rendering shows.

That is the cursor's place, and the results of a build whose profile gives only part of them.
"""

from collections.abc import Iterator

from rig.boardgames.inkwar import layout
from rig.boardgames.inkwar.profile import Profile, Results, Text
from rig.boardgames.rules import EMPTY, Rules
from rig.boardgames.view import Expectation, Flaw, Phase, Reading
from rig.screen.screen import Screen


def on_board(
    screen: Screen, reading: Reading, expected: Expectation, profile: Profile, rules: Rules
) -> Iterator[Flaw]:
    position, results = expected.position, layout.results_shown(screen, profile)
    if results is not None and rules.is_over(position):
        yield from _result(screen, results, results.verdict(rules.winner(position)), position.score)
    yield from _cursor(reading, expected, profile, rules)


def _result(
    screen: Screen, results: Results, verdict: Text | None, score: tuple[int, int]
) -> Iterator[Flaw]:
    if layout.shows(screen, results.draw) if verdict is None else not layout.shows(screen, verdict):
        seen = screen.text[(verdict or results.draw).row].strip()
        right = verdict.text if verdict else "a win"
        message = f"The result reads {seen!r}; at {score[0]}-{score[1]} it should be {right}"
        yield Flaw("result", "result", message, expected=(right,), seen=seen)
    for label, points in zip(results.scores or (), score, strict=False):
        if (digits := layout.digits_after(screen, label)) not in (None, f"{points:02}"):
            message = f"The result gives {label.text}{digits}; it should be {points}."
            yield Flaw("result", label.text, message, expected=(str(points),), seen=digits)


def _cursor(
    reading: Reading, expected: Expectation, profile: Profile, rules: Rules
) -> Iterator[Flaw]:
    cursors, moves = tuple(c for c in rules.cells if c in reading.cursors), expected.moves
    if reading.phase is Phase.RESULTS:
        if cursors and profile.exact:
            message = f"A cursor is left on {', '.join(cursors)} after the game."
            yield Flaw("display", "stale cursor", message, cells=cursors)
    elif len(cursors) > 1:
        on_empty = sum(expected.position.cells[rules.index[cell]] == EMPTY for cell in cursors)
        known = "stale-cursor" in profile.known_faults and on_empty <= 1
        message = (
            f"The cursor leaves copies of itself behind: {', '.join(cursors)} all look like it."
        )
        subject = "stale cursor" if known or profile.exact else "cursor trail"
        yield Flaw("display", subject, message, "warning" if known else "error", cells=cursors)
    elif not cursors:
        if expected.seats[expected.position.turn] is None and not expected.cursor_moved:
            yield Flaw("display", "no cursor", "There is no cursor on the board.")
    elif profile.exact and not expected.cursor_moved:
        right = moves[-1] if moves else rules.cells[0]
        if right in rules.index and cursors[0] != right:
            message = f"The cursor is on {cursors[0]}; it should be on {right}."
            yield Flaw("display", "cursor", message, "error", (right,), cursors[0], cursors)
