"""The RAM that a tape or a source leaves unset, and what a machine may have there.

A gap is a range of addresses. One in a bank that is paged out is written as its symbols would be.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from rig.programs.symbols import bank_and_address, in_bank
from rig.spectrum.hardware import Hardware
from rig.spectrum.snapshot import (
    BANK_BYTES,
    PAGED_START,
    RAM_END,
    RAM_START,
    Snapshot,
    banks_in_view,
    place_of,
)
from rig.spectrum.system_variables import STKEND

_MARK = 0xA5
_BANKS_FREE_OF_BASIC = (1, 3, 4, 6)


def as_loaded_on(hardware: Hardware, snapshot: Snapshot) -> Snapshot:
    """A snapshot with that machine's own bytes in its gaps."""
    if hardware.power_on_ram == "cleared":
        return snapshot
    banks = {number: bytearray(data) for number, data in snapshot.banks.items()}
    for gap in snapshot.unset:
        for start in range(gap.start - gap.start % BANK_BYTES, gap.stop, BANK_BYTES):
            top_bank, address = bank_and_address(start)
            number, _ = place_of(address, snapshot.top_bank if top_bank is None else top_bank)
            part = slice(max(gap.start - start, 0), gap.stop - start)
            banks[number][part] = hardware.unset_bank(number)[part]
    return replace(snapshot, banks={number: bytes(data) for number, data in banks.items()})


def whole_bank(number: int) -> range:
    start = in_bank(number, PAGED_START)
    return range(start, start + RAM_END - PAGED_START)


def without(gaps: Iterable[range], taken: Iterable[range]) -> tuple[range, ...]:
    """What is left of some gaps when these addresses are set."""
    left = tuple(gaps)
    for cut in taken:
        parts = (
            (range(gap.start, min(gap.stop, cut.start)), range(max(gap.start, cut.stop), gap.stop))
            for gap in left
        )
        left = tuple(part for pair in parts for part in pair if part)
    return left


def with_free_ram_unset(in_basic: Snapshot) -> Snapshot:
    """A machine that is in BASIC, with a gap wherever BASIC keeps nothing."""
    stack_end = in_basic.word_at(STKEND)
    others = (whole_bank(number) for number in _BANKS_FREE_OF_BASIC if number in in_basic.banks)
    return replace(in_basic, unset=(range(stack_end, in_basic.registers.sp), *others))


class GapsLeft:
    """The gaps of `start` that are still unset in `loaded`, which `load` made of it.

    They are found by loading again into marked RAM, but only if asked for, as few benches do.
    """

    def __init__(
        self, start: Snapshot, loaded: Snapshot, load: Callable[[Snapshot], Snapshot]
    ) -> None:
        self._start, self._loaded, self._load = start, loaded, load

    def __iter__(self) -> Iterator[range]:
        return iter(self._gaps)

    def __bool__(self) -> bool:
        return bool(self._gaps)

    @cached_property
    def _gaps(self) -> list[range]:
        loaded = self._loaded
        marked = self._load(as_loaded_on(Hardware(power_on_ram=_MARK), self._start))
        if marked.registers.pc != loaded.registers.pc:
            return []  # The loader itself went another way, so the two cannot be compared.
        gaps = _still_marked(loaded.ram, marked.ram, RAM_START)
        for bank in sorted(loaded.banks.keys() - banks_in_view(loaded.port_7ffd)):
            gaps += _still_marked(loaded.banks[bank], marked.banks[bank], whole_bank(bank).start)
        return gaps


def _still_marked(cleared: bytes, marked: bytes, start: int) -> list[range]:
    is_unset = (np.frombuffer(cleared, np.uint8) == 0) & (np.frombuffer(marked, np.uint8) == _MARK)
    edges = start + np.flatnonzero(np.diff(is_unset, prepend=False, append=False))
    return [range(*ends) for ends in edges.reshape(-1, 2).tolist()]
