"""Learns a bench's picture from the test card, which must be running."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from rig.bench.video.camera import CalibratedCamera, VideoFault, refuse_no_signal
from rig.bench.video.testcard import LONGEST_LATENCY_S
from rig.screen.screen import Screen
from rig.vision import card
from rig.vision.calibrate.calibration import Calibration
from rig.vision.calibrate.learning import learn_from_card, palette_error
from rig.vision.geometry import Geometry, Sampler
from rig.vision.golden.acuity import measured
from rig.vision.locate.paper import locate
from rig.vision.read.drift import FrameView
from rig.vision.read.reader import read_sampled
from rig.vision.uncalibrated.hues import surrounding_colour
from rig.wires.boundary import Camera, Image

_FIRST_LOOK_S = 0.45
_RETRY_S = 0.4
_DEADLINE_S = LONGEST_LATENCY_S + 2.0
"""A grabber may take a moment to lock on again after the reset."""
_FRAMES = 5
_NOISY_SHARE = 0.2
"""Noise changes most values. An encoder changes a few while it refines a still picture, and then
repeats that."""
_MOST_PALETTE_ERROR = 3.0
_LEAST_COLOUR = 20
"""The range of the colour differences. A dark grabber's is about 100."""


def learn_picture(camera: Camera, loaded_s: float) -> Calibration:
    """Learn all of a calibration but its latency, which is left at 0."""
    frame = camera.frame(loaded_s + _FIRST_LOOK_S)
    while True:
        try:
            geometry = _find_card(frame.image)
            images = [frame.image]
            for _ in range(_FRAMES - 1):
                frame = camera.frame(frame.arrived_s)
                images.append(frame.image)
            return _learn(images, geometry)
        except VideoFault:
            if frame.arrived_s > loaded_s + _DEADLINE_S:
                raise
        frame = camera.frame(frame.arrived_s + _RETRY_S)


def check_legible(screen: Screen, cure: str) -> None:
    legibility = card.legibility(screen)
    if legibility.papers < 0.9 or legibility.characters < 0.9 or legibility.wrong > 0.005:
        raise VideoFault(
            f"The test card cannot be read well enough: {legibility.papers:.0%} of its colours "
            f"and {legibility.characters:.0%} of its characters are right. {cure}"
        )


def check_palette(view: FrameView, cure: str) -> None:
    """Raise VideoFault if the card's colours have changed in a way that cannot be followed."""
    if palette_error(view.planes, view.response) > _MOST_PALETTE_ERROR:
        raise VideoFault(
            "The test card's colours have changed since the bench was calibrated. Check the "
            f"grabber's hue, saturation and gamma. {cure}"
        )


def measure_stored(camera: CalibratedCamera) -> Calibration:
    """Add to a camera's calibration what an older file lacks. The card must be in view."""
    return measured(camera.calibration, [camera.look().frame.image for _ in range(_FRAMES - 1)])


def _find_card(image: Image) -> Geometry:
    refuse_no_signal(image)
    if geometry := locate(image):
        return geometry
    cure = (
        "The whole of the paper, and some border all round it, must be in view and in focus."
        if surrounding_colour(image) is card.BORDER
        else "Its border is not blue: check that the grabber is on this Spectrum, and set to PAL."
    )
    raise VideoFault(f"The test card is running, but cannot be found in the video. {cure}")


def _learn(images: list[Image], geometry: Geometry) -> Calibration:
    if any(image.shape != images[0].shape for image in images):
        raise VideoFault("The video keeps changing its size. Set `width` and `height` for it.")
    height, width = images[0].shape[:2]
    whole = learn_from_card(images[0], geometry, None)
    calibration = Calibration((width, height), *whole, None, _is_noisy(images, geometry), 0.0)
    if (field := _newer_field(images, calibration)) is not None:
        geometry, response = learn_from_card(images[0], geometry, field)
        calibration = replace(calibration, geometry=geometry, response=response, field=field)
    if np.ptp(calibration.response.palette[:, 1:]) < _LEAST_COLOUR:
        raise VideoFault(
            "The video has no colour where the test card should be. Check that the grabber is "
            "on this Spectrum, is set to PAL, and has not frozen."
        )
    # The first may have caught the card half drawn, and only the last is a fair test.
    reader = calibration.reader()
    for image in (images[0], images[-1]):
        check_legible(reader.read(image), "Check the focus and the exposure.")
    return measured(calibration, images[1:])


def _is_noisy(images: list[Image], geometry: Geometry) -> bool:
    """Whether the card's first lines, which never change, differ in every new frame."""
    top, bottom = sorted(geometry.to_picture(np.array([(128.0, 0), (128, 16)]))[:, 1].astype(int))
    lines = slice(max(top, 0), bottom)
    new = [(one, other) for one, other in pairwise(images) if not np.array_equal(one, other)]
    return bool(new) and all(
        np.mean(one[lines] != other[lines]) > _NOISY_SHARE for one, other in new
    )


def _newer_field(images: list[Image], calibration: Calibration) -> int | None:
    """Which lines of a woven frame are the newer, by the frame counts. None if it is not woven."""
    if not calibration.geometry.has_whole_fields:
        return None
    fields = [Sampler(calibration.geometry, field) for field in (0, 1)]
    leads = []
    for image in images:
        even, odd = (card.counters(read_sampled(image, f, calibration.response)) for f in fields)
        if even and odd:
            leads.append((odd.frame - even.frame + 1) % card.COUNTER_WRAP - 1)
    return {-1: 0, 1: 1}.get(round(np.median(leads))) if leads else None
