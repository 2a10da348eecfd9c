"""Captures from real machines, as they are and spoilt. Every expected value is model-labelled."""

import cv2
import numpy as np
import pytest

from rig.errors import UsageError
from rig.vision.uncalibrated.picture import read_any_picture
from tests.vision.real_pictures import CORNER_TOLERANCE_PX, EXPECTED, corners_of, differences
from tests.vision.spoiling import SPOILINGS

_MOST_UNKNOWN_IF_SPOILT = 3
_NO_EDGES = ("grab-no-edge.jpg", "photo-48k-plus.jpg")


@pytest.mark.slow
@pytest.mark.parametrize("name", EXPECTED)
def test_spoiling_a_picture_brings_no_wrong_value(pictures, name):
    image, expected = cv2.imread(str(pictures / name)), EXPECTED[name]
    corners = read_any_picture(image, expected.corners).corners
    # The large pictures take longest, so they get only the harshest.
    chosen = SPOILINGS if name.startswith("grab") else ("smaller", "JPEG 55", "all at once")
    for how in chosen:
        spoilt, moved = SPOILINGS[how].apply(image, corners)
        reading = read_any_picture(spoilt, moved.tolist() if expected.corners else None)
        wrong, unknown = differences(reading.screen.to_json(), expected)
        assert wrong == [], how
        assert len(unknown) <= _MOST_UNKNOWN_IF_SPOILT, how
        assert np.abs(reading.corners - moved).max() < 2 * reading.geometry.scale, how


@pytest.mark.slow
@pytest.mark.parametrize("name", EXPECTED)
def test_every_expected_value_is_read(pictures, name):
    expected = EXPECTED[name]
    reading = read_any_picture(cv2.imread(str(pictures / name)), expected.corners)
    assert differences(reading.screen.to_json(), expected) == ([], [])
    if expected.box:
        assert np.abs(reading.corners - corners_of(expected.box)).max() <= CORNER_TOLERANCE_PX


@pytest.mark.parametrize("name", _NO_EDGES)
@pytest.mark.parametrize("how", ["smaller", "cropped", "JPEG 55", "darker"])
def test_a_picture_with_no_edges_is_refused_however_it_is_spoilt(pictures, name, how):
    image = cv2.imread(str(pictures / name))
    spoilt, _ = SPOILINGS[how].apply(image, corners_of((30, 40, 650, 500)))
    with pytest.raises(UsageError, match="edges of the paper cannot be found"):
        read_any_picture(spoilt)


def test_bold_text_on_a_red_band_does_not_take_the_paper_above_and_below_it(pictures):
    screen = read_any_picture(cv2.imread(str(pictures / "grab-white-on-red-2015.jpg"))).screen
    assert set(screen.paper[11][:16]) <= {"2", "?"}


def test_a_bright_colour_that_shows_only_behind_text_is_named(pictures):
    screen = read_any_picture(cv2.imread(str(pictures / "next-z80nc2.jpg"))).screen
    assert [screen.cell(row, 27) for row in (1, 2)] == [("Q", 7, 0, True), ("W", 5, 0, True)]


def test_white_under_a_colour_cast_is_not_named_blue(pictures):
    corners = ((199, 161), (807, 168), (791, 499), (213, 498))
    screen = read_any_picture(cv2.imread(str(pictures / "photo-blue-cast.jpg")), corners).screen
    assert "POKE 32768,62" in screen
    assert (screen.border, set("".join(screen.paper))) == (None, {"?"})


def test_a_grid_that_leaves_out_a_row_of_the_paper_is_refused(pictures):
    with pytest.raises(UsageError, match="--corners"):
        read_any_picture(cv2.imread(str(pictures / "photo-next-skewed.jpg")))


def test_a_dotted_grid_in_a_photograph_gives_no_characters_and_hardly_a_blank(pictures):
    corners = ((83, 63), (1190, 73), (1237, 718), (56, 747))
    screen = read_any_picture(cv2.imread(str(pictures / "photo-next-skewed.jpg")), corners).screen
    assert "For details" in screen.text[22]
    assert "_" not in str(screen)
    dotted = "".join(line[:16] for line in screen.text[:16])
    # Two cells are dark green, on which the dots are as faint as a leak from the next cell.
    assert set(dotted) <= {" ", "\ufffd"}
    assert dotted.count(" ") <= 2
