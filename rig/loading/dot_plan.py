"""Plans a load for the dot command, which lives outside the Spectrum's RAM."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from rig.errors import UsageError
from rig.loading.in_step import InStep, delay, survey_packet
from rig.loading.memory import MemoryImage
from rig.loading.placement import places_to_lose
from rig.loading.plan import (
    Plan,
    early_ay_jobs,
    filling,
    finish_operands,
    interrupt_opcode,
    job_list,
    packet,
    ports_table,
    refresh_before,
    worker_packet,
)
from rig.loading.receiver import Receiver, byte, words
from rig.loading.settings import LoaderSettings
from rig.spectrum.models import Model
from rig.spectrum.snapshot import RAM_START, Segment, Snapshot

_LD_SP, _JP = 0x31, 0xC3
_STUB_FETCHES, _STUB_T = 3, 24
_WORD_BYTES = 2


def check_stack(snapshot: Snapshot) -> None:
    if not RAM_START <= _pushed(snapshot) < 0xFFFF:
        raise UsageError(
            f"The snapshot's SP is {snapshot.registers.sp:04X}, with no RAM under it, and the "
            "`dot` boot starts a program through its stack. Move SP, or use `boot: tape`."
        )


def plans_for_dot(
    snapshot: Snapshot, settings: LoaderSettings, model: Model, step: InStep = InStep.NO
) -> Iterator[Plan]:
    """A plan for each place where bytes could be lost, the likeliest to be harmless first.

    The receiver leaves by a RET. That takes the program's address from under its stack, or else
    the address of a stub, which puts SP right and jumps to the program.
    """
    registers = snapshot.registers
    plan = partial(_plan, settings=settings, model=model, in_step=step is not InStep.NO)
    yield plan(snapshot, Segment(_pushed(snapshot), words(registers.pc)), stub_t=0)
    stub = byte(_LD_SP) + words(registers.sp) + interrupt_opcode(registers)
    stub += byte(_JP) + words(registers.pc)
    earlier = replace(registers, interrupts_on=False, r=refresh_before(registers.r, _STUB_FETCHES))
    for place in places_to_lose(snapshot, _WORD_BYTES + len(stub)):
        left = Segment(place, words(place + _WORD_BYTES) + stub)
        yield plan(replace(snapshot, registers=earlier), left, stub_t=_STUB_T)


def _plan(
    snapshot: Snapshot,
    left: Segment,
    stub_t: int,
    settings: LoaderSettings,
    model: Model,
    in_step: bool,
) -> Plan:
    """Plan a load that ends with a RET to the address with which `left` begins."""
    receiver, registers = Receiver.for_bench(settings, model, in_step=in_step), snapshot.registers
    memory = MemoryImage(snapshot)
    memory.write(left.address, left.data)
    operands = finish_operands(registers, receiver["fetches"])
    first = [worker_packet(receiver, registers)]
    if in_step:
        operands["delay"] = delay(model, receiver["finish_t"] + stub_t)
        first.append(survey_packet(receiver, model))
    finish = receiver.piece(
        "finish", **operands, sp=words(left.address), ei=interrupt_opcode(registers)
    )
    table = ports_table(snapshot, settings.link_kind) + words(
        snapshot.port_7ffd << 8,
        *(registers.bc2, registers.de2, registers.hl2),
        *(registers.bc, registers.de, registers.hl, registers.af),
    )
    checks = [span.check() for span in memory.spans()]
    parcels = (
        *first,
        *filling(receiver, memory.spans()),
        job_list(receiver, checks + early_ay_jobs(snapshot, model, settings.link_kind)),
        packet(receiver, receiver["finish"], finish + table, run=receiver["finish"]),
    )
    return Plan(receiver, parcels, left, memory.with_mirrors(left.addresses), in_step)


def _pushed(snapshot: Snapshot) -> int:
    return (snapshot.registers.sp - _WORD_BYTES) & 0xFFFF
