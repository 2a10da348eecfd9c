"""A piece of the Z80's history, made small enough to keep for minutes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rig.virtual.machine.history import Stretch, Z80Run


class _Patch(NamedTuple):
    """The words of 8 bytes in which a bank differs from what it was."""

    places: NDArray[np.uint16]
    words: NDArray[np.uint64]

    @classmethod
    def between(cls, old: bytes, new: bytes) -> "_Patch":
        words = np.frombuffer(new, np.uint64)
        [places] = (words != np.frombuffer(old, np.uint64)).nonzero()
        return cls(places.astype(np.uint16), words[places])

    def applied_to(self, old: bytes) -> bytes:
        words = np.frombuffer(old, np.uint64).copy()
        words[self.places] = self.words
        return words.tobytes()


class Excerpt:
    """A copy of some stretches, in which each state but the first holds only what has changed."""

    def __init__(self, stretches: Sequence[Stretch]) -> None:
        runs = [each for each in stretches if isinstance(each, Z80Run)]
        states = [state for run in runs for state in (run.start, run.end) if state]
        self._first_banks = states[0].banks if states else {}
        self._patches = [
            {
                bank: _Patch.between(old.banks[bank], data)
                for bank, data in new.banks.items()
                if data is not old.banks[bank]
            }
            for old, new in pairwise(states)
        ]
        self._stretches = [_with_banks(each, repeat({})) for each in stretches]

    def stretches(self) -> list[Stretch]:
        banks = self._banks()
        return [_with_banks(each, banks) for each in self._stretches]

    def _banks(self) -> Iterator[dict[int, bytes]]:
        yield (banks := self._first_banks)
        for patches in self._patches:
            banks = banks | {bank: patch.applied_to(banks[bank]) for bank, patch in patches.items()}
            yield banks


def _with_banks(stretch: Stretch, banks: Iterator[dict[int, bytes]]) -> Stretch:
    """A copy whose start and end take their memory from `banks`."""
    if not isinstance(stretch, Z80Run):
        return stretch
    start = stretch.start._replace(banks=next(banks))
    return replace(
        stretch, start=start, end=stretch.end and stretch.end._replace(banks=next(banks))
    )
