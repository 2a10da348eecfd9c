"""Shows that a verdict does not rest on keys that `press(until=)` pressed more than once.

A key that seems to do nothing may have been lost. But its effect may only be invisible, and then
the program has had more presses than the test asked for.
"""

from typing import Any, TypeAlias

from rig.errors import BenchFault
from rig.testing.history import StepHistory, same_answers
from rig.testing.lost_keys import clear_lost_key
from rig.testing.outcome import Answer, Outcome
from rig.testing.step import Step

_MOST_REPEATS = 4
"""A bench that has lost a key may lose some in a repeat too."""

_Steps: TypeAlias = list[tuple[Step[Any], Outcome[Any]]]


def clear_extra_presses(history: StepHistory, has_failed: bool) -> str:
    """Show that one press of each key gives the same verdict, or raise BenchFault."""
    if not history.is_whole:
        raise BenchFault(
            "A key was pressed again, as nothing happened. Only a repeat could tell whether it had "
            "been lost, but the steps do not begin with a load, or are too many."
        )
    again = [(step, outcome) for step, outcome in history.unchecked if outcome.pressed_again]
    # The checks of a failure have compared it with single presses already.
    if not has_failed and not all(outcome.met for _, outcome in again):
        clear_lost_key(history, rests_on_steps=False)
    if not (answered := [(step, outcome) for step, outcome in again if outcome.met]):
        return ""
    _refuse_if_reference_needs_more(history, answered)
    _see_each_answered_at_once(history, answered)
    return "A key was pressed again, and from a new load one press was enough."


def _refuse_if_reference_needs_more(history: StepHistory, steps: _Steps) -> None:
    for then, now in history.repeat_on_reference():
        for step, outcome in steps:
            if then is outcome and now.answer is Answer.NOT_MET:
                raise _fault(step, "on the reference machine, which loses none, one is not enough")


def _see_each_answered_at_once(history: StepHistory, steps: _Steps) -> None:
    """Repeat the steps on the bench itself, whose hardware may matter to the program."""
    unproved = steps
    for _ in range(_MOST_REPEATS):
        repeated = history.repeat()
        at_once = {id(then) for then, now in repeated if now.met and not now.pressed_again}
        unproved = [(step, outcome) for step, outcome in unproved if id(outcome) not in at_once]
        if not unproved and same_answers(repeated):
            return
    step, _ = (unproved or steps)[0]
    raise _fault(step, f"{_MOST_REPEATS} new loads did not show that one is enough")


def _fault(step: Step[Any], why: str) -> BenchFault:
    return BenchFault(
        f"`{step}` was answered only after more than one press. The bench may have lost a key, but "
        f"{why}. Run this test on the bench `emulator`, which presses once."
    )
