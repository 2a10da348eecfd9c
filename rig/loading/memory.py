"""The memory that the receiver is to end up with, and the jobs that fill and check it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rig.loading.jobs import AT_REST, JobKind, WorkerJob
from rig.spectrum.snapshot import FIXED_BANKS, PAGED_START, RAM_START, Segment, Snapshot, place_of

_WORTH_FILLING = re.compile(rb"(.)\1{15,}", re.DOTALL)
"""A shorter run costs more in the heads of jobs than it saves."""


class Span(NamedTuple):
    """Bytes within one bank, and where the Z80 sees them with `paging` in port 7FFD."""

    paging: int
    address: int
    data: bytes

    def jobs(self) -> Iterator[WorkerJob]:
        done = 0
        for run in _WORTH_FILLING.finditer(self.data):
            yield from self._copy(done, run.start())
            yield WorkerJob(
                JobKind.FILL, self.paging, self.address + run.start(), len(run[0]), run[1]
            )
            done = run.end()
        yield from self._copy(done, len(self.data))

    def check(self) -> WorkerJob:
        return WorkerJob.check(self.paging, self.address, self.data)

    def _copy(self, start: int, end: int) -> Iterator[WorkerJob]:
        if end > start:
            data = self.data[start:end]
            yield WorkerJob(JobKind.COPY, self.paging, self.address + start, len(data), data)


class MemoryImage:
    """A snapshot's banks, to be written over. Addresses are as the program will see them."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.banks = {number: bytearray(data) for number, data in snapshot.banks.items()}
        self.top_bank = snapshot.top_bank

    def read(self, addresses: range) -> bytes:
        return bytes(self.banks[bank][offset] for bank, offset in map(self._place, addresses))

    def write(self, address: int, data: bytes, top_bank: int | None = None) -> None:
        for target, value in enumerate(data, start=address):
            bank, offset = self._place(target, top_bank)
            self.banks[bank][offset] = value

    def with_mirrors(self, addresses: Sequence[int]) -> tuple[int, ...]:
        """The addresses, and the second address of each in bank 2 or 5 if that is paged in."""
        found = set(addresses)
        for bank, offset in map(self._place, addresses):
            if bank == self.top_bank and bank in FIXED_BANKS:
                found |= {FIXED_BANKS[bank] + offset, PAGED_START + offset}
        return tuple(sorted(found))

    def equal_bytes(self, count: int, top_bank: int, taken: Iterable[range]) -> Segment | None:
        """The highest run of so many equal bytes that is not taken, with a bank paged in."""
        ram = b"".join(self.banks[bank] for bank in dict.fromkeys([*FIXED_BANKS, top_bank]))
        runs = re.finditer(rb"(.)\1{%d,}" % (count - 1), ram, re.DOTALL)
        free = [range(RAM_START + run.start(), RAM_START + run.end()) for run in runs]
        for hole in taken:
            free = [part for run in free for part in parts_around(run, hole) if len(part) >= count]
        if not free:
            return None
        return Segment(free[-1].stop - count, ram[: free[-1].stop - RAM_START][-count:])

    def spans(self, leaving_out: Sequence[range] = ()) -> Iterator[Span]:
        """All of it, the screen first, but for these addresses in bank 2, given in order."""
        for bank in sorted(self.banks, key=lambda bank: bank != 5):
            data, base = self.banks[bank], FIXED_BANKS.get(bank, PAGED_START)
            paging = AT_REST if bank in FIXED_BANKS else AT_REST | bank
            start = base
            end = range(base + len(data), base + len(data))
            for hole in (*leaving_out, end) if bank == 2 else (end,):
                if hole.start > start:
                    yield Span(paging, start, bytes(data[start - base : hole.start - base]))
                start = hole.stop

    def _place(self, address: int, top_bank: int | None = None) -> tuple[int, int]:
        return place_of(address, self.top_bank if top_bank is None else top_bank)


def parts_around(whole: range, hole: range) -> tuple[range, range]:
    """The parts before a hole and after it. Either may be empty."""
    return (
        range(whole.start, min(whole.stop, hole.start)),
        range(max(whole.start, hole.stop), whole.stop),
    )
