"""`rig shrink` for a script: the fewest steps that still end on the same wrong screen."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from pydantic import field_serializer

from rig.bench.bench import Bench
from rig.bench.choice import BenchChoice
from rig.bench.opening import acquire_bench, chosen_settings
from rig.errors import UsageError
from rig.evidence.folder import RunRecord
from rig.evidence.result import StoredModel
from rig.evidence.settled import SettledScreen
from rig.programs import presses_file
from rig.suites.diff.runs import CaseRun, run_in
from rig.suites.diff.steps import KeptSteps
from rig.suites.scripts import Script, ScriptEntry
from rig.testing.files import CachedFiles
from rig.testing.run import RunOptions, read_options, same_bench
from rig.testing.shortening import shorten
from rig.testing.step import PlacedMistake, Preflight

Numbers = tuple[int, ...]
"""Some of a script's steps, counted from 1."""


class ShrunkScript(StoredModel):
    format: Literal[1] = 1
    verdict: Literal["fail", "pass"]
    """`pass` if the run's own steps no longer fail in that way."""
    kept: Numbers
    original_steps: int
    tries: int
    case: ScriptEntry
    """With its files named from `folder`."""
    folder: Path

    @field_serializer("case")
    def _as_written(self, case: ScriptEntry) -> dict[str, object]:
        return case.written()


@dataclass(frozen=True)
class FailedScript:
    """A script that failed, and how."""

    entry: ScriptEntry
    script: Script
    choice: BenchChoice
    step: int
    screen: SettledScreen | None


def find_failure(path: Path, choice: BenchChoice) -> FailedScript:
    """Read what is to be shrunk from a run. Where `choice` names no bench, the run's is meant."""
    ran = run_in(path)
    step = ran.failed_step
    if not (step and ran.record and ran.folder):
        raise UsageError(f"No step failed in {path}, so there is nothing to shrink.")
    choice = same_bench(choice, ran.record)
    entry = read_options(ScriptEntry, ran.record.request.get("case"))
    return FailedScript(
        *_same_program(entry, choice, ran.folder, ran.record), choice, step, _last_screen(ran)
    )


def shrink_script(
    failure: FailedScript, tries: int, on_try: Callable[[Numbers, bool], None]
) -> ShrunkScript:
    """Run ever fewer of a script's steps, at most `tries` times, while it fails as it did."""
    made = 0
    with acquire_bench(failure.choice) as bench:

        def attempt(before: Numbers) -> Numbers | None:
            nonlocal made
            made += 1
            numbers = (*before, failure.step)
            on_try(numbers, fails := _fails_alike(bench, failure, numbers))
            return before if fails else None

        everything = tuple(range(1, failure.step))
        best = shorten(everything, attempt, (), tries, may_be_empty=True)
    kept = (*(everything if best is None else best), failure.step)
    return ShrunkScript(
        verdict="pass" if best is None else "fail",
        kept=kept,
        original_steps=len(failure.entry.steps),
        tries=made,
        case=_with_only(failure.entry, kept),
        folder=failure.script.opener.absolute_folder,
    )


def _same_program(
    entry: ScriptEntry, choice: BenchChoice, folder: Path, run: RunRecord
) -> tuple[ScriptEntry, Script]:
    """Open the files that the script names if unchanged, and otherwise the run's own copies."""
    settings = chosen_settings(choice)[1]
    files = CachedFiles(choice.config, settings.model, Path(str(run.request["folder"])))
    preflight = Preflight(files, [settings])
    if not entry.begins_with_its_program():  # The run describes only the first that it loaded.
        return entry, entry.open(preflight)
    copy = folder / Path(run.snapshot).name
    if isinstance(entry.presses, str) and not _has_same_presses(entry.presses, files, run):
        kept = copy.with_suffix(presses_file.SUFFIX).absolute()
        entry = entry.model_copy(update={"presses": str(kept) if run.presses_sha256 else None})
    try:
        script = entry.open(preflight)
        if script.program and script.program.sha256 == run.sha256:
            return entry, script
    except PlacedMistake as mistake:
        if mistake.place != ("program",):
            raise
    entry = entry.with_program(copy).model_copy(update={"defines": {}})
    return entry, entry.open(preflight)


def _has_same_presses(file: str, files: CachedFiles, run: RunRecord) -> bool:
    try:
        presses = files.read(file, presses_file.read_presses)
    except UsageError:
        return False
    return presses_file.presses_sha256(presses) == run.presses_sha256


def _fails_alike(bench: Bench, failure: FailedScript, numbers: Numbers) -> bool:
    """Whether these steps fail at the last, and on the same screen.

    The step alone would not do: without those that lead up to it, any check fails.
    """
    with TemporaryDirectory(prefix="rig-") as scratch:
        entry, options = (
            _with_only(failure.entry, numbers),
            RunOptions(failure.choice, blame=False, film=False),
        )
        if entry.program is None and not entry.steps[0].starts_program:
            return False
        result = entry.run(failure.script, bench, Path(scratch), options)
        # Without the steps before it, one may be unable to run, or to tell. A bench that has
        # really failed will not load the next time.
        if result.cause in ("bench", "usage") and result.load and len(numbers) < failure.step:
            return False
        result.raise_if_cut_short()
        screen = _last_screen(run_in(Path(scratch)))
    same = screen is None or failure.screen is None or not screen.differs_from(failure.screen)
    return result.failed_step == len(numbers) and same


def _last_screen(ran: CaseRun) -> SettledScreen | None:
    screens = KeptSteps.read(ran).screens.values()
    failed = (each for each in screens if each.step.number == ran.failed_step)
    return next((each.settled for each in failed), None)


def _with_only(entry: ScriptEntry, numbers: Numbers) -> ScriptEntry:
    return entry.model_copy(update={"steps": tuple(entry.steps[n - 1] for n in numbers)})
