"""Finds whose fault a failure is.

A lost key looks like a bug in the program, and so does a late or a blank picture. So a failure is
the program's only if the bench then passes a strict check, or if the same steps from a new load
go wrong in the same way, more often than the bench's measured faults could explain.
"""

import math
from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import Any, TypeAlias

from rig.bench.bench import Bench
from rig.bench.health import BenchUse
from rig.errors import BenchFault
from rig.testing.history import History
from rig.testing.outcome import Given, Outcome
from rig.wording import count

_DOUBT = 0.001
"""The most that a lossy bench's chance of causing every repeat may be, if each of its faults had
the very same effect. Faults seldom do, so the true chance is far smaller."""
_MOST_REPEATS = 20
_TRIES_FOR_A_PICTURE = 3


class Repeat(Enum):
    """How it went when a failure's steps were done again."""

    SAME = auto()
    OTHERWISE = auto()
    """The failure did not come, so the bench must have caused it."""
    SPOILT = auto()
    """It went wrong in some other way, which says nothing."""


TryAgain: TypeAlias = Callable[[], Repeat]


def clear_bench(bench: Bench, use: BenchUse, try_again: TryAgain | None) -> str:
    """Show that the bench did not cause a failure, and say how. The program is gone afterwards.

    Raises BenchFault, with what was measured, if the bench may have.
    """
    health = bench.check(use)
    found = "; ".join([str(health), *health.also_found])
    chance = health.chance_of_trouble(use)
    if chance == 0:
        return f"The bench then passed a strict check: {found}."
    needed = max(2, math.ceil(math.log(_DOUBT, chance))) if chance < 1 else math.inf
    if try_again is None:
        why = "The steps do not begin with a load, so they cannot be tried again."
    elif needed > _MOST_REPEATS:
        why = "That is too many for trying again to prove anything."
    elif recurs(try_again, int(needed)):
        return (
            f"The bench is not sound ({health}), but the same steps went wrong in the same way "
            f"from {count(int(needed), 'new load')}."
        )
    else:
        why = "From a new load, the same steps did not go wrong in the same way."
    raise BenchFault(
        f"The bench may have caused this failure. The test card shows {health}. {why} "
        "Check the bench's leads; `rig doctor` tests each."
    )


def recurs(try_again: TryAgain, needed: int) -> bool:
    """Whether a failure comes again so many times, and never stays away."""
    same = 0
    for tries_left in reversed(range(2 * needed + 2)):
        outcome = try_again()
        same += outcome is Repeat.SAME
        if same == needed or outcome is Repeat.OTHERWISE or same + tries_left < needed:
            break
    return same == needed


def clear_bench_of(history: History, only_failed_steps: bool) -> str:
    """Show that the bench did not cause what a test's steps gave it, as `clear_bench` does.

    With `only_failed_steps`, the verdict rests on those that were not met, and on no other screen.
    """
    try_again = _trying_again(history, only_failed_steps) if history.is_whole else None
    return clear_bench(history.bench, history.use, try_again)


def prove_blank_pictures(history: History) -> str:
    """Show that the blank pictures in a history were the Spectrum's, or raise BenchFault.

    A load proves that the video is live, and a signal does not drop out twice at the same place.
    So the steps are done again, which also leaves the program as the test left it.
    """
    if not history.is_whole:
        history.bench.check()
        return "The picture was blank, and the test card then showed that the video is live."
    for _ in range(_TRIES_FOR_A_PICTURE):
        if _blanks_recur(history):
            return "The picture was blank, and was so again from a new load, on live video."
    raise BenchFault(
        "The video showed a blank picture that the same steps do not give again, so it must "
        "have lost its signal for a while. Check the video's cable, and the grabber."
    )


def prove_still_pictures(history: History) -> str:
    """Show that the screens that may have been frozen were the Spectrum's, or raise BenchFault.

    As with a blank picture, the steps are done again from a new load.
    """
    if not history.is_whole:
        history.bench.prove_live()
        return "The picture stood still, and a reset then showed that the video is live."
    repeats: list[list[Given]] = []
    for _ in range(_TRIES_FOR_A_PICTURE):
        if (pairs := _still_pictures(history)) is not None:
            first, again = ([pair[side] for pair in pairs] for side in (0, 1))
            if _agree(first, again):
                return "The picture stood still, and was the same from a new load, on live video."
            repeats.append(again)
    if len(repeats) > 1 and not all(_agree(repeats[0], each) for each in repeats):
        return "The picture stood still. The video is live, and the screen varies from run to run."
    raise BenchFault(
        "The video showed a still picture that the same steps do not give again, so it must have "
        "been frozen for a while. Check the grabber's cable, or plug it in afresh."
    )


def prove_silence(bench: Bench) -> str:
    """Show that a sound with no notes was the Spectrum's, or raise BenchFault."""
    [sound] = bench.check(BenchUse(listened=True)).also_found
    return f"No note was heard, so the test card was loaded: {sound}."


def _trying_again(history: History, only_failed_steps: bool) -> TryAgain:
    """Repeat a history, and compare what its steps give with what the test was given."""
    others: list[list[Given]] = []

    def judged(outcomes: Sequence[Outcome[Any]]) -> list[Given]:
        relied_on = (each for each in outcomes if not (only_failed_steps and each.met))
        return [each.given or Given() for each in relied_on]

    def try_again() -> Repeat:
        first, again = zip(*history.repeat(), strict=True)
        if again[-1].answer is not first[-1].answer:
            return Repeat.OTHERWISE if again[-1].met else Repeat.SPOILT
        if _agree(judged(again), judged(first)):
            return Repeat.SAME
        if any(_agree(judged(again), other) for other in others):
            # This is what the program really shows, and the first run was the spoilt one. A step
            # is known to fail on it too, but not an assertion.
            return Repeat.SAME if only_failed_steps else Repeat.OTHERWISE
        others.append(judged(again))
        return Repeat.SPOILT

    return try_again


def _agree(given: Sequence[Given], others: Sequence[Given]) -> bool:
    return all(map(Given.is_like, given, others))


def _still_pictures(history: History) -> list[tuple[Given, Given]] | None:
    """Repeat a history. Returns each screen that may have been frozen, as it was and as it is."""
    outcomes, pairs, last = history.repeat(), [], None
    if outcomes[-1][0].answer is not outcomes[-1][1].answer:
        return None
    for then, now in outcomes:
        # A test that polls sees one picture many times, and a repeat need not.
        if then.given and now.given and then.given.may_be_frozen and then.given.screen is not last:
            pairs.append((then.given, now.given))
            last = then.given.screen
    return pairs


def _blanks_recur(history: History) -> bool:
    was_blank = False
    for then, now in history.repeat():
        if now.answer is not then.answer:
            return False
        if then.given and now.given:
            is_blank = then.given.may_be_no_signal
            is_blank_again = (
                now.given.may_be_no_signal and now.given.screen.border == then.given.screen.border
            )
            # A test that polls sees one blank picture many times, and a repeat need not.
            if then.met and is_blank and not (was_blank or is_blank_again):
                return False
            was_blank = is_blank
    return True
