"""The rate at which things move, on screens that are drawn frame by frame."""

from dataclasses import replace

import numpy as np
import pytest

from rig.bench.motion import UpdateFinder
from rig.bench.update_rate import UpdateRate
from rig.errors import MissingAbility
from rig.screen.bitmap import Bitmap
from rig.screen.font import compose
from rig.screen.screen import Colour, Screen
from rig.spectrum.cells import by_cell
from rig.spectrum.display import shades_of

SHIP = np.unpackbits(np.uint8([0x10, 0x54, 0x38, 0xFE, 0x38, 0x54, 0x10, 0x28])).reshape(8, 8) > 0
BLOCK, PADDLE, DOT = (np.ones(shape, bool) for shape in ((8, 8), (40, 8), (1, 1)))
BAR = np.ones((8, 4), bool)
NOISE = np.random.default_rng(1).random((192, 256))
DIGITS = shades_of(compose(["0123456789"], 0x38))[:8] == 0


def at(shape, x, y):
    ink = np.zeros((192, 256), bool)
    ink[: shape.shape[0], : shape.shape[1]] = shape
    return np.roll(ink, (y, x), (0, 1))


def digit(number, x=0, y=0):
    return at(DIGITS[:, number % 10 * 8 :][:, :8], x, y)


def torn(draw, frame, line):
    """The beam had passed the lines above this one when each step was drawn."""
    return np.vstack([draw((frame - 1) // 2)[:line], draw(frame // 2)[line:]])


def in_bands(picture, frame, frames_a_pass, step_px=1):
    """Scrolled without waiting for the frame, in the order of the display file."""
    lines = np.arange(192)
    order = lines & 0xC0 | (lines & 7) << 3 | lines >> 3 & 7
    passes = np.floor(frame / frames_a_pass - order / 192).astype(int)
    return np.array([np.roll(line, step_px * n) for line, n in zip(picture, passes, strict=True)])


def flashing(frame, ink):
    return ink ^ at(np.full((8, 80), frame // 16 % 2 > 0), 0, 0)


def to_and_fro(step, length):
    return abs(step % (2 * length) - length)


PROGRAMS = {
    "a dot": (50, lambda f: at(DOT, f, 9)),
    "a cell at a time": (50, lambda f: at(SHIP, 8 * f, 8)),
    "a block, a cell at a time downwards": (50, lambda f: at(BLOCK, 8, 8 * f)),
    "a block, sideways": (50, lambda f: at(BLOCK, 3 * f, 5)),
    "a block that bounces": (50, lambda f: at(BLOCK, 0, 9 + to_and_fro(f, 9))),
    "a paddle": (50, lambda f: at(PADDLE, 8, 2 * to_and_fro(f, 20))),
    "a meter": (50, lambda f: at(np.ones((1 + to_and_fro(f, 50), 8)), 8, 0)),
    "jumps": (50, lambda f: at(SHIP, 88 * f, 40 * f)),
    "a counter": (50, lambda f: digit(f, 8) | digit(f // 10)),
    "a binary counter": (
        50,
        lambda f: at(np.unpackbits(np.uint8([[(f + 200) % 256]]), axis=1), 248, 0),
    ),
    "two pictures": (50, lambda f: at(SHIP, f % 2, 0) | digit(f // 9, 80)),
    "a blink, and a clock": (50, lambda f: at(BLOCK & f % 2, 0, 0) | digit(f // 50, 80)),
    "a bar that grows": (25, lambda f: at(np.ones((4, 1 + f // 2)), 0, 0)),
    "dots that pile up": (50, lambda f: np.isin(NOISE, NOISE[0, :f])),
    "a hero and a foe": (25, lambda f: at(SHIP, f // 2, 8) | at(SHIP, 99 + (f + 1) // 2, 8)),
    "three in turn": (50 / 3, lambda f: sum(at(SHIP, (f + n) // 3, 9 * n) for n in range(3)) > 0),
    "a foe that crosses": (25, lambda f: at(SHIP, f // 2, 8) | at(SHIP.T, 60 - (f + 1) // 2, 11)),
    "a foe that leaves": (25, lambda f: at(SHIP, f // 2, 8) ^ at(SHIP.T, 10, (f + 1) // 2 - 6)),
    "a rider on a horse": (25, lambda f: at(SHIP, f // 2, 8) | at(SHIP.T, (f + 1) // 2, 12)),
    "a foe that clings": (25, lambda f: at(SHIP, 9, f // 2) ^ at(SHIP.T, 13, (f + 1) // 2 + 3)),
    "a shadow": (25, lambda f: at(BLOCK, f // 2, 8) | at(BLOCK, (f + 1) // 2 + 4, 12)),
    "three that never part": (
        50 / 3,
        lambda f: sum(at(SHIP, (f + n) // 3, 4 * n + 8) for n in range(3)) > 0,
    ),
    "a rider drawn with the horse": (50, lambda f: at(SHIP, f, 8) | at(SHIP.T, f, 12)),
    "a hero who bobs": (50, lambda f: at(SHIP if f % 2 else SHIP.T, f, 8 + 3 * (f % 2))),
    "a fast ball across two slow bats": (
        50,
        lambda f: at(SHIP, f, 40) | at(PADDLE, 40, f // 2) | at(PADDLE, 60, 60 - (f + 1) // 2),
    ),
    "rubbed out": (25, lambda f: at(SHIP & f % 2, f // 2, 9)),
    "a dot, rubbed out": (25, lambda f: at(DOT & f % 2, f // 2, 9)),
    "rubbed out, by cells": (50 / 3, lambda f: at(SHIP & (f % 3 > 0), f // 3 * 8, 8)),
    "rubbed out of scenery": (25, lambda f: at(SHIP & f % 2, f, 9) ^ (NOISE > 0.5)),
    "redrawn in place": (25, lambda f: at(SHIP & f % 2, 0, 9) | at(SHIP, 50, f // 2)),
    "rubbed out now and then": (25, lambda f: at(SHIP & (f % 10 > 0), f // 2, 9)),
    "half rubbed out": (25, lambda f: at(SHIP[: 8 if f % 2 else 4], f // 2, 9)),
    "torn": (25, lambda f: torn(lambda n: at(SHIP, n, 8), f, 12)),
    "a torn block": (25, lambda f: torn(lambda n: at(BLOCK, 8 * n, 8), f, 9)),
    "torn, falling": (25, lambda f: torn(lambda n: at(SHIP, 8, n), f, 20 + f // 2 - 16)),
    "a scroll": (50, lambda f: np.roll(NOISE > 0.5, f, 0)),
    "a scroll in bands": (20, lambda f: in_bands(NOISE > 0.5, f, 2.5)),
    "stars in bands": (50 / 3.3, lambda f: in_bands(NOISE > 0.995, f, 3.3, 8)),
    "a sprite and a clock": (25, lambda f: at(SHIP, f // 2, 40) | digit((f + 1) // 10)),
    "FLASH and a slow sprite": (2, lambda f: flashing(f, digit(1) | at(SHIP, (f + 9) // 25, 40))),
    "FLASH on a sprite": (25, lambda f: flashing(f, at(SHIP, (f + 1) // 2, 0))),
    "FLASH alone": (0, lambda f: flashing(f, digit(1))),
}


def rate(draw, video_hz=60, first=20, region=None, border=lambda _: 7):
    finder, times_s = UpdateFinder(False, region), np.arange(round(1.5 * video_hz)) / video_hz
    for time_s in times_s:
        frame = first + int(time_s * 50 + 0.01)
        bitmap = Bitmap.of_shades(np.where(draw(frame), np.uint8(0), np.uint8(7)))
        finder.add(Screen.of_pixels(bitmap, Colour(border(frame)), (), (), (), ()), time_s)
    return UpdateRate(times_s, finder.updates(), fewest=finder.fewest_updates()).per_s()


def test_a_sprite_that_stays_within_another_gives_no_rate():
    large = np.kron(SHIP, np.ones((2, 2), bool))
    with pytest.raises(MissingAbility, match="or two that overlap"):
        rate(lambda f: at(large, f // 2, 8) ^ at(SHIP.T, (f + 1) // 2 + 4, 12))


@pytest.mark.parametrize("name", PROGRAMS)
def test_an_update_counts_once_however_it_is_drawn(name):
    right, draw = PROGRAMS[name]
    assert rate(draw) == pytest.approx(right, rel=0.03)


@pytest.mark.parametrize("cells_behind", [0, 1])
@pytest.mark.parametrize("every", [2, 5, 10])
def test_an_update_counts_though_noise_hides_half_of_it_for_a_frame(every, cells_behind):
    finder, times_s = UpdateFinder(is_noisy=True), np.arange(40) / 25
    for frame, time_s in enumerate(times_s):
        column = frame // 2
        bitmap = Bitmap.of_shades(np.where(at(BAR, 8 * column, 0), np.uint8(0), np.uint8(7)))
        if frame and frame % (2 * every) == 0:
            lightness = bitmap.lightness.copy()
            lightness[:, column - cells_behind] = 0
            bitmap = replace(bitmap, lightness=lightness)
        finder.add(Screen.of_pixels(bitmap, Colour.WHITE, (), (), (), ()), time_s)
    assert UpdateRate(times_s, finder.updates()).per_s() == pytest.approx(12.5)


def test_a_white_dot_is_seen_to_move_though_another_part_of_noisy_video_is_unknown():
    finder, times_s = UpdateFinder(is_noisy=True), np.arange(30) / 25
    for frame, time_s in enumerate(times_s):
        bitmap = Bitmap.of_shades(np.where(at(DOT, frame // 2, 99), np.uint8(7), np.uint8(0)))
        lightness = bitmap.lightness.copy()
        lightness[:, 0] = 0
        bitmap = replace(bitmap, lightness=lightness)
        finder.add(Screen.of_pixels(bitmap, Colour.WHITE, (), (), (), ()), time_s)
    assert UpdateRate(times_s, finder.updates()).per_s() == pytest.approx(12.5)


def test_a_dot_that_noisy_video_shows_only_as_unknown_is_not_said_to_stand_still():
    finder, times_s = UpdateFinder(is_noisy=True), np.arange(30) / 25
    blank = Bitmap.of_shades(np.zeros((192, 256), np.uint8))
    no_ink = np.int8([1, 0])[:, None, None]
    for frame, time_s in enumerate(times_s):
        lightness = blank.lightness * ~by_cell(at(DOT, 20 + frame // 3, 99))
        bitmap = replace(blank, lightness=lightness, colour_costs=blank.colour_costs * no_ink)
        finder.add(Screen.of_pixels(bitmap, Colour.WHITE, (), (), (), ()), time_s)
    updates = finder.updates()
    with pytest.raises(MissingAbility, match="too small to tell"):
        UpdateRate(times_s, updates, finder.unclear_frames(sum(updates))).per_s()


def test_a_region_has_its_own_rate_and_no_border():
    def draw(frame):
        return at(SHIP, frame // 2, 8) | at(SHIP, frame // 5, 80)

    for region, right in [(None, 50), ((0, 0, 3, 32), 25), ((10, 0, 1, 9), 10), ((5, 5, 1, 1), 0)]:
        measured = rate(draw, region=region, border=lambda frame: frame % 8)
        assert measured == pytest.approx(right, rel=0.03)
