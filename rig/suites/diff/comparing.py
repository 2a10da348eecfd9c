"""`rig compare`: the same keys on two benches, what differs between them, and why."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from rig.bench.choice import BenchChoice
from rig.bench.opening import chosen_settings, virtual_part
from rig.errors import UsageError
from rig.suites.diff.by_frame import check_by_frame, compare_by_frame
from rig.suites.diff.by_step import compare_by_step
from rig.suites.diff.page import DiffFolder
from rig.suites.diff.pairs import BenchPair
from rig.suites.diff.result import DiffResult, DiffSide
from rig.suites.diff.runs import CaseRun
from rig.testing.load import LoadRequest, PreparedLoad


def compare(
    request: LoadRequest,
    benches: Sequence[str],
    choice: BenchChoice,
    out: Path | None,
    tell: Callable[[str], None],
) -> DiffResult:
    """Run a program on each of two benches. Raises if any run comes to no verdict."""
    if len(benches) != 2:
        raise UsageError("Name two benches, as in `--bench lab --bench emulator`.")
    pair = BenchPair([PreparedLoad(request, each) for each in _choices(benches, choice)])
    if by_frame := request.presses or pair.standard.program.recorded_frames:
        check_by_frame(pair)
    with DiffFolder(out, f"compare {request.file.stem}") as folder:
        found = (compare_by_frame if by_frame else compare_by_step)(pair, folder.path, tell)
        one, other = map(_side_of, pair.loads, found.runs)
        diff = DiffResult.of((one, other), 1, list(found.shown), found.left_out)
        notes = tuple(dict.fromkeys(found.notes))
        return folder.write(diff.model_copy(update={"notes": notes}), found.shown)


def _choices(benches: Sequence[str], choice: BenchChoice) -> list[BenchChoice]:
    """Choose each bench, with `--video` and `--faults` for whichever can take them."""
    plain = [replace(choice, name=name, video=None, faults=None) for name in benches]
    takes = [virtual_part(chosen_settings(each)[1]) is not None for each in plain]
    return [
        replace(choice, name=each.name) if can or not any(takes) else each
        for each, can in zip(plain, takes, strict=True)
    ]


def _side_of(load: PreparedLoad, ran: CaseRun) -> DiffSide:
    return DiffSide(
        name=load.bench_name,
        started=ran.record.started if ran.record else None,
        commits=tuple(filter(None, [ran.case.commit])),
        benches=(load.bench_name,),
    )
