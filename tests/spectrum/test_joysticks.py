"""The joystick that a snapshot was saved with, and the warning for a bench without it."""

import struct

import pytest
from skoolkit.snapshot import write_snapshot

from rig.programs.program import open_program
from rig.spectrum.keys import Joystick, lacking_joystick
from tests.support.command import rig

LOOP = [0x18, 0xFE]


def saved(path, change):
    ram = [0] * 0x4000 + LOOP + [0] * (0x8000 - len(LOOP))
    write_snapshot(str(path), ram, ["pc=32768", "sp=40000"], ["iff=0"])
    path.write_bytes(change(bytearray(path.read_bytes())))
    return path


def z80_with(folder, joystick):
    return saved(folder / "game.z80", lambda z80: z80[:29] + bytes([joystick << 6 | 1]) + z80[30:])


@pytest.mark.parametrize(
    ("bits", "joystick"), [(0, None), (1, "kempston"), (2, None), (3, "sinclair-1")]
)
def test_a_z80_names_its_joystick(tmp_path, bits, joystick):
    assert open_program(z80_with(tmp_path, bits)).snapshot.joystick == joystick


@pytest.mark.parametrize(("kind", "joystick"), [(0, "kempston"), (2, "cursor"), (8, None)])
def test_so_does_an_szx(tmp_path, kind, joystick):
    chunk = b"JOY\0" + struct.pack("<IIBB", 6, 0, kind, 8)
    path = saved(tmp_path / "game.szx", lambda szx: szx + chunk)
    assert open_program(path).snapshot.joystick == joystick


def test_only_a_joystick_that_the_bench_lacks_is_warned_of():
    assert lacking_joystick(None, Joystick.CURSOR) is None
    assert lacking_joystick(Joystick.KEMPSTON, Joystick.KEMPSTON) is None
    assert "expects a Kempston" in lacking_joystick(Joystick.KEMPSTON, Joystick.CURSOR)


@pytest.mark.slow
def test_rig_load_warns_and_goes_on(tmp_path):
    ran = rig("load", z80_with(tmp_path, 1), "--bench", "virtual-48k", cwd=tmp_path)
    said = " ".join((ran.stdout + ran.stderr).split())
    assert ran.returncode == 0
    assert "expects a Kempston joystick, which this bench lacks" in said
