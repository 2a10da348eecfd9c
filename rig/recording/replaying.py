"""Replays a case that has just been saved, and says whether it holds."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from rig.bench.bench import Bench
from rig.bench.opening import BenchChoice
from rig.errors import RigError
from rig.evidence.claiming import stamped
from rig.evidence.folder import RUNS
from rig.evidence.result import (
    Cause,
    RunResult,
    StoredModel,
    Verdict,
    cause_of,
    exit_status,
    whose_fault,
)
from rig.recording.saving import CaseFile
from rig.suites.scripts import ScriptEntry
from rig.testing.files import CachedFiles
from rig.testing.run import RunOptions
from rig.testing.step import Preflight, Step
from rig.testing.steps.keys import PressTimed

_FRAME_MS = 20
_SLIPS = {"a little late and long": (3, 1), "a little short": (0, -1)}
"""How keys that are timed by the clock may land: so many frames later, and so many longer."""


class Replayed(StoredModel):
    """A saved case, and how its replay went."""

    format: Literal[1] = 1
    file: Path
    case: str
    verdict: Verdict
    cause: Cause | None = None
    said: str
    folder: str = ""
    """Of the run that the verdict rests on."""

    @property
    def exit_status(self) -> int:
        return exit_status(self.verdict, self.cause)


def replay(case: ScriptEntry, output: CaseFile, bench: Bench, choice: BenchChoice) -> Replayed:
    """Run a case as `rig regress` would. One with timed keys must also hold when they slip."""
    name, file, options = case.name or "", output.path, RunOptions(choice, require_folder=False)
    saved = f"Saved {name!r} in {file}."

    def run(case: ScriptEntry, folder_name: str) -> RunResult:
        files = CachedFiles(choice.config, bench.model, file.parent)
        job = case.open(Preflight(files), output.command_for(name))
        result = case.run(job, bench, RUNS / stamped(folder_name), options)
        if result.cause == "interrupted":
            raise KeyboardInterrupt
        return result

    def replayed(result: RunResult, said: str) -> Replayed:
        known = result.model_dump(include={"verdict", "cause", "folder"})
        return Replayed(file=file, case=name, said=f"{saved} {said}", **known)

    try:
        result = run(case, name)
        if result.verdict != "pass":
            return replayed(result, result.failure or whose_fault(result.cause, result.error))
        for how, slipping in _slipping(case):
            if (slipped := run(slipping, f"{how} {name}")).verdict != "pass":
                said = (
                    f"It held, but not with its keys {how}, as they may be on a bench with no "
                    "frame wire, so it could fail a right program. Check less, or record with "
                    f"the wire.\n{slipped.gist()}"
                )
                return replayed(slipped.concluded("bench", said), said)
    except RigError as error:
        cause, said = cause_of(error)
        return Replayed(file=file, case=name, verdict="error", cause=cause, said=f"{saved} {said}")
    return replayed(result, f"Replayed on {bench.name}, every step held.")


def _slipping(case: ScriptEntry) -> Iterator[tuple[str, ScriptEntry]]:
    if any(isinstance(step, PressTimed) for step in case.steps):
        for how, slip in _SLIPS.items():
            steps = tuple(_slipped(step, *slip) for step in case.steps)
            yield how, case.model_copy(update={"steps": steps})


def _slipped(step: Step[Any], later: int, longer: int) -> Step[Any]:
    if not isinstance(step, PressTimed):
        return step
    presses = []
    for keys, down_ms, up_ms in step.presses:
        # A key must be up for a moment before it goes down again.
        by_ms = [
            at - _FRAME_MS // 2 for same, at, _ in step.presses if same == keys and at > down_ms
        ]
        up_ms = min([max(up_ms + longer * _FRAME_MS, down_ms + _FRAME_MS), *by_ms])
        presses.append((keys, down_ms + later * _FRAME_MS, up_ms + later * _FRAME_MS))
    return step.model_copy(update={"presses": presses})
