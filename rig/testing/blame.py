"""Finds whose fault a failure is.

A lost key looks like a bug in the program, and so does a late or a blank picture. So a failure is
the program's only if the bench then passes a strict check, or if the same steps from a new load
go wrong in the same way, more often than the bench's measured faults could explain.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from rig.bench.bench import Bench
from rig.bench.health import BenchUse, Health
from rig.errors import BenchFault
from rig.programs.basic_roms import foreign_basic_in, foreign_basic_needed
from rig.screen.screen import Screen
from rig.screen.stillness import alike
from rig.spectrum.cells import Flags, cells_with
from rig.spectrum.models import PLUS3
from rig.testing.ay_phases import clear_ay_phases, tunes_nearly_right
from rig.testing.extra_presses import clear_extra_presses
from rig.testing.history import StepHistory, same_answers
from rig.testing.key_timing import ReferenceRepeats
from rig.testing.liveness import Liveness
from rig.testing.lost_keys import clear_lost_key
from rig.testing.outcome import Answer, Given, Outcome
from rig.testing.slow_video import clear_slow_video, rates_from_slow_video
from rig.wording import count

_DOUBT = 0.001
"""A failure is repeated until the chance that a lossy bench caused every repeat is below this.
That assumes that each of the bench's faults has the same effect, so the true chance is smaller."""
_MOST_REPEATS = 20
_CANNOT_REPEAT = "The steps do not begin with a load, or are too many, so they cannot be repeated."
_TRIES_FOR_A_PICTURE = 3
_LATER_S = 0.07
_LONG_STILL_S = 3.0
"""A load proves the video live. A picture that then stands still for longer must be proved too."""
_TIMING_S = 0.4
"""How much a program's timing may differ from one load to the next."""


class Repeat(Enum):
    """How it went when a failure's steps were done again."""

    SAME = auto()
    """The failure came again."""
    NOT_AGAIN = auto()
    """The failure did not come, so the bench must have caused it."""
    INCONCLUSIVE = auto()
    """It went wrong in some other way, which says nothing."""


TryAgain: TypeAlias = Callable[[], Repeat]
Check: TypeAlias = Callable[[], str]
"""One check of a verdict. It returns what it found in words, or raises BenchFault."""


def clear_bench(bench: Bench, use: BenchUse, try_again: TryAgain | None) -> str:
    """Show that the bench did not cause a failure, and say how. The program is gone afterwards.

    Raises BenchFault, with what was measured, if the bench may have.
    """
    health = bench.check(use)
    return "" if health is None else _clear_measured_faults(health, use, try_again)


def _clear_measured_faults(health: Health, use: BenchUse, try_again: TryAgain | None) -> str:
    found = "; ".join([str(health), *health.also_found])
    chance = health.chance_of_trouble(use)
    if chance == 0:
        return f"The bench then passed a strict check: {found}."
    needed = max(2, math.ceil(math.log(_DOUBT, chance))) if chance < 1 else math.inf
    if try_again is None:
        why = _CANNOT_REPEAT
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
    """Whether a failure comes again `needed` times, with no repeat in which it does not come."""
    same = 0
    for tries_left in reversed(range(2 * needed + 2)):
        outcome = try_again()
        same += outcome is Repeat.SAME
        if same == needed or outcome is Repeat.NOT_AGAIN or same + tries_left < needed:
            break
    return same == needed


@dataclass(frozen=True)
class TentativeVerdict:
    """How a test ended, before the bench has been checked."""

    has_failed: bool
    in_a_step: bool
    """Whether the failure is a step's, and not one of the test's own code."""
    has_reset: bool
    has_new_goldens: bool
    leaves_running: bool
    """Whether a pass must leave the program running."""

    @property
    def rests_on_steps(self) -> bool:
        """Whether it rests only on the steps that failed, and on no other screen."""
        return (self.in_a_step or not self.has_failed) and not self.has_new_goldens


def checks_for(verdict: TentativeVerdict, history: StepHistory, liveness: Liveness) -> list[Check]:
    """The checks that a verdict needs, in order."""
    # A lost key may also be behind a failure that the test caught, or a new golden screen.
    is_strict = not history.is_empty and (
        verdict.has_failed or history.has_failed_step or verdict.has_new_goldens
    )
    strict: list[Check] = []
    if is_strict:
        strict.append(partial(_clear_bench_and_keys, verdict, history))
    elif history.may_be_dead_lead:
        strict.append(partial(prove_silence, history.bench))
    if verdict.has_failed and tunes_nearly_right(history):
        strict.append(partial(clear_ay_phases, history))
    if history.has_pressed_again:
        strict.append(partial(clear_extra_presses, history, verdict.has_failed))
    if verdict.has_reset:  # No grabber makes up a start-up screen.
        return strict
    # The picture that is on the screen must be proved before the test card replaces it.
    may_end_program = is_strict or not verdict.leaves_running
    checks = [
        *_proofs_now(history, liveness, may_end_program),
        *strict,
        *_proofs_by_repeat(history, liveness, is_strict, verdict.leaves_running),
    ]
    if rates_from_slow_video(history):
        checks.append(partial(clear_slow_video, history))
    if history.met_by_blinking and not verdict.has_failed:
        checks.append(partial(prove_keys_caused_blinking, history))
    return checks


def clear_foreign_basic(history: StepHistory) -> None:
    """Raise BenchFault if the program went back to a BASIC whose ROMs the bench does not have."""
    bench = history.bench
    if history.last_load is None or bench.model == PLUS3:
        return
    program, began_s = history.last_load
    if not foreign_basic_in(program.snapshot):
        return
    frames = math.ceil((bench.clock.now_s() - began_s) / bench.model.frame_s)
    if machine := foreign_basic_needed(program.snapshot, bench.presses_so_far(), frames):
        raise BenchFault(
            f"The program went back to the BASIC of {machine}, whose ROMs this bench does not "
            "have, and that may have caused this failure. Save the snapshot from a 128."
        )


def _clear_bench_and_keys(verdict: TentativeVerdict, history: StepHistory) -> str:
    """Check the bench, and then look for what no later check can: a key that was late or lost."""
    use, rests_on_steps = history.use, verdict.rests_on_steps
    if (health := history.bench.check(use)) is None:
        return ""
    try_again = _trying_again(history, rests_on_steps) if history.is_whole else None
    found = _clear_measured_faults(health, use, try_again)
    if not use.presses:
        return found
    reference = ReferenceRepeats(history, rests_on_steps)
    if verdict.has_failed:
        reference.clear_key_timing()
    was_repeated = health.chance_of_trouble(use) > 0
    if was_repeated or verdict.has_reset or not history.is_whole or reference.shows_the_same:
        return found
    return f"{found} {clear_lost_key(history, rests_on_steps)}".strip()


def _proofs_now(history: StepHistory, liveness: Liveness, may_end_program: bool) -> Iterator[Check]:
    if not history.is_whole and (liveness.may_have_thawed or history.may_be_no_signal):
        yield partial(_prove_without_repeat, history.bench, liveness)
    elif liveness.is_unproved and may_end_program and not history.may_be_no_signal:
        yield partial(prove_by_reset, history.bench)


def _proofs_by_repeat(
    history: StepHistory, liveness: Liveness, is_strict: bool, leaves_running: bool
) -> Iterator[Check]:
    """The checks that repeat the steps. Unlike a reset, they leave the program running."""
    if not history.is_whole:
        return
    if history.may_be_no_signal:
        yield partial(prove_blank_pictures, history)
    key_was_idle = (is_strict or leaves_running) and not liveness.has_changed_since_key
    is_long_still = leaves_running and not is_strict and liveness.still_s > _LONG_STILL_S
    if liveness.may_have_thawed or (liveness.is_unproved and (key_was_idle or is_long_still)):
        yield partial(prove_still_pictures, history)


def prove_keys_caused_blinking(history: StepHistory) -> str:
    """Show that what met an `until`, and then blinked, does not come without the keys.

    Raises BenchFault if it does. The program is then left as the test left it.
    """
    for step, outcome in history.met_by_blinking:
        then, now = history.repeat(last=(outcome, step.without_keys()))[-1]
        if then is not outcome or now.answer is not Answer.NOT_MET:
            how = "comes without them too" if then is outcome and now.met else "may come by itself"
            raise BenchFault(
                f"It cannot be told whether the keys of `{step}` did anything. What met its "
                f"`until` blinks, and {how}. Give `until` something that only the keys bring about."
            )
    history.repeat()
    return "What met `until` blinks, and from a new load it did not come without the keys."


def prove_blank_pictures(history: StepHistory) -> str:
    """Show that the blank pictures in a history were the Spectrum's, or raise BenchFault.

    A load proves that the video is live, and a signal does not drop out twice at the same place.
    So the steps are done again, which also leaves the program as the test left it.
    """
    for _ in range(_TRIES_FOR_A_PICTURE):
        if _blanks_recur(history):
            return "The picture was blank, and was so again from a new load, on live video."
    raise BenchFault(
        "The video showed a blank picture that the same steps do not give again, so it must "
        "have lost its signal for a while. Check the video's cable, and the grabber."
    )


def prove_by_reset(bench: Bench) -> str:
    """Show that the still picture that is on the screen is the Spectrum's, or raise BenchFault."""
    bench.prove_live()
    return "The picture stood still, and the video was then shown to be live."


def prove_still_pictures(history: StepHistory) -> str:
    """Show that the screens that may have been frozen were the Spectrum's, or raise BenchFault.

    As with a blank picture, the steps are done again from a new load.
    """
    repeats: list[list[Given]] = []
    for number in range(_TRIES_FOR_A_PICTURE):
        # Each is a little later than the last, so that a program that is random shows it.
        if (pairs := _still_pictures(history, number * _LATER_S)) is not None:
            repeats.append([now for _, now in pairs])
            firsts = (then.screen for then, _ in pairs)
            agains = ([each.screen for each in step] for step in zip(*repeats, strict=True))
            if all(map(_is_among, firsts, agains)):
                return "The picture stood still, and was the same from a new load, on live video."
    raise BenchFault(
        "The video showed a still picture that the same steps do not give again, so it may have "
        "been frozen for a while, or a key may have been lost. `rig doctor` tests both."
    )


def _prove_without_repeat(bench: Bench, liveness: Liveness) -> str:
    """Prove a blank picture by loading the test card. It must still be on the screen."""
    if liveness.may_have_thawed or not bench.video.look(bench.clock.now_s()).doubtful:
        raise BenchFault(
            "The test saw a blank or still picture, which may have been the grabber's. Only a "
            f"repeat could tell. {_CANNOT_REPEAT}"
        )
    bench.check()
    return "The picture was blank, and the test card then showed that the video is live."


def prove_silence(bench: Bench) -> str:
    """Show that a sound with no notes was the Spectrum's, or raise BenchFault."""
    if (health := bench.check(BenchUse(listened=True))) is None:
        return ""
    [sound] = health.also_found
    return f"No note was heard, so the test card was loaded: {sound}."


def _trying_again(history: StepHistory, only_failed_steps: bool) -> TryAgain:
    """Repeat a history, and compare what its steps give with what the test was given.

    With `only_failed_steps`, the verdict rests on those that were not met, and on no other screen.
    """
    others: list[list[Given]] = []

    def judged(outcomes: Sequence[Outcome[Any]]) -> list[Given]:
        relied_on = (each for each in outcomes if not (only_failed_steps and each.met))
        return [each.given or Given() for each in relied_on]

    def try_again() -> Repeat:
        first, again = zip(*history.repeat(), strict=True)
        if again[-1].answer is not first[-1].answer:
            return Repeat.NOT_AGAIN if again[-1].met else Repeat.INCONCLUSIVE
        if _agree(judged(again), judged(first)):
            return Repeat.SAME
        if any(_agree(judged(again), other) for other in others):
            # This is what the program really shows, and the first run was the spoilt one. A step
            # is known to fail on it too, but not an assertion.
            return Repeat.SAME if only_failed_steps else Repeat.NOT_AGAIN
        others.append(judged(again))
        return Repeat.INCONCLUSIVE

    return try_again


def _agree(given: Sequence[Given], others: Sequence[Given]) -> bool:
    return all(map(Given.is_like, given, others))


def _is_among(first: Screen, repeats: Sequence[Screen]) -> bool:
    """Whether a screen is like its repeats, but for the rows in which they differ themselves."""

    def rows_unlike(one: Screen, other: Screen) -> Flags:
        return np.asarray(cells_with(one.bitmap.differs_from(other.bitmap)).any(axis=1))

    varying = np.any([rows_unlike(repeats[0], each) for each in repeats], axis=0)
    borders = {each.border for each in repeats}
    has_border = len(borders) > 1 or first.border in borders
    return any(alike(first, each) for each in repeats) or (
        bool(varying.any()) and has_border and not (rows_unlike(first, repeats[0]) & ~varying).any()
    )


def _still_pictures(history: StepHistory, delay_s: float) -> list[tuple[Given, Given]] | None:
    """Repeat a history. Returns each screen that may have been frozen, as it was and as it is."""
    outcomes = history.repeat(delay_s=delay_s)
    if not same_answers(outcomes):
        return None
    pairs, changed_s, later = [], math.inf, None
    for then, now in reversed(outcomes):
        if then.given and now.given:
            if later and not alike(then.given.screen, later.screen):
                changed_s = later.shown_s
            later = then.given
            # A test that polls looks just before a change, which a repeat may see a little sooner.
            if then.given.may_be_frozen and changed_s - then.given.shown_s > _TIMING_S:
                pairs.append((then.given, now.given))
    return pairs


def _blanks_recur(history: StepHistory) -> bool:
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
