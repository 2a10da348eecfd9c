"""Helps a game to list the mistakes that a program could make in the terms of a strategy.

Every mistake has a cost in bits, which says how surprising it would be. A mistake that costs one
bit more is taken to be half as likely.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from rig.boardgames.rules import Alteration, Measure, Mistake, Term

COMMON = 4.0
LIKELY = 6.0
UNUSUAL = 8.0
RARE = 11.0

WHOLE_TABLE = "table"
"""The aspect of a mistake that puts another table in the right one's place."""


def instead(measure: Measure) -> Alteration:
    return lambda _values, boards: boards.measured(measure)


def plus(measure: Measure, times: int = 1) -> Alteration:
    return lambda values, boards: values + times * boards.measured(measure)


def table_term(
    table: Mapping[str, int],
    kinds: Mapping[str, Sequence[str]],
    values: Sequence[int],
    others: Sequence[Mistake],
) -> Term:
    """Build the term `position` from a table of the cells' values, with its likely mistakes.

    `kinds` names the groups of cells that are worth the same, such as "the corners". `values` are
    those that a cell might be given by mistake, and `others` the game's own wrong tables.
    """
    right = list(table.values())
    shifted = [
        other_table(f"reads its table one cell too {way}", UNUSUAL, np.roll(right, by).tolist())
        for way, by in (("late", -1), ("early", 1))
    ]
    mistakes = [*others, *shifted]
    for name, cells in kinds.items():
        mistakes += _misvalued(table, name, cells, values, LIKELY)
    for cell in table:
        mistakes += _misvalued(table, cell, [cell], values, RARE)
    return Term("position", "the bonus for position", _constant(right), mistakes)


def other_table(words: str, bits: float, table: Sequence[int], alone: str | None = None) -> Mistake:
    return Mistake(words, bits, WHOLE_TABLE, instead(_constant(table)), alone)


def _constant(table: Sequence[int]) -> Measure:
    return lambda boards: np.broadcast_to(np.array(table, float), boards.legal.shape)


def _misvalued(
    table: Mapping[str, int], name: str, cells: Sequence[str], values: Sequence[int], bits: float
) -> Iterator[Mistake]:
    right = table[cells[0]]
    for value in values:
        if value != right:
            verb = "undervalues" if value < right else "overvalues"
            words = f"{verb} {name}, as if worth {value} and not {right}"
            # Of several values that fit the moves, prefer the one nearest to the right value.
            cost = bits + abs(value - right) / len(values)
            alter = _setting([cell in cells for cell in table], value)
            yield Mistake(words, cost, name, alter, cells=cells)


def _setting(chosen: Sequence[bool], value: int) -> Alteration:
    mask = np.array(chosen)
    return lambda values, _boards: np.where(mask, value, values)
