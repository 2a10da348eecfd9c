"""The step that waits for the screen to settle, and keeps it for `rig diff`."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import compress, dropwhile
from operator import or_
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rig.bench.bench import Sighting
from rig.evidence.folder import StepMark
from rig.evidence.log import EvidenceLog
from rig.evidence.settled import SettledScreen, Trace
from rig.screen.screen import Screen
from rig.screen.stillness import SETTLED_S, Stillness, alike, with_whole_words
from rig.spectrum.cells import CELL_PIXELS, COLUMNS, ROWS, Flags, by_cell, cells_with, pixels_in
from rig.spectrum.display import FLASH_PHASE_S, pixels_at
from rig.testing.outcome import Outcome, State
from rig.testing.step import Context, Regions, Step
from rig.testing.steps.watching import Look
from rig.vision.drawing import draw_screen
from rig.vision.golden.comparing import cells_outside

PATIENCE_S = 1.2
_MOST_FRAMES = 240
"""No more are held at once. Each may take a megabyte or more."""
_NUMBER = re.compile(r"[0-9][0-9:.]*[0-9\ufffd]")
KEPT_S = 1.2
"""How much of the end of a wait is kept. It takes so long to see that a cell flashes."""
_DRIFT_S = 0.2
"""By so much two runs may be out of step, and still have the same trace."""
_BLENDED_S = 0.05
"""A frame that is dated this near to a swap of FLASH may show either phase, or a blend."""
_BEFORE_FIRST_SWAP_S = 0.15
"""Earlier frames are not asked to fit, so that text that has just been printed is seen to flash."""

_Seen: TypeAlias = tuple[float, Screen]
"""When a screen was shown, and the screen."""
_Phases: TypeAlias = tuple[list[SettledScreen], list[SettledScreen]]


class Settle(Step[None]):
    """Watch until the screen is still or the patience is spent. With a `mark`, keep it."""

    patience_s: float = PATIENCE_S
    mark: StepMark | None = None
    ignore: Regions = ()
    passes_frames_on: bool = False
    """Whether the next step is shown the frames that go by, so that settling hides nothing."""

    def run(self, context: Context) -> Outcome[None]:
        viewer, stillness, seen = context.viewer, Stillness(), list[Sighting]()
        unjudged, viewer.backlog = viewer.backlog, deque()

        def has_settled(sighting: Sighting) -> bool:
            stillness.add(sighting.screen, sighting.shown_s)
            seen.append(sighting)
            if not self.passes_frames_on:
                del seen[:-_MOST_FRAMES]
            return stillness.has_settled or (
                self.passes_frames_on and len(unjudged) + len(seen) >= _MOST_FRAMES
            )

        # A stopped machine must not be run on, and its screen is as still as can be.
        last = viewer.watch(has_settled, 0 if viewer.is_stopped else self.patience_s).sighting
        frames, since_s = [*unjudged, *seen], last.shown_s - KEPT_S
        if self.mark:
            recent = [(each.shown_s, each.screen) for each in frames if each.shown_s >= since_s]
            self.keep(recent, context.log, context.state)
            if np.ptp(last.screen.pixels) == 0 and not viewer.is_stopped:
                # A lost signal looks like this too. Once it has been looked at, it must be proved.
                context.do(Look())
        if self.passes_frames_on and not viewer.is_stopped:
            # What was on the screen before the last key is no answer to that key.
            before = viewer.liveness.before_key
            viewer.backlog += dropwhile(lambda each: before and alike(each.screen, before), frames)
        return Outcome(kind="wait")

    def repeat(self, context: Context, then: Outcome[Any]) -> Outcome[Any]:
        return self.model_copy(update={"mark": None}).run(context)

    def keep(self, seen: Sequence[_Seen], log: EvidenceLog[Any], state: State) -> None:
        """Log the settled screen that these frames make, and the trace of what moved in them."""
        assert self.mark is not None
        ignored = ~cells_outside(self.ignore).reshape(ROWS, COLUMNS)
        # Which pixels a load loses depends on the bench.
        unknown = pixels_at(state.lost) | pixels_in(ignored)
        settled, trace = settled_from(seen)
        picture = draw_screen(seen[-1][1])
        log.note_settled(
            self.mark, settled.without(unknown), picture, trace and trace.without(unknown)
        )


def settled_from(seen: Sequence[_Seen]) -> tuple[SettledScreen, Trace | None]:
    """What these screens came to rest on, with both phases of FLASH; and what moved, if any did."""
    of_screen = {id(screen): screen for _, screen in seen}
    kept = {key: SettledScreen.of(screen) for key, screen in of_screen.items()}
    frames, last = [kept[id(screen)] for _, screen in seen], seen[-1][1]
    ages_s = seen[-1][0] - np.array([shown_s for shown_s, _ in seen])
    recent = list(compress(frames, ages_s <= SETTLED_S))
    settled, moving = _any_of(recent), _moving(recent)
    if moving.any() and (phases := max(_phases(frames, ages_s), key=_swapped_count, default=None)):
        flashing = _swapped(phases)
        settled = settled.flashing(pixels_in(flashing), *map(_any_of, phases))
        moving = np.where(flashing, _moving(phases[0]) | _moving(phases[1]), moving)
    trace = None
    if moving.any() or any(map(recent[-1].border_differs, recent)):
        middle = compress(frames, (ages_s >= _DRIFT_S) & (ages_s <= ages_s[0] - _DRIFT_S))
        trace = Trace.of(dict.fromkeys(middle), dict.fromkeys(frames))
    return settled.without(pixels_in(with_whole_words(moving, last, _NUMBER))), trace


def _phases(frames: Sequence[SettledScreen], ages_s: NDArray[np.float64]) -> Iterator[_Phases]:
    """The frames of each phase, for each moment at which FLASH may last have swapped.

    Three swaps must have been seen, since a block that passes through a cell makes two.
    """
    for swap_age_s in np.arange(_BLENDED_S, _BLENDED_S + FLASH_PHASE_S, _BLENDED_S / 2):
        swaps = (ages_s - swap_age_s) / FLASH_PHASE_S
        is_clear = np.abs(swaps - swaps.round()) * FLASH_PHASE_S >= _BLENDED_S
        is_clear &= swaps < 2 + _BEFORE_FIRST_SWAP_S / FLASH_PHASE_S
        turns = np.ceil(swaps)
        if {0, 1, 2, 3} <= set(turns[is_clear]):
            even, odd = (list(compress(frames, is_clear & (turns % 2 == n))) for n in (0, 1))
            yield even, odd


def _swapped(phases: _Phases) -> Flags:
    """The cells in which most pixels have no shade in common between two phases."""
    differing = _any_of(phases[0]).differing(_any_of(phases[1]))
    return np.asarray(by_cell(differing).sum(axis=0) > CELL_PIXELS / 2).reshape(ROWS, COLUMNS)


def _swapped_count(phases: _Phases) -> int:
    return int(_swapped(phases).sum())


def _any_of(frames: Sequence[SettledScreen]) -> SettledScreen:
    return reduce(or_, dict.fromkeys(frames))


def _moving(frames: Sequence[SettledScreen]) -> Flags:
    """The cells in which anything changed. The rest of such a cell may be about to."""
    return cells_with(reduce(or_, map(frames[-1].differing, dict.fromkeys(frames))))
