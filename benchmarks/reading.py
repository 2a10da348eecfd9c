"""How quickly and how well calibrated frames are read."""

import time
from collections.abc import Callable
from dataclasses import replace
from statistics import median
from typing import TypeVar

import cv2
import numpy as np

from benchmarks.figure import Figure, outside_files
from rig.screen.font import CHARACTERS, glyphs
from rig.screen.questions import StrictScreen
from rig.screen.screen import Screen
from rig.spectrum.cells import CELL, rows_of
from rig.virtual.video import CHAINS
from rig.vision.geometry import PAPER, Sampler
from rig.vision.read.reader import NOTHING
from rig.wires.boundary import Image
from tests.vision.accuracy import PIXEL_LIMITS, Tally, accuracy, pixel_accuracy, screen_sets
from tests.vision.capturing import calibration, capture, random_display

_T = TypeVar("_T")

FRAMES = 20
SCREENS = 100
PIXEL_SCREENS = 30
FRAME_MS = 20


def _template_reader(sampler: Sampler) -> Callable[[Image], str]:
    """Straightens the frame as the rig does, then runs `cv2.matchTemplate` once for each glyph."""
    templates = glyphs()[1:].astype(np.uint8) * 255

    def read(image: Image) -> str:
        paper = cv2.cvtColor(sampler.sample(image), cv2.COLOR_BGR2GRAY)[PAPER]
        scores = np.abs(
            [cv2.matchTemplate(paper, t, cv2.TM_CCOEFF_NORMED)[::CELL, ::CELL] for t in templates]
        )
        best = np.where(scores.max(axis=0) > 0.5, scores.argmax(axis=0) + 1, 0)
        return "".join(CHARACTERS[glyph] for glyph in best.ravel())

    return read


def _cpu_ms(work: Callable[[_T], object], argument: _T) -> float:
    start_s = time.process_time()
    work(argument)
    return (time.process_time() - start_s) * 1000


def _speed() -> Figure:
    known, chain = calibration("composite"), CHAINS["composite"](1)
    random = np.random.default_rng(0)
    images = [capture(chain, random_display(random, CHARACTERS[1:])) for _ in range(FRAMES)]
    sampler = Sampler(known.geometry, known.field)
    # A new reader remembers no earlier frame.
    readers = (lambda image: known.reader().read(image).pixels, _template_reader(sampler))
    times_ms = [[_cpu_ms(read, image) for read in readers] for image in images]
    own_ms, plain_ms = map(median, zip(*times_ms, strict=True))
    return Figure(
        "Reading a 720x576 frame with its pixels, text in all 768 cells, one core, nothing cached",
        f"{own_ms:.1f} ms, {plain_ms / own_ms:.0f}x faster",
        f"`cv2.matchTemplate` for each glyph, no colours: {plain_ms:.0f} ms",
        f"at least 10x faster, and within {FRAME_MS} ms",
        plain_ms >= 10 * own_ms and own_ms <= FRAME_MS,
    )


def _search() -> Figure:
    """The search is for a phrase that is absent, so that every style must be tried everywhere."""
    known, chain = calibration("composite"), CHAINS["composite"](1)
    random = np.random.default_rng(0)
    times_ms = []
    for _ in range(FRAMES):
        image = capture(chain, random_display(random, CHARACTERS[1:]))
        screen = StrictScreen.of(known.reader().read(image), ())
        reading_ms = _cpu_ms(lambda image: known.reader().read(image).pixels, image)
        times_ms.append((_cpu_ms(screen.find, "GAME OVER"), reading_ms))
    search_ms, reading_ms = map(median, zip(*times_ms, strict=True))
    return Figure(
        "Searching such a frame for a phrase in one font, at every pixel and in every style",
        f"{search_ms:.1f} ms",
        f"reading the frame: {reading_ms:.1f} ms",
        "at most as long",
        search_ms <= reading_ms,
    )


def _accuracy() -> list[Figure]:
    known = calibration("composite")
    found = accuracy(CHAINS["composite"](1), known.reader().read, SCREENS)
    template_read = _template_reader(Sampler(known.geometry, known.field))

    def plain_read(image: Image) -> Screen:
        return replace(NOTHING, text=rows_of(template_read(image)))

    plain = accuracy(CHAINS["composite"](1), plain_read, FRAMES).text
    paper, text = found.paper, found.text
    return [
        Figure(
            "Paper colours on `composite`, seeded random screens",
            _counts(paper),
            "the display file",
            "none wrong, at most 0.1% unknown",
            paper.wrong == 0 and paper.unknown <= 0.001 * paper.cells,
        ),
        Figure(
            "Characters on `composite`, ink and paper two or more colours apart",
            _counts(text),
            f"`cv2.matchTemplate`: {_counts(plain)}",
            "at least 99.9% right, under 0.01% wrong",
            text.right >= 0.999 * text.cells and text.wrong < 0.0001 * text.cells,
        ),
    ]


def _every_layer(kind: str) -> Figure:
    found = accuracy(CHAINS[kind](1), calibration(kind).reader().read, SCREENS)
    tallies = {
        "paper": found.paper,
        "characters": found.text,
        "faint characters": found.faint_text,
        "ink": found.ink,
        "BRIGHT": found.bright,
    }
    shares = (
        f"{name} {tally.unknown / tally.cells:.2%} / {tally.wrong / tally.cells:.3%}"
        for name, tally in tallies.items()
    )
    return Figure(
        f"Unknown / wrong on `{kind}`, {found.paper.cells:,} cells",
        ", ".join(shares),
        "the display file",
        "each under 0.1% wrong",
        all(tally.wrong < 0.001 * tally.cells for tally in tallies.values()),
    )


def _pixels(kind: str) -> list[Figure]:
    most_wrong, most_unknown = PIXEL_LIMITS[kind]
    figures = []
    for name, displays in screen_sets(PIXEL_SCREENS).items():
        found = pixel_accuracy(kind, displays)
        wrong, unknown = found.wrong / found.cells, found.unknown / found.cells
        figures.append(
            Figure(
                f"Pixels on `{kind}`, {len(displays)} screens of {name}",
                f"{wrong:.4%} wrong, {unknown:.2%} unknown",
                "the display file",
                f"at most {most_wrong:.2%} and {most_unknown:.1%}",
                wrong <= most_wrong and unknown <= most_unknown,
            )
        )
    return figures


def _counts(tally: Tally) -> str:
    return f"{tally.wrong:,} wrong and {tally.unknown:,} unknown of {tally.cells:,}"


def measure() -> list[Figure]:
    outside_files("RIG_PICTURES", "the pixels of real artwork")
    pixels = [figure for kind in PIXEL_LIMITS for figure in _pixels(kind)]
    return [_speed(), _search(), *_accuracy(), *map(_every_layer, PIXEL_LIMITS), *pixels]
