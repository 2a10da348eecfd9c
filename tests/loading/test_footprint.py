"""Where a load leaves its last bytes, given what the program does with its memory."""

from dataclasses import replace

import pytest

from rig.loading.dot_plan import plans_for_dot
from rig.loading.footprint import Placing, Risk, choose_plan
from rig.loading.settings import LoaderSettings
from rig.loading.tape_plan import plans_for_tape
from rig.spectrum.display import CELL_OF_BYTE
from rig.spectrum.models import ZX48, ZX128
from tests.support.crowded import MAP, PIXELS, crowded, sums
from tests.support.loading import BENCHES, LoadingBench, assert_restored, slow
from tests.support.snapshots import random_snapshot, runless, sparse, with_bytes

PLANNERS = {"tape": plans_for_tape, "dot": plans_for_dot}
EVERYTHING = range(0x4000, 0xFFFF)


def chosen(snapshot, boot="tape", placing=Placing.BEST, model=ZX48):
    plans = PLANNERS[boot](snapshot, LoaderSettings(boot=boot, link="keys"), model)
    plan, risk = choose_plan(plans, snapshot, model, placing)
    return set(plan.lost), risk


@pytest.mark.parametrize("model", [ZX48, ZX128])
@pytest.mark.parametrize("keys", ["", "SPACE", "K"])
def test_a_map_that_is_read_is_spared(model, keys):
    snapshot = crowded(sums(MAP, after=keys))
    assert chosen(snapshot, placing=Placing.FIRST, model=model)[0] <= set(MAP)
    lost, risk = chosen(snapshot, model=model)
    assert (lost <= PIXELS, risk) == (True, Risk.POSSIBLE)


def test_a_run_that_is_not_read_is_used_but_stays_in_doubt():
    snapshot = crowded("jr $")
    lost, risk = chosen(snapshot)
    assert (lost <= set(MAP), risk) == (True, Risk.POSSIBLE)
    assert chosen(snapshot, placing=Placing.ELSEWHERE)[0] <= PIXELS


@pytest.mark.parametrize(("before", "risk"), [("nop", Risk.NONE), ("in a,(254)", Risk.POSSIBLE)])
def test_bytes_are_beyond_doubt_if_overwritten_before_any_key_is_read(before, risk):
    wipe = f"{before}|ld hl,{MAP.start}|ld de,{MAP.start + 1}|ld bc,{len(MAP) - 1}|ldir|jr $"
    assert chosen(crowded(wipe))[1] is risk


@pytest.mark.parametrize("boot", PLANNERS)
def test_a_checksum_of_all_memory_leaves_no_place(boot):
    assert chosen(crowded(sums(EVERYTHING)), boot)[1] is Risk.READ


@pytest.mark.parametrize("boot", PLANNERS)
def test_data_under_the_stack_pointer_is_spared(boot):
    lost, _ = chosen(crowded(sums(MAP), sp=MAP.stop), boot)
    assert lost <= PIXELS


def test_the_two_bytes_that_an_interrupt_would_take_are_beyond_doubt():
    assert chosen(crowded("jr $", interrupts_on=True), "dot")[1] is Risk.NONE
    assert chosen(crowded("jr $"), "dot")[1] is Risk.POSSIBLE


def test_letters_are_spared_when_only_pixels_can_be_lost():
    snapshot = with_bytes(random_snapshot(1, runless, pc=0x8000), 2, 0, b"\xf3\x18\xfe")
    snapshot = with_bytes(snapshot, 5, 0x1800, b"\x38" * 768)
    for line, byte in enumerate(bytes.fromhex("003c42427e424200")):
        snapshot = with_bytes(snapshot, 5, 0x10E0 + 256 * line, bytes([byte]) * 32)
    lost, _ = chosen(snapshot)
    assert lost <= PIXELS
    assert max(CELL_OF_BYTE[address - 0x4000] for address in lost) < 23 * 32


@pytest.mark.parametrize("name", ["virtual-uno", *slow("virtual", "virtual-48k", "virtual-divmmc")])
@pytest.mark.parametrize("interrupts_on", [False, True])
def test_a_load_that_loses_other_bytes_is_as_exact(name, interrupts_on):
    bench = LoadingBench(*BENCHES[name])
    snapshot = random_snapshot(4, sparse, paged=bench.machine.model.has_paging)
    registers = replace(snapshot.registers, interrupts_on=interrupts_on)
    snapshot = replace(snapshot, registers=registers)
    best, other = (bench.load(snapshot, each).lost for each in (Placing.BEST, Placing.ELSEWHERE))
    assert set(best).isdisjoint(other)
    assert_restored(bench.starts[0], snapshot, other)
