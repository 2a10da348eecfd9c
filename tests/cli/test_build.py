import pytest

from rig.programs.formats import read_snapshot, sna_bytes
from tests.support.builds import inkwar
from tests.support.command import rig
from tests.support.machine import Spectrum

BORDER = " org 0x8000\n ld a,COLOUR\n out (0xFE),a\n jr $\n"


def test_a_game_is_built_under_its_name_with_its_options(tmp_path):
    done = rig("build", "InkWar", "-D", "fast", "-DFIVE_LEVELS=1", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("Wrote inkwar.sna")
    assert [path.name for path in tmp_path.iterdir()] == ["inkwar.sna"]
    right = sna_bytes(inkwar(FAST=1, FIVE_LEVELS=1).snapshot)
    assert (tmp_path / "inkwar.sna").read_bytes() == right


def test_a_source_is_built_into_a_new_folder(tmp_path):
    (tmp_path / "border.z80").write_text(BORDER)
    rig("build", "border.z80", "-D", "COLOUR=3", "-o", "out/b.sna", cwd=tmp_path, check=True)
    assert read_snapshot(tmp_path / "out" / "b.sna").ram[0x4000:0x4002] == b"\x3e\3"


@pytest.mark.needs("pasmo")
def test_the_configs_assembler_builds_another_dialect(tmp_path):
    (tmp_path / "config.yaml").write_text('assembler: [pasmo, --tapbas, "{source}", "{output}"]')
    (tmp_path / "game.asm").write_text("\torg $9000\n\tdb 'x'\nmain\tjr main\n\tend main\n")
    rig("build", "game.asm", cwd=tmp_path, check=True)
    Spectrum(read_snapshot(tmp_path / "game.sna")).run_to(0x9001, 10)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("inkwor", "There is no game 'inkwor'"),
        ("gone.asm", "There is no file gone.asm"),
        ("border.asm", "border.asm:2: Undefined symbol COLOUR"),
        ("border.asm -D COLOUR=1 -o border.asm", "name it border.sna"),
        ("border.asm -D COLOUR=1 -o border.asm/x.sna", "Cannot write border.asm/x.sna"),
        ("fixed.asm -D COLOUR=1", "sets COLOUR itself"),
        ("inkwar -D DIAGONAL", "has no option DIAGONAL. Did you mean DIAGONALS?"),
    ],
)
def test_bad_input_exits_2_and_costs_no_file(tmp_path, arguments, message):
    files = {"border.asm": BORDER, "fixed.asm": f"COLOUR: equ 2\n{BORDER}", "border.sna": "old"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    done = rig("build", *arguments.split(), cwd=tmp_path)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert message in done.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files
