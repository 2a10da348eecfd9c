"""Plans a load for the tape's receiver, which has to clear itself out of the program's way.

The worker fills all the memory but its own and the listener's. The listener then takes the worker's
pages straight from the link. The finish puts back what the listener displaced, and the last stub
wipes out the finish.
"""

from collections.abc import Iterator

from rig.loading.jobs import AT_REST, PAGE_BYTES, Job
from rig.loading.memory import Memory, Stretch
from rig.loading.packets import Packet, Parcel
from rig.loading.placement import Placement, choose_home, in_a_run, in_the_screen
from rig.loading.plan import (
    Plan,
    early_ay_jobs,
    filling,
    finish_operands,
    interrupt_opcode,
    job_list,
    packet,
    ports_table,
    worker_packet,
)
from rig.loading.receiver import Receiver, byte, words
from rig.loading.settings import LoaderSettings
from rig.spectrum.models import Model
from rig.spectrum.snapshot import Segment, Snapshot

_POPPED_WORDS = 9
"""In the finish's table, besides those for ports."""
_PAGING_PORT_LOW = 0xFD


def plans_for_tape(snapshot: Snapshot, settings: LoaderSettings, model: Model) -> Iterator[Plan]:
    """A plan for each place where bytes could be lost, the likeliest to be harmless first."""
    home = choose_home(snapshot)
    receiver = Receiver.for_bench(settings, model, home)
    last = _last_stub(receiver, snapshot)
    ports = ports_table(snapshot, settings.link_kind)
    code_bytes = len(receiver.piece("finish")) + len(ports) + 2 * _POPPED_WORDS

    def plan(placement: Placement, displaced: range, left: Segment, go: Packet) -> Plan:
        memory = Memory(snapshot)
        memory.banks.setdefault(placement.bank, bytearray(2 * PAGE_BYTES))
        memory.write(placement.last, last)
        finish = _finish(receiver, snapshot, placement, memory.read(displaced), ports, code_bytes)
        memory.write(placement.finish, finish, top_bank=placement.bank)
        ay_jobs = early_ay_jobs(snapshot, model, settings.link_kind)
        parcels = (
            worker_packet(receiver, snapshot.registers),
            *_memory(receiver, memory, displaced, ay_jobs),
            go,
        )
        return Plan(receiver, parcels, left, memory.with_mirrors(left.addresses))

    displaced = _displaced(home, receiver["gate_end"], code_bytes)
    finish_bytes = len(displaced) + code_bytes
    placements = list(in_a_run(snapshot, model.has_paging, home, finish_bytes, len(last)))
    for placement in placements:
        go = _through_the_gate(receiver, placement, placement.finish + len(displaced))
        yield plan(placement, displaced, Segment(placement.last, last), go)
    if placements:
        return
    # The screen needs no paging in, and so no gate, whose bytes would be lost too.
    displaced = _displaced(home, receiver["listener_end"], code_bytes)
    finish_bytes = len(displaced) + code_bytes
    for placement in in_the_screen(snapshot, finish_bytes, len(last)):
        go = packet(receiver, receiver["header"], b"\0", run=placement.finish + len(displaced))
        wiped = bytes([placement.filler] * finish_bytes)
        yield plan(placement, displaced, Segment(placement.finish, wiped + last), go)


def _displaced(home: int, end: int, code_bytes: int) -> range:
    """The listener's addresses, and one more if the finish would be odd: it is wiped in words."""
    return range(home, end + (end - home + code_bytes) % 2)


def _memory(
    receiver: Receiver, memory: Memory, displaced: range, ay_jobs: list[Job]
) -> Iterator[Parcel]:
    worker, home = receiver["worker"], displaced.start
    worker_page, buffer = range(worker, worker + PAGE_BYTES), range(worker + PAGE_BYTES, home)
    yield from filling(receiver, memory.stretches(leaving_out=[range(worker, displaced.stop)]))
    if ay_jobs:
        yield job_list(receiver, ay_jobs)

    # From here on, the lists keep within the worker's own page.
    contents = Stretch(AT_REST, buffer.start, memory.read(buffer))
    jobs = list(contents.jobs())
    if sum(job.size for job in jobs) > PAGE_BYTES:
        yield packet(receiver, buffer.start, contents.data)
        jobs = []
    checked = memory.stretches(leaving_out=[worker_page, range(home, home + PAGE_BYTES)])
    yield job_list(receiver, jobs + [stretch.check() for stretch in checked], PAGE_BYTES)
    yield packet(receiver, worker, memory.read(worker_page))


def _through_the_gate(receiver: Receiver, placement: Placement, code_address: int) -> Packet:
    resume = code_address + receiver["resume"] - receiver["finish"]
    gate = receiver.piece("gate", paging=byte(AT_REST | placement.bank), finish=words(resume))
    return packet(receiver, receiver["gate"], gate, run=receiver["gate"])


def _finish(
    receiver: Receiver,
    snapshot: Snapshot,
    placement: Placement,
    displaced: bytes,
    ports: bytes,
    code_bytes: int,
) -> bytes:
    """The bytes that the listener displaced, the code that puts them back, and its table."""
    registers = snapshot.registers
    wiped_words = (len(displaced) + code_bytes) // 2
    code = receiver.piece(
        "finish",
        **finish_operands(registers, receiver["fetches"] + 2 * wiped_words),
        table=words(placement.finish + len(displaced) + len(receiver.piece("finish"))),
        last=words(placement.last),
    )
    for_the_last_stub = words(
        placement.filler * 0x0101,
        wiped_words << 8 | _PAGING_PORT_LOW,
        snapshot.port_7ffd << 8 | registers.af & 0xFF,
    )
    pairs = words(registers.bc2, registers.de2, registers.hl2, registers.de)
    table = words(placement.finish, len(displaced)) + ports + pairs + for_the_last_stub
    return displaced + code + table


def _last_stub(receiver: Receiver, snapshot: Snapshot) -> bytes:
    registers = snapshot.registers
    return receiver.piece(
        "last",
        a=byte(registers.af >> 8),
        bc=words(registers.bc),
        hl=words(registers.hl),
        sp=words(registers.sp),
        ei=interrupt_opcode(registers),
        pc=words(registers.pc),
    )
