"""The files at the top of a suite's folder."""

import re
import string
from pathlib import Path

from rig.report.disk import replace_file
from rig.report.folder import INDEX
from rig.report.html import write_page
from rig.report.suite_result import CaseResult, SuiteResult

JUNIT = "junit.xml"
OURS = re.compile(r"result\.json|index\.html|summary\.md|junit\.xml|\d{3,4}-[a-z0-9-]+")
_MOST_SUMMARY_ROWS = 200
_WORST_FIRST = ("fail", "error", "pass")


def write_index(folder: Path, result: SuiteResult) -> None:
    cases = sorted(result.cases, key=lambda case: _WORST_FIRST.index(case.verdict))
    replace_file(folder / "result.json", result.to_json().encode() + b"\n")
    write_page(folder / INDEX, INDEX, result=result, cases=cases, link=_link)
    replace_file(folder / "summary.md", _markdown(result, cases).encode(errors="replace"))


def _link(case: CaseResult) -> str | None:
    return f"{Path(case.run.folder).name}/report.html" if case.run else None


def _markdown(result: SuiteResult, cases: list[CaseResult]) -> str:
    """For a CI job's summary."""
    lines = [
        f"## {result.verdict.upper()}: {_literal(result.suite)}\n\n{result.headline()}\n",
        "| Verdict | Case | Bench | |\n|---|---|---|---|",
    ]
    for case in cases[:_MOST_SUMMARY_ROWS]:
        again = f" Tried again after: {case.retried_after}" if case.retried_after else ""
        cells = (case.verdict.upper(), case.name, case.bench or "", case.gist() + again)
        lines.append(f"| {' | '.join(map(_literal, cells))} |")
    return "\n".join(lines) + "\n"


def _literal(text: str) -> str:
    """Markdown takes any punctuation as itself after a backslash."""
    return re.sub(f"[{re.escape(string.punctuation)}]", r"\\\g<0>", " ".join(text.split()))
