"""Lists the places for the pieces of a load that end up in the program's memory, the best first.

A tape boot's finish is wiped out when it has run, so it costs nothing inside a run of equal bytes.
The last stub stays behind, so it goes where the program is least likely to mind, and never in the
attributes.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rig.loading.jobs import PAGE_BYTES
from rig.loading.memory import parts_around
from rig.loading.receiver import HOMES
from rig.screen.font import glyphs
from rig.spectrum.cells import CELL, CELLS
from rig.spectrum.display import CELL_OF_BYTE, DISPLAY_BYTES, PIXEL_BYTES
from rig.spectrum.snapshot import FIXED_BANKS, PAGED_START, RAM_END, RAM_START, Snapshot
from rig.spectrum.system_variables import ERR_SP, RAMTOP, STKEND

_SPARE_BANK = 4
_SHADOW_BANK = 7
_NEAR_BYTES = 256
_LONG_RUN = re.compile(rb"(.)\1{255,}", re.DOTALL)
_UNUSED_BYTES = 512
"""A run as long as this is taken for memory that the program does not use."""
_FREE_STACK_BYTES = 64
_BASICS_STACK_BYTES = 64
"""How far SP may be under RAMTOP, and still be taken for BASIC's."""
_RUNS_TRIED = 3
_THIRD_BYTES = 2048
_BLANK_COST, _PICTURE_COST, _LETTER_COST = 1, 2, 8
"""How much it matters to spoil a line of each kind of cell. Tests wait for letters."""


@dataclass(frozen=True)
class Placement:
    finish: int
    bank: int
    """The bank to have at C000 while the finish runs."""
    filler: int
    """The byte that the finish is wiped out with."""
    last: int


class _EqualBytes(NamedTuple):
    addresses: range
    bank: int
    filler: int


def choose_home(snapshot: Snapshot) -> int:
    """A page for the receiver that does not cut up the snapshot's best run."""
    runs = [run.addresses for run in _visible_runs(snapshot)]
    longest = max(runs, key=len, default=range(0))
    page = range(HOMES[0], HOMES[0] + PAGE_BYTES)
    is_spoilt = _overlap(longest, page) and len(longest) < PAGE_BYTES + 2 * _UNUSED_BYTES
    return HOMES[1] if is_spoilt else HOMES[0]


def in_a_run(
    snapshot: Snapshot, has_paging: bool, home: int, finish_bytes: int, last_bytes: int
) -> Iterator[Placement]:
    """Placements of the finish in a run of equal bytes or a spare bank, if there is either."""
    visible = [
        run._replace(addresses=part)
        for run in _visible_runs(snapshot)
        for part in parts_around(run.addresses, range(home, home + PAGE_BYTES))
        if len(part) >= finish_bytes + last_bytes
    ]
    hidden = [
        run for run in _hidden_runs(snapshot, has_paging) if len(run.addresses) >= finish_bytes
    ]
    if not visible and not hidden:
        return
    run = max(_unused(visible, snapshot) or visible or hidden, key=lambda run: len(run.addresses))
    start = run.addresses.start + max(0, len(run.addresses) - finish_bytes - last_bytes) // 2
    finish = range(start, start + finish_bytes)
    # Memory with no long run is too full to trust any of it but the pixels.
    end = RAM_END if len(run.addresses) >= _UNUSED_BYTES else RAM_START + PIXEL_BYTES
    if not visible:  # The last stub begins with the finish's bank paged in, not the program's.
        end = min(end, PAGED_START)
    for last in places_to_lose(snapshot, last_bytes, finish if visible else range(0)):
        if last + last_bytes <= end:
            yield Placement(start, run.bank, run.filler, last)


def in_the_screen(snapshot: Snapshot, finish_bytes: int, last_bytes: int) -> Iterator[Placement]:
    """Placements of both pieces in the pixels."""
    for finish in _least_seen_pixels(snapshot, finish_bytes + last_bytes, range(0)):
        yield Placement(finish, bank=0, filler=0, last=finish + finish_bytes)


def places_to_lose(snapshot: Snapshot, count: int, taken: range = range(0)) -> Iterator[int]:
    """Where so many bytes might be left: under the stack, in long runs, and then in the pixels."""
    stack = _free_stack(snapshot, count)
    if stack and not _overlap(stack, taken):
        yield stack.start
    runs = [run.addresses for run in _unused(_visible_runs(snapshot), snapshot)]
    for run in sorted(runs, key=len, reverse=True)[:_RUNS_TRIED]:
        part = max(parts_around(run, taken), key=len) if _overlap(run, taken) else run
        yield part[(len(part) - count) // 2]
    yield from _least_seen_pixels(snapshot, count, taken)


def is_on_basics_stack(addresses: range, snapshot: Snapshot) -> bool:
    """Whether bytes are just under BASIC's SP, where the ROM's own calls leave litter anyway."""
    sp, ramtop = snapshot.registers.sp, snapshot.word_at(RAMTOP)
    return (
        addresses.stop == sp
        and all(0 <= ramtop - each < _BASICS_STACK_BYTES for each in (sp, snapshot.word_at(ERR_SP)))
        and RAMTOP < snapshot.word_at(STKEND) <= addresses.start
    )


def _unused(runs: Iterable[_EqualBytes], snapshot: Snapshot) -> list[_EqualBytes]:
    """The long runs. One in the display is a blank part of the picture, so it does not count."""
    return [
        run._replace(addresses=part)
        for run in runs
        for part in _off_screen(run.addresses, snapshot)
        if len(part) >= _UNUSED_BYTES
    ]


def _least_seen_pixels(snapshot: Snapshot, count: int, taken: range) -> Iterator[int]:
    """Where so many bytes show least in each third of the screen, the best first."""
    pixels = np.frombuffer(snapshot.banks[5], np.uint8, PIXEL_BYTES)
    costs = _costs_of_cells(snapshot.banks[5])[CELL_OF_BYTE]
    # Loaders hide their code and their stack in cells whose ink is their paper.
    pc, sp = snapshot.registers.pc, snapshot.registers.sp
    for busy in (taken, *(range(at - _NEAR_BYTES, at + _NEAR_BYTES) for at in (pc, sp))):
        costs[max(busy.start - RAM_START, 0) : max(busy.stop - RAM_START, 0)] = PIXEL_BYTES
    seen = sliding_window_view(costs, count).sum(axis=1)
    may_be_data = (np.ptp(sliding_window_view(pixels, count), axis=1) > 0) & (seen == 0)
    ranks = 2 * seen + may_be_data
    for _ in range(PIXEL_BYTES // _THIRD_BYTES):
        start = int(np.flatnonzero(ranks == ranks.min())[-1])
        yield RAM_START + start
        third = start - start % _THIRD_BYTES
        ranks[max(third - count, 0) : third + _THIRD_BYTES] = ranks.max() + 1


def _costs_of_cells(display: bytes) -> NDArray[np.int64]:
    """How much it matters to spoil each cell. It is 0 where the ink is the paper."""
    thirds = np.frombuffer(display, np.uint8, PIXEL_BYTES).reshape(3, CELL, -1)
    shapes = thirds.swapaxes(1, 2).reshape(CELLS, CELL).view(np.uint64).ravel()
    letters = np.packbits(glyphs()).view(np.uint64)
    attributes = np.frombuffer(display, np.uint8, CELLS, offset=PIXEL_BYTES)
    return np.select(
        [
            (attributes ^ attributes >> 3) & 7 == 0,
            shapes == 0,
            np.isin(shapes, [letters, ~letters]),
        ],
        [0, _BLANK_COST, _LETTER_COST],
        _PICTURE_COST,
    )


def _off_screen(addresses: range, snapshot: Snapshot) -> list[range]:
    """The parts that are in neither of the 128's two displays."""
    above = range(max(addresses.start, RAM_START + DISPLAY_BYTES), addresses.stop)
    if snapshot.top_bank != _SHADOW_BANK:
        return [above]
    return list(parts_around(above, range(PAGED_START, PAGED_START + DISPLAY_BYTES)))


def _visible_runs(snapshot: Snapshot) -> Iterator[_EqualBytes]:
    for run in _LONG_RUN.finditer(_distinct_ram(snapshot)):
        addresses = range(RAM_START + run.start(), RAM_START + run.end())
        yield _EqualBytes(addresses, snapshot.top_bank, run[1][0])


def _hidden_runs(snapshot: Snapshot, has_paging: bool) -> Iterator[_EqualBytes]:
    if snapshot.paging is None:
        if has_paging:
            yield _EqualBytes(range(PAGED_START, PAGED_START + _UNUSED_BYTES), _SPARE_BANK, 0)
        return
    for bank in sorted(snapshot.banks.keys() - {*FIXED_BANKS, snapshot.top_bank}):
        for run in _LONG_RUN.finditer(snapshot.banks[bank]):
            yield _EqualBytes(
                range(PAGED_START + run.start(), PAGED_START + run.end()), bank, run[1][0]
            )


def _distinct_ram(snapshot: Snapshot) -> bytes:
    """The RAM from 4000 up, without a top bank that only repeats one of the others."""
    is_repeat = snapshot.top_bank in FIXED_BANKS
    return snapshot.ram[: PAGED_START - RAM_START] if is_repeat else snapshot.ram


def _free_stack(snapshot: Snapshot, count: int) -> range | None:
    """The bytes just under SP, if the stack has plainly room to grow there."""
    top = snapshot.registers.sp or RAM_END
    if top - _FREE_STACK_BYTES < RAM_START:
        return None
    ram = _distinct_ram(snapshot)
    if top - RAM_START > len(ram):
        return None
    # The top few may hold what was last pushed, such as a .sna's PC.
    deeper = ram[top - RAM_START - _FREE_STACK_BYTES : top - RAM_START - count]
    stack = range(top - count, top)
    has_room = len(set(deeper)) == 1 or is_on_basics_stack(stack, snapshot)
    return stack if has_room and stack in _off_screen(stack, snapshot) else None


def _overlap(first: range, second: range) -> bool:
    return first.start < second.stop and second.start < first.stop
