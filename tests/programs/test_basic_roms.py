"""A snapshot that needs a +2's or +3's own ROMs is not run on a 128's."""

from dataclasses import replace
from importlib.resources import files

import pytest

from rig import open_bench
from rig.bench.emulator.settings import EmulatorSettings
from rig.errors import BenchFault, UsageError
from rig.loading.loader import check_snapshot
from rig.loading.settings import LoaderSettings
from rig.programs.formats import snapshot_file
from rig.spectrum.models import ZX128
from tests.exploring.programs import explored, target_of
from tests.support.crowded import assembled
from tests.support.snapshots import with_bytes
from tests.virtual.machine.programs import running

SWAPS_FOUR_ROMS = assembled("push af|push bc|ld bc,32765|out (c),a|ld bc,8189|out (c),a|jr $")


def from_a_plus3(code):
    return with_bytes(running(code, ZX128), 5, 0x1B00, SWAPS_FOUR_ROMS)


def in_its_editor():
    snapshot = from_a_plus3("nop")
    return replace(snapshot, paging=0, registers=replace(snapshot.registers, pc=0x1875))


@pytest.mark.parametrize("snapshot", [in_its_editor(), from_a_plus3("ei|halt|jp 23296")])
def test_it_is_refused_if_it_is_in_that_basic_or_goes_back_to_it(snapshot):
    with pytest.raises(UsageError, match=r"BASIC of a \+2A or \+3"):
        check_snapshot(snapshot, LoaderSettings(), ZX128)
    with pytest.raises(UsageError, match=r"BASIC of a \+2A or \+3"):
        EmulatorSettings().check_snapshot(snapshot)


def test_a_program_that_has_left_it_behind_is_let_be():
    assert EmulatorSettings().check_snapshot(from_a_plus3("ei|halt|jr $-1")) is None


def from_a_grey_plus2(code, paging=0x10):
    routines = (files("skoolkit") / "resources/plus2-0.rom").read_bytes()[0x6B:0xC3]
    snapshot = with_bytes(running(code, ZX128), 5, 0x1B00, routines)
    return replace(with_bytes(snapshot, 5, 0x1B5C, bytes([paging])), paging=paging)


@pytest.mark.parametrize(("code", "paging"), [("jp 14000", 0), ("ei|halt|jp 23316", 0x10)])
def test_so_is_one_that_needs_a_grey_plus2s_editor(code, paging):
    with pytest.raises(UsageError, match=r"BASIC of a grey \+2"):
        EmulatorSettings().check_snapshot(from_a_grey_plus2(code, paging))


def test_but_not_for_that_roms_interrupt_routine():
    game = from_a_grey_plus2("ld iy,23610|im 1|ei|halt|jr $-1", paging=0)
    assert EmulatorSettings().check_snapshot(game) is None


def test_a_crash_on_going_back_to_it_later_is_not_the_programs_fault(tmp_path):
    game = from_a_grey_plus2("di|ld bc,32766|in a,(c)|rra|jr c,$-3|ld hl,0|push hl|jp 23296")
    (file := tmp_path / "game.z80").write_bytes(snapshot_file(game, ".z80"))

    def quit_the_game():
        with open_bench("emulator") as bench:
            bench.load(file)
            bench.press("SPACE", until="BYE", timeout_s=0.1)

    with pytest.raises(BenchFault, match=r"went back to the BASIC of a grey \+2"):
        quit_the_game()
    assert not explored(target_of(file), 5).faults
