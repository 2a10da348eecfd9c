"""Replays a case that has just been saved, and says whether it holds."""

from functools import partial
from pathlib import Path
from typing import Literal

from rig.bench.bench import Bench
from rig.bench.choice import BenchChoice
from rig.bench.reference.machines import Reference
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
from rig.recording.rehearsing import Rehearsed, rehearse
from rig.recording.saving import CaseFile
from rig.spectrum.models import ZX48, ZX128
from rig.suites.scripts import ScriptEntry
from rig.testing.files import CachedFiles
from rig.testing.run import RunOptions
from rig.testing.step import Preflight
from rig.testing.steps.frames import RequireModel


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
        self._notes: list[str] = []
        self._doubt = ""

    def rehearsed(self, case: ScriptEntry) -> ScriptEntry:
        """The case as it is to be saved. Its own files must have been written."""
        run = partial(self._run, bench=self._bench, keep=False)
        try:
            rehearsed = rehearse(case, self._output.path.parent, run)
        except RigError as error:
            rehearsed = Rehearsed(case, doubt=str(error))
        self._notes, self._doubt = [rehearsed.note], rehearsed.doubt
        if not isinstance(case.steps[0], RequireModel):
            self._notes.append("It has no checks, so only a reset can fail it.")
            return rehearsed.case
        return self._for_both_models(rehearsed.case)

    def replay(self, case: ScriptEntry) -> Replayed:
        try:
            result = self._run(case, self._bench, keep=True)
        except RigError as error:
            result = RunResult(bench=self._bench.name, command="").concluded(*cause_of(error))
        if result.verdict == "pass" and self._doubt:
            said = (
                "It passed, but keys that are kept by time may land a frame or two out, so it "
                f"could fail a right program. Check less, or fit the frame wire.\n{self._doubt}"
            )
            result = result.concluded("bench", said)
        elif result.verdict == "pass":
            said = " ".join(filter(None, [f"It passed on {self._bench.name}.", *self._notes]))
        else:
            said = result.failure or whose_fault(result.cause, result.error)
        file, name = self._output.path, case.name or ""
        known = result.model_dump(include={"verdict", "cause", "folder"})
        return Replayed(file=file, case=name, said=f"Saved {name!r} in {file}. {said}", **known)

    def _for_both_models(self, case: ScriptEntry) -> ScriptEntry:
        """Drop a case's `require_model`, if it passes on an emulator of the other model too."""
        model = ZX48 if self._bench.model.has_paging else ZX128
        reference = Reference.usual(model, self._bench.description.joystick)
        own, other = RequireModel.like(self._bench.model).model.upper(), model.name.upper()
        like = reference.settings.emulator.like
        for_both = case.model_copy(update={"steps": case.steps[1:]})
        try:
            with reference.as_bench(like) as bench:
                result = self._run(for_both, bench, keep=False)
        except RigError:  # Such as that a 48K cannot load it.
            self._notes.append(f"It gives a verdict only on a {own}.")
            return case
        if result.verdict == "pass":
            return for_both
        self._notes.append(
            f"The program goes differently on a {other}, so the case gives a verdict only on a "
            f"{own}. To test a {other}, record with --bench {like}."
        )
        return case

    def _run(self, case: ScriptEntry, bench: Bench, keep: bool) -> RunResult:
        """Run a case. With `keep` it has a report, and a failure is checked against the bench."""
        name, folder = case.name or "", self._output.path.parent
        files = CachedFiles(self._choice.config, bench.model, folder)
        job = case.open(Preflight(files), self._output.command_for(name))
        options = RunOptions(self._choice, blame=keep, keep_folder=keep, require_folder=False)
        result = case.run(job, bench, RUNS / stamped(name), options)
        if result.cause == "interrupted":
            raise KeyboardInterrupt
        return result
