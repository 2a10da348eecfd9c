"""`rig diff`: what has changed from one run to another."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Protocol

from rig.errors import UsageError
from rig.suites.diff import speeds
from rig.suites.diff.page import MOST_PICTURED, DiffFolder, Illustration
from rig.suites.diff.result import Difference, DifferenceKind, DiffResult, DiffSide, LeftOut
from rig.suites.diff.runs import CaseRun, RunOrSuite
from rig.suites.diff.screens import ScreenChange
from rig.suites.diff.scripts import StepsComparer

_WORST_FIRST: tuple[DifferenceKind, ...] = (
    "newly-failing", "flaky", "fixed", "screen", "moves", "frame-rate", "pace", "load-time",
    "removed", "added",
)  # fmt: skip


class RunComparer(Protocol):
    """Compares two runs of one kind. Other packages add theirs through `rig.diffs`."""

    def reads(self, ran: CaseRun) -> bool:
        """Whether a run is of its kind."""
        ...

    def failure(self, ran: CaseRun) -> str:
        """What a run that failed found, on one line."""
        ...

    def differences(
        self, name: str, before: CaseRun, after: CaseRun
    ) -> Iterator[Difference | ScreenChange | LeftOut]:
        """What differs, and all that was not compared."""
        ...


@cache
def _comparers() -> list[RunComparer]:
    added = [each.load()() for each in metadata.entry_points(group="rig.diffs")]
    return [*added, StepsComparer()]


def diff_runs(before_path: Path, after_path: Path, out: Path | None) -> DiffResult:
    """Compare two runs, or two suites' folders, and write the page."""
    before, after = RunOrSuite.open(before_path), RunOrSuite.open(after_path)
    if before.is_suite != after.is_suite:
        raise UsageError(
            f"{(before if before.is_suite else after).path} holds a whole suite, and the other one "
            "run. Give two suites, or one of its cases' folders."
        )
    if out and out.resolve() in (before.path.resolve(), after.path.resolve()):
        raise UsageError(f"--out {out} is one of the two runs. Name another folder.")
    with DiffFolder(out, "diff") as folder:
        found, pairs = _DifferencesSoFar(), list(_pairs(before, after))
        for name, one, other in pairs:
            found.compare(name, one, other)
        found.add(speeds.load_times(pairs))
        return folder.write(found.result(_side(before), _side(after)), found.illustrations)


@dataclass
class _DifferencesSoFar:
    differences: list[Difference] = field(default_factory=list)
    illustrations: dict[Difference, Illustration] = field(default_factory=dict)
    left_out: list[LeftOut] = field(default_factory=list)
    unjudged: list[str] = field(default_factory=list)
    compared: int = 0
    pictured: int = 0

    def add(self, differences: Iterable[Difference]) -> None:
        self.differences += differences

    def compare(self, name: str, before: CaseRun | None, after: CaseRun | None) -> None:
        if before is None or after is None:
            kind: DifferenceKind = "added" if after else "removed"
            message = f"Only the {'later' if after else 'earlier'} run has this case."
            self.differences.append(Difference(kind=kind, case=name, message=message))
        elif before.has_verdict and after.has_verdict:
            self.compared += 1
            self._compare_runs(name, before, after)
        elif "error" in (before.case.verdict, after.case.verdict):
            self.unjudged.append(name)
        else:
            self.left_out.append(LeftOut(kind="case", case=name, message="All, as it was skipped."))

    def result(self, before: DiffSide, after: DiffSide) -> DiffResult:
        differences = sorted(self.differences, key=lambda each: _WORST_FIRST.index(each.kind))
        return DiffResult.of(
            (before, after), self.compared, differences, self.left_out, self.unjudged
        )

    def _compare_runs(self, name: str, before: CaseRun, after: CaseRun) -> None:
        links, first = Illustration(before.report, after.report), len(self.differences)
        comparer = next(each for each in _comparers() if each.reads(before) and each.reads(after))
        self.add(_verdicts(name, before, after, comparer))
        if before.case.bench != after.case.bench:
            message = "The time taken to load or to think, as the benches differ."
            self.left_out.append(LeftOut(kind="speed", case=name, message=message))
        for found in comparer.differences(name, before, after):
            if isinstance(found, LeftOut):
                self.left_out.append(found)
                continue
            if isinstance(found, Difference):
                self.differences.append(found)
                continue
            self.differences.append(difference := found.difference(name))
            self.pictured += 1
            if self.pictured <= MOST_PICTURED:
                self.illustrations[difference] = Illustration(before.report, after.report, found)
        for difference in self.differences[first:]:
            self.illustrations.setdefault(difference, links)


def _pairs(
    before: RunOrSuite, after: RunOrSuite
) -> Iterator[tuple[str, CaseRun | None, CaseRun | None]]:
    if not after.is_suite:
        [one], [(name, other)] = before.cases.values(), after.cases.items()
        yield name, one, other
        return
    for name in {**after.cases, **before.cases}:
        yield name, before.cases.get(name), after.cases.get(name)


def _verdicts(
    name: str, before: CaseRun, after: CaseRun, comparer: RunComparer
) -> Iterator[Difference]:
    if before.case.verdict == after.case.verdict:
        return
    now_fails = after.case.verdict == "fail"
    failure = comparer.failure(after if now_fails else before)
    if before.is_same_test_as(after):
        message = f"One build both passed and failed. {'Now' if now_fails else 'Before'}: {failure}"
        yield Difference(kind="flaky", case=name, message=message)
    elif now_fails:
        yield Difference(kind="newly-failing", case=name, message=failure)
    else:
        yield Difference(kind="fixed", case=name, message=f"Before: {failure}")


def _side(run: RunOrSuite) -> DiffSide:
    return DiffSide(
        name=str(run.path),
        started=run.started,
        commits=tuple(run.commits),
        benches=tuple(run.benches),
    )
