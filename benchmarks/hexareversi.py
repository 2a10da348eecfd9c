"""How long HexaReversi's strategies think on the emulated 48K, and how often `t77` wins."""

import random
from statistics import mean

from benchmarks.figure import Figure
from tests.boardgames.hexareversi.playing import RULES, played, seeded_positions, tossed
from tests.boardgames.hexareversi.thinking import Thinker

CLOCK_HZ = 3_500_000
POSITIONS = 2000
ROUNDS = 100
SEATS = ("t77", "random")


def _thinking_t(strategy: str) -> list[int]:
    thinker, times_t = Thinker(), []
    for position in seeded_positions(POSITIONS):
        thinker.choose(strategy, position)
        times_t.append(thinker.zx.last_call_t)
    return times_t


def _wins_of_the_z80() -> int:
    thinker, wins = Thinker(), 0
    thinker.sow(1)
    for number in range(1, ROUNDS + 1):
        position = thinker.toss()
        while not RULES.is_over(position):
            position = RULES.play(position, thinker.choose(SEATS[position.turn], position))
        wins += RULES.winner(position) == 0
        thinker.begin_round(number + 1)
    return wins


def _wins() -> Figure:
    wins, chance = _wins_of_the_z80(), random.Random(1)
    ends = (played(SEATS, chance, tossed(chance))[0][-1] for _ in range(ROUNDS))
    return Figure(
        f"HexaReversi: wins of the Z80's `t77` against its `random` in {ROUNDS} rounds",
        str(wins),
        f"{sum(RULES.winner(end) == 0 for end in ends)} for the rig's own engine",
        "at least 80",
        wins >= 0.8 * ROUNDS,
    )


def measure() -> list[Figure]:
    t77, greedy = _thinking_t("t77"), _thinking_t("greedy")
    return [
        Figure(
            f"HexaReversi: `t77`'s answer at 3.5 MHz, mean of {POSITIONS:,} positions",
            f"{mean(t77) / CLOCK_HZ:.3f} s ({mean(t77):,.0f} T; worst {max(t77) / CLOCK_HZ:.3f} s)",
            f"`greedy`, which does not look ahead: {mean(greedy) / CLOCK_HZ:.3f} s",
            "at most 1 s",
            mean(t77) <= CLOCK_HZ,
        ),
        _wins(),
    ]
