"""Finds the load times and the frame rates that have moved by more than the noise."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator

from rig.evidence.folder import Rate, StepMark
from rig.suites.diff.result import Difference
from rig.suites.diff.runs import CaseRun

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


def frame_rates(name: str, before: CaseRun, after: CaseRun) -> Iterator[Difference]:
    """Compare the rate of each `record` step that both runs took and could measure."""
    earlier = _rates(before)
    for step, rates in _rates(after).items():
        # A `hold` may have several, and then nothing says which one is missing.
        if len(earlier[step]) != len(rates):
            continue
        for one, other in zip(earlier[step], rates, strict=True):
            was, now, number = one.updates_per_s, other.updates_per_s, step.number
            if has_moved(was, now, _RATE_SHARE, _RATE_UPDATES / other.seconds):
                changed = f"{now:.1f} times a second, not {was:.1f}"
                message = f"In step {number} the picture changed {changed}."
                yield Difference(
                    kind="frame-rate",
                    case=name,
                    message=message,
                    step=number,
                    before=was,
                    after=now,
                )


def _rates(ran: CaseRun) -> defaultdict[StepMark, list[Rate]]:
    rates = defaultdict(list)
    for event in ran.events():
        if event.rate and event.step:
            rates[event.step].append(event.rate)
    return rates


def has_moved(was: float, now: float, share: float, least: float) -> bool:
    return abs(now - was) > max(share * min(was, now), least)


def _load_s(ran: CaseRun) -> float:
    """The time that its load took. Infinite if the bench tried again, which spoils the figure."""
    report = ran.result and ran.result.load
    return (
        report.seconds if report and report.tries == 1 and not ran.case.retried_after else math.inf
    )
