"""Prints what any run has to show: a verdict, a Screen, and users' own text."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from rich.color import Color
from rich.console import Console, ConsoleOptions, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.segment import Segment
from rich.style import Style
from rich.table import Table
from rich.text import Text

from rig.drivers.progress import Progress, no_progress
from rig.evidence.folder import INDEX, REPORT
from rig.evidence.result import RunResult
from rig.evidence.suite_result import CaseResult, SuiteResult
from rig.screen.font import Font
from rig.screen.screen import COLUMNS, ROWS, Screen, lines_off_the_grid, rows_off_the_grid
from rig.userfiles import printable
from rig.vision.drawing import ink_rgb, paper_rgb

_SIDE = "  "
_SHEET_WIDTH, _CODE_WIDTH = 80, 4


def screen_json(screen: Screen, corners: Iterable[Sequence[float]]) -> dict[str, object]:
    """The result format's `screen`."""
    points = [[round(float(x), 2), round(float(y), 2)] for x, y in corners]
    other = [{"row": line.row, "text": line.text} for line in lines_off_the_grid(screen)]
    return {"corners": points, **screen.to_json(), **({"off_the_grid": other} if other else {})}


def print_screen(screen: Screen, console: Console | None = None) -> None:
    """Print a screen in colour, or where there is none with its papers beside it as digits."""
    console = console or Console()
    in_colour = console.color_system is not None and not console.no_color
    lines = [*(_in_colour(screen) if in_colour else map(Text, _plain(screen)))]
    lines += map(Text, rows_off_the_grid(screen))
    for line in lines:
        # An output that is not Unicode gets a question mark for what it cannot carry.
        line.plain = line.plain.encode(console.encoding, "replace").decode(console.encoding)
        console.print(line, soft_wrap=True, highlight=False)


def print_font(font: Font, console: Console) -> None:
    """Print each shape over its code, with two lines of pixels to a line of text where it can."""
    inks = {code: glyph.ink for code, glyph in font.by_code.items() if glyph.ink.any()}
    used = np.flatnonzero(
        [any(ink[:, x : x + 1].any() for ink in inks.values()) for x in range(16)]
    )
    height, width = max(map(len, inks.values())), max(int(np.ptp(used)) + 2, _CODE_WIDTH)
    in_blocks = console.encoding.startswith("utf")
    marks, codes, across = " ▀▄█" if in_blocks else " #", list(inks), _SHEET_WIDTH // width
    for first in range(0, len(codes), across):
        row = codes[first : first + across]
        lines = np.zeros((height + height % 2, len(row), width), int)
        for number, code in enumerate(row):
            ink = inks[code][:, used[0] : used[-1] + 1]
            lines[: len(ink), number, : ink.shape[1]] = ink
        for line in lines[::2] + 2 * lines[1::2] if in_blocks else lines:
            console.print("".join(marks[pixel] for pixel in line.ravel()).rstrip())
        console.print("".join(f"{code:<{width}}" for code in row).rstrip(), style="dim")


def _plain(screen: Screen) -> Iterable[str]:
    width = max(map(len, screen.text))
    yield f"    {'text':{width}}  paper (0-7); border {screen.to_json()['border']}"
    for row, (text, paper) in enumerate(zip(screen.text, screen.paper, strict=True)):
        yield f"{row:2} |{text:{width}}| {paper}"


def _in_colour(screen: Screen) -> Iterable[Text]:
    border = Style(bgcolor=Color.from_rgb(*paper_rgb(screen.border)))
    width = max(map(len, screen.text))
    yield Text(" " * width + 2 * _SIDE, border)
    for row in range(ROWS):
        line = Text.assemble((_SIDE, border))
        for column, character in enumerate(screen.text[row].ljust(width)):
            cell = screen.cell(row, min(column * COLUMNS // len(screen.text[row]), COLUMNS - 1))
            ink, paper = ink_rgb(cell), paper_rgb(cell.paper, cell.bright)
            line.append(
                character, Style(color=Color.from_rgb(*ink), bgcolor=Color.from_rgb(*paper))
            )
        yield line.append(_SIDE, border)
    yield Text(" " * width + 2 * _SIDE, border)


_VERDICT_STYLES = {
    "pass": "bold black on green",
    "fail": "bold bright_white on red",
    "error": "bold black on yellow",
}


def badge(verdict: str) -> Text:
    return Text().append(verdict.upper(), _VERDICT_STYLES.get(verdict, ""))


class _SafeConsole(Console):
    """A Console on which a control character in a user's text is shown, and not obeyed."""

    def render(
        self, renderable: RenderableType, options: ConsoleOptions | None = None
    ) -> Iterable[Segment]:
        for segment in super().render(renderable, options):
            yield segment if segment.control else segment._replace(text=printable(segment.text))


def plain_console(stderr: bool = False) -> Console:
    """A console on which users' text stays text, and a command that is printed can be pasted."""
    return _SafeConsole(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def live_display(console: Console) -> Iterator[Live | None]:
    """A part of the terminal that can be redrawn, or None where the output is no terminal."""
    if not console.is_terminal or console.is_dumb_terminal:
        yield None
        return
    with Live(Text(), console=console, refresh_per_second=12, transient=True) as live:
        yield live


def progress_bar(live: Live | None) -> Progress:
    def show(stage: str, done: float) -> None:
        row = Table.grid(padding=(0, 1))
        row.add_row(Text(stage), ProgressBar(1, done, width=32), f"{done:4.0%}")
        if live:
            live.update(row)

    return show if live else no_progress


def print_notes(console: Console, notes: Iterable[str]) -> None:
    for note in notes:
        console.print(f"Note: {note}", style="yellow")


def print_report_path(console: Console, result: RunResult) -> None:
    if result.folder:
        report = Path(result.folder, REPORT)
        console.print(f"Report: {report}" if report.exists() else f"Run folder: {result.folder}")


def print_case(console: Console, case: CaseResult) -> None:
    line = badge(case.verdict).append(f" {case.name}", "bold")
    where = f" on {case.bench}" if case.bench else ""
    console.print(line.append(f"{where}: {case.gist()}"))
    if case.retried_after:
        console.print(f"     Tried again after a bench fault: {case.retried_after}", style="yellow")
    if case.run and case.verdict != "pass":
        console.print(f"     Repeat: {case.run.command}")


def print_suite_summary(console: Console, result: SuiteResult) -> None:
    of_cases = (note for case in result.cases if case.run for note in case.run.notes)
    print_notes(console, dict.fromkeys([*result.notes, *of_cases]))
    console.print()
    console.print(badge(result.verdict).append(f" {result.headline()}"))
    console.print(f"Report: {Path(result.folder, INDEX)}")
