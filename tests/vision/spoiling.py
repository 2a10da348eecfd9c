"""What may befall a capture on its way to the reader."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np


@dataclass(frozen=True)
class Spoiling:
    change: Callable = lambda image: image
    zoom: tuple[float, float] = (1, 1)
    crop: tuple[float, float, float, float] = (0, 0, 0, 0)
    """The share of the left, top, right and bottom borders that is cut off."""

    def apply(self, image, corners):
        """The spoilt picture, and where the corners now are."""
        size = np.array(image.shape[1::-1])
        start = (corners.min(axis=0) * self.crop[:2]).astype(int)
        end = size - ((size - corners.max(axis=0)) * self.crop[2:]).astype(int)
        image = image[start[1] : end[1], start[0] : end[0]]
        new_size = ((end - start) * self.zoom).round().astype(int)
        method = cv2.INTER_AREA if max(self.zoom) < 1 else cv2.INTER_CUBIC
        image = cv2.resize(image, new_size, interpolation=method)
        return self.change(image), (corners - start) * new_size / (end - start)


def _jpeg(quality):
    def change(image):
        _, data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])
        return cv2.imdecode(data, cv2.IMREAD_COLOR)

    return change


def _levels(gain, offset=0):
    return lambda image: (image * float(gain) + offset).clip(0, 255).round().astype(np.uint8)


SPOILINGS = {
    "smaller": Spoiling(zoom=(0.8, 0.8)),
    "larger": Spoiling(zoom=(1.5, 1.5)),
    "stretched": Spoiling(zoom=(1.33, 0.93)),
    "cropped": Spoiling(crop=(0.6, 0.6, 0.6, 0.6)),
    "cropped unevenly": Spoiling(crop=(0.7, 0.1, 0.2, 0.7)),
    "JPEG 80": Spoiling(_jpeg(80), crop=(0.04, 0.05, 0, 0)),
    "JPEG 55": Spoiling(_jpeg(55), crop=(0.07, 0.02, 0, 0)),
    "darker": Spoiling(_levels(0.8)),
    "lighter": Spoiling(_levels(1.2)),
    "limited range": Spoiling(_levels(219 / 255, 16)),
    "all at once": Spoiling(
        lambda image: _jpeg(85)(_levels(0.9, 6)(image)), (1.13, 1.13), (0.3, 0.5, 0.4, 0.2)
    ),
}
