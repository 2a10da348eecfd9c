"""The verdict on the terminal: what was found, and how to see it again."""

from pathlib import Path

from rich.console import Console
from rich.text import Text

from rig.games.rules import Rules
from rig.referee.findings import Finding
from rig.report import words
from rig.report.board_text import draw_board
from rig.report.folder import INDEX, RunFolder
from rig.report.result import Result, Tally
from rig.report.suite_result import CaseResult, SuiteResult

_MOST_BOARDS = 3
_MOST_FINDINGS = 40
_VERDICT_STYLES = {
    "pass": "bold black on green",
    "fail": "bold bright_white on red",
    "error": "bold black on yellow",
}


def print_summary(console: Console, result: Result) -> None:
    rules, folder = words.rules_of(result), RunFolder(Path(result.folder))
    _print_findings(console, result, rules)
    if result.tournament:
        _print_tally(console, result.tournament, rules)
    for note in result.notes:
        console.print(f"Note: {note}", style="yellow")
    console.print()
    console.print(badge(result.verdict).append(f" {words.headline(result)}"))
    if folder.report.exists():
        console.print(f"Report: {folder.report}")
    else:
        console.print(f"Run folder: {folder.path}")
    console.print(f"Repeat: {result.command}")


def print_case(console: Console, case: CaseResult) -> None:
    line = badge(case.verdict).append(f" {case.name}", "bold")
    console.print(line.append(f" on {case.bench}" * bool(case.bench) + f": {case.gist()}"))
    if case.retried_after:
        console.print(f"     Tried again after a bench fault: {case.retried_after}", style="yellow")
    if case.run and case.verdict != "pass":
        console.print(f"     Repeat: {case.run.command}")


def print_suite_summary(console: Console, result: SuiteResult) -> None:
    console.print()
    console.print(badge(result.verdict).append(f" {result.headline()}"))
    console.print(f"Report: {Path(result.folder, INDEX)}")


def badge(verdict: str) -> Text:
    return Text().append(verdict.upper(), _VERDICT_STYLES.get(verdict, ""))


def _print_findings(console: Console, result: Result, rules: Rules) -> None:
    findings, boards, with_board = list(result.findings()), 0, False
    for number, finding in findings[:_MOST_FINDINGS]:
        after_board = with_board
        with_board = bool(finding.cells) and finding.severity == "error" and boards < _MOST_BOARDS
        label, _, message = words.finding_line(result, number, finding).partition(": ")
        style = "bold red" if finding.severity == "error" else "bold yellow"
        gap = "\n" * (with_board or after_board)
        console.print(Text.assemble(gap, (f"{label}:", style), " ", message))
        if with_board:
            boards += 1
            console.print(_explained(finding, rules))
    if (more := len(findings) - _MOST_FINDINGS) > 0:
        console.print(f"The report has {more:,} more.")


def _explained(finding: Finding, rules: Rules) -> Text:
    position = rules.from_text(finding.position)
    expected = finding.expected if finding.kind == "wrong-move" else ()
    text = draw_board(rules, position, finding.cells, expected)
    if expected and finding.seen:
        for form, move in (("({}) expected", expected[0]), ("[{}] seen", finding.seen)):
            score = f", scores {finding.scores[move]:.3g}" if move in finding.scores else ""
            text.append(f"\n   {form.format(move)}{score}")
    return text


def _print_tally(console: Console, tally: Tally, rules: Rules) -> None:
    names = [f"{s.name} {name}" for s, name in zip(rules.sides, tally.strategies, strict=True)]
    width = max(map(len, names))
    console.print(f"\n{'':{width}}  Wins  Draws  Stones", style="bold")
    for name, wins, stones in zip(names, tally.wins, tally.stones, strict=True):
        console.print(f"{name:{width}}  {wins:4}  {tally.draws:5}  {stones:6}")
