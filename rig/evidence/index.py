"""Keeps the files at the top of a folder of many runs: its result, page, summary and JUnit."""

import re
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

from rig.errors import RigError, UsageError
from rig.evidence.claiming import cannot_write, claim_folder
from rig.evidence.disk import Disk
from rig.evidence.folder import INDEX, JUNIT, RESULT, SUMMARY
from rig.evidence.html import render
from rig.evidence.manifest import MANIFEST, list_file
from rig.evidence.suite_result import CaseResult, SuiteResult
from rig.userfiles import printable, write_file
from rig.userfiles.words import escape_markdown

MOST_SUMMARY_ROWS = 200
_WORST_FIRST = ("fail", "error", "skip", "pass")
_SPARE_BYTES = 256 * 1024


class Index:
    """A claimed folder of many runs, and the files at its top."""

    def __init__(
        self,
        out: Path | None,
        suite: str,
        job: Literal["regress", "pytest"],
        junit: Path | None = None,
    ) -> None:
        """Claim the folder, or raise UsageError. A suite's JUnit goes to `junit`, or else there."""
        self._suite = suite
        self._job = job
        self._junit = junit
        self._own_junit = job == "regress" and junit is None
        self._began_s = time.monotonic()
        self._started = datetime.now().astimezone()
        if junit:
            _check_junit(junit)
        needed = [RESULT, INDEX, SUMMARY]
        if self._own_junit:
            needed.append(JUNIT)
        self._claim = claim_folder(out, job, needed)
        self.folder = self._claim.path
        self._disk = Disk(self.folder)

    def begin(self, cases: Sequence[CaseResult]) -> None:
        """Publish the cases that are to be run. Raises UsageError if nothing can be written."""
        result = self._result(cases, ())
        self._write(result)
        if self._disk.failure and not (self.folder / RESULT).exists():
            raise cannot_write(self.folder, self._disk.failure)
        if self._junit and not self._junit.is_char_device() and not self._junit.is_fifo():
            folder, junit = self.folder.resolve(), self._junit.resolve()
            if folder in junit.parents:
                with suppress(OSError):  # Writing the file will meet the same trouble.
                    list_file(folder, junit)
            # Overwrite it now, so that an earlier run's verdicts are not taken for this one's.
            write_file(self._junit, junit_xml(result))

    def publish(
        self, cases: Sequence[CaseResult], notes: Sequence[str] = (), last: bool = False
    ) -> SuiteResult:
        """Write the results so far. On a full disk, the last results that fitted are kept."""
        result = self._result(cases, notes)
        lost = self._write(result, last)
        return result.model_copy(update={"notes": (*result.notes, *lost)})

    def close(self) -> None:
        self._disk.release()
        self._claim.release()

    def _result(self, cases: Sequence[CaseResult], notes: Sequence[str]) -> SuiteResult:
        verdicts = {case.verdict for case in cases}
        return SuiteResult(
            verdict="fail" if "fail" in verdicts else "error" if "error" in verdicts else "pass",
            error=next(
                (case.error for case in cases if case.verdict != "skip" and case.error), None
            ),
            job=self._job,
            suite=self._suite,
            folder=str(self.folder),
            started=self._started,
            wall_seconds=round(time.monotonic() - self._began_s, 1),
            cases=tuple(cases),
            notes=tuple(notes),
        )

    def _write(self, result: SuiteResult, last: bool = False) -> list[str]:
        """Write each file, the verdicts first, and say which could not be written."""
        cases = sorted(result.cases, key=lambda case: _WORST_FIRST.index(case.verdict))
        files = {
            **({JUNIT: junit_xml(result)} if self._own_junit else {}),
            RESULT: result.to_json().encode() + b"\n",
            SUMMARY: suite_summary(result, cases).encode(),
            INDEX: b"".join(render(INDEX, result=result, cases=cases)),
        }
        self._disk.release()
        lost = self._write_junit(result, last)
        for name, data in files.items():
            if not self._disk.write_vital(self.folder / name, data) and self._disk.failure:
                lost.append(f"Cannot write {self.folder / name}: {self._disk.failure.strerror}.")
        # The cases' evidence must leave room for the next results.
        self._disk.reserve(_SPARE_BYTES + 2 * sum(map(len, files.values())))
        return lost

    def _write_junit(self, result: SuiteResult, last: bool) -> list[str]:
        """Write the file that --junit named. A device or a pipe gets only the last results."""
        try:
            if self._junit and self._junit.is_file():
                write_file(self._junit, junit_xml(result))
            elif self._junit and last:
                self._junit.write_bytes(junit_xml(result))
        except (RigError, OSError) as error:
            return [str(error)]
        return []


def _check_junit(path: Path) -> None:
    if path.is_dir():
        raise UsageError(f"--junit {path} is a folder. Name a file.")
    if path.name in (RESULT, INDEX, SUMMARY, MANIFEST) or (path.is_file() and not _is_junit(path)):
        raise UsageError(f"--junit would overwrite {path}, which is not JUnit. Name another file.")


def _is_junit(path: Path) -> bool:
    """Whether a file is empty or holds test results, so that new results may replace it."""
    with path.open("rb") as file, suppress(ElementTree.ParseError, LookupError, ValueError):
        _, root = next(ElementTree.iterparse(file, ["start"]))
        return root.tag in ("testsuites", "testsuite")
    return path.stat().st_size == 0


def junit_xml(result: SuiteResult) -> bytes:
    def add(parent: ElementTree.Element, tag: str, **values: object) -> ElementTree.Element:
        texts = {name: printable(str(value)) for name, value in values.items()}
        return ElementTree.SubElement(parent, tag, texts)

    root, verdicts = ElementTree.Element("testsuites"), Counter(c.verdict for c in result.cases)
    totals = {"tests": len(result.cases), "failures": verdicts["fail"], "errors": verdicts["error"]}
    suite = add(root, "testsuite", name=result.suite, **totals, skipped=0, time=result.wall_seconds)
    classname = re.sub(r"[^\w-]", "-", result.suite)
    for case in result.cases:
        test = add(suite, "testcase", classname=classname, name=case.name, time=case.wall_seconds)
        known = {"bench": case.bench, "retried_after": case.retried_after}
        known |= case.run.model_dump(include={"folder", "command", "hardware"}) if case.run else {}
        if case.verdict != "pass":
            tag = "failure" if case.verdict == "fail" else "error"
            add(test, tag, message=case.gist()).text = printable(case.explanation())
        # Jenkins' schema allows a case no properties.
        lines = (f"{name}: {value}\n" for name, value in known.items() if value is not None)
        add(test, "system-out").text = printable("".join(lines))
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))


def suite_summary(result: SuiteResult, cases: Sequence[CaseResult]) -> str:
    """The verdict, and a table of these cases in the order given."""
    lines = [
        f"## {result.verdict.upper()}: {escape_markdown(result.suite)}\n\n{result.headline()}\n",
        f"{escape_markdown(result.provenance())}\n",
        "| Verdict | Case | Bench | |\n|---|---|---|---|",
    ]
    for case in cases[:MOST_SUMMARY_ROWS]:
        again = f" Tried again after: {case.retried_after}" if case.retried_after else ""
        cells = (case.verdict.upper(), case.name, case.bench or "", case.gist() + again)
        lines.append(f"| {' | '.join(map(escape_markdown, cells))} |")
    return "\n".join(lines) + "\n"
