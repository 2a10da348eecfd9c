"""Finds whether a failure may come from the times at which a wired bench's keys move.

An adapter moves keys a few microseconds off their time, and the keys of a step start some frames
later than on an emulator. A program that polls the keys, or seeds its random numbers from them, may
go another way from there. The steps are repeated on the reference machine to see whether this does.
"""

from functools import cached_property

from rig.bench.bench import Ability
from rig.bench.key_schedule import FIRMWARE_SKEWS, KeySkew
from rig.errors import BenchFault
from rig.testing.history import Repeated, StepHistory, same_answers, same_screens

_LATE_STEPS = KeySkew(late_frames=1), KeySkew(late_frames=4)
"""A step's keys wait for the adapter's line, and often for the video that the last step watched."""


class ReferenceRepeats:
    """A test's steps, done again on the reference machine.

    With `rests_on_steps`, the verdict rests on the steps that failed. Otherwise it may rest on any
    screen that the test was given, as an assertion does.
    """

    def __init__(self, history: StepHistory, rests_on_steps: bool) -> None:
        self._history = history
        self._rests_on_steps = rests_on_steps

    @property
    def shows_the_same(self) -> bool:
        """Whether the reference, whose keys are exact, shows all that the verdict rests on."""
        return bool(self._exact) and same_screens(self._exact, self._rests_on_steps)

    def clear_key_timing(self) -> None:
        """Raise BenchFault if the timing of the keys may have caused the failure."""
        if not (exact := self._exact) or self.shows_the_same:
            return
        if self._rests_on_steps and same_answers(exact):
            return
        are_timed = self._history.has_timed_keys
        if Ability.FRAMES in self._history.bench.abilities and (are_timed or self._rests_on_steps):
            for skew in FIRMWARE_SKEWS:
                if self._changes_with(skew, compare_screens=are_timed):
                    raise _fault(
                        "A real adapter moves them a few microseconds off their time",
                        "have the program read its keys just after an interrupt, as with a HALT "
                        "in its loop",
                    )
        steps_press = any(
            each.use.presses and each.kind != "load" for each in self._history.outcomes
        )
        if self._rests_on_steps and steps_press and any(map(self._changes_with, _LATE_STEPS)):
            raise _fault(
                "On a wired bench the keys of a step start a few frames later than on an emulator",
                "give the keys to `load` as `presses`, which keep to their frames",
            )

    @cached_property
    def _exact(self) -> Repeated:
        return self._history.repeat_on_reference()

    def _changes_with(self, skew: KeySkew, compare_screens: bool = False) -> bool:
        """Whether skewed keys change any step's answer, or else any screen."""
        repeats = self._exact, self._history.repeat_on_reference(skew)
        runs = ([now for _, now in each] for each in repeats)
        pairs = list(zip(*runs, strict=False))
        if any(exact.answer is not skewed.answer for exact, skewed in pairs):
            return True
        return compare_screens and not same_screens(pairs)


def _fault(cause: str, cure: str) -> BenchFault:
    return BenchFault(
        f"The timing of the keys may have caused this failure. {cause}, and on the reference "
        "machine that changes how this test goes. With exact keys, the reference does not fail in "
        f"the same way. Run this test on the bench `emulator`, or {cure}."
    )
