"""`rig compare`: the same keys on two benches, and what differs between them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rig.bench.opening import BenchChoice, chosen_settings, virtual_part
from rig.errors import BenchFault, UsageError
from rig.evidence.claiming import slug
from rig.spectrum.cells import cells_with
from rig.suites.diff.page import DiffFolder, Illustration
from rig.suites.diff.result import DiffResult, DiffSide, LeftOut
from rig.suites.diff.runs import CaseRun, RunOrSuite
from rig.suites.diff.screens import ScreenChange, compare_screens, steady_in
from rig.suites.diff.steps import KeptSteps, StepScreen
from rig.testing.load import LoadRequest, PreparedLoad
from rig.wording import count

_LATER_S = 1.37
"""The second run on each bench waits so much longer at its start, so that clocks and animations
have moved on. It is no multiple of anything that a program would count in."""


@dataclass(frozen=True)
class _BenchScreens:
    """What two runs on one bench agree on."""

    side: DiffSide
    screens: list[StepScreen]
    left_out: int
    """The most cells in which they differ, at any step."""
    report: Path | None


def compare(
    request: LoadRequest,
    benches: Sequence[str],
    choice: BenchChoice,
    out: Path | None,
    tell: Callable[[str], None],
) -> DiffResult:
    """Run a program twice on each of two benches. Raises if any run comes to no verdict."""
    if len(benches) != 2:
        raise UsageError("Name two benches, as in `--bench lab --bench virtual`.")
    choices = _choices(benches, choice)
    loads = [PreparedLoad(request, each) for each in choices]
    with DiffFolder(out, f"compare {request.file.stem}") as folder:
        seen, notes = [], []
        for number, load in enumerate(loads, 1):
            runs: list[CaseRun] = []
            for letter, delay_s in zip("ab", (0.0, _LATER_S), strict=True):
                path = folder.path / f"{number}{letter}-{slug(load.bench_name)}"
                result, _ = load.run(
                    path, tell, keep_each=True, delay_s=delay_s, film_passes=not delay_s
                )
                result.raise_if_cut_short()
                if result.failure:
                    notes.append(f"On {load.bench_name}: {result.failure}")
                runs += RunOrSuite.open(path).cases.values()
            seen.append(_seen(load.bench_name, *runs))
        one, other = seen
        name, pairs = request.file.name, list(zip(one.screens, other.screens, strict=True))
        found = list(compare_screens(name, pairs))
        shown = {
            each.difference(name): Illustration(one.report, other.report, each)
            for each in found
            if isinstance(each, ScreenChange)
        }
        left_out = [each for each in found if isinstance(each, LeftOut)]
        left_out.append(LeftOut(kind="sound", case=name, message="The sound, and the speed."))
        notes += (
            f"Up to {count(each.left_out, 'cell')} differed between two runs on {each.side.name}, "
            "and were left out."
            for each in seen
            if each.left_out
        )
        diff = DiffResult.of((one.side, other.side), 1, list(shown), left_out)
        return folder.write(diff.model_copy(update={"notes": tuple(dict.fromkeys(notes))}), shown)


def _choices(benches: Sequence[str], choice: BenchChoice) -> list[BenchChoice]:
    """Choose each bench, with `--video` and `--faults` for whichever can take them."""
    plain = [replace(choice, name=name, video=None, faults=None) for name in benches]
    takes = [virtual_part(chosen_settings(each)[1]) is not None for each in plain]
    return [
        replace(choice, name=each.name) if can or not any(takes) else each
        for each, can in zip(plain, takes, strict=True)
    ]


def _screens_of(ran: CaseRun) -> list[StepScreen]:
    kept = KeptSteps.read(ran)
    if kept.missing:
        raise BenchFault(f"{kept.missing[0]} Check that the disk is not full.")
    return list(kept.screens.values())


def _seen(bench: str, first: CaseRun, second: CaseRun) -> _BenchScreens:
    ones, others = _screens_of(first), _screens_of(second)
    differing = (a.settled.differing(b.settled) for a, b in zip(ones, others, strict=True))
    record = first.record
    side = DiffSide(
        name=bench,
        started=record.started if record else None,
        commits=tuple(filter(None, [first.case.commit])),
        benches=(bench,),
    )
    left_out = max(int(cells_with(pixels).sum()) for pixels in differing)
    return _BenchScreens(side, steady_in(ones, others), left_out, first.report)
