"""Finds the load times and the frame rates that have moved by more than the noise."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator

from rig.evidence.folder import Rate, StepMark
from rig.suites.diff.result import Difference, LeftOut
from rig.suites.diff.runs import CaseRun
from rig.suites.diff.screens import named, numbers
from rig.suites.diff.steps import KeptSteps

_LOAD_SHARE, _LOAD_S = 0.2, 1.0
_RATE_SHARE = 0.06
"""Twice the error of one measurement."""
_RATE_UPDATES = 2
"""A recording may have one update more or less at each end."""


def load_times(pairs: Iterable[tuple[str, CaseRun | None, CaseRun | None]]) -> Iterator[Difference]:
    """Compare each program's fastest load on each bench: a cold start only ever adds time."""
    loads = defaultdict(list)
    for name, before, after in pairs:
        if before and after and after.record and before.case.bench == after.case.bench:
            loads[after.case.bench, after.record.program].append(
                (name, _load_s(before), _load_s(after))
            )
    for (bench, program), cases in loads.items():
        names, earlier_s, later_s = zip(*cases, strict=True)
        was_s, now_s = min(earlier_s), min(later_s)
        if max(was_s, now_s) < math.inf and has_moved(was_s, now_s, _LOAD_SHARE, _LOAD_S):
            message = f"Loading {program} on {bench} took {now_s:.1f} s, not {was_s:.1f}."
            yield Difference(
                kind="load-time", case=names[0], message=message, before=was_s, after=now_s
            )


def frame_rates(
    name: str, before: KeptSteps, after: KeptSteps, pairs: Iterable[tuple[StepMark, StepMark]]
) -> Iterator[Difference | LeftOut]:
    """Compare the rate of each `record` step that both runs took and could measure."""
    # A `hold` may have several, and then nothing says which one is missing.
    both = [
        (a, b) for a, b in pairs if len(before.rates.get(a, ())) == len(after.rates.get(b, ())) > 0
    ]
    for a, b in both:
        for one, other in zip(before.rates[a], after.rates[b], strict=True):
            was, now = _like_figures(one, other)
            if has_moved(was, now, _RATE_SHARE, _RATE_UPDATES / min(one.seconds, other.seconds)):
                message = (
                    f"In step {b.number} things moved {now:.1f} times a second, not {was:.1f}."
                )
                yield Difference(
                    kind="frame-rate",
                    case=name,
                    message=message,
                    step=b.number,
                    before=was,
                    after=now,
                )
    for side, kept in enumerate((before, after)):
        compared = [pair[side] for pair in both]
        if alone := [mark for mark in kept.rates if mark and mark not in compared]:
            run = "second" if side else "first"
            message = f"The frame rate that only the {run} run measured, in {named(alone)}."
            yield LeftOut(kind="frame-rate", case=name, message=message, steps=numbers(alone))


def _like_figures(one: Rate, other: Rate) -> tuple[float, float]:
    """The two rates, in a measure that both runs have."""
    if one.changes_per_s is None and other.changes_per_s is not None:
        return one.updates_per_s, other.changes_per_s
    if other.changes_per_s is None and one.changes_per_s is not None:
        return one.changes_per_s, other.updates_per_s
    return one.updates_per_s, other.updates_per_s


def has_moved(was: float, now: float, share: float, least: float) -> bool:
    return abs(now - was) > max(share * min(was, now), least)


def _load_s(ran: CaseRun) -> float:
    """The time that its load took. Infinite if the bench tried again, which spoils the figure."""
    report = ran.result and ran.result.load
    return (
        report.seconds if report and report.tries == 1 and not ran.case.retried_after else math.inf
    )
