"""The moment of a program's first instruction, on a bench with the frame wire."""

from dataclasses import replace

import pytest

from rig.errors import BenchFault
from rig.loading.footprint import Placing
from rig.loading.in_step import InStep
from rig.loading.link import LoadFault
from rig.loading.settings import LoaderSettings
from rig.loading.tape_plan import plans_for_tape
from rig.spectrum.hardware import Hardware
from rig.spectrum.keys import Key
from rig.spectrum.models import START_T, ZX48, ZX128
from rig.spectrum.presses import NO_PRESSES, FramePress, Presses
from tests.support.loading import LoadingBench, slow
from tests.support.snapshots import noise, patchy, random_snapshot, runless, sparse, with_bytes

PRESSES = Presses.of([FramePress(Key.SPACE, 5, 9)])
KEYS_48K, AY_128K = (ZX48, "tape", "keys"), (ZX128, "tape", "ay")


def load_in_step(bench, snapshot, **options):
    report = bench.load_exactly(snapshot, presses=PRESSES, **options)
    assert bench.start_t % bench.model.frame_t == START_T
    late_s = bench.adapter.frames.start_s(0) - bench.start_t / bench.model.clock_hz
    assert 0 < late_s < 0.02, "The adapter's frame 0 is not the program's."
    return report


@pytest.mark.parametrize(
    "way",
    [
        AY_128K,
        *slow(KEYS_48K, (ZX128, "tape", "keys"), (ZX48, "dot", "keys"), (ZX128, "dot", "ay")),
    ],
    ids=lambda way: f"{way[0].name} {way[1]} {way[2]}",
)
def test_a_program_starts_on_the_same_t_state_every_time(way):
    bench = LoadingBench(*way, frame_wire=True)
    for seed in range(3):
        load_in_step(bench, random_snapshot(seed, sparse, paged=way[0].has_paging and seed == 1))


@pytest.mark.slow
@pytest.mark.parametrize("phase_t", range(4))
def test_the_receiver_locks_on_from_each_phase(phase_t):
    bench, snapshot = LoadingBench(ZX48, "dot", "keys", frame_wire=True), random_snapshot(1, sparse)
    core, start_in_step = bench.machine.core, bench.adapter.start_in_step

    def nudged(*arguments):
        core.idle(core.now_t + (phase_t - core.now_t) % 4)
        start_in_step(*arguments)

    bench.adapter.start_in_step = nudged
    load_in_step(bench, snapshot)


@pytest.mark.parametrize("byte", [0x00, *slow(0x1F, 0x80, 0xFE)])
def test_any_byte_may_be_on_the_bus_at_an_interrupt(byte):
    machine = {"hardware": Hardware(interrupt_byte=byte)}
    load_in_step(
        LoadingBench(*AY_128K, frame_wire=True, machine=machine), random_snapshot(4, sparse)
    )


@pytest.mark.slow
@pytest.mark.parametrize("sp", [0xBF60, 0xBD01, 0x57F0])
def test_the_stack_may_lie_in_the_receiver_or_its_vector(sp):
    snapshot = with_bytes(random_snapshot(2, sparse, sp=sp), 2, 0x3800, bytes(0x800))
    load_in_step(LoadingBench(*KEYS_48K, frame_wire=True), snapshot)


@pytest.mark.slow
def test_a_finish_in_the_screen_starts_on_time_too():
    report = load_in_step(LoadingBench(*KEYS_48K, frame_wire=True), random_snapshot(3, runless))
    assert len(report.lost) <= 256


@pytest.mark.parametrize(("model", "link"), [(ZX48, "keys"), (ZX128, "ay")])
@pytest.mark.parametrize("fill", [patchy, runless, noise])
def test_it_loses_no_more_bytes_unless_presses_need_them(model, link, fill):
    snapshot, settings = random_snapshot(5, fill, paged=model.has_paging), LoaderSettings(link=link)
    plain, free, needed = (next(plans_for_tape(snapshot, settings, model, step)) for step in InStep)
    assert (free.lost, free.in_step, needed.in_step) == (plain.lost, fill is not noise, True)
    assert needed.lost == plain.lost or (fill is noise and len(needed.left.data) < 350)


@pytest.mark.slow
def test_memory_with_no_run_at_all_starts_in_step_only_for_presses():
    bench, snapshot = LoadingBench(*KEYS_48K, frame_wire=True), random_snapshot(6, noise)
    assert len(bench.load_exactly(snapshot, presses=NO_PRESSES).lost) <= 256
    with pytest.raises(BenchFault, match="did not start in step"):
        bench.adapter.frames.wait_for(5)
    load_in_step(bench, snapshot)


@pytest.mark.slow
def test_a_128_that_is_taken_for_a_48k_is_not_started_a_frame_out():
    bench = LoadingBench(*KEYS_48K, frame_wire=True, machine={"model": ZX128})
    with pytest.raises(LoadFault, match="not the model that the config says"):
        bench.load(random_snapshot(1, sparse), presses=PRESSES)


@pytest.mark.slow
def test_the_dot_boots_stub_starts_on_time_too():
    # It reads the two bytes under its stack, so they cannot be the ones that are lost.
    reader = bytes.fromhex("2afeef 220090 18fe")
    snapshot = with_bytes(random_snapshot(7, sparse, pc=0x8000, sp=0xF000), 2, 0, reader)
    snapshot = replace(snapshot, registers=replace(snapshot.registers, interrupts_on=False))
    bench = LoadingBench(ZX48, "dot", "keys", frame_wire=True)
    assert len(load_in_step(bench, snapshot, placing=Placing.BEST).lost) == 9
