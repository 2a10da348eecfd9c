from collections import Counter

import pytest

from tests.boardgames.hexareversi.playing import RULES, seeded_positions
from tests.boardgames.hexareversi.thinking import Thinker


@pytest.mark.slow
@pytest.mark.parametrize("name", RULES.strategies)
def test_agrees_with_the_engine_on_2000_positions(name):
    thinker, strategy = Thinker(), RULES.strategies[name]
    for position in seeded_positions(2000):
        assert thinker.choose(name, position) in strategy.allowed(position), RULES.to_text(position)


def test_random_gives_each_move_its_share():
    thinker = Thinker()
    counts = Counter(thinker.choose("random", RULES.start) for _ in range(600))
    assert len(counts) == 6
    assert all(70 <= count <= 130 for count in counts.values())


@pytest.mark.slow
@pytest.mark.parametrize("name", ["greedy-random", "value-random"])
def test_a_lottery_gives_each_move_its_stated_chance(name):
    thinker, strategy = Thinker(), RULES.strategies[name]
    position = next(
        p for p in seeded_positions(2000) if len(set(strategy.stated_chances(p).values())) > 2
    )
    counts = Counter(thinker.choose(name, position) for _ in range(1000))
    for move, chance in strategy.stated_chances(position).items():
        assert abs(counts[move] - 1000 * chance) <= 4 * (1000 * chance) ** 0.5


@pytest.mark.slow
def test_the_seeds_give_every_opening():
    thinker = Thinker()
    assert len({thinker.sow(seed) or thinker.toss() for seed in range(10_000)}) == 1024
