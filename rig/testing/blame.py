"""Finds whose fault a failure is.

A lost key looks like a bug in the program, and so does a late or a blank picture. So a failure is
the program's only if the bench then passes a strict check, or if the same actions from a new load
go wrong in the same way, more often than the bench's measured faults could explain.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from enum import Enum, auto
from typing import TypeAlias

from rig.bench.bench import Bench
from rig.errors import BenchFault
from rig.spectrum.keys import Control
from rig.testing.history import ActionResult, History, repeat
from rig.testing.recording import check_keeps_up
from rig.wording import count

_DOUBT = 0.001
"""The most that a lossy bench's chance of causing every repeat may be, if each of its faults had
the very same effect. Faults seldom do, so the true chance is far smaller."""
_MOST_REPEATS = 20
_TRIES_FOR_A_PICTURE = 3


class Repeat(Enum):
    """How it went when a failure's actions were done again."""

    SAME = auto()
    OTHERWISE = auto()
    """The failure did not come, so the bench must have caused it."""
    SPOILT = auto()
    """It went wrong in some other way, which says nothing."""


TryAgain: TypeAlias = Callable[[], Repeat]


def clear_bench(
    bench: Bench,
    presses: Mapping[Control, int],
    looks: int,
    try_again: TryAgain | None,
    further_checks: Sequence[Callable[[], str]] = (),
) -> str:
    """Show that the bench did not cause a failure, and say how. The program is gone afterwards.

    Raises BenchFault, with what was measured, if the bench may have. So do `further_checks`, which
    are made while the test card runs, and say what they found.
    """
    health = bench.video.check(list(presses))
    found = "; ".join([str(health), *(check() for check in further_checks)])
    chance = health.chance_of_trouble(presses, looks)
    if chance == 0:
        return f"The bench then passed a strict check: {found}."
    needed = max(2, math.ceil(math.log(_DOUBT, chance))) if chance < 1 else math.inf
    if try_again is None:
        why = "The actions do not begin with a load, so they cannot be tried again."
    elif needed > _MOST_REPEATS:
        why = "That is too many for trying again to prove anything."
    elif recurs(try_again, int(needed)):
        return (
            f"The bench is not sound ({health}), but the same actions went wrong in the same way "
            f"from {count(int(needed), 'new load')}."
        )
    else:
        why = "From a new load, the same actions did not go wrong in the same way."
    raise BenchFault(
        f"The bench may have caused this failure. The test card shows {health}. {why} "
        "Check the bench's leads; `rig doctor` tests each."
    )


def clear_bench_of(bench: Bench, history: History, only_waits: bool) -> str:
    """Show that the bench did not cause the failure that ends a history, as `clear_bench` does."""
    try_again = _trying_again(bench, history, only_waits) if history.can_be_repeated else None
    checks: list[Callable[[], str]] = (
        [bench.audio.check] if bench.audio and history.listened else []
    )
    if history.recorded:
        checks.append(lambda: check_keeps_up(bench, history.recorded))
    said = clear_bench(bench, history.presses, history.looks, try_again, checks)
    history.doubtful_sound = False
    if history.doubtful and try_again:
        prove_pictures(bench, history)
    return said


def prove_pictures(bench: Bench, history: History) -> str:
    """Show that the blank pictures in a history were the Spectrum's, or raise BenchFault.

    A load proves that the video is live, and a signal does not drop out twice at the same place.
    So the actions are done again, which also leaves the program as the test left it.
    """
    if not history.can_be_repeated:
        bench.video.check()
        return "The picture was blank, and the test card then showed that the video is live."
    for _ in range(_TRIES_FOR_A_PICTURE):
        if _blanks_recur(bench, history):
            return "The picture was blank, and was so again from a new load, on live video."
    raise BenchFault(
        "The video showed a blank picture that the same actions do not give again, so it must "
        "have lost its signal for a while. Check the video's cable, and the grabber."
    )


def prove_sound(bench: Bench, history: History) -> str:
    """Show that a silence was the Spectrum's, or raise BenchFault. The program is then gone."""
    assert bench.audio is not None
    history.doubtful_sound = False
    history.interrupt()
    bench.video.show_card()
    return f"No note was heard, so the test card was loaded: {bench.audio.check()}."


def recurs(try_again: TryAgain, needed: int) -> bool:
    """Whether a failure comes again so many times, and never stays away."""
    same = 0
    for tries_left in reversed(range(2 * needed + 2)):
        outcome = try_again()
        same += outcome is Repeat.SAME
        if same == needed or outcome is Repeat.OTHERWISE or same + tries_left < needed:
            break
    return same == needed


def _trying_again(bench: Bench, history: History, only_waits: bool) -> TryAgain:
    """Repeat a history, and compare the screens with those that the test was given.

    With `only_waits`, the verdict rests on the waits that ran out, and no other screen matters.
    """
    first = [step.seen for step in history.steps if step.seen]
    others: list[list[ActionResult]] = []

    def judged(results: Sequence[ActionResult]) -> list[ActionResult]:
        return [seen for seen in results if not (only_waits and seen.met)]

    def try_again() -> Repeat:
        now = [seen for _, seen in repeat(bench, history.steps)]
        for then, again in zip(first, now, strict=False):
            if then.met != again.met:
                return Repeat.OTHERWISE if again.met else Repeat.SPOILT
        if _agree(judged(now), judged(first)):
            return Repeat.SAME
        if any(_agree(judged(now), other) for other in others):
            # This is what the program really shows, and the first run was the spoilt one. A wait
            # is known to fail on it too, but not an assertion.
            return Repeat.SAME if only_waits else Repeat.OTHERWISE
        others.append(judged(now))
        return Repeat.SPOILT

    return try_again


def _agree(given: Sequence[ActionResult], others: Sequence[ActionResult]) -> bool:
    return all(map(ActionResult.is_like, given, others))


def _blanks_recur(bench: Bench, history: History) -> bool:
    was_blank, recurred = False, True
    for then, now in repeat(bench, history.steps):
        # A test that polls sees one blank picture many times, and need not do so as often again.
        if then.doubtful and not (was_blank and then.met):
            the_same = now.doubtful and now.screen.border == then.screen.border
            recurred &= the_same or not then.met
        recurred &= now.met == then.met
        was_blank = then.doubtful
    return recurred
