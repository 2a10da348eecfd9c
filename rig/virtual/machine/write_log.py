"""A log of the writes to a port, which costs the running Z80 as little time as can be."""

import struct
from array import array
from bisect import bisect_right

import numpy as np

TIME_BITS = 48
"""An entry is one number: a time in T-states, with what was written in the bits above these."""
TIME_MASK = (1 << TIME_BITS) - 1
SHORT_TIME_BITS = 18
"""The same for a short entry, which fits in the 30 bits with which Python counts fastest."""
_SHORT_TIME_MASK = (1 << SHORT_TIME_BITS) - 1


class WriteLog:
    """Writes of up to 12 bits, in order of time. They are made into entries only when read."""

    def __init__(self) -> None:
        self.fresh: list[int] = []
        """Short entries, whose times count from `base_t`. It may be appended to at any time."""
        self.base_t = 0
        self._packed: list[tuple[int, bytes]] = []
        """Earlier short entries, in batches, each with the time from which it counts."""
        self._entries = array("q")

    @property
    def entries(self) -> "array[int]":
        """All the writes. It may be changed in place."""
        if self.fresh or self._packed:
            self.rebase(self.base_t)
            bases_t, batches = zip(*self._packed, strict=True)
            self._packed.clear()
            short = np.frombuffer(b"".join(batches), np.uint32).astype(np.int64)
            times_t = np.array(bases_t).repeat([len(batch) // 4 for batch in batches])
            times_t += short & _SHORT_TIME_MASK
            self._entries.frombytes((short >> SHORT_TIME_BITS << TIME_BITS | times_t).tobytes())
        return self._entries

    def add(self, written: int, now_t: int) -> None:
        if not 0 <= now_t - self.base_t <= _SHORT_TIME_MASK:
            self.rebase(now_t)
        self.fresh.append(written << SHORT_TIME_BITS | now_t - self.base_t)

    def rebase(self, base_t: int) -> None:
        """Pack the fresh entries away, and have those that follow count from this time."""
        if fresh := self.fresh:
            self._packed.append((self.base_t, struct.Struct(f"{len(fresh)}I").pack(*fresh)))
            fresh.clear()
        self.base_t = base_t

    def entries_until(self, time_t: float) -> int:
        """How many of the entries were written at that time or earlier."""
        return bisect_right(self.entries, time_t, key=TIME_MASK.__and__)
