"""Prints an exploration as it goes, and its result."""

from collections.abc import Sequence

from rich.console import Console
from rich.live import Live
from rich.text import Text

from rig.evidence.terminal import badge, print_notes, print_report_path, progress_bar
from rig.exploring.result import ExploreResult, Finding
from rig.programs.presses_file import WrittenPress
from rig.wording import first_few

_LINES = 5
"""Where there is no bar, progress is told so many times."""
_MOST_PRESSES = 12


class TerminalWatcher:
    def __init__(self, console: Console, live: Live | None) -> None:
        self._console = console
        self._bar = progress_bar(live) if live else None
        self._lines = 0

    def progress(self, doing: str, done: float) -> None:
        if self._bar:
            self._bar(doing, done)
        elif int(done * _LINES) > self._lines:
            self._lines = int(done * _LINES)
            self._console.print(f"{done:4.0%} {doing}", style="dim")

    def found(self, finding: Finding) -> None:
        kind = Text(finding.label.upper(), badge("fail").spans[0].style)
        self._console.print(Text.assemble(kind, " ", finding.message))
        self.said(_presses_in_words(finding.presses))
        self.said(f"Shows on: {finding.bench_in_words()}")
        if not finding.case_fails:
            self.said(finding.CASE_PASSES)

    def said(self, line: str) -> None:
        self._console.print(f"     {line}")


def _presses_in_words(presses: Sequence[WrittenPress]) -> str:
    each = [f"{key} {down}-{up}" for key, down, up in presses]
    return f"Presses, by frame: {first_few(each, _MOST_PRESSES) or 'none'}"


def print_summary(console: Console, result: ExploreResult) -> None:
    console.print(result.reach.in_words())
    for ending in result.reach.endings:
        console.print(ending)
    for doubt in result.doubts:
        console.print(f"Not proved: {doubt.message}\n     {_presses_in_words(doubt.presses)}")
    print_notes(console, result.notes)
    if result.findings or result.doubts or not result.cause:
        console.print(result.headline(), style="bold")
    console.print(f"Repeat: {result.command}")
    print_report_path(console, result)
