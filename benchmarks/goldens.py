"""How surely golden comparisons pass the right screen, and catch the least change."""

from itertools import cycle, islice

import numpy as np

from benchmarks.figure import Figure, outside_files
from rig.virtual.video import CHAINS
from rig.vision.golden.files import Golden
from tests.vision import goldens
from tests.vision.accuracy import screen_sets
from tests.vision.capturing import calibration

COMPARISONS = 400
CHANGE_EVERY = 4
FAINT_SCREENS = 50
CHANGES = {
    "hdmi": {
        "one pixel": lambda display, random: goldens.with_a_pixel_changed(display, random, 1),
        "one cell's colour": goldens.with_a_colour_changed,
    },
    "composite": {
        "one pixel, of colours two or more apart": goldens.with_a_pixel_changed,
        "one cell's colour": goldens.with_a_colour_changed,
    },
    "camera": {"one character, of colours two or more apart": goldens.with_a_character_changed},
}


def _on(kind: str) -> list[Figure]:
    """Each kind of screen has an equal share, and each comparison has noise of its own."""
    sets = [cycle(displays) for displays in screen_sets(COMPARISONS // 2).values()]
    displays = islice((next(each) for each in cycle(sets)), COMPARISONS)
    chain, reader = CHAINS[kind](1), calibration(kind).reader()
    random, refused = np.random.default_rng(1), 0
    caught: dict[str, list[bool]] = {name: [] for name in CHANGES[kind]}
    for number, display in enumerate(displays):
        frames = goldens.frames_by(chain, reader, display)
        refused += not goldens.compare(kind, Golden.of_display(display), frames).matches
        for name, change in CHANGES[kind].items() if number % CHANGE_EVERY == 0 else ():
            changed = Golden.of_display(change(display, random))
            caught[name].append(bool(goldens.compare(kind, changed, frames).differing.any()))
    passing = Figure(
        f"The right screen does not match on `{kind}`",
        f"{refused} of {COMPARISONS:,}",
        "its display file",
        "never",
        refused == 0,
    )
    return [passing] + [
        Figure(f"Caught on `{kind}`: {name}", f"{sum(c)} of {len(c)}", "the change", "all", all(c))
        for name, c in caught.items()
    ]


def _faint_dots() -> Figure:
    """Such a dot is too faint to prove, so it should give no verdict."""
    displays = (each for kind in screen_sets(FAINT_SCREENS).values() for each in kind)
    chain, reader = CHAINS["composite"](2), calibration("composite").reader()
    random, passed = np.random.default_rng(2), []
    for display in displays:
        if len(goldens.cells_with_colours(display, 1, 1)):
            changed = goldens.with_a_pixel_changed(display, random, 1, 1)
            frames = goldens.frames_by(chain, reader, changed)
            passed.append(goldens.compare("composite", Golden.of_display(display), frames).matches)
    return Figure(
        "Passes on `composite`: one pixel, of neighbouring colours",
        f"{sum(passed)} of {len(passed)}",
        "the change",
        "never",
        not any(passed),
    )


def measure() -> list[Figure]:
    outside_files("RIG_PICTURES", "goldens of real artwork")
    return [*(figure for kind in CHANGES for figure in _on(kind)), _faint_dots()]
