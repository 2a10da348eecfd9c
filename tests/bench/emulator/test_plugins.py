"""Other emulators as benches: MAME, the manual's example, and drivers that go wrong."""

import os
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import rig
from rig.bench.emulator.mame import Mame
from rig.bench.emulator.plugin import PluginEngine
from rig.errors import MissingAbility
from rig.programs.formats import snapshot_file
from rig.spectrum.models import ZX48
from rig.spectrum.snapshot import Registers, Snapshot
from tests.support import starfall
from tests.support.command import rig as command
from tests.support.docs import ROOT, installed_example

HELD_FRAMES = """
start:  ld hl,0
        ld de,0
again:  halt
        ld a,(23672)
        and 7
        out (254),a
        ld a,0x7F
        in a,(0xFE)
        rra
        jr c,again
        ld hl,0x5800
        add hl,de
        inc de
        ld a,(23672)
        ld (hl),a
        jr again
"""
needs_mame = pytest.mark.needs("/usr/games/mame")


def config_of(tmp_path, bench):
    (path := tmp_path / "config.yaml").write_text(f"format: 1\nbenches:\n  other: {bench}\n")
    return path


def first_frames(name, config, tmp_path):
    (program := tmp_path / "held.asm").write_text(HELD_FRAMES)
    with rig.open_bench(name, config=config) as bench:
        bench.load(program, presses=[("SPACE", 3, 5), ("SPACE", 9, 10)])
        return [(screen.border, screen.paper[0], screen.pixels.tobytes()) for screen in
                (bench.look() for _ in range(14))]  # fmt: skip


@needs_mame
@pytest.mark.parametrize(
    ("machine", "reference"), [("spectrum", "emulator-48k"), ("spec128", "emulator")]
)
def test_mame_draws_each_frame_as_our_machine_does(tmp_path, machine, reference):
    config = config_of(tmp_path, f"{{driver: mame, options: {{machine: {machine}}}}}")
    ours = first_frames(reference, config, tmp_path)
    assert len(set(ours)) == len(ours)
    assert first_frames("other", config, tmp_path) == ours


@needs_mame
@pytest.mark.slow
@pytest.mark.parametrize("machine", ["spectrum", "spec128", "specpls3"])
def test_the_tutorial_passes_on_mame(tmp_path, machine):
    options = f"machine: {machine}"
    if machine == "specpls3":
        if not (roms := os.environ.get("RIG_PLUS3_ROMS")):
            pytest.skip("RIG_PLUS3_ROMS names no folder with a +3's ROMs")
        options += f", roms: '{Path(roms).absolute()}'"
    folder = starfall.built(tmp_path)
    config_of(folder, f"{{driver: mame, options: {{{options}}}, keyboard: {{joystick: kempston}}}}")
    assert starfall.outcomes(folder) == ["passed"] * 6


def test_what_needs_128_basic_is_refused_for_a_plus3(tmp_path):
    config_of(tmp_path, "{driver: mame, options: {machine: specpls3, roms: unused}}")
    (tmp_path / "tune.bas").write_text('10 PLAY "cde"\n')
    ran = command("load", "tune.bas", cwd=tmp_path)
    assert (ran.returncode, "a 128's own BASIC" in ran.stderr) == (2, True)


@needs_mame
def test_mame_without_its_roms_is_a_bench_fault(tmp_path):
    config_of(tmp_path, "{driver: mame, options: {machine: specpls3, roms: empty}}")
    ran = command("doctor", cwd=tmp_path)
    assert (ran.returncode, "40092.ic7 NOT FOUND" in ran.stderr) == (3, True)


@pytest.mark.parametrize(
    ("bench", "status", "said"),
    [
        ("{driver: mamé}", 2, "no driver 'mamé'"),
        ("{driver: mame, options: {machine: zx81}}", 2, "Choose from spectrum"),
        ("{driver: mame, options: {machine: specpl2a}}", 2, "needs its ROMs"),
        ("{driver: mame, options: {program: ./absent}}", 3, "Install MAME"),
        ("{driver: mame, options: {program: 'true'}}", 3, "MAME stopped"),
    ],
)
def test_what_keeps_mame_from_running_is_named(tmp_path, bench, status, said):
    config_of(tmp_path, bench)
    ran = command("doctor", cwd=tmp_path)
    assert (ran.returncode, said in ran.stderr) == (status, True)


def test_the_manuals_example_is_a_bench_with_fewer_abilities(tmp_path, monkeypatch):
    pytest.importorskip("zx")
    monkeypatch.syspath_prepend(installed_example(ROOT / "docs/examples/zx-bench", tmp_path))
    config = config_of(tmp_path, "{driver: zx}")
    (listing := tmp_path / "hello.bas").write_text('10 PAUSE 0: PRINT INK 2; BRIGHT 1;"HELLO"\n')
    with rig.open_bench(config=config) as bench:
        bench.load(listing)
        assert bench.press("Q", until="HELLO").cell(0, 0) == ("H", 7, 2, True)
        for lacking in (lambda: bench.peek(0), lambda: bench.listen(1)):
            with pytest.raises(MissingAbility):
                lacking()


class Recorder:
    has_sound = False

    def __init__(self, picture):
        self.frames, self._picture = [], picture

    def run(self, frames, keys):
        self.frames += [keys] * frames
        return rig.EmulatorOutput(self._picture(), (4, 4))


def test_a_press_shorter_than_a_frame_is_down_for_one():
    emulator = Recorder(lambda: np.zeros((200, 264), np.uint8))
    engine, down = PluginEngine("mine", emulator, ZX48), frozenset([rig.Key.Q])
    for time_t, keys in ((ZX48.frame_t + 100, down), (ZX48.frame_t + 200, frozenset())):
        engine.run_until(time_t)
        engine.set_keys(keys)
    engine.run_until(5 * ZX48.frame_t)
    assert [bool(keys) for keys in emulator.frames] == [False, False, True, False, False]


@pytest.mark.parametrize(
    ("picture", "said"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: np.zeros((200, 264, 3), np.uint8), "one number from 0 to 15"),
        (lambda: np.zeros((192, 256), np.uint8), "some border"),
    ],
)
def test_a_driver_that_goes_wrong_is_a_bench_fault(picture, said):
    with pytest.raises(rig.BenchFault, match=f"The driver mine failed: .*{said}"):
        PluginEngine("mine", Recorder(picture), ZX48).run_until(ZX48.frame_t)


@pytest.mark.slow
@needs_mame
def test_every_frame_of_mames_48k_has_its_sound(tmp_path):
    """Its frames are a little shorter than its batches of sound, so one in 626 brings none."""
    with closing(Mame({"machine": "spectrum"}, tmp_path, kempston=False)) as mame:
        mame.load(snapshot_file(Snapshot.of_48k(Registers(), bytes(0xC000)), ".z80"))
        assert {len(mame.run(1, frozenset()).sound) for _ in range(700)} == {958, 959}
