"""The video of a whole virtual bench, with mishaps between its camera and the host."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from rig.bench.video.camera import PictureMoved, VideoFault
from rig.bench.video.testcard import card_snapshot
from rig.drivers.keyboard import Stroke
from rig.screen.screen import UNKNOWN_SHAPE, Colour
from rig.spectrum.keys import Key
from rig.virtual.video import CHAINS
from rig.vision import card
from rig.vision.read.reader import NOTHING
from tests.support.benches import virtual_bench
from tests.support.builds import program
from tests.support.no_signal import NO_SIGNAL, without_colour, words
from tests.support.tampering import queueing, tampered_bench
from tests.vision.capturing import calibration


def watch(bench, seconds):
    until_s = bench.clock.now_s() + seconds
    screens = []
    while bench.clock.now_s() < until_s:
        screens.append(bench.video.look().screen)
    return screens


def shifted(image):
    return np.roll(image, (5, 7), axis=(0, 1))


@pytest.mark.slow
@pytest.mark.parametrize("video", CHAINS)
def test_a_bench_calibrates_itself_on_first_use(video):
    with virtual_bench(video=video, calibrated=False) as rigged:
        bench, camera = rigged.bench, rigged.far.camera
        assert bench.video.calibration is None
        assert card.is_card(bench.video.look().screen)
        found = bench.video.calibration
        assert np.abs(found.corners - calibration(video).corners).max() < 0.3
        assert (found.field, found.noisy) == (calibration(video).field, camera.chain.takes > 1)
        # It counts from the start of a frame, and allows for the worst phase of the two clocks.
        assert 0.02 <= found.latency_s - camera.latency_s <= 0.06
        for key in (Key.A, Key.M, Key.N7):
            up_s = bench.press([Stroke((key,), 30, 0)])
            sighting = bench.video.look(up_s)
            assert key in card.keys_seen(sighting.screen)
            assert sighting.shown_s >= up_s


@pytest.mark.slow
def test_a_picture_that_moves_is_never_read_and_soon_reported():
    with tampered_bench() as (bench, tampered):
        bench.video.check([Key.Q])
        tampered.change = shifted
        assert set(watch(bench, 0.3)) == {NOTHING}
        tampered.change = lambda image: image
        assert card.is_card(watch(bench, 0.1)[-1])
        tampered.change = shifted
        with pytest.raises(PictureMoved, match=r"has moved since .* run `rig calibrate`"):
            watch(bench, 0.7)


def test_a_change_of_size_is_reported():
    with tampered_bench() as (bench, tampered):
        bench.clock.sleep(2)
        tampered.change = lambda image: cv2.resize(image, (640, 480))
        with pytest.raises(PictureMoved, match="from 720x576 to 640x480"):
            watch(bench, 0.7)


@pytest.mark.slow
@pytest.mark.parametrize("picture", [*NO_SIGNAL.values(), words])
def test_no_signal_is_a_fault_or_in_doubt_and_fails_a_load(picture):
    with tampered_bench(name="virtual-next") as (bench, tampered):
        tampered.change = lambda image: picture(576, 720)
        sighting = bench.video.look()
        assert sighting.doubtful or (sighting.fault and sighting.screen == NOTHING)
        with pytest.raises(VideoFault, match="signal"):
            bench.load(card_snapshot())


@pytest.mark.slow
@pytest.mark.parametrize("video", CHAINS)
def test_lost_colour_is_a_fault_and_a_black_and_white_screen_is_not(video):
    with tampered_bench(video, name="virtual-next") as (bench, tampered):
        bench.load(program("key-border.asm"))
        assert bench.video.look(bench.clock.now_s()).fault is None
        up_s = bench.press([Stroke((Key.N2,))])
        assert bench.video.look(up_s).screen.border is Colour.RED
        tampered.change = without_colour
        assert "lost its colour" in str(bench.video.look().fault)
        with pytest.raises(VideoFault, match="lost its colour"):
            bench.load(card_snapshot())


@pytest.mark.slow
@pytest.mark.parametrize("video", CHAINS)
def test_graphics_on_black_are_read_like_any_other(video):
    with tampered_bench(video, name="virtual-next") as (bench, _):
        bench.load(program("graphics-on-black.asm"))
        screen = bench.video.look(bench.clock.now_s() + 0.1).screen
    assert (screen.border, set("".join(screen.paper[9:]))) == (Colour.BLACK, {"0"})
    assert set("".join(screen.text[:8])) == {UNKNOWN_SHAPE}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["virtual-next", "virtual-divmmc"])
def test_a_load_finds_video_that_has_begun_to_queue(name):
    with tampered_bench(name=name) as (bench, tampered):
        bench.load(card_snapshot())
        tampered.change = queueing(4)
        with pytest.raises(VideoFault, match="later than when the bench was calibrated"):
            bench.load(card_snapshot())


def test_a_load_finds_video_that_is_four_frames_later():
    with virtual_bench("virtual-next") as rigged:
        rigged.far.camera.latency_s += 4 / 60
        with pytest.raises(VideoFault, match="later than when the bench was calibrated"):
            rigged.bench.load(card_snapshot())


@pytest.mark.slow
@pytest.mark.parametrize("name", ["virtual-48k", "virtual-uno"])
def test_the_check_counts_each_lost_and_each_doubled_press(name, monkeypatch):
    """As many are doubled as are lost, which a plain count would miss."""
    with virtual_bench(name) as rigged:
        bench, press = rigged.bench, rigged.bench.keyboard.press
        assert bench.video.check([Key.Q, Key.SYMBOL]).total == (600, 0, 0)

        def press_badly(strokes):
            if len(strokes) > 100:
                bounce = replace(strokes[0], hold_ms=5, gap_ms=5)
                strokes = [bounce, bounce, *strokes[2:]]
            return press(strokes)

        monkeypatch.setattr(bench.keyboard, "press", press_badly)
        assert bench.video.check([Key.Q, Key.SYMBOL]).keys[Key.Q] == (300, 2, 2)


def test_noisy_video_that_stands_still_is_frozen():
    with tampered_bench("composite") as (bench, tampered):
        bench.clock.sleep(2)
        stuck = bench.video.look().frame.image
        tampered.change = lambda image: stuck
        with pytest.raises(VideoFault, match="frozen"):
            bench.video.look()


@pytest.mark.slow
def test_the_check_finds_video_that_has_become_later():
    with virtual_bench() as rigged:
        rigged.far.camera.latency_s += 0.15
        with pytest.raises(VideoFault, match=r"is 2\d\d ms late, and was at most 1\d\d ms"):
            rigged.bench.video.check([Key.Q])


@pytest.mark.slow
def test_calibrating_again_cures_a_picture_that_moved_between_runs(tmp_path):
    with tampered_bench() as (bench, tampered):
        tampered.change = shifted
        with pytest.raises(PictureMoved):
            bench.video.check()
        bench.video.calibration_path = tmp_path / "lab.json"
        found = bench.video.calibrate()
        assert np.abs(found.corners - calibration("hdmi").corners - (7, 5)).max() < 0.3
        bench.video.check([Key.Q])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda image: image * 0, "shows only black: the grabber has no signal"),
        (lambda image: image[:, 200:].copy(), "cannot be found in the video"),
        (lambda image: cv2.blur(image, (13, 13)), "focus"),
        (lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)[..., None].repeat(3, 2), "PAL"),
    ],
    ids=["no signal", "cut off", "out of focus", "no colour"],
)
def test_a_picture_that_cannot_be_calibrated_says_why(change, cause):
    with tampered_bench(calibrated=False) as (bench, tampered):
        tampered.change = change
        with pytest.raises(VideoFault, match=cause):
            bench.video.prepare()
        assert bench.video.calibration is None


@pytest.mark.slow
def test_calibrating_copes_with_lost_frames_and_keys():
    faults = "frames=0.2,keys=0.2"
    with virtual_bench(video="composite", faults=faults, seed=3, calibrated=False) as rigged:
        rigged.bench.video.prepare()
        assert 0.14 <= rigged.bench.video.calibration.latency_s <= 0.3
        assert rigged.bench.video.calibration.field == 1
