"""Keeps track of the values that a test took from screens though the video did not show them.

The rig cannot see what a test makes of a None, a `?` or a U+FFFD. So once it has taken one, a
failure of its own code is no proof against the program. Nor is a pass any proof for it, if that
code was given a word with a letter missing: `not re.search("ERROR", text)` is true of ER?OR.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from rig.screen.bitmap import UNREAD
from rig.screen.screen import Cell, Screen
from rig.screen.unread_text import unreadable_cells
from rig.screen.unreadable import Doubt, Unreadable
from rig.spectrum.cells import CELLS, Flags, by_cell


class _Given(NamedTuple):
    value: object
    """It is held so that its `id` is not used again."""
    cells: Flags
    is_broken_word: bool


class UnknownsGiven:
    """The unknown values that one test, or one call of a condition, has taken."""

    def __init__(self) -> None:
        self._by_id: dict[int, _Given] = {}

    def add(self, value: object, cells: Flags, is_broken_word: bool = False) -> None:
        """With no cells set, the value is a border."""
        self._by_id[id(value)] = _Given(value, cells, is_broken_word)

    def discard(self, value: object) -> None:
        self._by_id.pop(id(value), None)

    def clear(self) -> None:
        self._by_id.clear()

    def require_no_effect(self, has_passed: bool) -> None:
        """Raise Unreadable if an unknown value may be why a check passed, or why it failed."""
        suspects = [each for each in self._by_id.values() if each.is_broken_word or not has_passed]
        if suspects:
            raise Unreadable(
                f"whether the check {'passed' if has_passed else 'failed'} only because it took "
                "an unknown value from a screen",
                Doubt(suspects[-1].cells, suspects[-1].cells),
                "Searches, `read` and golden screens look again at what is unclear. ",
            )


class WatchedCell(Cell):
    """A Cell that reports the name of each unknown field that is taken from it."""

    _on_unknown: Callable[[str], None]

    @classmethod
    def of(cls, cell: Cell, on_unknown: Callable[[str], None]) -> Self:
        watched = cls(*cell)
        watched._on_unknown = on_unknown
        return watched

    def __getattribute__(self, name: str) -> object:
        value = super().__getattribute__(name)
        if value is None and name in Cell._fields:
            self._on_unknown(name)
        return value

    def __repr__(self) -> str:
        return repr(Cell(*self))

    def __reduce__(self) -> tuple[type[Cell], tuple[object, ...]]:
        return Cell, tuple(self)


class WatchedRows(tuple[str, ...]):
    """The rows of a layer, which report the number of each row that is taken from them."""

    _on_take: Callable[[int], None] | None = None

    @classmethod
    def of(cls, rows: Iterable[str], on_take: Callable[[int], None]) -> Self:
        watched = cls(rows)
        watched._on_take = on_take
        return watched

    def __getitem__(self, key: Any) -> Any:
        rows, numbers = super().__getitem__(key), range(len(self))[key]
        if self._on_take:
            for number in numbers if isinstance(numbers, range) else [numbers]:
                self._on_take(number)
        return rows

    def __iter__(self) -> Iterator[str]:
        return (self[number] for number in range(len(self)))

    def __reduce__(self) -> tuple[type[tuple[str, ...]], tuple[list[str]]]:
        return tuple, (list(super().__iter__()),)


def hidden_cells(screen: Screen, field: str) -> Flags:
    """The cells in which better video might show a field of Cell, if it is unknown there.

    A blank has no ink, graphics are no character, and black has no BRIGHT, on any video.
    """
    if field == "character":
        return unreadable_cells(screen)
    pixels = by_cell(screen.pixels)
    if field == "bright":
        return np.asarray(pixels.any(axis=0) & ~screen.bitmap.striped)
    return np.asarray(pixels.min(axis=0) == UNREAD)


def cell_flags(cells: Iterable[int]) -> Flags:
    return np.bincount(np.fromiter(cells, np.intp), minlength=CELLS) > 0
