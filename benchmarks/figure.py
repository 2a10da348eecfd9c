"""One measured figure, and the table that prints them."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    name: str
    measured: str
    baseline: str
    """What it is compared with, measured in the same run."""
    target: str
    met: bool


def print_table(figures: Iterable[Figure]) -> None:
    """Print Markdown, a row at a time, since some figures take a minute."""
    print("| Figure | Measured | Baseline | Target | Met |\n|---|---|---|---|---|", flush=True)
    for figure in figures:
        cells = (figure.name, figure.measured, figure.baseline, figure.target)
        print(f"| {' | '.join(cells)} | {'yes' if figure.met else 'NO'} |", flush=True)
