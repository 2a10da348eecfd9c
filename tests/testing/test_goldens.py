"""Golden screens and fonts, as a test uses them on a bench."""

from pathlib import Path

import cv2
import numpy as np
import pytest

import rig
from rig.screen.font import compose
from rig.screen.layers import screen_of
from rig.spectrum.cells import by_line
from rig.spectrum.display import FLASH, attribute, display_file, shades_of
from rig.testing.golden_updates import GoldenUpdates
from rig.vision.golden.files import read_golden
from tests.support.command import rig as run_rig
from tests.support.scripted import COUNTER
from tests.support.showing import narrow_font, showing
from tests.testing.conftest import judged
from tests.vision import goldens, scenes

TITLE = scenes.panels(np.random.default_rng(3))[0]
CHANGED = goldens.with_a_pixel_changed(TITLE, np.random.default_rng(0))


@pytest.mark.slow
@pytest.mark.parametrize("video", ["hdmi", "composite"])
def test_one_changed_pixel_is_the_programs_fault(opened, tmp_path, video):
    bench, session, _ = opened(video=video)
    bench.load(showing(tmp_path / "title.sna", TITLE))
    bench.shot(tmp_path / "title.scr")
    assert np.array_equal(
        shades_of((tmp_path / "title.scr").read_bytes()) % 8, shades_of(TITLE) % 8
    )
    assert isinstance(bench.expect_screen(tmp_path / "title.scr", timeout_s=0), rig.Screen)
    (tmp_path / "changed.scr").write_bytes(CHANGED)
    with (
        pytest.raises(rig.ScreenMismatch, match="in 1 pixel, in 1 cell") as caught,
        judged(session),
    ):
        bench.expect_screen(tmp_path / "changed.scr", timeout_s=1)
    assert isinstance(caught.value, rig.ProgramFault)
    assert "strict check" in " ".join(caught.value.__notes__)


def test_a_png_of_one_phase_of_flash_is_waited_for(opened, tmp_path):
    bench, _, _ = opened(video="composite")
    bench.load(showing(tmp_path / "a.sna", compose(["Press a key"], attribute(1, 6) | FLASH), 2))
    bench.shot(tmp_path / "a.png")
    # As in an emulator's screenshot, there are now only the pixels.
    cv2.imwrite(str(tmp_path / "a.png"), cv2.imread(str(tmp_path / "a.png")))
    for _ in range(3):
        bench.wait(0.25)
        assert "Press a key" in bench.expect_screen(tmp_path / "a.png", timeout_s=0)


@pytest.mark.slow
def test_a_golden_from_composite_video_states_no_faint_star_wrongly(opened, tmp_path):
    def sky(seed):
        random = np.random.default_rng(seed)
        return display_file(random.random((192, 256)) < 0.002, random.integers(128, size=768))

    updates = GoldenUpdates()
    bench, _, _ = opened(video="composite", updates=updates, blame=False)
    bench.load(showing(tmp_path / "sky.sna", sky(0)))
    bench.expect_screen(tmp_path / "sky.png", timeout_s=0)
    golden = updates.current(tmp_path / "sky.png", read_golden)
    assert (by_line(golden.colours) == shades_of(sky(0)) % 8)[by_line(golden.given)].all()
    # Some stars of this one are read as paper.
    bench.load(showing(tmp_path / "fainter.sna", sky(1)))
    with pytest.raises(rig.BenchFault, match="not clear enough to make"):
        bench.expect_screen(tmp_path / "fainter.png", timeout_s=0)


LOOKS = {
    "steady": attribute(6, 1),
    "inverse": attribute(1, 6),
    "flashing": attribute(6, 1) | FLASH,
    "bright": attribute(6, 1, bright=True),
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("video", "suffix"), [("hdmi", ".png"), ("hdmi", ".scr"), ("composite", ".png")]
)
def test_a_golden_holds_flash_and_bright(opened, tmp_path, video, suffix):
    bench, _, _ = opened(video=video, name="virtual-next")
    programs = {
        name: showing(tmp_path / f"{name}.sna", compose(["PRESS FIRE"], colours))
        for name, colours in LOOKS.items()
    }
    for name, program in programs.items():
        bench.load(program)
        bench.shot(tmp_path / f"{name}{suffix}")
    for name, program in programs.items():
        bench.load(program)
        bench.expect_screen(tmp_path / f"{name}{suffix}", timeout_s=0)
        for other in LOOKS.keys() - {name}:
            with pytest.raises(rig.ScreenMismatch):
                bench.expect_screen(tmp_path / f"{other}{suffix}", timeout_s=0)


def test_video_that_stays_unreadable_is_the_benchs_fault_even_when_updating(opened, tmp_path):
    updates = GoldenUpdates()
    bench, _, camera = opened(updates=updates)
    bench.load(showing(tmp_path / "title.sna", TITLE))
    (tmp_path / "title.scr").write_bytes(TITLE)

    def glare(image):
        spoilt = image.copy()
        spoilt[250:330, 300:400] = (60, 130, 255)
        return spoilt

    camera.change = glare
    for name in ("title.scr", "new.png"):
        with pytest.raises(rig.BenchFault, match="not clear enough"):
            bench.expect_screen(tmp_path / name, timeout_s=0.1)
    assert (updates.written, (tmp_path / "new.png").exists()) == ([], False)


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("video", ["hdmi", "composite"])
def test_updating_warns_of_movement_but_not_of_flash_or_noise(opened, tmp_path, video):
    bench, session, _ = opened(video=video, updates=GoldenUpdates())
    bench.load(COUNTER)
    with pytest.warns(UserWarning, match=r"^1 cell changed .* region \[0, 31, 1, 1\]"):
        bench.expect_screen(tmp_path / "whole.png", timeout_s=0.3)
    bench.expect_screen(tmp_path / "still.png", ignore=[[0, 31, 1, 1]], timeout_s=0)
    session.assign_blame()
    assert [Path(name).name for name in session.goldens_written] == ["whole.png", "still.png"]


@pytest.fixture(scope="module")
def golden_from_a_128(tmp_path_factory):
    path = tmp_path_factory.mktemp("goldens") / "title.png"
    with rig.open_bench("virtual", video="hdmi") as bench:
        bench.load(showing(path.with_suffix(".sna"), TITLE))
        bench.shot(path)
    return path


@pytest.mark.slow
@pytest.mark.parametrize("video", ["hdmi", "composite"])
@pytest.mark.parametrize(
    "name", ["virtual", "virtual-48k", "virtual-divmmc", "virtual-next", "virtual-uno"]
)
def test_a_golden_from_one_bench_holds_on_every_other(opened, golden_from_a_128, name, video):
    bench, _, _ = opened(name=name, video=video)
    bench.load(golden_from_a_128.with_suffix(".sna"))
    screen = bench.expect_screen(golden_from_a_128, timeout_s=1)
    assert not screen.bitmap.differs_from(screen_of(TITLE, None).bitmap).any()


def test_a_font_serves_every_later_look_and_wait(opened, tmp_path):
    bench, _, _ = opened()
    (tmp_path / "six.ch8").write_bytes(narrow_font(6).data)
    bench.load(showing(tmp_path / "a.sna", scenes.printed(["take lamp"], narrow_font(6), 7)))
    with pytest.raises(rig.BenchFault, match="a font that the test has not named"):
        bench.look().find("take lamp")
    bench.use_font(tmp_path / "six.ch8", width=6)
    assert "take lamp" in bench.look()
    assert "take lamp" in bench.wait_for("lamp")


@pytest.mark.parametrize(
    ("afterwards", "kept"),
    [("PRINT AT 0,0;PEEK 23672: GO TO 20", "FIRST"), ('CLS: PRINT "LAST": PAUSE 0', "LAST")],
    ids=["then moving", "then still"],
)
def test_a_new_golden_by_frame_is_the_early_screen_if_the_late_one_moves(
    tmp_path, afterwards, kept
):
    (tmp_path / "game.bas").write_text(f'10 PRINT "FIRST": PAUSE 60\n20 {afterwards}')
    steps = "[wait_for_frame: 20, expect_screen: {file: new.scr, timeout_s: 1}]"
    (tmp_path / "suite.yaml").write_text(
        f"format: 2\ncases: [{{program: game.bas, settle_s: 0, steps: {steps}}}]"
    )
    ran = run_rig("regress", "suite.yaml", "--bench", "emulator", "--update", cwd=tmp_path)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert str(screen_of((tmp_path / "new.scr").read_bytes(), None)) == kept
