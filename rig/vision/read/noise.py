"""How far each pixel's brightness may be from the truth, given what lies round it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rig.spectrum.cells import CELL, CELL_PIXELS, Cells
from rig.vision.geometry import Floats
from rig.vision.planes import Planes, cell_values, changes_across
from rig.vision.response import NoiseModel

_NO_STEP, _NO_CHANGE = 12.0, 6.0
"""Steps in brightness and colour below these levels may be noise, and so are not counted."""
_RINGING = 0.25
_AROUND = 0.6
_BUSY, _BUSY_NOISE = 70.0, 0.45
"""Where brightness spans this many levels, JPEG adds this share to the noise."""


class Disturbances(NamedTuple):
    """The squared sizes of the things near a pixel that a NoiseModel's shares apply to."""

    across: Floats
    """8 x cells, for each of the left and right edges."""
    down: Floats
    crawl: Floats
    """64 x cells."""
    ripple: Floats
    """One for each cell."""
    detail: Floats
    """The range of brightness in each cell, plus a share of any greater range around it."""

    def weighed(self, shares: Sequence[float]) -> Floats:
        """64 x cells: the variance that they add, given the four shares."""
        across, down, crawl, ripple = (float(share) ** 2 for share in shares)
        total = (crawl * self.crawl + ripple * self.ripple).reshape(CELL, CELL, -1)
        for side, (edge, inner) in enumerate(((0, 1), (-1, -2))):
            total[:, edge] += across * self.across[side]
            total[:, inner] += across / 2 * self.across[side]
            total[edge] += down * self.down[side]
        return total.reshape(CELL_PIXELS, -1)


def variances(planes: Planes, cells: Cells, noise_model: NoiseModel) -> Floats:
    """The variance of each pixel's brightness: 64 x cells, in squared levels."""
    causes = disturbances(planes, cells)
    busy = np.minimum(causes.detail / _BUSY, 1)
    total = causes.weighed(noise_model[1:])
    total += np.square(noise_model.noise * (1 + _BUSY_NOISE * busy * busy))
    return total


def disturbances(planes: Planes, cells: Cells) -> Disturbances:
    around = cell_values(planes.luma, cells, around=2)
    own = around[2:-2, 2:-2]
    lowest, highest = own[1:-1, 1:-1].min(axis=(0, 1)), own[1:-1, 1:-1].max(axis=(0, 1))
    detail = np.ptp(own, axis=(0, 1))
    # Left, right, top and bottom x the further and the nearer strip x 8 x cells.
    sides = (around[2:-2].transpose(1, 0, 2), around[:, 2:-2])
    beside = np.array([strips[::way][:2] for strips in sides for way in (1, -1)])
    # A level that the cell has itself can do no more harm from outside than from within.
    far, near = np.square(beside - np.minimum(np.maximum(beside, lowest), highest)).swapaxes(0, 1)
    # Blur spreads a step over two pixels. Ink that stands a pixel back from the edge only rings.
    steps = np.maximum(near, np.minimum(far, 6 * near + _RINGING**2 * far))
    steps = np.maximum(steps - _NO_STEP**2, 0)
    red, blue = (np.square(changes_across(plane, cells)) for plane in planes[1:])
    crawl = (red + blue).reshape(CELL_PIXELS, -1)
    crawl -= np.minimum(crawl, np.full(len(cells), _NO_CHANGE**2, np.float32))
    stronger = np.ptp(around.reshape(-1, len(cells)), axis=0) - detail
    ripple = np.square(np.maximum(stronger - _NO_STEP, 0))
    return Disturbances(steps[:2], steps[2:], crawl, ripple, detail + _AROUND * stronger)
