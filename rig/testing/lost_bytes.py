"""Shows that the bytes which a load lost did not decide a verdict, by losing others instead."""

from dataclasses import replace

import numpy as np

from rig.errors import BenchFault
from rig.loading.footprint import Risk
from rig.screen.layers import screen_from
from rig.spectrum.cells import by_cell
from rig.spectrum.display import pixels_at
from rig.testing.blame import Repeat, TryAgain, recurs
from rig.testing.history import Repeated, StepHistory
from rig.testing.outcome import Given

_CURE = "A run of 512 equal bytes that the program never reads would give the loader room."


def clear_loader(risk: Risk, try_elsewhere: TryAgain | None) -> str:
    """Show that a failure comes again when other bytes are lost, or raise BenchFault."""
    if risk is Risk.READ:
        why = "The program reads them, wherever they are put."
    elif try_elsewhere is None:
        why = "The steps cannot be tried again with them elsewhere."
    elif recurs(try_elsewhere, 1):
        return "It went wrong in the same way with the loader's last bytes elsewhere."
    else:
        why = "With them elsewhere, it did not go wrong in the same way."
    raise BenchFault(
        "The loader's last bytes, which stay in the program's memory, may have caused this "
        f"failure. {why} {_CURE}"
    )


def clear_loader_of(history: StepHistory, only_failed_steps: bool) -> str:
    """Show that a test fails again from a load that loses other bytes, or raise BenchFault."""

    def try_elsewhere() -> Repeat:
        outcomes = history.repeat(history.bench.losing_other_bytes())
        then, now = outcomes[-1]
        if now.answer is not then.answer:
            return Repeat.NOT_AGAIN if now.met else Repeat.INCONCLUSIVE
        return Repeat.SAME if only_failed_steps or _gave_the_same(outcomes) else Repeat.INCONCLUSIVE

    return clear_loader(history.risk, try_elsewhere if history.is_whole else None)


def compare_lost_pixels(history: StepHistory) -> str:
    """Show that goldens match in the pixels that the load lost too, or raise BenchFault."""
    history.skipped_lost_pixels = False
    if history.is_whole:
        then, now = history.repeat(history.bench.losing_other_bytes())[-1]
        if now.answer is then.answer:
            return "The pixels that the load lost were right too, after a load that lost others."
        why = f"With them elsewhere, the test went another way: {now.said}"
    else:
        why = "The steps cannot be tried again with them elsewhere."
    raise BenchFault(
        "The loader's last bytes lie in the screen, so some pixels could not be compared. "
        f"{why} {_CURE}"
    )


def _gave_the_same(outcomes: Repeated) -> bool:
    """Whether a repeat gave the test what it first got, but for pixels that the repeat lost."""
    lost: tuple[int, ...] = ()
    for then, now in outcomes:
        lost = now.state.lost if now.state else lost
        if not _without(now.given or Given(), lost).is_like(then.given or Given()):
            return False
    return True


def _without(given: Given, lost: tuple[int, ...]) -> Given:
    pixels, bitmap = by_cell(pixels_at(lost)), given.screen.bitmap
    if not pixels.any():
        return given
    unread = replace(bitmap, lightness=np.where(pixels, np.int8(0), bitmap.lightness))
    return replace(given, screen=screen_from(unread, given.screen.border))
