"""Golden screens of programs that race the beam, as a test uses them."""

from contextlib import contextmanager
from pathlib import Path

import pytest

import rig
from rig.bench.choice import BenchChoice
from rig.bench.opening import acquire_bench
from rig.testing.golden_updates import GoldenUpdates
from rig.userfiles.pictures import read_png
from rig.workbench import Workbench
from tests.testing.conftest import judged, session_on

PROGRAMS = Path(__file__).parents[1] / "support" / "programs"
STRIPES, BANDS = PROGRAMS / "multicolour.asm", PROGRAMS / "border-bands.asm"


@contextmanager
def running(program, name="emulator", video=None, updating=False):
    with acquire_bench(BenchChoice(name, video=video)) as opened:
        updates = GoldenUpdates() if updating else None
        session = session_on(opened, updates=updates, blame=False)
        with judged(session):
            bench = Workbench(session)
            bench.load(program)
            bench.wait(0.1)
            yield bench


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A folder with a golden of each program, and a wrong build of each."""
    folder = tmp_path_factory.mktemp("goldens")
    for program, name, border in ((STRIPES, "stripes.png", False), (BANDS, "bands.png", True)):
        with running(program, updating=True) as bench:
            bench.expect_screen(folder / name, timeout_s=0, border=border)
    (folder / "stripes.asm").write_text(STRIPES.read_text().replace("equ 8", "equ 24"))
    (folder / "bands.asm").write_text(BANDS.read_text().replace("bc,300", "bc,301"))
    return folder


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(("name", "video"), [("emulator", None), slow("virtual", "hdmi")])
def test_stripes_pass_and_other_stripes_fail(made, name, video):
    with running(STRIPES, name, video) as bench:
        assert len(set(bench.expect_screen(made / "stripes.png").pixels[96:104, 128])) > 2
        bench.load(made / "stripes.asm")
        with pytest.raises(rig.ScreenMismatch, match=r"1 cell at \(row, column\) \(12, 16\)"):
            bench.expect_screen(made / "stripes.png", timeout_s=0)


@pytest.mark.slow
def test_video_that_cannot_show_stripes_neither_compares_nor_writes_them(made, tmp_path):
    with running(STRIPES, "virtual", "composite", updating=True) as bench:
        with pytest.raises(rig.BenchFault, match="cannot show the multicolour"):
            bench.expect_screen(made / "stripes.png", timeout_s=0)
        with pytest.raises(rig.BenchFault, match="Multicolour needs digital video"):
            bench.expect_screen(tmp_path / "new.png", timeout_s=0)


@pytest.mark.parametrize(("name", "video"), [("emulator", None), slow("virtual", "composite")])
def test_the_border_counts_only_if_it_is_asked_for(made, name, video):
    with running(BANDS, name, video) as bench:
        bench.expect_screen(made / "bands.png", border=True)
        bench.load(made / "bands.asm")
        bench.expect_screen(made / "bands.png")
        with pytest.raises(rig.ScreenMismatch, match="lines of the border, from y = "):
            bench.expect_screen(made / "bands.png", border=True, timeout_s=0)


def test_a_scr_neither_takes_stripes_nor_passes_them(tmp_path):
    scr = tmp_path / "a.scr"
    with running(STRIPES, updating=True) as bench:
        for write in (bench.shot, lambda file: bench.expect_screen(file, timeout_s=0)):
            with pytest.raises(rig.UsageError, match=r"Use a \.png"):
                write(scr)
        assert not scr.exists()
        bench.expect_screen(scr, ignore=[(12, 16, 1, 1)], timeout_s=0)
    with running(STRIPES) as bench, pytest.raises(rig.ScreenMismatch, match=r"only a \.png"):
        bench.expect_screen(scr, timeout_s=0)


def test_a_border_needs_a_png_that_has_one_and_updating_gives_it_one(tmp_path):
    with running(BANDS) as bench:
        bench.shot(png := tmp_path / "a.png")
        with pytest.raises(rig.UsageError, match=r"no border to compare\. Run with --rig-update"):
            bench.expect_screen(png, border=True)
        with pytest.raises(rig.UsageError, match=r"A \.scr has no border"):
            bench.expect_screen(tmp_path / "a.scr", border=True)
    with running(BANDS, updating=True) as bench:
        bench.expect_screen(png, border=True, timeout_s=0)
    assert read_png(png).shape[:2] == (288, 352)


def test_updating_warns_of_a_border_that_changes(tmp_path):
    (program := tmp_path / "a.asm").write_text("start: halt\n inc a\n out (254),a\n jr start\n")
    with (
        running(program, updating=True) as bench,
        pytest.warns(UserWarning, match="The border changed"),
    ):
        bench.expect_screen(tmp_path / "a.png", border=True, timeout_s=0)
