"""Takes an input's hum out of its samples, and says where what is left is loud."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rig.wires.boundary import SAMPLE_HZ, Samples

SILENCE = 0.004
"""A level below this, which is -48 dB of full scale, is an input's own noise."""
BLOCK = SAMPLE_HZ // 200
"""The samples in 5 ms."""

_NEARBY_BLOCKS = 2
_SHARE_OF_PEAK = 0.2


def without_hum(samples: Samples) -> Samples:
    """Subtract the mean of the 5 ms around each sample.

    That leaves a tenth of 50 Hz, and little of the thump with which AC coupling follows a note.
    Unlike a steep filter, it does not ring, so the ends of notes stay where they are.
    """
    padded = np.pad(samples, BLOCK // 2, "reflect", reflect_type="odd")
    means = cv2.blur(padded[None], (BLOCK + 1, 1))[0, BLOCK // 2 : -(BLOCK // 2)]
    return np.asarray(samples - means, np.float32)


def level(samples: Samples) -> float:
    """The RMS of the loudest 5 ms."""
    return float(np.sqrt(np.square(_blocks(samples)).mean(axis=1).max()))


def loud_places(samples: Samples) -> NDArray[np.intp]:
    """The samples that stand out from the noise, and are not dwarfed by others near them."""
    sizes = np.abs(_blocks(samples))
    peaks = sliding_window_view(np.pad(sizes.max(axis=1), _NEARBY_BLOCKS), 2 * _NEARBY_BLOCKS + 1)
    least = np.maximum(_SHARE_OF_PEAK * peaks.max(axis=1), 1.5 * SILENCE)
    return np.flatnonzero(sizes > least[:, None])


def _blocks(samples: Samples) -> Samples:
    return np.pad(samples, (0, -len(samples) % BLOCK)).reshape(-1, BLOCK)
