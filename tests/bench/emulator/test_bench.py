"""The benches with no wires: their config, and that they are exact and repeatable."""

import json
import random

import numpy as np
import pytest

import rig
from rig.bench.choice import BenchChoice
from rig.bench.config import load_config
from rig.bench.opening import acquire_bench
from rig.errors import MissingAbility
from rig.programs.formats import snapshot_file
from rig.programs.program import open_program
from rig.spectrum.keys import Key
from rig.spectrum.snapshot import Registers, Snapshot
from rig.spectrum.tape import PlainBlock
from tests.support import starfall
from tests.support.command import rig as command

KEY_TIMES = """
start:  di
        ld hl,0
        ld bc,0x7FFE
up:     inc hl
        in a,(c)
        rra
        jr c,up
        ld a,r
        ld (refresh),a
        ld (turns),hl
stop:   jr stop
turns:  defw 0
refresh: defb 0
"""


def config_of(tmp_path, benches):
    (path := tmp_path / "config.yaml").write_text(f"format: 1\nbenches:\n  {benches}\n")
    return path


def listing(tmp_path, text):
    (path := tmp_path / "program.bas").write_text(text + "\n")
    return path


@pytest.mark.parametrize("name", ["emulator", "emulator-48k"])
def test_a_test_runs_to_the_t_state_whatever_ran_before_it(tmp_path, name):
    (program := tmp_path / "times.asm").write_text(KEY_TIMES)
    other, chance, results = listing(tmp_path, "10 BEEP .1,RND*20: GO TO 10"), random.Random(1), []
    with rig.open_bench(name) as bench:
        for _ in range(6):
            bench.load(program)
            bench.wait(0.105)
            first = bench.look()
            bench.press_timed([("SPACE", 205, 300)])
            results.append((first, bench.peek("turns", 3), bench.listen(0.1).level))
            bench.load(other)
            bench.press("Q", hold_ms=chance.randint(1, 99))
            bench.wait(chance.random())
    assert len(set(results)) == 1
    assert any(results[0][1])


def test_a_load_is_instant_and_loses_nothing(tmp_path):
    ram = random.Random(2).randbytes(0xC000)
    (path := tmp_path / "full.z80").write_bytes(
        snapshot_file(Snapshot.of_48k(Registers(pc=0x8000, sp=0x9000), ram), ".z80")
    )
    with rig.open_bench("emulator-48k") as bench:
        report = bench.load(path)
        assert (report.seconds, report.lost) == (0, ())
        assert bench.peek(0x4000, 0xC000) == ram
        bench.run_to(0x8000)  # Or else its random bytes would run.


def test_sound_is_exact(tmp_path):
    with rig.open_bench("emulator-48k") as bench:
        bench.load(listing(tmp_path, "10 PAUSE 0: BEEP .25,9"))
        assert bench.listen(0.5).level == 0
        [note] = bench.listen(0.6, press="Q").notes
    assert (note.hz, note.seconds) == pytest.approx((440, 0.25), rel=0.02)


def test_a_real_tape_is_played_into_the_rom(tmp_path):
    line = b'\xf5"OK"\r'
    program = b"\0\x0a" + bytes([len(line), 0]) + line
    header = b"\0small     " + b"".join(n.to_bytes(2, "little") for n in (10, 10, 10))
    blocks = PlainBlock.of(0, header).data, PlainBlock.of(0xFF, program).data
    tape = b"".join(len(block).to_bytes(2, "little") + block for block in blocks)
    (tmp_path / "small.tap").write_bytes(tape)
    with rig.open_bench("emulator-48k") as bench:
        assert bench.load(tmp_path / "small.tap", real_tape=True).seconds > 5
        bench.wait_for("0 OK, 10:1")


def test_a_failure_is_the_programs_with_no_check_of_the_bench(tmp_path):
    def run():
        with rig.open_bench("emulator", out=tmp_path / "run") as bench:
            bench.load(listing(tmp_path, "10 PAUSE 0: PAUSE 0"))
            assert bench.listen(0.2).silent
            bench.press("Q", until="NEVER", timeout_s=0.2)

    with pytest.raises(rig.WaitTimeout):
        run()
    events = map(json.loads, (tmp_path / "run/events.jsonl").read_text().splitlines())
    assert "check" not in {event["kind"] for event in events}


def test_going_back_undoes_the_keys_and_the_frames_but_not_the_clock(tmp_path):
    (path := tmp_path / "times.asm").write_text(KEY_TIMES)
    program, results = open_program(path), []
    with acquire_bench(BenchChoice("emulator")) as bench:
        bench.load(program.snapshot)
        bench.frames.wait_for(3)
        checkpoint = bench.memory.checkpoint()
        for keys in ({Key.SPACE}, set(), {Key.SPACE}):
            before_s = bench.clock.now_s()
            bench.memory.go_back(checkpoint)
            assert (bench.frames.current, bench.clock.now_s()) == (3, pytest.approx(before_s))
            if keys:
                assert bench.frames.hold(frozenset(keys)) == 4
            bench.frames.wait_for(6)
            results.append(bench.memory.peek(program.symbols["turns"], 3))
    assert results[0] == results[2] != results[1] == bytes(3)


def test_the_machine_and_its_joystick_are_configured(tmp_path):
    early = (
        "early: {Emulator: {like: emulator-48k, board_issue: 2}, keyboard: {joystick: kempston}}"
    )
    program = listing(tmp_path, '10 OUT 254,8: PRINT AT 0,0;IN 65278;" ";IN 31;".": GO TO 10')
    with rig.open_bench(config=config_of(tmp_path, early)) as bench:
        bench.load(program)
        bench.press("JOY_FIRE", hold_ms=300, until="255 16.")
    with rig.open_bench("emulator-48k") as bench:
        bench.load(program)
        bench.wait_for("191 ")
        with pytest.raises(MissingAbility, match="no joystick for JOY_FIRE"):
            bench.press("JOY_FIRE")


@pytest.mark.parametrize(
    ("bench", "said"),
    [
        ("{emulator: {like: virtual}}", "no built-in emulator 'virtual'"),
        ("{emulator: {}, video: {device: 0}}", "video: An emulator has no wires"),
        ("{emulator: {}, machine: 48k}", "choose the machine with `like`"),
        ("{emulator: {board_issue: 4}}", "board_issue"),
        ("{emulator: {}, driver: mame}", "no key 'emulator'"),
        ("{options: {machine: spec128}}", "driver"),
    ],
)
def test_a_wrong_config_is_refused_at_its_line(tmp_path, bench, said):
    with pytest.raises(rig.UsageError, match=f"yaml:3: .*{said}"):
        load_config(config_of(tmp_path, f"mine: {bench}"))


def test_a_stored_config_keeps_its_own_bench_called_emulator(tmp_path):
    config = load_config(config_of(tmp_path, "Emulator: {virtual: {like: virtual-48k}}"))
    assert config.bench("emulator")[1].virtual.like == "virtual-48k"


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["doctor"], 0, "takes all 40 keys"),
        (["calibrate"], 0, "needs no calibration"),
        (["look"], 2, "no picture between runs"),
        (["flash"], 2, "nothing to flash"),
        (["serve"], 2, "Only a virtual bench"),
        (["play", "--video", "hdmi"], 2, "--video is for virtual benches"),
    ],
)
def test_the_commands_for_wires_say_what_is_so(tmp_path, words, status, said):
    ran = command(*words, "--bench", "emulator", cwd=tmp_path)
    assert (ran.returncode, said in ran.stdout + ran.stderr) == (status, True)


@pytest.mark.slow
@pytest.mark.parametrize("video", ["hdmi", "composite"])
def test_its_goldens_hold_on_a_wired_bench(tmp_path, calibrated, video):
    program = listing(tmp_path, '10 PRINT INK 2; BRIGHT 1;"GOLD"; FLASH 1;"EN": CIRCLE 99,80,50')
    with rig.open_bench("emulator") as bench:
        bench.load(program)
        pixels = bench.wait_for("0 OK").pixels
        for name in ("a.scr", "a.png"):
            bench.shot(tmp_path / name)
    assert np.all(pixels >= 0)
    with rig.open_bench("virtual", video=video) as bench:
        bench.load(program)
        for name in ("a.scr", "a.png"):
            bench.expect_screen(tmp_path / name)


@pytest.mark.slow
def test_the_tutorial_passes(tmp_path):
    assert starfall.outcomes(starfall.built(tmp_path), "--rig-bench", "emulator") == ["passed"] * 6
