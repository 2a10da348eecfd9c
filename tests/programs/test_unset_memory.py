"""What a tape or a source leaves unset is known, so that a machine's own bytes can be there."""

import pickle

import pytest

from rig.programs.program import open_program
from rig.programs.unset_memory import as_loaded_on
from rig.spectrum.hardware import Hardware
from rig.spectrum.models import ZX48, ZX128
from tests.support import tapes
from tests.support.crowded import assembled, save_z80

FULL = Hardware(power_on_ram=0xEE)


def at(snapshot, *addresses):
    return [snapshot.ram[address - 0x4000] for address in addresses]


@pytest.fixture
def source(tmp_path):
    (tmp_path / "p.asm").write_text(" org 32768\n jr $\n defb 0\n org 40000\n defb 0\n")
    return tmp_path / "p.asm"


def test_a_source_sets_its_own_zeros_and_its_pokes_and_the_screen(source):
    snapshot = as_loaded_on(FULL, open_program(source, pokes={50000: 0}).snapshot)
    assert at(snapshot, 32770, 40000, 50000, 16384) == [0] * 4
    assert at(snapshot, 32771, 39999, 49999, 50001, 65535) == [0xEE] * 5


def test_the_other_banks_of_a_source_are_unset_too(source):
    snapshot = open_program(source, usr0=True, pokes={"3:0xC001": 0}).snapshot
    assert as_loaded_on(FULL, snapshot).banks[3][:3] == b"\xee\0\xee"


def test_the_usual_machine_and_a_snapshot_file_keep_their_zeros(source, tmp_path):
    snapshot = open_program(source).snapshot
    assert as_loaded_on(Hardware(), snapshot) == snapshot
    saved = open_program(save_z80(snapshot, tmp_path / "p.z80")).snapshot
    assert as_loaded_on(FULL, saved) == saved


@pytest.mark.parametrize("model", [ZX48, ZX128], ids=["48k", "128k"])
def test_a_tape_sets_what_it_loads_and_what_its_loader_stores(model, tmp_path):
    loader = tapes.program('CLEAR 32767: POKE 45000,0: LOAD ""CODE: RANDOMIZE USR 32768')
    blocks = loader + tapes.code(32768, assembled("jr $") + bytes(10))
    (tmp_path / "p.tap").write_bytes(tapes.tap(blocks))
    opened = pickle.loads(pickle.dumps(open_program(tmp_path / "p.tap", model=model).snapshot))
    snapshot = as_loaded_on(FULL, opened)
    assert at(snapshot, 32779, 45000, 32780, 45001, 60000) == [0, 0, 0xEE, 0xEE, 0xEE]
    if model.has_paging:
        assert set(snapshot.banks[4]) == {0xEE}
