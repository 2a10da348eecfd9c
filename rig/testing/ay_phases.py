"""Finds whether a tune may have failed only through the phases of the AY's counters.

No program can restart a tone, so its phase differs from run to run. Where a tone is in tune with
the envelope or with another tone, that phase decides whether a note is loud or all but silent.
"""

from rig.errors import BenchFault
from rig.spectrum.hardware import Hardware
from rig.testing.history import StepHistory

_PHASES = range(8)


def tunes_nearly_right(history: StepHistory) -> bool:
    """Whether a step since the last check heard the right tune, but with some notes amiss."""
    givens = (outcome.given for _, outcome in history.unchecked)
    return any(given and given.may_be_ay_phase for given in givens)


def clear_ay_phases(history: StepHistory) -> str:
    """Raise BenchFault if the reference machine passes such a step with only some phases."""
    passes = set[bool]()
    for phase in _PHASES:
        repeated = history.repeat_on_reference(hardware=Hardware(ay_phase=phase))
        passes |= {now.met for then, now in repeated if then.given and then.given.may_be_ay_phase}
        if len(passes) > 1:
            raise BenchFault(
                "The tune may be right. How it sounds depends on the phases of the AY's tones, "
                "which differ from run to run: the reference machine passes with some phases and "
                "not with others. Check another part of the tune."
            )
    return ""
