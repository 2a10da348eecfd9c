"""Plans a load for the tape's receiver, which has to clear itself out of the program's way.

The worker fills all the memory but its own and the listener's. The listener then takes the worker's
pages straight from the link. The finish puts back what the listener displaced, and the last stub
wipes out the finish. For a start in step, the mover runs before the finish, and costs no bytes if
there is another run of equal bytes for it to wait in.
"""

from collections.abc import Iterator

from rig.loading.in_step import InStep, delay, survey_packet
from rig.loading.jobs import AT_REST, PAGE_BYTES, WorkerJob
from rig.loading.memory import MemoryImage, Span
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
"""The words in the finish's table, besides those for ports."""
_PAGING_PORT_LOW = 0xFD
_CALL_BYTES = 3
"""The finish and the mover each begin by calling the link's farewell, unless that is done."""
_LDIR_T, _WIPE_T = 21, 24
"""The time to put back a byte, and to wipe a word."""


def plans_for_tape(
    snapshot: Snapshot, settings: LoaderSettings, model: Model, step: InStep = InStep.NO
) -> Iterator[Plan]:
    """A plan for each place where bytes could be lost, the likeliest to be harmless first."""
    planner, has_any = _Planner(snapshot, settings, model, step), False
    for plan in planner.in_a_run():
        if plan.in_step or step is not InStep.YES:
            has_any = True
            yield plan
    if not has_any:
        yield from planner.in_the_screen()


class _Planner:
    def __init__(
        self, snapshot: Snapshot, settings: LoaderSettings, model: Model, step: InStep
    ) -> None:
        self._snapshot = snapshot
        self._model = model
        self._step = step
        self._home = choose_home(snapshot)
        self._receiver = receiver = Receiver.for_bench(settings, model, self._home)
        self._last = _last_stub(receiver, snapshot)
        self._ports = ports_table(snapshot, settings.link_kind)
        self._ay_jobs = early_ay_jobs(snapshot, model, settings.link_kind)
        self._code_bytes = len(receiver.piece("finish")) + len(self._ports) + 2 * _POPPED_WORDS
        self._mover_bytes = len(receiver.piece("mover") + receiver.piece("in_step"))

    def in_a_run(self) -> Iterator[Plan]:
        displaced = _displaced(self._home, self._receiver["gate_end"], self._code_bytes)
        finish_bytes, has_paging = len(displaced) + self._code_bytes, self._model.has_paging
        for place in in_a_run(
            self._snapshot, has_paging, self._home, finish_bytes, len(self._last)
        ):
            yield self._plan(place, displaced, Segment(place.last, self._last), has_gate=True)

    def in_the_screen(self) -> Iterator[Plan]:
        # The screen needs no paging in, and so no gate, whose bytes would be lost too.
        displaced = _displaced(self._home, self._receiver["listener_end"], self._code_bytes)
        finish_bytes = len(displaced) + self._code_bytes

        def plans(spare_bytes: int) -> Iterator[Plan]:
            for place in in_the_screen(self._snapshot, finish_bytes, len(self._last) + spare_bytes):
                wiped = bytes([place.filler])
                left = wiped * finish_bytes + self._last + wiped * spare_bytes
                yield self._plan(place, displaced, Segment(place.finish, left), has_gate=False)

        without_spare = list(plans(0))
        if self._step is InStep.YES and not all(plan.in_step for plan in without_spare):
            # There is no run for the mover either, so more pixels are made into one.
            return plans(self._mover_bytes)
        return iter(without_spare)

    def _plan(self, placement: Placement, displaced: range, left: Segment, has_gate: bool) -> Plan:
        snapshot, receiver, memory = self._snapshot, self._receiver, MemoryImage(self._snapshot)
        memory.banks.setdefault(placement.bank, bytearray(2 * PAGE_BYTES))
        memory.write(left.address, left.data)
        finish = _finish(
            receiver, snapshot, placement, memory.read(displaced), self._ports, self._code_bytes
        )
        memory.write(placement.finish, finish, top_bank=placement.bank)
        first = [worker_packet(receiver, snapshot.registers)]
        entry = placement.finish + len(displaced)
        mover = self._hide_mover(memory, placement, displaced)
        if mover is not None:
            entry = mover
            first.append(survey_packet(receiver, self._model))
        if has_gate:
            go = _through_the_gate(receiver, placement, entry + _CALL_BYTES)
        else:
            go = packet(receiver, receiver["header"], b"\0", run=entry)
        parcels = (*first, *_memory(receiver, memory, displaced, self._ay_jobs), go)
        return Plan(receiver, parcels, left, memory.with_mirrors(left.addresses), mover is not None)

    def _hide_mover(
        self, memory: MemoryImage, placement: Placement, displaced: range
    ) -> int | None:
        """Put the mover into a run of equal bytes and return its address, if one is free."""
        if self._step is InStep.NO:
            return None
        receiver, finish_bytes = self._receiver, len(displaced) + self._code_bytes
        taken = (
            range(self._home, self._home + PAGE_BYTES),
            range(placement.finish, placement.finish + finish_bytes),
            range(placement.last, placement.last + len(self._last)),
        )
        if not (run := memory.equal_bytes(self._mover_bytes, placement.bank, taken)):
            return None
        finish_t = receiver["finish_t"] + _LDIR_T * len(displaced) + _WIPE_T * finish_bytes // 2
        mover = receiver.piece("mover", body=words(run.address + len(receiver.piece("mover"))))
        in_step = receiver.piece(
            "in_step",
            filler=run.data[:1],
            ix=words(self._snapshot.registers.ix),
            delay=delay(self._model, finish_t),
            finish=words(placement.finish + len(displaced) + _CALL_BYTES),
        )
        memory.write(run.address, mover + in_step, top_bank=placement.bank)
        return run.address


def _displaced(home: int, end: int, code_bytes: int) -> range:
    """The listener's addresses, and one more if the finish would be odd: it is wiped in words."""
    return range(home, end + (end - home + code_bytes) % 2)


def _memory(
    receiver: Receiver, memory: MemoryImage, displaced: range, ay_jobs: list[WorkerJob]
) -> Iterator[Parcel]:
    worker, home = receiver["worker"], displaced.start
    worker_page, buffer = range(worker, worker + PAGE_BYTES), range(worker + PAGE_BYTES, home)
    yield from filling(receiver, memory.spans(leaving_out=[range(worker, displaced.stop)]))
    if ay_jobs:
        yield job_list(receiver, ay_jobs)

    # From here on, the lists keep within the worker's own page.
    contents = Span(AT_REST, buffer.start, memory.read(buffer))
    jobs = list(contents.jobs())
    if sum(job.size for job in jobs) > PAGE_BYTES:
        yield packet(receiver, buffer.start, contents.data)
        jobs = []
    checked = memory.spans(leaving_out=[worker_page, range(home, home + PAGE_BYTES)])
    yield job_list(receiver, jobs + [span.check() for span in checked], PAGE_BYTES)
    yield packet(receiver, worker, memory.read(worker_page))


def _through_the_gate(receiver: Receiver, placement: Placement, resume: int) -> Packet:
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
