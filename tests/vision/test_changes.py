"""Which cells must be read again."""

import numpy as np

from rig.spectrum.cells import CELL, HEIGHT, WIDTH, cells_with
from rig.vision.geometry import MARGIN, PAPER
from rig.vision.read.changes import RecentFrames

SHAPE = (HEIGHT + 2 * MARGIN, WIDTH + 2 * MARGIN, 3)


def cells_near(line, column, across):
    near = np.zeros(SHAPE[:2], np.bool_)
    near[max(line - 4, 0) : line + 5, max(column - across, 0) : column + across + 1] = True
    return set(np.flatnonzero(cells_with(near[PAPER])).tolist())


def test_one_level_of_one_sample_touches_just_the_cells_within_its_reach():
    random, recent = np.random.default_rng(0), RecentFrames()
    recent.add(np.zeros(SHAPE, np.uint8), None)
    for line, column, channel in random.integers(SHAPE, size=(300, 3)):
        samples = np.zeros(SHAPE, np.uint8)
        samples[line, column, channel] = 1
        touched = set(recent.likest(samples)[1].tolist())
        assert cells_near(line, column, 5) <= touched <= cells_near(line, column, 6)


def test_a_picture_that_comes_back_is_compared_with_itself():
    recent, pictures = RecentFrames(), np.zeros((2, *SHAPE), np.uint8)
    pictures[1, : 4 * CELL] = 200
    for number, picture in enumerate(pictures):
        recent.add(picture, number)
    number, touched = recent.likest(pictures[0])
    assert (number, len(touched)) == (0, 0)
