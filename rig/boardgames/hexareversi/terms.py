"""The terms of HexaReversi's scores, each with the mistakes that the diagnosis looks for."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial

import numpy as np

from rig.boardgames.diagnosis.mistakes import LIKELY, UNUSUAL, instead, other_table, table_term
from rig.boardgames.hexareversi.board import COURSE_VALUES, DIRECTIONS, PLACES, VALUES, Stones
from rig.boardgames.rules import Boards, Formula, Measure, Mistake, Term, Values

_Count = Callable[[Stones, str], int]
_CELLS = list(PLACES)
_DIGITS = range(1, 10)
_CORNER_VALUE = 9


@cache
def formulas() -> Mapping[str, Formula]:
    counts = (_replies(), _turned())
    own_terms = (_position(VALUES, "the course's", COURSE_VALUES), *counts)
    course_terms = (_position(COURSE_VALUES, "t77's", VALUES), *counts)
    product = partial(Formula, multiplies=True)
    return {
        "t77": product(own_terms, {"position": 1, "replies": -1}),
        "stability": product(own_terms, {"position": 1}),
        "mobility": product(own_terms, {"replies": -1}),
        "greedy": product(own_terms, {"stones-turned": 1}),
        "random": product(own_terms, {}, any_of_equals=True),
        "greedy-random": product(own_terms, {}, any_of_equals=True),
        "value-random": product(course_terms, {"position": 1}, any_of_equals=True),
    }


def _position(table: Mapping[str, int], other_name: str, other: Mapping[str, int]) -> Term:
    kinds = defaultdict(list)
    for cell, value in table.items():
        kind = "the corners" if value == _CORNER_VALUE else f"the cells of value {value}"
        kinds[kind].append(cell)
    wrong = other_table(f"uses {other_name} table of values", LIKELY - 1, list(other.values()))
    return replace(table_term(table, kinds, _DIGITS, [wrong]), words="the cell's value")


def _replies() -> Term:
    def replies(stones: Stones, move: str) -> int:
        return stones.after(move).move_count()

    miscounts: Mapping[str, _Count] = {
        "counts its own moves, not the other side's replies": lambda stones, move: (
            stones.after(move).passed().move_count()
        ),
        "counts the replies before it has turned the stones": lambda stones, move: stones.placed(
            move
        ).move_count(),
        "counts one reply too many": lambda stones, move: replies(stones, move) + 1,
    }
    mistakes = _mistakes(replies, miscounts, "replies")
    return Term("replies", "the other side's replies", _each_move(replies), list(mistakes))


def _turned() -> Term:
    miscounts: Mapping[str, _Count] = {
        "counts only its longest run": lambda stones, move: max(
            map(int.bit_count, stones.runs(move))
        ),
        "counts runs, not stones": lambda stones, move: sum(map(bool, stones.runs(move))),
    }
    mistakes = _mistakes(Stones.turned_count, miscounts, "stones")
    measure = _each_move(Stones.turned_count)
    return Term("stones-turned", "the stones that it turns", measure, list(mistakes))


def _mistakes(right: _Count, miscounts: Mapping[str, _Count], what: str) -> Iterator[Mistake]:
    for words, count in miscounts.items():
        yield Mistake(words, LIKELY, what, instead(_each_move(count)))
    for way, step in DIRECTIONS.items():
        steps = tuple(other for other in DIRECTIONS.values() if other != step)
        words = f"overlooks runs that lead {way} when it counts {what}"
        yield Mistake(words, UNUSUAL, what, instead(_each_move(right, steps)))


def _each_move(count: _Count, steps: tuple[int, ...] = Stones.steps) -> Measure:
    def measure(boards: Boards) -> Values:
        values = np.ones(boards.legal.shape)
        for row, position in enumerate(boards.positions):
            stones = replace(Stones.of(position), steps=steps)
            for cell in np.flatnonzero(boards.legal[row]):
                values[row, cell] = count(stones, _CELLS[cell])
        return values

    return measure
