"""What `rig regress` reports: each case's result, and the verdict on them all."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

from rig.referee.findings import Finding
from rig.report import words
from rig.report.result import Cause, Record, Result, Verdict, exit_status


class CaseResult(Record):
    name: str
    verdict: Verdict
    cause: Cause | None = None
    error: str | None = None
    bench: str | None = None
    retried_after: str | None = None
    """The bench fault that ended the first try."""
    wall_seconds: float = 0.0
    run: Result | None = None
    """None if the case never began."""

    @classmethod
    def of(cls, name: str, run: Result) -> Self:
        """A finding stands, though the bench went on to fail."""
        verdict = "fail" if run.failures() else run.verdict
        return cls(
            name=name, verdict=verdict, cause=run.cause, error=run.error, bench=run.bench, run=run
        )

    @classmethod
    def without_run(cls, name: str, bench: str | None, cause: Cause, error: str) -> Self:
        return cls(name=name, verdict="error", cause=cause, error=error, bench=bench)

    def kept_in(self, folder: Path) -> Self:
        run = self.run and self.run.model_copy(update={"folder": str(folder)})
        return self.model_copy(update={"run": run})

    def failures(self) -> list[tuple[int, Finding]]:
        return self.run.failures() if self.run else []

    def gist(self) -> str:
        """One line."""
        if self.run and (failures := self.failures()):
            more = f" (and {len(failures) - 1:,} more)" * (len(failures) > 1)
            return words.finding_line(self.run, *failures[0]) + more
        if self.run and not self.cause:
            return words.checked(self.run)
        return words.whose_fault(self.cause, self.error).splitlines()[0]

    def explanation(self) -> str:
        return (
            words.failure_text(self.run) if self.run else words.whose_fault(self.cause, self.error)
        )

    def properties(self) -> list[tuple[str, object]]:
        """For JUnit."""
        known = {"bench": self.bench, "retried_after": self.retried_after}
        known |= self.run.model_dump(include={"folder", "command", "hardware"}) if self.run else {}
        return [(name, value) for name, value in known.items() if value is not None]


class SuiteResult(Record):
    format: Literal[1] = 1
    verdict: Verdict
    error: str | None = None
    """The first case's that came to no verdict."""
    suite: str
    folder: str
    wall_seconds: float
    cases: tuple[CaseResult, ...]

    @classmethod
    def of(cls, suite: str, folder: Path, cases: Sequence[CaseResult], seconds: float) -> Self:
        verdicts = {case.verdict for case in cases}
        return cls(
            verdict="fail" if "fail" in verdicts else "error" if "error" in verdicts else "pass",
            error=next((case.error for case in cases if case.error), None),
            suite=suite,
            folder=str(folder),
            wall_seconds=round(seconds, 1),
            cases=tuple(cases),
        )

    @property
    def exit_status(self) -> int:
        causes = [case.cause for case in self.cases if case.cause]
        if "interrupted" in causes:
            return exit_status("error", "interrupted")
        return exit_status(self.verdict, causes[0] if self.verdict == "error" else None)

    def headline(self) -> str:
        verdicts = Counter(case.verdict for case in self.cases)
        parts = {
            "passed": verdicts["pass"],
            "failed": verdicts["fail"],
            "came to no verdict": verdicts["error"],
            "tried again after a bench fault": sum(bool(c.retried_after) for c in self.cases),
        }
        counts = ", ".join(f"{number:,} {what}" for what, number in parts.items() if number)
        return f"{words.count(len(self.cases), 'case')} in {self.wall_seconds:.0f} s: {counts}."

    def to_json(self) -> str:
        return self.model_dump_json(exclude={"error"} if self.error is None else None)
