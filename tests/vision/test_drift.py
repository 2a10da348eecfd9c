"""Pictures whose place or levels have drifted since they were calibrated."""

import cv2
import numpy as np
import pytest

from rig.screen.font import CHARACTERS, compose, glyphs, rom_font
from rig.screen.screen import UNKNOWN, Colour
from rig.spectrum.display import attribute, display_file
from rig.virtual.video import CHAINS
from rig.vision.read.drift import NO_DRIFT
from rig.vision.read.levels import Levels
from tests.vision import goldens, scenes
from tests.vision.accuracy import Accuracy, layer
from tests.vision.capturing import calibration, capture
from tests.vision.judging import verdict

PANELS, BORDER = scenes.panels(np.random.default_rng(6))
LINES = ["The quick brown fox jumps over"] * 20


def with_levels(gain, lift=0):
    return lambda image: cv2.convertScaleAbs(image, alpha=gain, beta=lift)


def rolled(lines, columns=0):
    return lambda image: np.roll(image, (lines, columns), axis=(0, 1))


@pytest.mark.parametrize(
    ("kind", "drift"),
    [
        ("hdmi", with_levels(0.85)),
        ("hdmi", with_levels(1.07)),
        ("composite", with_levels(1.2, 8)),
        ("camera", with_levels(0.88)),
        ("clean", rolled(1)),
        ("clean", rolled(-2)),
        ("clean", rolled(0, -1)),
        ("composite", rolled(2)),
    ],
)
def test_a_picture_that_has_drifted_is_read_and_compared_as_before(kind, drift):
    chain, known, found = CHAINS[kind](1), calibration(kind), Accuracy()
    images, reader = [drift(capture(chain, PANELS, BORDER)) for _ in range(4)], known.reader()
    frames = [(image, reader.read(image)) for image in images]
    found.add(frames[0][1], PANELS, BORDER)
    assert found.paper.wrong == found.text.wrong == found.bright.wrong == 0
    assert found.text.right > 0.98 * found.text.cells
    assert verdict(PANELS, known, frames) == "pass"
    changed = goldens.with_a_character_changed(PANELS, np.random.default_rng(0))
    assert verdict(changed, known, frames) == "failure"


@pytest.mark.slow
@pytest.mark.parametrize("kind", CHAINS)
def test_a_steady_picture_is_never_followed(kind):
    random, chain, reader = np.random.default_rng(1), CHAINS[kind](1), calibration(kind).reader()
    for scene in [*scenes.SCENES.values()] * 6:
        reader.follow(capture(chain, *scene(random)))
        reader.follow(capture(chain, scenes.noise(random), random.integers(8)))
    assert reader.drift == NO_DRIFT


@pytest.mark.parametrize("kind", ["hdmi", "composite"])
def test_a_program_that_moves_its_text_by_a_pixel_is_not_followed(kind):
    right, moved = (scenes.printed(LINES, rom_font(), attribute(0, 7), left) for left in (0, 1))
    frames = goldens.frames_of(kind, moved, border=Colour.WHITE) * 4
    assert verdict(right, calibration(kind), frames) == "failure"


@pytest.mark.parametrize("kind", ["hdmi", "composite"])
@pytest.mark.parametrize("border", [Colour.BLACK, Colour.RED])
def test_a_screen_that_turns_bright_is_not_taken_for_more_gain(kind, border):
    plain, bright = (compose(LINES, attribute(0, 7, each)) for each in (False, True))
    frames = goldens.frames_of(kind, bright, border=border) * 4
    assert verdict(plain, calibration(kind), frames) != "pass"
    assert verdict(bright, calibration(kind), frames) == "pass"


def test_bright_is_unknown_once_the_gain_has_varied_as_much_and_nothing_shows_it():
    chain, known, louder = CHAINS["clean"](0), calibration("clean"), with_levels(255 / 205)
    reader, display = known.reader(), compose(LINES, attribute(7, 0))
    reader.read(louder(capture(chain, PANELS, BORDER)))
    image = louder(capture(chain, display, Colour.BLACK))
    screen = reader.read(image)
    assert (screen.text[0].rstrip(), set(layer(screen, "bright"))) == (LINES[0], {UNKNOWN})
    assert verdict(display, known, [(image, screen)], drift=reader.drift) == "no verdict"
    less = {"drift": reader.drift, "detail": "characters"}
    assert verdict(display, known, [(image, screen)], **less) == "pass"


def test_letters_that_stay_the_same_spare_the_drift_from_being_measured(monkeypatch):
    chain, reader = CHAINS["hdmi"](0), calibration("hdmi").reader()
    reader.read(capture(chain, compose(LINES[:1], attribute(0, 7)), Colour.RED))
    monkeypatch.delattr(Levels, "following")
    screen = reader.read(
        capture(chain, compose([LINES[0], "", "Next"], attribute(0, 7)), Colour.RED)
    )
    assert screen.text[2].rstrip() == "Next"


def test_lines_that_a_shift_leaves_the_same_do_not_hide_it():
    """Only the two letters change when this picture moves sideways."""
    ink = np.zeros((192, 256), np.bool_)
    ink[0:96:2] = True
    ink[128:136, 8:24] = np.hstack([glyphs()[CHARACTERS.index(each)] for each in "AB"])
    display = display_file(ink, np.full(768, attribute(0, 7)))
    image, reader = (
        capture(CHAINS["clean"](0), display, Colour.WHITE),
        calibration("clean").reader(),
    )
    reader.read(image)
    assert reader.read(rolled(0, -1)(image)).text[16].strip() == "AB"


@pytest.mark.parametrize("seed", [9, 10, 21])
def test_ringing_between_flat_blocks_is_not_taken_for_a_shift(seed):
    display, _ = scenes.blocks(np.random.default_rng(seed))
    reader = calibration("composite").reader()
    reader.follow(capture(CHAINS["composite"](1), display))
    assert reader.drift.shifts == NO_DRIFT.shifts


@pytest.mark.parametrize("kind", ["hdmi", "composite"])
def test_black_dots_on_blue_are_not_taken_for_less_gain(kind):
    chance, chain, reader = np.random.default_rng(0), CHAINS[kind](1), calibration(kind).reader()
    for share in (0.06, 0.1, 0.15, 0.2):
        dots = chance.random((192, 256)) < share
        dots[96:] = False
        attributes = np.full((24, 32), attribute(0, Colour.BLUE), np.uint8)
        attributes[12:] = attribute(0, Colour.RED)
        reader.follow(capture(chain, display_file(dots, attributes), Colour.BLACK))
    assert reader.drift == NO_DRIFT
