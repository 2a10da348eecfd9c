"""Finds a key that was lost only once, by a bench that has since passed its check.

The steps are repeated from a new load. A program may move or be random, so a repeat that merely
differs proves nothing. The sign of a lost key is that the repeats agree on something else.
"""

import re
from collections.abc import Sequence

import numpy as np

from rig.errors import BenchFault
from rig.screen.bitmap import UNREAD
from rig.screen.screen import Screen
from rig.screen.stillness import alike, cells_unlike, with_whole_words
from rig.spectrum.cells import COLUMNS, ROWS, Flags, cells_with
from rig.testing.history import Repeated, StepHistory, same_answers, same_screens

_DELAYS_S = 0, 0.07, 0.14
"""Each repeat starts a little later than the last, so that what moves or is random differs."""
_WORD = re.compile(r"\w{2,}")


def clear_lost_key(history: StepHistory, rests_on_steps: bool) -> str:
    """Show that no lost key caused a verdict, or raise BenchFault.

    With `rests_on_steps`, the verdict rests on the steps that failed, and on no other screen.
    """
    repeats: list[Repeated] = []
    for delay_s in _DELAYS_S:
        repeats.append(repeated := history.repeat(delay_s=delay_s))
        if same_answers(repeated) if rests_on_steps else same_screens(repeated):
            return "The same steps went the same way from a new load."
    has_passed = any(now.met and not then.met for then, now in (each[-1] for each in repeats))
    if has_passed or (not rests_on_steps and _agree_on_another_screen(repeats)):
        raise BenchFault(
            f"The test went one way at first, but not so from a new load, in {len(repeats)} tries. "
            "A key may have been lost, or the video frozen for a while; `rig doctor` tests "
            "both. Or else the program does not do the same each time."
        )
    return ""


def _agree_on_another_screen(repeats: Sequence[Repeated]) -> bool:
    """Whether at any step that all the repeats reached, they agree against the first run."""
    for step in zip(*repeats, strict=False):
        first, screens = step[0][0].given, [now.given.screen for _, now in step if now.given]
        if first and len(screens) == len(repeats) and is_odd_one_out(first.screen, screens):
            return True
    return False


def is_odd_one_out(first: Screen, repeats: Sequence[Screen]) -> bool:
    """Whether a screen differs from its repeats in a way that movement and chance do not explain.

    Where the repeats differ among themselves, a sprite may be anywhere. It then counts only if the
    screen lacks something that they all show, or has words that none of them has.
    """
    if any(alike(first, each) for each in repeats):
        return False
    if all(alike(repeats[0], each) for each in repeats):
        return True
    borders = {each.border for each in repeats}
    if len(borders) == 1 and None not in {first.border, *borders} and first.border not in borders:
        return True
    varying = np.any([cells_unlike(repeats[0], each) for each in repeats], axis=0)
    for screen in (first, *repeats):
        varying = with_whole_words(varying, screen, _WORD)
    odd = np.all([cells_unlike(first, each) for each in repeats], axis=0) & ~varying
    return bool((odd & (_cells_in_use(repeats[0]) | _cells_in_words(first))).any())


def _cells_in_use(screen: Screen) -> Flags:
    """The cells that show anything but the screen's commonest colour."""
    colours, counts = np.unique(screen.pixels, return_counts=True)
    return cells_with((screen.pixels != colours[counts.argmax()]) & (screen.pixels != UNREAD))


def _cells_in_words(screen: Screen) -> Flags:
    cells = np.zeros((ROWS, COLUMNS), bool)
    for row, line in enumerate(screen.text):
        for word in _WORD.finditer(line) if len(line) == COLUMNS else ():
            cells[row, slice(*word.span())] = True
    return cells
