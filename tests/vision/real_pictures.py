"""What the real captures hold. The values are model-labelled."""

from dataclasses import dataclass, field

import numpy as np

from rig.screen.screen import COLUMNS, ROWS, UNKNOWN, UNKNOWN_SHAPE

CORNER_TOLERANCE_PX = 3.0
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
