"""What the real captures hold, and some ways of spoiling them. The values are model-labelled."""

from collections.abc import Callable
from dataclasses import dataclass, field

import cv2
import numpy as np

from rig.spectrum.screen import COLUMNS, ROWS, UNKNOWN, UNKNOWN_SHAPE

CORNER_TOLERANCE_PX = 4.5
"""The labels are good to about 3 pixels, and the colour's lag blurs an upright edge further."""
_ANY = "*"


def _rows(*colours):
    """Papers, from one colour for each row."""
    return {row: colour * COLUMNS for row, colour in enumerate("".join(colours))}


@dataclass(frozen=True)
class Expected:
    """The layers are by row, from column 0. `*` stands for anything."""

    box: tuple[int, int, int, int] | None = None
    """The paper's left, top, right and bottom."""
    border: str | None = None
    text: dict[int, str] = field(default_factory=dict)
    paper: dict[int, str] = field(default_factory=dict)
    bright: dict[int, str] = field(default_factory=dict)
    other_font: range = range(0)
    """Rows in which no letter or digit is the ROM's."""
    corners: tuple[tuple[int, int], ...] | None = None
    """To be given, where the edges do not show."""


_NEXT_WORDS = ("BRLC", "BSLA", "BSRA", "BSRF", "BSRL", "JP")
_BLANK = dict.fromkeys(range(ROWS), " " * COLUMNS)
_BARS = "".join(colour * 4 for colour in "01234567")

EXPECTED = {
    "grab-palette-bars.jpg": Expected(
        (85, 73, 611, 457),
        "blue",
        text=_BLANK,
        paper=dict.fromkeys(range(ROWS), _BARS),
        bright=dict.fromkeys(range(ROWS), _ANY * 8 + "0011" * 6),
    ),
    "grab-blue-on-red.jpg": Expected(
        (86, 75, 612, 459), "red", paper=_rows("1" * ROWS), other_font=range(ROWS)
    ),
    "grab-white-on-red-2015.jpg": Expected(
        border="red",
        paper=dict.fromkeys((1, 3, 10, 14, 15, 20, 21), "7" * COLUMNS),
        other_font=range(ROWS),
    ),
    "grab-rom-font-install.jpg": Expected(
        (84, 70, 611, 454),
        "blue",
        text={23: "0 OK, 60:1".ljust(COLUMNS)},
        paper=_rows("1" * 22, "00"),
        other_font=range(22),
    ),
    "grab-striped-border.jpg": Expected(border=UNKNOWN, text=_BLANK, paper=_rows("7" * ROWS)),
    "grab-testcard-clipped.jpg": Expected(
        border="white",
        paper=dict.fromkeys(range(8, 18), _BARS[::-1]),
        bright=_rows(UNKNOWN * ROWS),
    ),
    "next-z80nc2.jpg": Expected(
        (46, 36, 920, 614),
        "green",
        text={row: f"{word:{_ANY}<29}OK" for row, word in enumerate(_NEXT_WORDS, 1)},
        paper=_rows(_ANY, "75" * 11, "7"),
    ),
    "photo-blue-border.jpg": Expected(border="blue", text={16: "Test scenario 4"}),
    "photo-48k-plus.jpg": Expected(
        text={0: "v4.0 2022-01-01 Ped7g", 23: "0 OK, 20:1"},
        corners=((29, 49), (943, 44), (884, 501), (94, 489)),
    ),
    "inkwar-u13-round10.png": Expected(
        (64, 48, 576, 432), "red", text={4: " " * 14 + "TURN"}, paper={7: "7" * 11 + "6" * 10}
    ),
}


def differences(screen, expected):
    """What is wrong in the JSON of a screen, and what is unknown that should not be."""
    found = {False: [], True: []}

    def compare(place, seen, right):
        if right not in (seen, _ANY, None):
            found[seen in (UNKNOWN, UNKNOWN_SHAPE)].append(f"{place}: {seen!r}, not {right!r}")

    compare("border", screen["border"], expected.border)
    for name in ("text", "paper", "bright"):
        for row, line in getattr(expected, name).items():
            for column, right in enumerate(line):
                compare(f"{name} {row},{column}", screen[name][row][column], right)
    for row in expected.other_font:
        for column, seen in enumerate(screen["text"][row]):
            if seen.isalnum():
                compare(f"text {row},{column}", seen, UNKNOWN_SHAPE)
    return found[False], found[True]


def corners_of(box):
    left, top, right, bottom = box
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)], float)


@dataclass(frozen=True)
class Spoiling:
    """What may befall a capture on its way to us."""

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
