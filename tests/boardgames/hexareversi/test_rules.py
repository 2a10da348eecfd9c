import random
from fractions import Fraction
from itertools import product

import pytest

from rig.boardgames.hexareversi.board import COURSE_VALUES, PLACES, VALUES
from rig.boardgames.rules import PASS, Position
from tests.boardgames.hexareversi.playing import RULES, opening, played, seeded_positions, tossed


def test_the_board_is_a_hexagon_of_61_cells():
    assert len(RULES.cells) == 61
    assert [(row[0], row[-1]) for row in RULES.rows[::4]] == [
        ("a1", "e1"),
        ("a5", "i5"),
        ("e9", "i9"),
    ]


@pytest.mark.parametrize(
    ("values", "middle"), [(VALUES, "914333419"), (COURSE_VALUES, "913333319")]
)
def test_cell_values_are_the_same_after_a_sixth_of_a_turn(values, middle):
    by_place = {PLACES[cell]: value for cell, value in values.items()}
    assert by_place == {(c, c - r + 5): value for (r, c), value in by_place.items()}
    assert [values[cell] for cell in RULES.rows[4]] == list(map(int, middle))


def test_first_moves():
    assert RULES.legal(RULES.start) == ["d3", "c4", "f4", "d6", "g6", "f7", PASS]


STARTS = {"ring": RULES.start} | {
    owners: opening(owners) for owners in ("XYXYXYXYXY", "XXYYXYXYYX")
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("start", "known"),
    [
        ("XYXYXYXYXY", [8, 65, 467, 3454, 25427]),
        ("XXYYXYXYYX", [6, 52, 334, 2655, 18748]),
        ("ring", [6, 24, 72, 234, 780, 2844, 11124]),
    ],
)
def test_positions_after_each_ply(start, known):
    level, counts = [STARTS[start]], []
    for _ in known:
        level = [
            RULES.after(p, move) for p in level for move in RULES.legal(p)[:-1] or RULES.legal(p)
        ]
        counts.append(len(level))
    assert counts == known


@pytest.mark.parametrize(
    ("start", "moves", "scores"),
    [
        ("XYXYXYXYXY", "c3 e3 f4 g5 e7 c4 c5 g7 g4 g3", [(37, 23), (50, 11), (6, 55)]),
        ("XXYYXYXYYX", "c5 c3 g5 e3 f7 e7 d7 g7 h7 c4", [(17, 44), (42, 19), (26, 35)]),
        ("ring", "d3 d6 f7 g6 c4 d2 h6 i6 c2 b1", [(21, 21), (26, 16), (6, 34)]),
    ],
)
def test_known_games(start, moves, scores):
    pairings = [("t77", "t77"), ("t77", "greedy"), ("greedy", "t77")]
    games = [played(seats, start=STARTS[start]) for seats in pairings]
    assert " ".join(games[0][1][:10]) == moves
    assert [positions[-1].score for positions, _ in games] == scores


def test_x_must_pass_in_four_openings_and_nobody_can_move_in_two():
    starts = [opening("".join(owners)) for owners in product("XY", repeat=10)]
    stuck = [start for start in starts if RULES.legal(start) == [PASS]]
    over = [start for start in stuck if RULES.legal(RULES.after(start, PASS)) == [PASS]]
    assert (len(stuck), len(over)) == (4, 2)


@pytest.mark.slow
def test_t77_wins_about_182_of_200_games_against_random_and_178_fill_the_board():
    chance, wins, full = random.Random(1), 0, 0
    for game in range(200):
        seats = ("random", "t77") if game % 2 else ("t77", "random")
        end = played(seats, chance, tossed(chance))[0][-1]
        wins += RULES.winner(end) == game % 2
        full += sum(end.score) == len(RULES.cells)
    # The known figures are one sample too. Two such samples differ by 6, as a standard deviation.
    assert abs(wins - 182) <= 12
    assert abs(full - 178) <= 12


def test_the_lotteries_give_chances_in_proportion_to_the_stones_turned():
    position = RULES.from_text(
        ".21../....../.2221../......../.221...../......../......./....../..... 1"
    )
    chances = {name: RULES.strategies[name].stated_chances(position) for name in RULES.strategies}
    turned = {m: RULES.after(position, m).score[0] - 4 for m in RULES.legal(position)[:-1]}
    assert chances["random"] == dict.fromkeys(turned, 1 / len(turned))
    assert chances["greedy-random"] == {m: n / sum(turned.values()) for m, n in turned.items()}
    assert chances["value-random"] == {"a1": 1 / 3, "a5": 2 / 3}
    assert chances["t77"] is None


def test_two_passes_in_a_row_end_the_game():
    once = RULES.play(RULES.start, PASS)
    assert not RULES.is_over(once)
    assert RULES.is_over(RULES.play(once, PASS))
    assert not RULES.is_over(RULES.play(RULES.play(once, RULES.legal(once)[0]), PASS))


def test_a_full_board_ends_the_game():
    assert RULES.is_over(Position("12" * 30 + "1"))


@pytest.mark.parametrize("name", RULES.strategies)
def test_a_strategy_passes_only_when_it_must(name):
    positions = [*seeded_positions(300), opening("X" * 10)]
    must = [RULES.legal(position) == [PASS] for position in positions]
    assert set(must) == {True, False}
    assert [PASS in RULES.strategies[name].allowed(position) for position in positions] == must


def test_t77_compares_its_ratios_exactly():
    ratios = [(moves, value) for moves in range(61) for value in set(VALUES.values())]
    by_float = sorted(ratios, key=lambda ratio: ratio[0] / ratio[1])
    assert by_float == sorted(ratios, key=lambda ratio: Fraction(*ratio))
