"""`rig compare`: by frame, and the causes that it names."""

import itertools
import shutil

import cv2
import numpy as np
import pytest

from rig import BenchFault, UsageError
from rig.bench.choice import BenchChoice
from rig.suites.diff.comparing import compare
from rig.testing.load import LoadRequest
from rig.virtual.camera import VirtualCamera
from tests.support.benches import CAPTURES
from tests.support.builds import PROGRAMS
from tests.support.crowded import MAP, crowded, save_z80, sums
from tests.support.docs import ROOT

slow = pytest.mark.slow
EXAMPLES = ROOT / "docs/examples/differences"
WALKER = (PROGRAMS / "walker.asm").read_text()
CONFIG = """
format: 1
benches:
  early: {emulator: {board_issue: 2}}
  early-48k: {emulator: {like: emulator-48k, board_issue: 2}}
  quiet: {emulator: {floating_bus: false}}
  stick: {emulator: {}, keyboard: {joystick: kempston}}
  lab: {virtual: {like: virtual}, calibration: lab.json}
  early-lab: {virtual: {like: virtual, board_issue: 2}, calibration: lab.json}
"""
WALK = "P 10 90\nSPACE 40 44"


@pytest.fixture
def compared(tmp_path):
    (config := tmp_path / "config.yaml").write_text(CONFIG)

    def run(*benches, program=None, trap=1, presses=WALK, keys="", **choice):
        video = choice.get("video", "hdmi")
        shutil.copy(CAPTURES / f"{video}.calibration.json", tmp_path / "lab.json")
        if program is None:
            (program := tmp_path / "a.asm").write_text(WALKER.replace("equ 1", f"equ {trap}"))
        if path := presses is not None and tmp_path / "a.presses":
            path.write_text(f"format: 1\n{presses}\n")
        request = LoadRequest(program, keys, 0.2, presses=path or None)
        return compare(
            request, benches, BenchChoice(config=config, **choice), tmp_path / "o", print
        )

    return run


def test_the_first_frame_that_differs_is_named_with_its_cause(compared):
    [found] = compared("early", "emulator", presses="P 10 40\nSPACE 30 34").differences
    assert (found.kind, found.frame, found.causes) == ("screen", 30, ("issue-2",))
    assert "On early it behaves as an issue 2 board would" in found.message


def test_a_game_that_meets_no_difference_is_the_same(compared):
    result = compared("early", "emulator", presses="P 10 40")
    assert (result.verdict, result.differences) == ("pass", ())


@slow
@pytest.mark.parametrize("presses", [None, ""], ids=["by step", "by frame"])
@pytest.mark.parametrize(
    ("program", "benches", "said"),
    [
        ("keyboard.asm", ("emulator", "early"), "On early it behaves as an issue 2"),
        ("floating-bus.asm", ("quiet", "emulator"), "On quiet it behaves as a machine with no fl"),
        ("joystick.asm", ("stick", "emulator"), "On emulator it behaves as a machine with no Kem"),
    ],
)
def test_each_example_has_its_cause_named(compared, program, benches, said, presses):
    [found] = compared(*benches, program=EXAMPLES / program, presses=presses).differences
    assert (said in found.message, len(found.causes)) == (True, 1)


@slow
@pytest.mark.parametrize(
    ("benches", "how"),
    [
        (("early", "emulator"), {"presses": "SPACE 20 24"}),
        (("emulator", "early"), {"presses": "SPACE 20 24"}),
        (("emulator", "early"), {"presses": None, "keys": "SPACE"}),
    ],
)
def test_a_reset_on_one_bench_is_a_difference(compared, benches, how):
    [found] = compared(*benches, trap=2, **how).differences
    assert (found.kind, found.causes) == ("reset", ("issue-2",))
    assert found.message.startswith("Only on early does the machine reset.")


@slow
def test_a_reset_on_both_is_none(compared):
    result = compared("early-48k", "early", trap=2, presses="SPACE 20 24")
    assert (result.verdict, result.notes[0][:34]) == ("pass", "Both machines reset, in frame 20. ")


def test_keys_that_the_host_times_cannot_be_followed(compared):
    with pytest.raises(UsageError, match="put them among the presses"):
        compared("early", "emulator", keys="P")


@slow
def test_a_wired_bench_that_hangs_is_followed_to_that_frame(compared):
    [found] = compared("early-lab", "emulator", trap=3).differences
    assert (found.frame in range(40, 44), found.causes) == (True, ("issue-2",))


@slow
@pytest.mark.parametrize("presses", [None, "P 10 40"], ids=["by step", "by frame"])
def test_pixels_that_a_load_lost_on_a_blank_screen_are_left_out(compared, tmp_path, presses):
    program = save_z80(crowded(sums(MAP)), tmp_path / "full.z80")
    result = compared("lab", "emulator", program=program, presses=presses)
    assert result.verdict == "pass"
    assert any(each.cells for each in result.left_out)


def spoil_pictures(monkeypatch, spoil):
    """Spoil the video once the walker is on it, by its red block."""
    draw, last = VirtualCamera._draw, []

    def spoilt(camera, slot):
        image = draw(camera, slot)
        is_walker = camera._rasters[1].display[0x1800] == 0xB9
        last[:] = [*last[-1:], image] if is_walker else []
        return spoil(*last) if len(last) == 2 else image

    monkeypatch.setattr(VirtualCamera, "_draw", spoilt)


def torn(before, now):
    return np.vstack([now[:170], before[170:]])


def blended(before, now):
    return cv2.addWeighted(before, 0.5, now, 0.5, 0)


@slow
@pytest.mark.parametrize(
    ("video", "faults", "spoil"),
    [("hdmi", "frames=0.4", torn), ("composite", None, blended)],
)
def test_bad_video_is_no_difference(compared, monkeypatch, video, faults, spoil):
    spoil_pictures(monkeypatch, spoil)
    assert compared("lab", "emulator", video=video, faults=faults).verdict == "pass"


@slow
def test_video_that_freezes_once_gives_no_verdict(compared, monkeypatch):
    numbers, kept = itertools.count(), []

    def freeze(_, now):
        kept[:] = kept if 10 <= next(numbers) < 80 else [now]
        return kept[0]

    spoil_pictures(monkeypatch, freeze)
    with pytest.raises(BenchFault, match="not so from a new load"):
        compared("lab", "emulator")
