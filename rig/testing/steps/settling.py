"""The step that waits for the screen to settle, and keeps it for `rig diff`."""

import re
from collections import deque
from collections.abc import Sequence
from functools import reduce
from itertools import dropwhile
from operator import or_
from typing import Any

import numpy as np

from rig.bench.bench import Sighting
from rig.evidence.folder import StepMark
from rig.evidence.log import EvidenceLog
from rig.evidence.settled import SettledScreen
from rig.screen.screen import Screen
from rig.screen.stillness import SETTLED_S, Stillness, alike
from rig.spectrum.cells import COLUMNS, ROWS, Flags, cells_with, pixels_in
from rig.spectrum.display import pixels_at
from rig.testing.outcome import Outcome, State
from rig.testing.step import Context, Regions, Step
from rig.testing.steps.watching import Look
from rig.vision.drawing import draw_screen
from rig.vision.golden.comparing import cells_outside

PATIENCE_S = 1.2
_MOST_FRAMES = 240
"""No more are held at once. Each may take a megabyte or more."""
_NUMBER = re.compile(r"[0-9][0-9:.]*[0-9\ufffd]")


class Settle(Step[None]):
    """Watch until the screen is still or the patience is spent. With a `mark`, keep it."""

    patience_s: float = PATIENCE_S
    mark: StepMark | None = None
    ignore: Regions = ()
    hands_on: bool = False
    """Whether the next step is shown the frames that go by, so that settling hides nothing."""

    def run(self, context: Context) -> Outcome[None]:
        viewer, stillness, seen = context.viewer, Stillness(), list[Sighting]()
        unjudged, viewer.backlog = viewer.backlog, deque()

        def has_settled(sighting: Sighting) -> bool:
            stillness.add(sighting.screen, sighting.shown_s)
            seen.append(sighting)
            if not self.hands_on:
                del seen[:-_MOST_FRAMES]
            return stillness.has_settled or (
                self.hands_on and len(unjudged) + len(seen) >= _MOST_FRAMES
            )

        last = viewer.watch(has_settled, self.patience_s).sighting
        if self.mark:
            recent = [each.screen for each in seen if each.shown_s >= last.shown_s - SETTLED_S]
            self.keep(recent, context.log, context.state)
            if np.ptp(last.screen.pixels) == 0:
                # A lost signal looks like this too. Once it has been looked at, it must be proved.
                context.do(Look())
        if self.hands_on:
            # What was on the screen before the last key is no answer to that key.
            before = viewer.liveness.before_key
            frames = [*unjudged, *seen]
            viewer.backlog += dropwhile(lambda each: before and alike(each.screen, before), frames)
        return Outcome(kind="wait")

    def repeat(self, context: Context, then: Outcome[Any]) -> Outcome[Any]:
        return self.model_copy(update={"mark": None}).run(context)

    def keep(self, screens: Sequence[Screen], log: EvidenceLog[Any], state: State) -> None:
        """Log all that these screens, the last of a stretch of time, may have shown."""
        assert self.mark is not None
        frames = [SettledScreen.of(screen) for screen in {id(s): s for s in screens}.values()]
        ignored = ~cells_outside(self.ignore).reshape(ROWS, COLUMNS)
        # Which pixels a load loses depends on the bench.
        left_out = pixels_at(state.lost) | pixels_in(_moving(frames, screens[-1]) | ignored)
        log.note_settled(self.mark, reduce(or_, frames).without(left_out), draw_screen(screens[-1]))


def _moving(frames: Sequence[SettledScreen], last: Screen) -> Flags:
    """The cells in which anything changed, and the whole of any number that has such a cell.

    The rest of either is about to change, so it depends on the moment of looking.
    """
    moving = cells_with(reduce(or_, (frames[-1].differing(each) for each in frames)))
    for row, line in enumerate(last.text):
        for number in _NUMBER.finditer(line) if len(line) == COLUMNS else ():
            moving[row, slice(*number.span())] = moving[row, slice(*number.span())].any()
    return moving
