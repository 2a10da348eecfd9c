"""Waits for a program's first screen, and chooses the view that fits it."""

from collections.abc import Sequence

from rig.bench.bench import Bench
from rig.errors import UsageError
from rig.games.view import View
from rig.referee.menu import what_was_read
from rig.spectrum.screen import UNKNOWN, UNKNOWN_SHAPE, Screen

_DRAWN_S = 0.2
"""A title that is still being drawn may fit a view with fewer lines."""
_MOST_SPECKS = 6
"""Noisy video may show so many shapes where there are none."""


def choose_view(bench: Bench, views: Sequence[View]) -> View:
    """Of views that fit equally, the first. A program that draws nothing gets the first too:
    it has hung or crashed, and that is for the referee to report."""
    loaded_s = bench.clock.now_s()
    deadline_s = loaded_s + max(view.pace.answer_s for view in views)
    best, best_fit = views[0], 0
    sighting = bench.eyes.look(loaded_s)
    while sighting.shown_s < deadline_s:
        for view in views:
            if (fit := view.fit(sighting.screen)) > best_fit:
                best, best_fit = view, fit
                deadline_s = sighting.shown_s + _DRAWN_S
        sighting = bench.eyes.look()
    if best_fit or _is_blank(sighting.screen):
        return best
    bench.eyes.check()
    names = ", ".join(dict.fromkeys(view.name for view in views))
    raise UsageError(
        f"The program's first screen fits no profile ({names}). Describe it in a file for "
        f"--profile. The rig read:\n{what_was_read(sighting.screen)}"
    )


def _is_blank(screen: Screen) -> bool:
    """A title in a font of its own is not: that is a build which the rig cannot read."""
    cells = zip("".join(screen.text), "".join(screen.paper), strict=True)
    marks = [shape for shape, paper in cells if shape != " " and paper != UNKNOWN]
    return len(marks) <= _MOST_SPECKS and set(marks) <= {UNKNOWN_SHAPE}
