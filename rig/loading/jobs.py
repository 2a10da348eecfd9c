"""Jobs for the receiver's worker (asm/receiver/worker.asm), and lists of them as packets."""

import struct
from dataclasses import dataclass, replace
from enum import IntEnum

from rig.loading.packets import Packet

PAGE_BYTES = 256
AT_REST = 0x10
"""Port 7FFD between jobs: bank 0 at C000."""
_HEAD = struct.Struct("<BBHH")
_SLOWEST_CLOCK_HZ = 3_500_000
_JOB_T = 400
_LDIR_T, _SUM_T = 23, 15
"""The time to copy a byte and to sum one, in uncontended memory, with a tenth to spare."""
_CONTENTION = 1.8
"""The most that the ULA slows either loop, even for one that runs only while the paper is drawn."""


class JobKind(IntEnum):
    END = 0
    COPY = 1
    FILL = 2
    AY = 3
    CHECK = 4


@dataclass(frozen=True)
class WorkerJob:
    """One thing for the worker to do: copy, fill or check some memory, or set the AY."""

    kind: JobKind
    paging: int
    address: int
    count: int
    data: bytes = b""

    @classmethod
    def ay(cls, register: int, value: int, then_select: int) -> "WorkerJob":
        return cls(JobKind.AY, AT_REST, value << 8 | register, then_select)

    @classmethod
    def check(cls, paging: int, address: int, pages: bytes) -> "WorkerJob":
        total = sum(struct.unpack(f"<{len(pages) // 2}H", pages))
        # The Z80 adds each carry back in, which never leaves 0 unless every word is 0.
        folded = total and (total - 1) % 0xFFFF + 1
        return cls(
            JobKind.CHECK, paging, address, len(pages) // PAGE_BYTES, struct.pack("<H", folded)
        )

    @property
    def size(self) -> int:
        return _HEAD.size + len(self.data)

    @property
    def busy_s(self) -> float:
        if self.kind is JobKind.AY:
            return _JOB_T / _SLOWEST_CLOCK_HZ
        work_t = self.count * (PAGE_BYTES * _SUM_T if self.kind is JobKind.CHECK else _LDIR_T)
        # Which of the other banks are contended differs between the 128 and the +2A.
        is_free = self.address >= 0x8000 and self.paging == AT_REST
        return (_JOB_T + work_t * (1 if is_free else _CONTENTION)) / _SLOWEST_CLOCK_HZ

    def encoded(self) -> bytes:
        return _HEAD.pack(self.kind, self.paging, self.address, self.count) + self.data

    def split(self, count: int) -> "tuple[WorkerJob, WorkerJob]":
        """Cut a COPY in two after `count` bytes."""
        first, rest = self.data[:count], self.data[count:]
        return (
            replace(self, count=count, data=first),
            replace(self, address=self.address + count, count=len(rest), data=rest),
        )


@dataclass(frozen=True)
class JobList:
    """A Parcel of jobs for the worker."""

    jobs: tuple[WorkerJob, ...]
    empty: Packet
    """The packet that carries a list, but for its payload."""
    room_bytes: int

    @property
    def size(self) -> int:
        return sum(job.size for job in self.jobs) + 1

    def cut(self, limit_bytes: int) -> "tuple[Packet, JobList | None]":
        left_bytes = min(limit_bytes, self.room_bytes) - 1
        count = 0
        while count < len(self.jobs) and self.jobs[count].size <= left_bytes:
            left_bytes -= self.jobs[count].size
            count += 1
        taken, rest = self.jobs[:count], self.jobs[count:]
        if rest and rest[0].kind is JobKind.COPY and left_bytes > _HEAD.size:
            first, second = rest[0].split(left_bytes - _HEAD.size)
            taken, rest = (*taken, first), (second, *rest[1:])
        payload = b"".join(job.encoded() for job in taken) + bytes([JobKind.END])
        packet = replace(self.empty, payload=payload, busy_s=sum(job.busy_s for job in taken))
        return packet, replace(self, jobs=rest) if rest else None
