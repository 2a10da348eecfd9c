"""Plans a load for the dot command, which lives outside the Spectrum's RAM."""

from rig.bench.loading import state
from rig.bench.loading.image import Image
from rig.bench.loading.plan import Plan, filling, frame, job_list, worker_frame
from rig.bench.loading.receiver import Receiver, words
from rig.bench.loading.settings import LoaderSettings
from rig.errors import UsageError
from rig.spectrum.models import Model
from rig.spectrum.snapshot import RAM_START, Snapshot


def check_stack(snapshot: Snapshot) -> None:
    if not RAM_START <= _pushed(snapshot) < 0xFFFF:
        raise UsageError(
            f"The snapshot's SP is {snapshot.registers.sp:04X}, with no RAM under it, and the "
            "`dot` boot starts a program through its stack. Move SP, or use `boot: tape`."
        )


def plan_for_dot(snapshot: Snapshot, settings: LoaderSettings, model: Model) -> Plan:
    receiver = Receiver.for_bench(settings, model)
    registers, stack = snapshot.registers, _pushed(snapshot)
    image = Image(snapshot)
    image.write(stack, words(registers.pc))
    finish = receiver.piece(
        "finish",
        **state.finish_operands(registers, receiver["fetches"]),
        sp=words(stack),
        ei=state.interrupt_opcode(registers),
    )
    table = state.ports_table(snapshot, settings.link) + words(
        snapshot.port_7ffd << 8,
        *(registers.bc2, registers.de2, registers.hl2),
        *(registers.bc, registers.de, registers.hl, registers.af),
    )
    checks = [stretch.check() for stretch in image.stretches()]
    parcels = (
        worker_frame(receiver, registers),
        *filling(receiver, image.stretches()),
        job_list(receiver, checks + state.early_ay_jobs(snapshot, model, settings.link)),
        frame(receiver, receiver["finish"], finish + table, run=receiver["finish"]),
    )
    return Plan(receiver, parcels, image.with_mirrors((stack, stack + 1)))


def _pushed(snapshot: Snapshot) -> int:
    return (snapshot.registers.sp - 2) & 0xFFFF
