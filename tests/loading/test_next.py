"""Programs that need Sinclair's ROMs, on a Next."""

from contextlib import nullcontext
from dataclasses import replace
from functools import cache

import pytest

from rig.drivers.keyboard import Stroke
from rig.errors import BenchFault
from rig.loading.footprint import Placing
from rig.loading.next_roms import refuse_firmware_calls, refuse_possible_calls
from rig.programs.presses_file import presses_of
from rig.spectrum.keys import parse_chords
from rig.spectrum.models import ZX48, ZX128, roms_of
from rig.spectrum.presses import NO_PRESSES
from rig.virtual.machine.machine import Machine
from tests.support.crowded import assembled
from tests.support.loading import BENCHES, LoadingBench
from tests.support.snapshots import random_snapshot, sparse, with_bytes

MENU_ITEM = 0xEC0C


@cache
def started(model):
    machine = Machine(model)
    machine.run_until(2.51)
    return machine.snapshot()


def after_keys(snapshot, keys, roms):
    bench = LoadingBench(*BENCHES["virtual-next"], settings={"roms": roms})
    bench.load(snapshot)
    bench.adapter.press([Stroke(chord) for chord in parse_chords(keys)])
    bench.adapter.wait_idle()
    bench.clock.sleep(0.5)
    return bench.machine


@pytest.mark.parametrize("roms", ["sinclair", "nextzxos"])
def test_the_128s_menu_moves_only_on_sinclairs_roms(roms):
    machine = after_keys(started(ZX128), "CAPS+6 CAPS+6", roms)
    assert (machine.core.bank(7)[MENU_ITEM - 0xC000] == 2) == (roms == "sinclair")


@pytest.mark.parametrize("roms", ["sinclair", "nextzxos"])
def test_48_basic_survives_a_report_only_on_sinclairs_roms(roms):
    machine = after_keys(started(ZX48), "P A ENTER B 2 ENTER", roms)  # PRINT a, and BORDER 2
    assert (machine.ula.border == 2) == (roms == "sinclair")


@pytest.mark.slow
def test_each_load_gets_the_roms_that_it_can_reach_and_no_traps():
    bench = LoadingBench(*BENCHES["virtual-next"])
    for paging, number in ((None, 1), (0x20, 0), (0x00, 0), (0x10, 1)):
        snapshot = random_snapshot(1, sparse, paged=paging is not None, pc=0x8000)
        bench.load_exactly(with_bytes(replace(snapshot, paging=paging), 2, 0, b"\xf3\x18\xfe"))
        assert bench.machine.peek(0, 0x4000) == roms_of(ZX128)[number]
        assert [bench.machine.next_registers[number] for number in (0xB8, 0xBB)] == [0, 0x40]
    assert bench.count("reset") == 4


def test_a_program_that_calls_nextzxos_is_not_run_with_it_turned_off():
    calling = with_bytes(random_snapshot(1, sparse, pc=0x8000, sp=0xF000), 2, 0, b"\xf3\xcf\x9a")
    with pytest.raises(BenchFault, match=r"call 9A.*loader\.roms: nextzxos"):
        LoadingBench(*BENCHES["virtual-next"]).load(calling, Placing.BEST)


def test_a_cold_next_is_waited_for():
    bench = LoadingBench(*BENCHES["virtual-next"], relay=True, machine={"bios_s": 3.9})
    bench.load_exactly(random_snapshot(1, sparse))
    assert bench.count("reset") == 1


def test_nor_is_it_blamed_if_the_call_comes_later_and_after_a_key():
    code = assembled("di|ld bc,32766|in a,(c)|rra|jr c,$-3|rst 8|defb 154")
    bench = LoadingBench(*BENCHES["virtual-next"])
    bench.load(
        with_bytes(random_snapshot(1, sparse, pc=0x8000, sp=0xF000), 2, 0, code), Placing.BEST
    )
    bench.loader.check_run(presses_of([("Q", 300, 305)]), 400)
    with pytest.raises(BenchFault, match=r"call 9A.*loader\.roms: nextzxos"):
        bench.loader.check_run(presses_of([("SPACE", 300, 305)]), 400)


@pytest.mark.parametrize(("branch", "may_call"), [("jr nz,$", True), ("jr $", False)])
def test_nor_if_only_a_next_would_take_the_branch_to_the_call(branch, may_call):
    code = assembled(f"di|ld bc,9275|xor a|out (c),a|inc b|in a,(c)|cp 10|{branch}|rst 8|defb 154")
    snapshot = with_bytes(random_snapshot(1, sparse, pc=0x8000, sp=0xF000), 2, 0, code)
    refuse_firmware_calls(snapshot)
    with pytest.raises(BenchFault, match=r"may have used.*call 9A") if may_call else nullcontext():
        refuse_possible_calls(snapshot, NO_PRESSES, 10)
