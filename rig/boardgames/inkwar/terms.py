"""The terms of Ink War's scores, each with the mistakes that the diagnosis looks for."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache
from itertools import combinations

import numpy as np

from rig.boardgames.diagnosis.mistakes import (
    COMMON,
    LIKELY,
    UNUSUAL,
    instead,
    other_table,
    plus,
    table_term,
)
from rig.boardgames.inkwar.terrain import CELLS, DIAGONALS, PLACES, SIZE, STRAIGHT, Terrain
from rig.boardgames.rules import Boards, Formula, Mask, Measure, Mistake, Term, Values

_OWN, _OTHER = "own-neighbours", "other-neighbours"
_EDGES = {"top": (0, 0), "bottom": (0, SIZE - 1), "left": (1, 0), "right": (1, SIZE - 1)}
"""Each edge as an axis (0 for rows, 1 for columns) and a place along it."""
_BONUSES = range(5)


@cache
def formulas(terrain: Terrain) -> Mapping[str, Formula]:
    own = _neighbours(_OWN, "its own neighbours", lambda boards: boards.own, terrain)
    other = _neighbours(_OTHER, "the other side's neighbours", lambda boards: boards.other, terrain)
    empty = _neighbours(
        "empty-neighbours", "empty neighbours", lambda boards: boards.legal, terrain
    )
    position = _position(terrain)
    terms = (own, other, position, _look_ahead((own, other, position), terrain), empty)
    hard = {_OWN: 1, _OTHER: 1, position.name: 1}
    weights: Mapping[str, Mapping[str, float]] = {
        "easy": {},
        "medium": {_OWN: 1},
        "defensive": {_OWN: 1, _OTHER: 1},
        "hard": hard,
        "expert": {**hard, "look-ahead": -1},
    }
    both = {frozenset({_OWN, _OTHER}): "both sides' neighbours"}
    return {
        level: Formula(terms, counted, any_if_nothing_scores=level != "expert", joint_words=both)
        for level, counted in weights.items()
    }


def _adjacency(steps: Collection[tuple[int, int]]) -> Values:
    """A row for each cell, with 1 in the column of each cell that has it for a neighbour."""
    return np.array(
        [[(r - row, c - column) in steps for row, column in PLACES] for r, c in PLACES], float
    )


def _neighbours(name: str, words: str, held: Callable[[Boards], Mask], terrain: Terrain) -> Term:
    def counting(steps: Collection[tuple[int, int]]) -> Measure:
        adjacency = _adjacency(steps)
        return lambda boards: held(boards) @ adjacency

    mistakes = list(_miscounts(counting, terrain))
    return Term(name, words, counting(terrain.directions.values()), mistakes)


def _miscounts(
    counting: Callable[[Collection[tuple[int, int]]], Measure], terrain: Terrain
) -> Iterator[Mistake]:
    diagonals = counting(DIAGONALS.values())
    yield Mistake("counts only diagonal neighbours", UNUSUAL, "diagonals", instead(diagonals))
    if "diagonals" in terrain.variants:
        yield Mistake("overlooks diagonal neighbours", COMMON, "diagonals", plus(diagonals, -1))
    else:
        yield Mistake("counts diagonal neighbours too", COMMON, "diagonals", plus(diagonals))
    for way, step in (STRAIGHT | DIAGONALS).items():
        one = counting([step])
        if way in terrain.directions:
            yield Mistake(f"overlooks the neighbour {way}", LIKELY - 1, way, plus(one, -1))
            yield Mistake(f"counts the neighbour {way} twice", UNUSUAL, way, plus(one))
        else:
            yield Mistake(f"counts the diagonal neighbour {way} too", LIKELY + 1, way, plus(one))
    last = SIZE - 1
    wrappings = {
        "from the end of a row on to the next": [(1, -last), (-1, last)],
        "round from one side to the other": [(0, -last), (0, last)],
        "round from top to bottom": [(-last, 0), (last, 0)],
        "round all four edges": [(0, -last), (0, last), (-last, 0), (last, 0)],
    }
    for how, steps in wrappings.items():
        yield Mistake(f"lets neighbours wrap {how}", UNUSUAL - 1, "wrap", plus(counting(steps)))
    yield Mistake("counts one neighbour at most", UNUSUAL, "most", lambda v, _: np.minimum(v, 1))


def _position(terrain: Terrain) -> Term:
    right = [terrain.bonus(cell) for cell in range(len(CELLS))]
    touched = _edges_touched(_EDGES.values())
    kinds = {
        name: [cell for cell, edges in zip(CELLS, touched, strict=True) if edges == count]
        for count, name in enumerate(("the inner cells", "the edges", "the corners"))
    }
    depths = [min(*place, *(SIZE - 1 - along for along in place)) for place in PLACES]
    for name, least in {"the 16 middle cells": 2, "the 4 middle cells": 3}.items():
        kinds[name] = [cell for cell, depth in zip(CELLS, depths, strict=True) if depth >= least]
    others = [
        other_table(words, bits, table, alone)
        for words, bits, table, alone in _other_tables(terrain)
        if table != right
    ]
    return table_term(dict(zip(CELLS, right, strict=True)), kinds, _BONUSES, others)


def _other_tables(terrain: Terrain) -> Iterator[tuple[str, float, list[int], str | None]]:
    """Wrong tables of bonuses, each as the arguments of `other_table`."""

    def bonuses(edges: Collection[tuple[int, int]]) -> list[int]:
        return [terrain.bonuses[count] for count in _edges_touched(edges)]

    for words, by_edges in {
        "gives its bonus to the inner cells": (2, 0, 0),
        "gives 2 for a corner and 1 for an edge": (0, 1, 2),
        "gives 4 for a corner and 2 for an edge": (0, 2, 4),
        "gives 1 for a corner and 2 for an edge": (0, 2, 1),
    }.items():
        table = [by_edges[count] for count in _edges_touched(_EDGES.values())]
        yield words, LIKELY - 1, table, None
    for kept in (*combinations(_EDGES, 3), *combinations(_EDGES, 2), *combinations(_EDGES, 1)):
        lost = " or ".join(edge for edge in _EDGES if edge not in kept)
        words = f"gives no bonus for the {lost} edge"
        if len(kept) == 1:
            words = f"gives its bonus only to the {kept[0]} edge"
        pair = {("left", "right"): "the side columns", ("top", "bottom"): "the top and bottom rows"}
        name = pair.get((kept[0], kept[-1])) if len(kept) == 2 else None
        alone = name and "centre" not in terrain.variants and f"takes {name} first"
        bits = LIKELY if len(kept) == 3 or name else UNUSUAL
        table = bonuses([_EDGES[edge] for edge in kept])
        yield words, bits, table, alone or None
    for edge, (axis, place) in _EDGES.items():
        moved = {**_EDGES, edge: (axis, 1 if place == 0 else place - 1)}
        words = f"takes the {edge} edge to be one cell further in"
        yield words, UNUSUAL, bonuses(moved.values()), None


def _edges_touched(edges: Collection[tuple[int, int]]) -> list[int]:
    return [sum(place[axis] == at for axis, at in edges) for place in PLACES]


def _look_ahead(hard: Collection[Term], terrain: Terrain) -> Term:
    adjacency = _adjacency(terrain.directions.values())
    np.fill_diagonal(adjacency, -np.inf)

    def best_left(boards: Boards) -> Values:
        scores = np.sum([boards.measured(term.measure) for term in hard], axis=0)
        afterwards = np.where(boards.legal, scores, -np.inf)[:, None, :] + adjacency
        return np.asarray(afterwards.max(axis=2, initial=0), float)

    return Term("look-ahead", "the best score left to the other side", best_left)
