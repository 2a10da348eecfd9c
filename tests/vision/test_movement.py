import cv2
import numpy as np
import pytest

from rig.bench.video.camera import CalibratedCamera, NoSignal, PictureMoved
from rig.errors import UsageError
from rig.screen.font import compose, rom_font
from rig.screen.screen import Colour
from rig.spectrum.cells import CELLS, HEIGHT, WIDTH
from rig.spectrum.display import PIXEL_BYTES, attribute, display_file
from rig.virtual.video import CHAINS
from rig.vision.uncalibrated.picture import read_any_picture
from rig.wires.boundary import Frame
from tests.support.no_signal import words
from tests.vision import scenes
from tests.vision.accuracy import Accuracy
from tests.vision.capturing import calibration, capture
from tests.vision.judging import Replay

MOVES = {
    "right": [(1, 0, 5), (0, 1, 0)],
    "up": [(1, 0, 0), (0, 1, -4)],
    "a whole cell down": [(1, 0, 0), (0, 1, 16)],
    "far": [(1, 0, -50), (0, 1, 30)],
    "nearer": [(1.03, 0, -11), (0, 1.03, -9)],
    "turned": cv2.getRotationMatrix2D((360, 288), 1.5, 1),
}


def moved(image, matrix):
    return cv2.warpAffine(
        image, np.array(matrix, float), image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE
    )


@pytest.mark.slow
@pytest.mark.parametrize("kind", CHAINS)
@pytest.mark.parametrize("move", MOVES)
def test_a_picture_that_has_moved_is_refused(kind, move):
    random, chain = np.random.default_rng(4), CHAINS[kind](1)
    for scene in (scenes.listing, scenes.panels, scenes.blocks):
        image = moved(capture(chain, *scene(random)), MOVES[move])
        with pytest.raises(UsageError, match="has moved"):
            read_any_picture(image, calibration=calibration(kind))


@pytest.mark.parametrize("kind", CHAINS)
def test_where_the_paper_has_no_edge_the_text_shows_the_move(kind):
    image = capture(CHAINS[kind](1), *scenes.borderless(np.random.default_rng(0)))
    with pytest.raises(UsageError, match="has moved"):
        read_any_picture(moved(image, MOVES["right"]), calibration=calibration(kind))


@pytest.mark.slow
@pytest.mark.parametrize("kind", CHAINS)
def test_no_screen_that_stays_put_is_taken_to_have_moved(kind):
    random, chain, found = np.random.default_rng(1), CHAINS[kind](1), Accuracy()
    for scene in [*scenes.SCENES.values()] * 3:
        display, border = scene(random)
        reading = read_any_picture(capture(chain, display, border), calibration=calibration(kind))
        found.add(reading.screen, display, border)
    assert found.paper.right > 0.98 * found.paper.cells


@pytest.mark.parametrize("kind", CHAINS)
@pytest.mark.parametrize("step_px", [(0.5, 0), (1, 1), (-1.5, 0), (0, -2), (2.5, 0)])
def test_a_slight_move_is_noticed_or_does_no_harm(kind, step_px):
    display, border = scenes.panels(np.random.default_rng(6))
    image = moved(capture(CHAINS[kind](1), display, border), np.column_stack([np.eye(2), step_px]))
    found, refusal = Accuracy(), "has moved"
    try:
        found.add(read_any_picture(image, calibration=calibration(kind)).screen, display, border)
    except UsageError as error:
        refusal = str(error)
    assert "has moved" in refusal
    assert found.paper.wrong == found.text.wrong == 0


def test_a_picture_of_another_size_is_refused():
    with pytest.raises(UsageError, match="is 640x480, but the calibration is for 720x576"):
        read_any_picture(np.zeros((480, 640, 3), np.uint8), calibration=calibration("hdmi"))


def sighted(kind, image):
    class Still:
        def frame(self, after_s):
            return Frame(image, 0.0)

    return CalibratedCamera(Still(), calibration(kind)).look()


@pytest.mark.slow
@pytest.mark.parametrize("kind", CHAINS)
def test_no_pattern_is_taken_for_a_move(kind):
    random, chain = np.random.default_rng(2), CHAINS[kind](1)
    tiles = [np.full(8, byte) for byte in (0x38, 0x02, 0x55, 0x80, 0x01, 0xF0)]
    tiles += [np.tile(random.integers(256, size=size), 8 // size) for size in (2, 4, 8) * 10]
    for tile in tiles:
        ink = np.tile(np.unpackbits(tile.astype(np.uint8)[:, None], axis=1), (24, 32))
        display = display_file(ink > 0, np.full(CELLS, random.integers(128)))
        assert sighted(kind, capture(chain, display, random.integers(8))).fault is None, tile


@pytest.mark.parametrize("kind", CHAINS)
def test_text_off_the_grid_is_no_fault_and_in_doubt_only_where_no_edge_shows(kind):
    lines = ["the quick brown fox jumps over"] * (HEIGHT // 8)
    display = scenes.printed(lines, rom_font(), attribute(0, 6), left=WIDTH // 80)
    for border, doubtful in ((Colour.BLUE, False), (Colour.YELLOW, True)):
        sighting = sighted(kind, capture(CHAINS[kind](1), display, border))
        assert (sighting.fault, sighting.doubtful) == (None, doubtful)


@pytest.mark.parametrize("kind", CHAINS)
def test_a_machine_that_is_starting_up_is_neither_moved_nor_without_signal(kind):
    memory_test, cleared = bytes([2]) * (PIXEL_BYTES + CELLS), compose([], attribute(0, 7))
    turning_white = np.where(np.arange(288) < 130, Colour.BLUE, Colour.WHITE)
    for display in (memory_test, bytes(len(cleared)), cleared):
        for border in (Colour.WHITE, turning_white):
            sighting = sighted(kind, capture(CHAINS[kind](1), display, border))
            assert (sighting.fault, sighting.doubtful) == (None, False)


def test_white_sprites_between_pixels_are_a_moved_picture_and_no_grabbers_words():
    def fault_in(image):
        return CalibratedCamera(Replay([Frame(image, 1.0)]), calibration("hdmi")).look().fault

    ink = np.zeros((HEIGHT, WIDTH), bool)
    ink[40:56, 60:76] = ink[120:136, 170:186] = np.random.default_rng(0).random((16, 16)) < 0.5
    image = capture(CHAINS["hdmi"](0), display_file(ink, [7] * CELLS), Colour.BLACK)
    assert fault_in(image) is None
    assert isinstance(fault_in(np.roll(image, 1, axis=1)), PictureMoved)
    assert isinstance(fault_in(words(576, 720)), NoSignal)
