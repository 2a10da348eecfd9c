"""Reads what two runs are compared by, from a run's folder or a suite's."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from pydantic import ConfigDict, JsonValue

from rig.errors import UsageError
from rig.evidence.folder import (
    EVENTS,
    LIMIT_BYTES,
    REPORT,
    RESULT,
    LaterFormat,
    LogEvent,
    RunFolder,
    RunRecord,
    folder_of_results,
    parse_record,
)
from rig.evidence.result import RunResult, StoredModel
from rig.evidence.suite_result import CaseResult
from rig.userfiles import read_bytes


class _AnyResult(RunResult):
    """The result of any kind of run. It keeps the keys that only its own kind can read."""

    model_config = ConfigDict(extra="allow")

    screen: dict[str, JsonValue] | None = None
    failed_step: int | None = None

    @property
    def has_failed(self) -> bool:
        return self.verdict == "fail" or super().has_failed


class _AnyCase(CaseResult):
    run: _AnyResult | None = None


class _CaseList(StoredModel):
    format: Literal[1] = 1
    started: datetime | None = None
    cases: tuple[_AnyCase, ...] | None = None


@dataclass(frozen=True)
class CaseRun:
    """One case as it ran. Its files are read only when they are asked for."""

    case: _AnyCase
    folder: Path | None

    @property
    def has_verdict(self) -> bool:
        return self.case.verdict in ("pass", "fail")

    @property
    def result(self) -> _AnyResult | None:
        return self.case.run

    @property
    def report(self) -> Path | None:
        return self.folder / REPORT if self.folder and (self.folder / REPORT).exists() else None

    @cached_property
    def record(self) -> RunRecord | None:
        return _record_in(self.folder) if self.folder else None

    @property
    def script(self) -> dict[str, JsonValue]:
        """The case as its suite wrote it. Empty for any other kind of run."""
        case = self.record.request.get("case") if self.record else None
        return case if isinstance(case, dict) else {}

    @property
    def looking_steps(self) -> list[int]:
        """The numbers of the script's steps that were taken, and could change the screen."""
        steps = self.script.get("steps")
        taken = steps[: self.failed_step] if isinstance(steps, list) else []
        return [
            number
            for number, step in enumerate(taken, 1)
            if not (isinstance(step, dict) and "use_font" in step)
        ]

    @property
    def failed_step(self) -> int | None:
        return self.result.failed_step if self.result else None

    def is_same_test_as(self, other: Self, *, on_any_bench: bool = False) -> bool:
        """Whether one build was put to one test, on one bench. A Python test may have changed."""
        ours, theirs = self.record, other.record
        if ours is None or theirs is None or ours.job in ("pytest", "script") or not ours.sha256:
            return False
        benches = (self.case.bench, _config_of(ours)), (other.case.bench, _config_of(theirs))
        return _inputs_of(ours) == _inputs_of(theirs) and (on_any_bench or benches[0] == benches[1])

    def events(self) -> Iterator[LogEvent]:
        if self.folder and (path := self.folder / EVENTS).exists():
            # A crash may leave a last line without its end.
            for number, line in enumerate(read_bytes(path, LIMIT_BYTES).split(b"\n")[:-1], 1):
                yield parse_record(LogEvent, line, f"{path}:{number}")


@dataclass(frozen=True)
class RunOrSuite:
    """A single run, or all those of a suite."""

    path: Path
    is_suite: bool
    started: datetime | None
    cases: dict[str, CaseRun]

    @classmethod
    def open(cls, path: Path) -> Self:
        folder = folder_of_results(path)
        data = read_bytes(folder / RESULT, LIMIT_BYTES)
        listing = parse_record(_CaseList, data, folder / RESULT)
        if listing.cases is not None:
            cases = {case.name: CaseRun(case, _folder_of(case, folder)) for case in listing.cases}
            return cls(folder, True, listing.started, cases)
        record = _record_in(folder)
        result = parse_record(_AnyResult, data, folder / RESULT)
        name = (record.program or record.job) if record else folder.name
        case = _AnyCase.of(name, result, record.commit if record else None)
        return cls(
            folder, False, record.started if record else None, {case.name: CaseRun(case, folder)}
        )

    @property
    def commits(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (ran.case.commit for ran in self.cases.values()))))

    @property
    def benches(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (ran.case.bench for ran in self.cases.values()))))


def run_in(folder: Path) -> CaseRun:
    """The one run that a folder holds."""
    [ran] = RunOrSuite.open(folder).cases.values()
    return ran


def _inputs_of(run: RunRecord) -> tuple[object, ...]:
    """The program, the test and their files, wherever those are kept."""
    return run.sha256, run.presses_sha256, {**run.request, "folder": None}


def _config_of(run: RunRecord) -> dict[str, JsonValue]:
    return {**run.config, "calibration": None}


def _record_in(folder: Path) -> RunRecord | None:
    """A run's record, or None if it is missing or damaged."""
    try:
        return RunFolder(folder).run()
    except LaterFormat:
        raise
    except UsageError:
        return None


def _folder_of(case: CaseResult, suite: Path) -> Path | None:
    """A case's folder within the suite's, wherever that has been moved to since."""
    return suite / Path(case.run.folder).name if case.run and case.run.folder else None
