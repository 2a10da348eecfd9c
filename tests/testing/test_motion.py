"""`expect_motion` checks a sprite that never rests."""

import numpy as np
import pytest

import rig
from rig.errors import UsageError
from rig.screen.layers import screen_of_picture
from rig.spectrum.cells import CELLS
from rig.spectrum.display import BORDER_PX
from rig.testing.steps import motion
from rig.userfiles.pictures import read_png, write_png
from rig.vision.golden.motion import Motion, read_motion, write_motion

CRAWLER = """
; A dash of SHAPE crawls along the top line, by STEP cells every third frame.
        org 32768
start:  ld hl,22528
        ld de,22529
        ld bc,767
        ld (hl),ATTR
        ldir
        ld hl,16384
crawl:  ld (hl),SHAPE
        halt
        halt
        halt
        ld (hl),0
        ld a,l
        add a,STEP
        and 31
        ld l,a
        jr crawl
"""
RIGHT = {"SHAPE": 255, "STEP": 1, "ATTR": 56}
EVERY_CELL = np.ones(CELLS, bool)


def dash_in(column):
    picture = np.full((192, 256), 7, np.int8)
    picture[0, 8 * column : 8 * column + 8] = 0
    return picture


@pytest.fixture
def check(tmp_path):
    (source := tmp_path / "crawler.asm").write_text(CRAWLER)
    write_motion(file := tmp_path / "crawl.png", Motion.of(map(dash_in, range(6, 16)), EVERY_CELL))

    def check(bench, ignore=(), **changes):
        bench.load(source, defines=RIGHT | changes)
        bench.wait_for_frame(12)
        bench.expect_motion(file, ignore)

    return check


@pytest.mark.parametrize(
    "change", [{"SHAPE": 0}, {"SHAPE": 254}, {"STEP": 0}, {"STEP": 2}, {"ATTR": 56 + 64}]
)
def test_a_sprite_that_is_gone_misdrawn_stuck_too_fast_or_bright_fails(check, change):
    with rig.open_bench("emulator") as bench:
        check(bench)
        with pytest.raises(rig.ScreenMismatch, match=r"saw [05] of the 10 frames"):
            check(bench, **change)


@pytest.mark.slow
@pytest.mark.parametrize("video", ["hdmi", "composite"])
def test_video_sees_it_too_and_the_reference_bears_out_a_failure(check, calibrated, video):
    with rig.open_bench("virtual", video=video, blame=False) as bench:
        check(bench)
        for change in ({"SHAPE": 254}, {"ATTR": 56 + 64}):
            with pytest.raises(rig.ScreenMismatch, match=r"saw 0 of .*reference machine does not"):
                check(bench, **change)
        with pytest.raises(rig.BenchFault, match=r"Saw 2 of .*reference machine does not"):
            check(bench, STEP=2)


@pytest.mark.slow
def test_blurred_video_never_passes_on_the_references_word(check, calibrated, monkeypatch):
    monkeypatch.setattr(motion._VideoTally, "add_seen", lambda _tally, _seen: 0)
    with (
        rig.open_bench("virtual", video="composite", blame=False) as bench,
        pytest.raises(rig.BenchFault, match="missed or blurred"),
    ):
        check(bench)


def test_bright_counts_only_in_a_file_of_the_rigs(tmp_path):
    bright = Motion.of((dash_in(column) + 8 for column in (0, 1)), EVERY_CELL)
    write_motion(file := tmp_path / "bright.png", bright)
    assert np.unique(read_motion(file, EVERY_CELL).frames).tolist() == [0, 15]
    write_png(file, read_png(file), {})
    number, wrong = read_motion(file, EVERY_CELL).nearest(dash_in(1))
    assert (number, wrong.sum()) == (1, 0)


def test_a_motion_that_any_screen_would_match_is_refused(check):
    with rig.open_bench("emulator") as bench, pytest.raises(UsageError, match="Nothing moves"):
        check(bench, ignore=[(0, 0, 1, 32)])


@pytest.mark.parametrize(
    ("height", "chunk", "said"),
    [(200, {}, "one below another"), (384, {"spectrum-rig-motion": "2"}, "Upgrade")],
)
def test_a_file_that_is_no_motion_is_refused(tmp_path, height, chunk, said):
    write_png(file := tmp_path / "odd.png", np.full((height, 256, 4), 255, np.uint8), chunk)
    with pytest.raises(UsageError, match=said):
        read_motion(file, EVERY_CELL)


def test_a_cell_with_flash_in_any_frame_is_left_out():
    def bitmap(column, flashing_column=None):
        shades = np.pad(dash_in(column), BORDER_PX).astype(np.uint8)
        flashed = shades.copy()
        if flashing_column is not None:
            flashed[BORDER_PX, BORDER_PX + 8 * flashing_column] ^= 7
        return screen_of_picture(shades, flashed).bitmap

    made = Motion.without_flash([bitmap(1), bitmap(2, flashing_column=2), bitmap(3)], EVERY_CELL)
    assert np.flatnonzero(made.moving).tolist() == [1, 3]
