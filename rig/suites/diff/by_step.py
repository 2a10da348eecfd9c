"""`rig compare` without presses: the screens that two benches settle on after each key."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from rig.bench.reference.machines import Reference
from rig.errors import BenchFault, UsageError
from rig.spectrum.cells import cells_with
from rig.suites.diff.page import Illustration
from rig.suites.diff.pairs import BenchDifferences, BenchPair, HardwareCause, with_causes
from rig.suites.diff.result import Difference, LeftOut
from rig.suites.diff.runs import CaseRun, run_in
from rig.suites.diff.screens import ScreenChange, compare_screens, steady_in
from rig.suites.diff.steps import KeptSteps, StepScreen
from rig.testing.load import PreparedLoad
from rig.wording import count

_LATER_S = 1.37
"""The second run on each bench waits so much longer at its start, so that clocks and animations
have moved on. It is no multiple of anything that a program would count in."""


@dataclass(frozen=True)
class _Side:
    """What two runs on one bench agree on."""

    load: PreparedLoad
    first_run: CaseRun
    screens: list[StepScreen]
    left_out: int
    """The most cells in which they differ, at any step."""
    resets: tuple[str | None, ...]
    """What each run said of a reset, if there was one."""


def compare_by_step(pair: BenchPair, folder: Path, tell: Callable[[str], None]) -> BenchDifferences:
    """Run twice on each bench. Raises if any run comes to no verdict."""
    sides = one, other = [_run_twice(pair, load, folder, tell) for load in pair.loads]
    found = list(compare_screens(pair.case, list(zip(one.screens, other.screens, strict=True))))
    change = next((each for each in found if isinstance(each, ScreenChange)), None)
    difference = change.difference(pair.case) if change else None
    # The second run is the longer, so a reset at the very end of the first cannot escape it.
    for side, rival in (sides, sides[::-1]):
        if side.resets[0] and not any(rival.resets):
            difference = _with_reset(difference, side, pair.case)
    shown = {}
    if difference:
        causes = [cause for side in sides for cause in _causes_of(pair, side)]
        reports = one.first_run.report, other.first_run.report
        shown[with_causes(difference, causes)] = Illustration(*reports, change)
    left_out = [each for each in found if isinstance(each, LeftOut)]
    left_out.append(LeftOut(kind="sound", case=pair.case, message="The sound, and the speed."))
    return BenchDifferences((one.first_run, other.first_run), shown, left_out, list(_notes(sides)))


def _run_twice(
    pair: BenchPair, load: PreparedLoad, folder: Path, tell: Callable[[str], None]
) -> _Side:
    runs, resets = [], []
    for letter, delay_s in zip("ab", (0.0, _LATER_S), strict=True):
        out = pair.folder_of(load, letter, folder)
        result, _ = load.run(out, tell, keep_each=True, delay_s=delay_s, film_passes=not delay_s)
        result.raise_if_cut_short()
        runs.append(run_in(out))
        resets.append(result.failure)
    ones, others = map(_screens_of, runs)
    differing = (a.settled.differing(b.settled) for a, b in zip(ones, others, strict=True))
    left_out = max(int(cells_with(pixels).sum()) for pixels in differing)
    return _Side(load, runs[0], steady_in(ones, others), left_out, tuple(resets))


def _screens_of(ran: CaseRun) -> list[StepScreen]:
    kept = KeptSteps.read(ran)
    if kept.missing:
        raise BenchFault(f"{kept.missing[0]} Check that the disk is not full.")
    return list(kept.screens.values())


def _with_reset(difference: Difference | None, side: _Side, case: str) -> Difference:
    said = f"Only on {side.load.bench_name} does the machine reset."
    if difference is None:
        return Difference(kind="reset", case=case, message=said)
    return difference.model_copy(
        update={"kind": "reset", "message": f"{said} {difference.message}"}
    )


def _causes_of(pair: BenchPair, side: _Side) -> list[HardwareCause]:
    def does_the_same(machine: Reference) -> bool:
        with TemporaryDirectory(prefix="rig-") as scratch:
            try:
                load = side.load.on(machine)
            except UsageError:  # This machine cannot run the program, or has no such key.
                return False
            result, _ = load.run(Path(scratch), lambda _: None, keep_each=True)
            result.raise_if_cut_short()
            pairs = list(zip(side.screens, _screens_of(run_in(Path(scratch))), strict=True))
        is_alike = not any(isinstance(each, ScreenChange) for each in compare_screens("", pairs))
        return is_alike and bool(result.failure) == bool(side.resets[0])

    if side.load not in pair.to_explain or does_the_same(pair.reference):
        return []
    return pair.causes_of(side.load, does_the_same)


def _notes(sides: Sequence[_Side]) -> Iterator[str]:
    for side in sides:
        name = side.load.bench_name
        yield from (f"On {name}: {reset}" for reset in side.resets if reset)
        if side.left_out:
            yield (
                f"Up to {count(side.left_out, 'cell')} differed between two runs on {name}, and "
                "were left out."
            )
