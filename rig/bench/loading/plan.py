"""Everything that a load will send, worked out before the machine is touched."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rig.bench.loading.frames import Frame, Parcel
from rig.bench.loading.image import Stretch
from rig.bench.loading.jobs import AT_REST, Job, JobList, Kind
from rig.bench.loading.receiver import Receiver, words
from rig.spectrum.snapshot import Registers

_WORTH_A_FRAME_BYTES = 2048
"""Bytes that go straight to their place need no copying, which pays for a frame from here on."""


@dataclass(frozen=True)
class Plan:
    receiver: Receiver
    parcels: tuple[Parcel, ...]
    """In order. The last one starts the program."""
    lost: tuple[int, ...]

    @property
    def greeting(self) -> Frame:
        """A frame that changes nothing that matters, to find out whether anyone is listening."""
        return frame(self.receiver, self.receiver["worker"], b"\0")


def frame(receiver: Receiver, address: int, payload: bytes, run: int | None = None) -> Frame:
    only_store = receiver["stored"]
    return Frame(address, payload, only_store if run is None else run, only_store)


def worker_frame(receiver: Receiver, registers: Registers) -> Frame:
    code = receiver.piece(
        "worker", ix=words(registers.ix), iy=words(registers.iy), af2=words(registers.af2)
    )
    return frame(receiver, receiver["worker"], code, run=receiver["preset"])


def job_list(receiver: Receiver, jobs: Iterable[Job], work_bytes: int | None = None) -> JobList:
    """The worker and a frame of the list together keep within `work_bytes`, or all their room."""
    start = receiver["worker_end"]
    end = receiver["worker"] + (work_bytes or receiver["work_bytes"])
    return JobList(tuple(jobs), frame(receiver, start, b"", run=receiver["work"]), end - start)


def filling(receiver: Receiver, stretches: Iterable[Stretch]) -> Iterator[Parcel]:
    listed = []
    for job in (job for stretch in stretches for job in stretch.jobs()):
        if job.kind is Kind.COPY and job.paging == AT_REST and job.count >= _WORTH_A_FRAME_BYTES:
            yield frame(receiver, job.address, job.data)
        else:
            listed.append(job)
    if listed:
        yield job_list(receiver, listed)
