"""`rig shrink` for a script: the fewest steps that still end on the same wrong screen."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from pydantic import TypeAdapter, ValidationError, field_serializer

from rig.bench.bench import Bench
from rig.bench.opening import BenchChoice, acquire_bench, chosen_settings
from rig.errors import UsageError
from rig.evidence.folder import RUN, RunRecord
from rig.evidence.result import StoredModel
from rig.evidence.settled import SettledScreen
from rig.suites.diff.runs import CaseRun, RunOrSuite
from rig.suites.diff.screens import settled_screens
from rig.suites.scripted import CaseMistake, ScriptOpener
from rig.testing.run import same_bench
from rig.testing.scripts.running import ScriptResult, run_script
from rig.testing.scripts.script import Script, ScriptRequest
from rig.testing.scripts.steps import Step
from rig.testing.shortening import shorten

Numbers = tuple[int, ...]
"""Some of a script's steps, counted from 1."""


class ShrunkScript(StoredModel):
    format: Literal[1] = 1
    verdict: Literal["fail", "pass"]
    """`pass` if the run's own steps no longer fail in that way."""
    kept: Numbers
    original_steps: int
    tries: int
    case: ScriptRequest
    """With its files named from `folder`."""
    folder: Path

    @field_serializer("case")
    def _as_written(self, case: ScriptRequest) -> dict[str, object]:
        return case.written()


@dataclass(frozen=True)
class Failure:
    """A script that failed, and how."""

    script: Script
    choice: BenchChoice
    step: int
    screen: SettledScreen | None


def find_failure(path: Path, choice: BenchChoice) -> Failure:
    """Read what is to be shrunk from a run. Where `choice` names no bench, the run's is meant."""
    [ran] = RunOrSuite.open(path).cases.values()
    step = ran.result and ran.result.failed_step
    if not (step and ran.record and ran.folder):
        raise UsageError(f"No step failed in {path}, so there is nothing to shrink.")
    try:
        request = ScriptRequest.model_validate(ran.record.request["case"])
        choice = same_bench(choice, TypeAdapter(BenchChoice).validate_python(ran.record.choice))
    except (KeyError, ValidationError):
        raise UsageError(f"{ran.folder / RUN} is damaged: its options cannot be read.") from None
    script = _same_program(request, choice, ran.folder, ran.record)
    return Failure(script, choice, step, _last_screen(ran))


def shrink_script(
    failure: Failure, tries: int, on_try: Callable[[Numbers, bool], None]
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
        original_steps=len(failure.script.request.steps),
        tries=made,
        case=_with_only(failure.script, kept).request,
        folder=failure.script.folder,
    )


def _same_program(
    request: ScriptRequest, choice: BenchChoice, folder: Path, run: RunRecord
) -> Script:
    """The file that the script names if it is unchanged, and otherwise the run's own copy."""
    settings = chosen_settings(choice)[1]
    opener = ScriptOpener(
        Path(str(run.request["folder"])), choice.config, [settings], settings.model
    )
    try:
        if (script := opener.open(request)).program.sha256 == run.sha256:
            return script
    except CaseMistake as mistake:
        if mistake.place != ("program",):
            raise
    copy = (folder / Path(run.snapshot).name).absolute()
    return opener.open(request.model_copy(update={"program": str(copy), "defines": {}}))


def _fails_alike(bench: Bench, failure: Failure, numbers: Numbers) -> bool:
    """Whether these steps fail at the last, and on the same screen.

    The step alone would not do: without those that lead up to it, any check fails.
    """
    with TemporaryDirectory(prefix="rig-") as scratch:
        script = _with_only(failure.script, numbers)
        result: ScriptResult = run_script(
            bench, script, Path(scratch), failure.choice, blaming=False
        )
        result.raise_if_cut_short()
        [ran] = RunOrSuite.open(Path(scratch)).cases.values()
        screen = _last_screen(ran)
    same = screen is None or failure.screen is None or not screen.differs_from(failure.screen)
    return result.failed_step == len(numbers) and same


def _last_screen(ran: CaseRun) -> SettledScreen | None:
    step = ran.result and ran.result.failed_step
    return next((each.settled for each in settled_screens(ran) if each.step.number == step), None)


def _with_only(script: Script, numbers: Numbers) -> Script:
    steps: tuple[Step, ...] = tuple(script.request.steps[number - 1] for number in numbers)
    return replace(script, request=script.request.model_copy(update={"steps": steps}))
