import random
from dataclasses import dataclass

import pytest

from rig.boardgames import chances
from rig.boardgames.chances import trials
from rig.boardgames.hexareversi.rules import COURSE
from rig.boardgames.result import wilson_interval
from rig.boardgames.rules import Position
from tests.boardgames.hexareversi.playing import RULES, opening, played, tossed
from tests.boardgames.hexareversi.thinking import Thinker


@dataclass
class Round:
    seats: tuple
    start: Position
    moves: list
    findings: tuple = ()


def rounds(count, held_to, playing_as=None, toss=tossed, seed=0):
    chance = random.Random(seed)
    starts = [toss(chance) for _ in range(count)]
    return [Round(held_to, s, played(playing_as or held_to, chance, s)[1]) for s in starts]


def departures(games):
    return {t.subject: t.departure for t in trials(RULES, COURSE.tossed, games) if t.departure}


def test_the_z80s_lotteries_and_tosses_pass():
    thinker, seats, games = Thinker(), ("greedy-random", "value-random"), []
    thinker.sow(1)
    for number in range(2, 22):
        position = thinker.toss()
        games.append(Round(seats, position, moves := []))
        while not RULES.is_over(position):
            moves.append(thinker.choose(seats[position.turn], position))
            position = RULES.play(position, moves[-1])
        thinker.begin_round(number)
    tested = list(trials(RULES, COURSE.tossed, games))
    assert [t.subject for t in tested] == ["X (greedy-random)", "Y (value-random)", "The opening"]
    assert all(trial.departure is None and trial.choices >= 200 for trial in tested)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("held_to", "playing_as"),
    [("greedy-random", "random"), ("random", "greedy-random"), ("greedy-random", "greedy")],
)
def test_other_chances_are_found_within_twenty_rounds(held_to, playing_as):
    found = departures(rounds(20, ("random", held_to), ("random", playing_as)))
    assert list(found) == [f"Y ({held_to})"]
    assert "does not follow its stated chances" in found[f"Y ({held_to})"].message


@pytest.mark.parametrize(
    "toss",
    [
        lambda _: opening("XYYXYXXYXY"),
        lambda chance: opening("X" + "".join(chance.choices("XY", k=9))),
        lambda chance: opening("".join(chance.choices("XXXY", k=10))),
    ],
    ids=["always the same", "one cell never tossed for", "a bent coin"],
)
def test_an_unfair_opening_is_found(toss):
    chance = random.Random(0)
    games = [Round(("t77", "t77"), toss(chance), []) for _ in range(40)]
    assert list(departures(games)) == ["The opening"]


def test_false_alarms_keep_within_their_bound(monkeypatch):
    """The bound holds at any level, so it is tried at one that a test can reach."""
    monkeypatch.setattr(chances, "FALSE_ALARMS", 0.1)
    chance = random.Random(0)
    runs = [[Round(("t77", "t77"), tossed(chance), []) for _ in range(10)] for _ in range(200)]
    assert sum(bool(departures(games)) for games in runs) <= 20


def test_a_side_that_draws_no_lots_is_not_tested():
    assert list(trials(RULES, (), rounds(1, ("t77", "greedy")))) == []


@pytest.mark.parametrize(
    ("wins", "games", "interval"),
    [(81, 263, (0.2553, 0.3662)), (0, 20, (0, 0.1611)), (29, 29, (0.8830, 1)), (0, 0, (0, 1))],
)
def test_wilsons_interval(wins, games, interval):
    assert wilson_interval(wins, games) == pytest.approx(interval, abs=1e-4)
