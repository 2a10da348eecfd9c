"""The result of many runs as one: of a suite, or of a run of pytest."""

from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import Literal, Self

from pydantic import SerializeAsAny

from rig.evidence.folder import REPORT
from rig.evidence.result import Cause, RunResult, StoredModel, Verdict, exit_status, whose_fault
from rig.wording import count

_MOST_COMMITS = 5


class CaseResult(StoredModel):
    """What became of one case of a suite, or of one test under pytest."""

    name: str
    verdict: Verdict | Literal["skip"]
    """`skip` is for a test that pytest skipped, or expected to fail."""
    cause: Cause | None = None
    error: str | None = None
    bench: str | None = None
    retried_after: str | None = None
    """The bench fault that ended the first try."""
    wall_seconds: float = 0.0
    commit: str | None = None
    """The commit of the git work tree that its program came from."""
    run: SerializeAsAny[RunResult] | None = None
    """None if the case never began."""

    @classmethod
    def of(cls, name: str, run: RunResult, commit: str | None = None) -> Self:
        """Make a case's result from its run. A failure still counts if the bench failed later."""
        verdict = "fail" if run.has_failed else run.verdict
        known = {"cause": run.cause, "error": run.error, "bench": run.bench, "commit": commit}
        return cls.model_validate({"name": name, "verdict": verdict, "run": run, **known})

    @classmethod
    def without_run(cls, name: str, bench: str | None, cause: Cause, error: str) -> Self:
        return cls(name=name, verdict="error", cause=cause, error=error, bench=bench)

    def gist(self) -> str:
        """What was found, on one line."""
        return self.run.gist() if self.run else self.explanation().partition("\n")[0]

    def explanation(self) -> str:
        return self.run.explanation() if self.run else whose_fault(self.cause, self.error)

    @property
    def link(self) -> str | None:
        """The relative link from the index to its report, if it has one."""
        if self.run and self.run.folder and Path(self.run.folder, REPORT).exists():
            return f"{Path(self.run.folder).name}/{REPORT}"
        return None


class SuiteResult(StoredModel):
    """The result.json at the top of a folder of many runs."""

    format: Literal[1] = 1
    verdict: Verdict
    error: str | None = None
    """The error of the first case that came to no verdict."""
    job: Literal["regress", "pytest"] = "regress"
    suite: str
    folder: str
    started: datetime | None = None
    wall_seconds: float
    cases: tuple[CaseResult, ...]
    notes: tuple[str, ...] = ()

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
            "skipped or expected to fail": verdicts["skip"],
            "tried again after a bench fault": sum(bool(c.retried_after) for c in self.cases),
        }
        counts = ", ".join(f"{number:,} {what}" for what, number in parts.items() if number)
        cases = count(len(self.cases), "test" if self.job == "pytest" else "case")
        return f"{cases} in {self.wall_seconds:.0f} s: {counts}."

    def provenance(self) -> str:
        """When it ran, and on which commits."""
        commits = list(dict.fromkeys(filter(None, (case.commit for case in self.cases))))
        when = f"Started {self.started:%Y-%m-%d %H:%M %z}" if self.started else "Run"
        if commits:
            return f"{when}, at commit {', '.join(commits[:_MOST_COMMITS])}."
        return f"{when}."

    def to_json(self) -> str:
        return self.model_dump_json(exclude={"error"} if self.error is None else None)
