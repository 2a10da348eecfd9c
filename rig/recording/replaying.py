"""Replays a case that has just been saved, and says whether it holds."""

from functools import partial
from pathlib import Path
from typing import Literal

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
from rig.recording.slipping import Rehearsed, rehearse
from rig.suites.scripts import ScriptEntry
from rig.testing.files import CachedFiles
from rig.testing.run import RunOptions
from rig.testing.step import Preflight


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


class Replayer:
    """Runs one case as `rig regress` would: first to rehearse it, and then for its verdict."""

    def __init__(self, output: CaseFile, bench: Bench, choice: BenchChoice) -> None:
        self._output = output
        self._bench = bench
        self._choice = choice
        self._note = self._doubt = ""

    def rehearsed(self, case: ScriptEntry) -> ScriptEntry:
        """The case as it is to be saved. Its own files must have been written."""
        try:
            rehearsed = rehearse(case, self._output.path.parent, partial(self._run, keep=False))
        except RigError as error:
            rehearsed = Rehearsed(case, doubt=str(error))
        self._note, self._doubt = rehearsed.note, rehearsed.doubt
        return rehearsed.case

    def replay(self, case: ScriptEntry) -> Replayed:
        try:
            result = self._run(case, keep=True)
        except RigError as error:
            result = RunResult(bench=self._bench.name, command="").concluded(*cause_of(error))
        if result.verdict == "pass" and self._doubt:
            said = (
                "It held, but keys that are kept by time may land a frame or two out, so it could "
                f"fail a right program. Check less, or fit the frame wire.\n{self._doubt}"
            )
            result = result.concluded("bench", said)
        elif result.verdict == "pass":
            said = f"Replayed on {self._bench.name}, every step held. {self._note}".strip()
        else:
            said = result.failure or whose_fault(result.cause, result.error)
        file, name = self._output.path, case.name or ""
        known = result.model_dump(include={"verdict", "cause", "folder"})
        return Replayed(file=file, case=name, said=f"Saved {name!r} in {file}. {said}", **known)

    def _run(self, case: ScriptEntry, keep: bool) -> RunResult:
        """Run a case. With `keep` it has a report, and a failure is checked against the bench."""
        name, folder = case.name or "", self._output.path.parent
        files = CachedFiles(self._choice.config, self._bench.model, folder)
        job = case.open(Preflight(files), self._output.command_for(name))
        options = RunOptions(self._choice, blame=keep, keep_folder=keep, require_folder=False)
        result = case.run(job, self._bench, RUNS / stamped(name), options)
        if result.cause == "interrupted":
            raise KeyboardInterrupt
        return result
