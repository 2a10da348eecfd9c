"""Works out which keys were down from what a recording's ports gave. Pure.

Sets of keys are ints here, with a bit for each by its value.
"""

from collections import deque
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import islice
from typing import NamedTuple

from rig.programs.rzx_playing import Readings, is_kempston_reading
from rig.spectrum.keys import CONTROLS, KEYS_PER_HALF_ROW, Joy
from rig.spectrum.presses import Keys

_REACH = 4
"""A key is taken to have been the same for so many frames either side of one in which it was read.
So it is still right when a machine comes to that reading a little sooner or later."""
_NEAREST_FIRST = sorted(range(2 * _REACH + 1), key=lambda place: abs(place - _REACH))
_COLUMNS = 0x1F


class _Known(NamedTuple):
    """What one frame's readings prove."""

    up: int = 0
    down: int = 0
    one_down_in: tuple[int, ...] = ()
    """A reading of several half-rows at once does not say which of their keys is down."""


def keys_by_frame(frames: Iterator[Readings], kempston: bool) -> Iterator[Keys]:
    """The keys that would give each frame's readings. The frames must never end."""
    known = (_known_from(tuple(readings.items()), kempston) for readings in frames)
    around, down = deque([_Known()] * _REACH + list(islice(known, _REACH)), 2 * _REACH + 1), 0
    for latest in known:
        around.append(latest)
        before, down, decided = down, 0, 0
        for place in _NEAREST_FIRST:
            near = around[place]
            down |= near.down & ~decided
            decided |= near.up | near.down
        for choice in around[_REACH].one_down_in:
            if not choice & down:
                down |= 1 << (choice & before or choice).bit_length() - 1
        yield _keys_of(down)


@lru_cache(maxsize=1024)
def _known_from(readings: tuple[tuple[int, int], ...], kempston: bool) -> _Known:
    up, columns = 0, []
    for port, value in readings:
        if not port & 1:
            firsts, closed = _first_keys(port >> 8), ~value & _COLUMNS
        elif kempston and is_kempston_reading(port, value):
            firsts, closed = 1 << Joy.RIGHT.value, value
        else:
            continue
        up |= firsts * (closed ^ _COLUMNS)
        columns += [firsts << bit for bit in range(KEYS_PER_HALF_ROW) if closed >> bit & 1]
    # Where a key changed within the frame, one reading may deny another. Then it is down.
    choices = {column & ~up or column for column in columns} - {0}
    down = sum(choice for choice in choices if choice.bit_count() == 1)
    return _Known(up & ~down, down, tuple(sorted(each for each in choices if not each & down)))


@cache
def _first_keys(high_byte: int) -> int:
    """The key of bit 0 in each half-row that an address selects."""
    return sum(1 << KEYS_PER_HALF_ROW * row for row in range(8) if not high_byte >> row & 1)


@lru_cache(maxsize=1024)
def _keys_of(bits: int) -> Keys:
    return frozenset(key for key in CONTROLS if bits >> key.value & 1)
