"""What grabbers show when the video cable is out."""

import cv2
import numpy as np

from rig.wires.boundary import Frame

_BARS = [(1, 1, 1), (0, 1, 1), (1, 1, 0), (0, 1, 0), (1, 0, 1), (0, 0, 1), (1, 0, 0), (0, 0, 0)]


def _bars(height, width):
    line = np.array(_BARS, np.uint8)[np.arange(width) * len(_BARS) // width] * 191
    return np.tile(line, (height, 1, 1))


def words(height, width):
    image = np.zeros((height, width, 3), np.uint8)
    place = (width // 3, height // 2)
    return cv2.putText(image, "NO SIGNAL", place, cv2.FONT_HERSHEY_SIMPLEX, 1.4, (255,) * 3, 2)


def without_colour(image):
    return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)


NO_SIGNAL = {
    "black": lambda height, width: np.full((height, width, 3), 7, np.uint8),
    "blue": lambda height, width: np.full((height, width, 3), (230, 10, 10), np.uint8),
    "colour bars": _bars,
}


class Unplugged:
    """A Camera that shows a no-signal picture whenever `is_out()`."""

    def __init__(self, camera, picture, is_out=lambda: True):
        self._camera = camera
        self._picture = NO_SIGNAL[picture]
        self._is_out = is_out
        self._image = None

    def frame(self, after_s):
        return self._seen(self._camera.frame(after_s))

    def frames(self, after_s, until_s):
        return map(self._seen, self._camera.frames(after_s, until_s))

    def keeping(self, seconds):
        return self._camera.keeping(seconds)

    def close(self):
        self._camera.close()

    def _seen(self, frame):
        if not self._is_out():
            return frame
        if self._image is None:
            self._image = self._picture(*frame.image.shape[:2])
        return Frame(self._image, frame.arrived_s)
