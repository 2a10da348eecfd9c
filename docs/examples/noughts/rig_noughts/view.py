from collections.abc import Iterator

import rig
from rig import Chord, Expectation, Flaw, Key, Move, Pace, Phase, Reading, Screen, Seats
from rig_noughts.rules import NoughtsRules

MARKS = {"-": rig.EMPTY, "X": rig.OWNERS[0], "O": rig.OWNERS[1], None: rig.UNREAD}
TURNS = {"X TO MOVE": 0, "O TO MOVE": 1}
RESULTS = {"X WINS": 0, "O WINS": 1, "DRAW": None}


def status(screen: Screen) -> str:
    return screen.text[6].strip()


class NoughtsView(rig.View):
    name = "plain"
    rules = NoughtsRules()
    pace = Pace(hold_ms=80, gap_ms=120)  # The ROM reads the keys, and needs them slow.

    def read(self, screen: Screen) -> Reading:
        if status(screen) == "PRESS SPACE":
            return Reading(Phase.MENU)
        if status(screen) not in TURNS | RESULTS:
            return Reading(Phase.OTHER)
        marks = (screen.cell(row, column).character for row in (2, 3, 4) for column in (0, 1, 2))
        return Reading(
            Phase.PLAY if status(screen) in TURNS else Phase.RESULTS,
            cells="".join(MARKS.get(mark, rig.STRAY) for mark in marks),
            turn=TURNS.get(status(screen)),
        )

    def offers(self, seats: Seats) -> bool:
        return seats == (None, "centre")

    def menu_key(self, screen: Screen, seats: Seats) -> Chord:
        return (Key.SPACE,)

    def move_key(self, move: Move) -> Chord:
        return (Key[f"N{self.rules.index[move] + 1}"],)

    def flaws(self, screen: Screen, expected: Expectation) -> Iterator[Flaw]:
        shown = status(screen)
        if shown in RESULTS and RESULTS[shown] != self.rules.winner(expected.position):
            yield Flaw("result", "winner", f"The result is not {shown}.", seen=shown)
