import cv2
import numpy as np
import pytest

from rig.errors import UsageError
from rig.virtual.video import CHAINS
from rig.vision.uncalibrated.picture import read_any_picture
from tests.vision import scenes
from tests.vision.accuracy import Accuracy
from tests.vision.filming import calibration, film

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
        image = moved(film(chain, *scene(random)), MOVES[move])
        with pytest.raises(UsageError, match="has moved"):
            read_any_picture(image, calibration=calibration(kind))


@pytest.mark.parametrize("kind", CHAINS)
def test_where_the_paper_has_no_edge_the_text_shows_the_move(kind):
    image = film(CHAINS[kind](1), *scenes.borderless(np.random.default_rng(0)))
    with pytest.raises(UsageError, match="has moved"):
        read_any_picture(moved(image, MOVES["right"]), calibration=calibration(kind))


@pytest.mark.slow
@pytest.mark.parametrize("kind", CHAINS)
def test_no_screen_that_stays_put_is_taken_to_have_moved(kind):
    random, chain, found = np.random.default_rng(1), CHAINS[kind](1), Accuracy()
    for scene in [*scenes.SCENES.values()] * 3:
        display, border = scene(random)
        reading = read_any_picture(film(chain, display, border), calibration=calibration(kind))
        found.add(reading.screen, display, border)
    assert found.paper.right > 0.98 * found.paper.cells


@pytest.mark.parametrize("kind", CHAINS)
@pytest.mark.parametrize("step_px", [(0.5, 0), (1, 1), (-1.5, 0), (0, -2), (2.5, 0)])
def test_a_slight_move_is_noticed_or_does_no_harm(kind, step_px):
    display, border = scenes.panels(np.random.default_rng(6))
    image = moved(film(CHAINS[kind](1), display, border), np.column_stack([np.eye(2), step_px]))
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
