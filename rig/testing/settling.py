"""Waits for the screen to settle after a step, and keeps it for `rig diff`."""

import re
from collections.abc import Sequence
from functools import reduce
from operator import or_

import numpy as np

from rig.evidence.folder import StepMark
from rig.evidence.settled import SettledScreen
from rig.screen.screen import Screen
from rig.spectrum.cells import COLUMNS, Flags, cells_with, pixels_in
from rig.spectrum.display import pixels_at
from rig.testing.tester import Tester
from rig.vision.drawing import draw_screen

PATIENCE_S = 1.2
_NUMBER = re.compile(r"[0-9][0-9:.]*[0-9\ufffd]")
_STILL_S = 0.55
"""Longer than a phase of FLASH, and than the half second for which programs like to blink."""


class _Stillness:
    """The condition that nothing has changed for a while. It keeps that while's screens."""

    def __init__(self, tester: Tester) -> None:
        self._clock = tester.bench.clock
        self._recent: list[tuple[float, SettledScreen]] = []
        self._changed_s = 0.0
        self.screen: Screen | None = None

    def __call__(self, screen: Screen) -> bool:
        now_s = self._clock.now_s()
        seen = self._recent[-1][1] if screen is self.screen else SettledScreen.of(screen)
        # Against the oldest too, or a fade would never count as a change.
        if not self._recent or any(seen.differs_from(self._recent[n][1]) for n in (0, -1)):
            self._changed_s = now_s
        kept = [each for each in self._recent if each[0] >= now_s - _STILL_S]
        self._recent, self.screen = [*kept, (now_s, seen)], screen
        return now_s - self._changed_s >= _STILL_S

    @property
    def recent(self) -> list[SettledScreen]:
        return [seen for _, seen in self._recent]


def keep_settled(
    tester: Tester, step: StepMark, patience_s: float = PATIENCE_S, ignored: Flags | None = None
) -> None:
    """Watch until the screen is still, or the patience is spent, and note how it then looks."""
    stillness = _Stillness(tester)
    tester.await_screen(stillness, patience_s)
    if stillness.screen is None:
        return
    if np.ptp(stillness.screen.pixels) == 0:
        # A lost signal looks like this too. Once it has been looked at, a pass has to prove it.
        tester.look()
    _note(tester, step, stillness.recent, stillness.screen, ignored)


def keep_failed(tester: Tester, step: StepMark, ignored: Flags | None) -> None:
    """Note how the screen looked as a step failed. By now the bench's check has taken it away."""
    if screens := tester.log.last_screens(_STILL_S):
        _note(tester, step, list(map(SettledScreen.of, screens)), screens[-1], ignored)


def _note(
    tester: Tester,
    step: StepMark,
    frames: Sequence[SettledScreen],
    last: Screen,
    ignored: Flags | None,
) -> None:
    # Which pixels a load loses depends on the bench.
    left_out = pixels_at(tester.lost) | pixels_in(_moving(frames, last))
    settled = reduce(or_, frames).without(left_out if ignored is None else left_out | ignored)
    tester.log.note_settled(step, settled, draw_screen(last))


def _moving(frames: Sequence[SettledScreen], last: Screen) -> Flags:
    """The cells in which anything changed, and the whole of any number that has such a cell.

    The rest of either is about to change, so it depends on the moment of looking.
    """
    moving = cells_with(reduce(or_, (frames[-1].differing(each) for each in frames)))
    for row, line in enumerate(last.text):
        for number in _NUMBER.finditer(line) if len(line) == COLUMNS else ():
            moving[row, slice(*number.span())] = moving[row, slice(*number.span())].any()
    return moving
