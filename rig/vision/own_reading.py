"""Reads a picture whose video is known only from itself, taking more care than a frame gets."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import product

import numpy as np

from rig.spectrum.display import rows_of
from rig.spectrum.font import CHARACTERS
from rig.spectrum.screen import COLUMNS, ROWS, UNKNOWN, UNKNOWN_SHAPE, Colour, Screen
from rig.vision.colours import MOST_COST, read_colours
from rig.vision.geometry import Geometry, Sampler
from rig.vision.own_response import own_response
from rig.vision.planes import ALL_CELLS, Planes
from rig.vision.reader import Reader
from rig.vision.response import Response
from rig.vision.shapes import UNREAD, read_shapes
from rig.wires.ends import Image

_NUDGES_PX = (-0.8, -0.4, 0.0, 0.4, 0.8)
"""A television stretches its picture unevenly, by more here and there than a cubic can follow."""
_MOSTLY = 0.7
_DOUBTFUL_WORD = re.compile(f"[^ ]*{UNKNOWN_SHAPE}[^ ]*|(?<![^ ])[^\\w ](?![^ ])")
"""One that holds an unknown shape, or is a lone mark."""
_AS_LIKELY = 1.0
"""Chi-squared."""


def read_uncalibrated(
    image: Image, geometry: Geometry, field: int | None, response: Response | None
) -> Screen:
    """With no `response`, one is worked out."""
    sampler, tells_bright = Sampler(geometry, field), frozenset(Colour)
    if response is None:
        response, tells_bright = own_response(sampler.sample(image), geometry.is_square_on)
    reader = Reader(sampler, response)
    screen = reader.read(image)
    text = "".join(screen.text)
    if 0 < text.count(UNKNOWN_SHAPE) < len(text.replace(" ", "")) / 2:
        nudged = (Sampler(geometry.nudged(step), field) for step in product(_NUDGES_PX, repeat=2))
        text = _filled_in(text, (sampler.sample(image) for sampler in nudged), response)
    paper = _borne_out("".join(screen.paper), reader.planes, response)
    lines = tuple(map(_without_flukes, rows_of(text)))
    return _believable(replace(screen, text=lines, paper=rows_of(paper)), tells_bright)


def _filled_in(text: str, samplings: Iterable[Image], response: Response) -> str:
    """Take unknown characters from other samplings, where all that can read one agree."""
    cells = np.flatnonzero([character == UNKNOWN_SHAPE for character in text])
    readings = [
        read_shapes(response.restore(samples), cells, response).glyph for samples in samplings
    ]
    filled = list(text)
    for cell, found in zip(cells, np.transpose(readings), strict=True):
        known = {CHARACTERS[glyph] for glyph in found if glyph != UNREAD}
        # A nudge is just what would make a blank of a faint shape, or an underscore of an edge.
        if len(known) == 1 and not known & {" ", "_"}:
            filled[cell] = known.pop()
    return "".join(filled)


def _without_flukes(line: str) -> str:
    """In a line of another font, a poor picture makes the odd letter seem the ROM's."""
    if line.count(UNKNOWN_SHAPE) < _MOSTLY * len(line.replace(" ", "")):
        return line
    return _DOUBTFUL_WORD.sub(lambda match: UNKNOWN_SHAPE * len(match[0]), line)


def _borne_out(papers: str, planes: Planes, response: Response) -> str:
    """Accept a paper that fits its cell best but not by far, if two cells beside it have it too."""
    shapes = read_shapes(planes, ALL_CELLS, response)
    costs = read_colours(planes, ALL_CELLS, shapes, response).costs.reshape(-1, ROWS, COLUMNS)
    fitting = (costs < costs.min(axis=0) + _AS_LIKELY) & (costs < MOST_COST)
    found = np.array(list(papers)).reshape(ROWS, COLUMNS)
    digits = np.array([str(colour.value) for colour in Colour])
    for _ in range(3):
        has = np.pad(found == digits[:, None, None], ((0, 0), (1, 1), (1, 1))).astype(int)
        beside = has[:, :-2, 1:-1] + has[:, 2:, 1:-1] + has[:, 1:-1, :-2] + has[:, 1:-1, 2:]
        backed = fitting & (beside >= 2)
        settled = (found == UNKNOWN) & (backed.sum(axis=0) == 1)
        found[settled] = digits[backed.argmax(axis=0)[settled]]
    return "".join(found.ravel())


def _believable(screen: Screen, tells_bright: frozenset[Colour]) -> Screen:
    """Unless the video is so clean that every BRIGHT shows, an unknown shape's levels are rough."""
    if tells_bright == frozenset(Colour):
        return screen
    text, paper, ink, bright = (
        np.array(list("".join(rows)))
        for rows in (screen.text, screen.paper, screen.ink, screen.bright)
    )
    ink[text == UNKNOWN_SHAPE] = bright[text == UNKNOWN_SHAPE] = UNKNOWN
    bright[~np.isin(paper, [str(colour.value) for colour in tells_bright])] = UNKNOWN
    return replace(screen, ink=rows_of("".join(ink)), bright=rows_of("".join(bright)))
