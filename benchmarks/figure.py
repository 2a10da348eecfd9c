"""One measured figure, and the table that prints them."""

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Figure:
    name: str
    measured: str
    baseline: str
    """What it is compared with, measured in the same run."""
    target: str
    met: bool


def print_table(figures: Iterable[Figure]) -> None:
    """Print Markdown, a row at a time, so that a part that fails keeps its earlier figures."""
    print("| Figure | Measured | Baseline | Target | Met |\n|---|---|---|---|---|", flush=True)
    for figure in figures:
        cells = (figure.name, figure.measured, figure.baseline, figure.target)
        print(f"| {' | '.join(cells)} | {'yes' if figure.met else 'NO'} |", flush=True)


def outside_files(variable: str, what: str) -> Path | None:
    """The path in an environment variable. If there is none, say that `what` is not measured."""
    if (named := os.environ.get(variable)) and Path(named).exists():
        return Path(named).absolute()
    print(f"Not measured, as {variable} names no files: {what}.", file=sys.stderr)
    return None
