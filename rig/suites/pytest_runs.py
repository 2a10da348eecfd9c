"""Gives each pytest test that uses a bench its run folder, and the whole run its index."""

import shlex
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from rig.bench.opening import SharedBench
from rig.errors import RigError, UsageError
from rig.evidence.claiming import new_folder, slug
from rig.evidence.index import Index
from rig.evidence.result import RunResult, failure_line
from rig.evidence.suite_result import CaseResult, SuiteResult
from rig.testing.run import Run, RunOptions, bench_options
from rig.testing.session import Session

_PUBLISH_EVERY_S = 5


class BenchTest:
    """One test's use of the bench, from its fixture to its last report."""

    def __init__(self, test_id: str, shared: SharedBench, out: Path, options: RunOptions) -> None:
        command = shlex.join(["pytest", test_id, *bench_options(options.choice, "rig-")])
        result = RunResult(bench=options.bench_name(None), command=command)
        name = slug(test_id.partition("::")[2])
        folder = out / name
        with suppress(OSError):  # The run will meet the same trouble, and make a note of it.
            folder = new_folder(out, name)
        options = replace(options, test_name=test_id)
        self.run = Run("pytest", {"test": test_id}, result, folder, options)
        self.session: Session | None = None
        self._id = test_id
        self._shared = shared
        self._began_s = time.monotonic()
        self._error: BaseException | None = None
        self._skipped = False

    def start(self) -> Session:
        self.session = self.run.start(self._shared.bench())
        return self.session

    @property
    def has_gone_wrong(self) -> bool:
        return self._error is not None

    def went_wrong(self, error: BaseException, is_failure: bool, skipped: bool) -> None:
        """Note what ended a phase of the test. Only the first counts.

        Unless it `is_failure`, it says nothing about the program.
        """
        if self._error is None:
            as_it_is = is_failure or isinstance(error, RigError | KeyboardInterrupt)
            self._error = error if as_it_is else UsageError(failure_line(error))
            self._skipped = skipped

    def finish(self) -> CaseResult:
        """Write the run up. After a fault the bench is closed, to be opened afresh."""
        result = self.run.finish(self._error)
        if result.cause in ("bench", "crash"):
            self._shared.close()
        changes: dict[str, object] = {"wall_seconds": round(time.monotonic() - self._began_s, 1)}
        changes |= {"verdict": "skip"} if self._skipped else {}
        return CaseResult.of(self._id, result, self.run.log.commit).model_copy(update=changes)


class PytestIndex:
    """The index of a pytest run. Trouble with its folder never stops the tests."""

    def __init__(self, out: Path, title: str) -> None:
        self.folder = out
        self._cases: list[CaseResult] = []
        self._due_s = 0.0
        self._index: Index | None = None
        try:
            self._index = Index(out, title, "pytest")
        except RigError:
            # Another run has the folder, or the user's files do. One within it will serve.
            with suppress(RigError, OSError):
                self._index = Index(new_folder(out, "pytest"), title, "pytest")
                self.folder = self._index.folder

    def add(self, case_json: str) -> None:
        self._cases.append(CaseResult.model_validate_json(case_json))
        if self._index and time.monotonic() >= self._due_s:
            self._index.publish(self._cases)
            self._due_s = time.monotonic() + _PUBLISH_EVERY_S

    def finish(self) -> SuiteResult | None:
        if self._index is None:
            return None
        result = self._index.publish(self._cases, last=True) if self._cases else None
        self._index.close()
        return result
