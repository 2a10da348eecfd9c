"""Whether `rig diff` gives false alarms or misses a change, and how its cost grows with a suite."""

import json
import shutil
import time
import tracemalloc
from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.figure import Figure
from rig.bench.choice import BenchChoice
from rig.bench.opening import SharedBench
from rig.suites.cases import read_cases
from rig.suites.diff.diffing import diff_runs
from rig.suites.running import run_suite
from rig.suites.worker import CaseRunner
from tests.support.benches import stored_calibration
from tests.support.scripted import COUNTER

PAIRS = 50
LETTERS = "QDCG0UoP8B"
SIZES = (500, 2000)
_CASE = """\
  - name: Case {number}
    program: {program}
    defines: {{LETTER: {letter}}}
    steps:
      - wait_for: UNTER
      - press: {{keys: P, until: SCORE 1}}
"""
_NOISY_BENCH = f"""\
benches:
  noisy:
    virtual: {{like: virtual, video: composite, faults: {{frames: 0.2}}}}
    calibration: {stored_calibration("composite")}
"""
"""It is calibrated once, as a real one would be."""


def _suite(path: Path, cases: int, letter: str = "O") -> Path:
    each = (_CASE.format(number=n, program=COUNTER, letter=ord(letter)) for n in range(cases))
    path.write_text("format: 2\ncases:\n" + "".join(each))
    return path


def _noisy_run(folder: Path, letter: str, seed: int) -> Path:
    [case] = read_cases(_suite(folder / "suite.yaml", 1, letter))
    choice = BenchChoice(config=folder / "config.yaml", seed=seed)
    with closing(SharedBench(choice)) as bench:
        CaseRunner(bench).run(case, out := folder / f"run-{letter}-{seed}")
    return out


def _verdicts(folder: Path) -> list[Figure]:
    (folder / "config.yaml").write_text(_NOISY_BENCH)
    runs = [_noisy_run(folder, "O", seed) for seed in range(PAIRS + 1)]
    alike = [diff_runs(a, b, folder / f"diff-{b.name}") for a, b in pairwise(runs)]
    false_alarms = sum(result.verdict != "pass" for result in alike)
    changed = (_noisy_run(folder, letter, 100 + n) for n, letter in enumerate(LETTERS))
    found = sum(
        [each.cells for each in diff_runs(runs[0], run, folder / f"diff-{run.name}").differences]
        == [((0, 1),)]
        for run in changed
    )
    bench = "`composite` with a fifth of the frames lost"
    return [
        Figure(
            f"Runs of one build that differ, on {bench}",
            f"{false_alarms} of {PAIRS} pairs",
            "",
            "none",
            not false_alarms,
        ),
        Figure(
            "A changed character that is found",
            f"{found} of {len(LETTERS)}",
            "",
            "all",
            found == len(LETTERS),
        ),
    ]


def _multiplied(one: Path, cases: int, folder: Path) -> Path:
    """A suite's folder in which one case's run stands for them all."""
    result = json.loads((one / "result.json").read_text())
    [case] = result["cases"]
    for number in range(cases):
        shutil.copytree(
            case["run"]["folder"],
            folder / str(number),
            ignore=shutil.ignore_patterns("*.html", "*.sna", "*.jpg"),
        )
    each = [
        {**case, "name": str(n), "run": {**case["run"], "folder": str(n)}} for n in range(cases)
    ]
    (folder / "result.json").write_text(json.dumps({**result, "cases": each}))
    return folder


def _growth(name: str, works: list[Callable[[], object]]) -> Figure:
    costs = []
    for work in works:
        began_s = time.process_time()
        work()
        seconds = time.process_time() - began_s
        tracemalloc.start()
        work()
        costs.append((seconds, tracemalloc.get_traced_memory()[1] / 1e6))
        tracemalloc.stop()
    few, many = (f"{seconds:.1f} s, {mb:.0f} MB" for seconds, mb in costs)
    linear = all(b < 1.25 * SIZES[1] / SIZES[0] * a for a, b in zip(*costs, strict=True))
    return Figure(f"{name} {SIZES[1]:,} cases", many, f"{SIZES[0]} cases: {few}", "linear", linear)


def measure() -> list[Figure]:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        suites = [_suite(folder / f"{cases}.yaml", cases) for cases in SIZES]
        run_suite(_suite(folder / "one.yaml", 1), [], BenchChoice("virtual"), folder / "one")
        runs = [_multiplied(folder / "one", cases, folder / f"many-{cases}") for cases in SIZES]
        return [
            _growth("Checking", [partial(read_cases, suite) for suite in suites]),
            _growth(
                "Diffing two runs of",
                [partial(diff_runs, run, run, folder / "out") for run in runs],
            ),
            *_verdicts(folder),
        ]
