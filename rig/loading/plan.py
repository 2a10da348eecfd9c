"""Everything that a load will send, worked out before the machine is touched."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rig.loading.jobs import AT_REST, JobKind, JobList, WorkerJob
from rig.loading.memory import Span
from rig.loading.packets import Packet, Parcel
from rig.loading.receiver import Receiver, byte, words
from rig.loading.settings import LinkKind
from rig.spectrum.models import Model
from rig.spectrum.snapshot import AY_IO_PORT, AY_MIXER, Registers, Segment, Snapshot

_LD_A, _OUT_A, _JP, _ULA_PORT = 0x3E, 0xD3, 0xC3, 0xFE
_WORTH_A_PACKET_BYTES = 2048
"""Bytes that go straight to their place need no copying, which pays for a packet from here on."""


@dataclass(frozen=True)
class Plan:
    receiver: Receiver
    parcels: tuple[Parcel, ...]
    """In order. The last one starts the program."""
    left: Segment
    """The bytes that the program will find in place of its own."""
    lost: tuple[int, ...]
    """Every address at which they show."""
    in_step: bool = False
    """Whether the receiver, after the last parcel, waits for the adapter to start the program."""

    @property
    def greeting(self) -> Packet:
        """A packet that changes nothing that matters, to find out whether anyone is listening."""
        return packet(self.receiver, self.receiver["worker"], b"\0")

    def border(self, colour: int) -> Packet:
        """A packet that colours the border, to go before the parcels."""
        code = bytes([_LD_A, colour, _OUT_A, _ULA_PORT, _JP]) + words(self.receiver["stored"])
        return packet(self.receiver, self.receiver["worker"], code, run=self.receiver["worker"])


def packet(receiver: Receiver, address: int, payload: bytes, run: int | None = None) -> Packet:
    only_store = receiver["stored"]
    return Packet(address, payload, only_store if run is None else run, only_store)


def swap_packet(receiver: Receiver) -> Packet:
    """A packet that puts this receiver's listener in place of one built for another speed."""
    code = receiver.piece("swap") + receiver.listener
    return packet(receiver, receiver["swap"], code, run=receiver["swap"])


def worker_packet(receiver: Receiver, registers: Registers) -> Packet:
    code = receiver.piece(
        "worker", ix=words(registers.ix), iy=words(registers.iy), af2=words(registers.af2)
    )
    return packet(receiver, receiver["worker"], code, run=receiver["preset"])


def job_list(
    receiver: Receiver, jobs: Iterable[WorkerJob], work_bytes: int | None = None
) -> JobList:
    """Make a parcel of jobs. With the worker, each packet keeps within `work_bytes`, if given."""
    start = receiver["worker_end"]
    end = receiver["worker"] + (work_bytes or receiver["work_bytes"])
    return JobList(tuple(jobs), packet(receiver, start, b"", run=receiver["work"]), end - start)


def filling(receiver: Receiver, spans: Iterable[Span]) -> Iterator[Parcel]:
    listed = []
    for job in (job for span in spans for job in span.jobs()):
        if (
            job.kind is JobKind.COPY
            and job.paging == AT_REST
            and job.count >= _WORTH_A_PACKET_BYTES
        ):
            yield packet(receiver, job.address, job.data)
        else:
            listed.append(job)
    if listed:
        yield job_list(receiver, listed)


_AY_SELECT, _AY_WRITE = 0xFFFD, 0xBFFD
_INTERRUPT_MODES = (0x46, 0x56, 0x5E)
_DI, _EI = 0xF3, 0xFB


def early_ay_jobs(snapshot: Snapshot, model: Model, link: LinkKind) -> list[WorkerJob]:
    """Set every register of the AY that the link can spare."""
    if not model.has_paging and snapshot.ay_registers is None:
        return []
    selected = AY_IO_PORT if link.uses_ay else snapshot.ay_selected
    return [
        WorkerJob.ay(register, value, selected)
        for register, value in enumerate(snapshot.ay_at_start)
        if not link.uses_ay or register not in (AY_MIXER, AY_IO_PORT)
    ]


def ports_table(snapshot: Snapshot, link: LinkKind) -> bytes:
    """The words for RESTORE_AY, where the link has need of it, and then the border's."""
    border = words(snapshot.border << 8)
    if not link.uses_ay:
        return border
    ay = snapshot.ay_at_start
    writes = (
        (_AY_WRITE, ay[AY_IO_PORT]),
        (_AY_SELECT, AY_MIXER),
        (_AY_WRITE, ay[AY_MIXER]),
        (_AY_SELECT, snapshot.ay_selected),
    )
    return words(*(port & 0xFF00 | value for port, value in writes)) + border


def finish_operands(registers: Registers, fetches: int) -> dict[str, bytes]:
    """The values of I, IM and R to write into the finish, which `fetches` more opcodes follow."""
    return {
        "i": byte(registers.i),
        "im": byte(_INTERRUPT_MODES[registers.interrupt_mode]),
        "r": byte(refresh_before(registers.r, fetches)),
    }


def refresh_before(r: int, fetches: int) -> int:
    """What R was so many opcodes earlier. It counts them in its low seven bits."""
    return r & 0x80 | (r - fetches) & 0x7F


def interrupt_opcode(registers: Registers) -> bytes:
    return byte(_EI if registers.interrupts_on else _DI)
