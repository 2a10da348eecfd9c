"""The Z80's choices against the reference engine's, by calling each routine in the emulator."""

import random

import pytest

from rig.boardgames.inkwar.rules import InkWarRules
from rig.boardgames.rules import Position
from tests.support.builds import inkwar
from tests.support.inkwar import owner_bytes
from tests.support.machine import Spectrum

LEVELS = ("easy", "medium", "defensive", "hard", "expert")
VARIANTS = ("diagonals", "high-corners", "centre")
QUICK = [(level, names, 128) for level in LEVELS for names in ((), VARIANTS[:2], VARIANTS)]
THOROUGH = [
    (level, names, 2048)
    for names, changed in {
        (): LEVELS,
        ("diagonals",): LEVELS[1:],
        ("high-corners",): LEVELS[3:],
        ("centre",): LEVELS[3:],
    }.items()
    for level in changed
]


def positions(count, seed):
    """Blue to move, with 0 to 63 cells taken: scattered, or in one patch as play leaves them."""
    chance = random.Random(seed)
    for number in range(count):
        order = chance.sample(range(64), 64)
        if chance.random() < 0.3:
            row, column = divmod(order[0], 8)
            order.sort(key=lambda cell: abs(cell // 8 - row) + abs(cell % 8 - column))
        taken, reds = set(order[: number % 64]), chance.choice((0.5, 0.5, 0.1, 0.9, 1))
        cells = ("12"[chance.random() >= reds] if cell in taken else "." for cell in range(64))
        yield Position("".join(cells), turn=1)


def build(variants):
    return inkwar(**{variant.upper().replace("-", "_"): 1 for variant in variants})


def choice(zx, program, level, position):
    zx.poke(program.symbols["board"], owner_bytes(position.cells))
    cell = zx.call(program.symbols[f"choose_{level}"]).bc & 0xFF
    assert zx.read(program.symbols["board"], 64) == owner_bytes(position.cells)
    return cell


@pytest.mark.slow
@pytest.mark.parametrize(("level", "variants", "count"), [*QUICK, *THOROUGH], ids=str)
def test_it_chooses_what_the_engine_allows(level, variants, count):
    program, rules = build(variants), InkWarRules(variants)
    zx = Spectrum(program.snapshot)
    for position in positions(count, seed=f"{level} {variants} {count}"):
        cell = rules.cells[choice(zx, program, level, position)]
        assert cell in rules.strategies[level].allowed(position), rules.to_text(position)


@pytest.mark.parametrize(("level", "cells"), [("easy", "2"), ("medium", "1")])
def test_where_nothing_scores_it_picks_all_over_the_board(level, cells):
    program, position = inkwar(), Position(cells.ljust(64, "."), turn=1)
    zx = Spectrum(program.snapshot)
    assert {choice(zx, program, level, position) for _ in range(600)} == set(range(1, 64))
