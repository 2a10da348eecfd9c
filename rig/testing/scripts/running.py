"""Runs a script on a bench, with the blame and the evidence of any other test."""

import math
import shlex
from pathlib import Path

from rig.bench.bench import Bench
from rig.bench.opening import BenchChoice
from rig.errors import ProgramFault, UsageError
from rig.evidence.folder import StepMark
from rig.evidence.log import EvidenceLog, describe_run
from rig.evidence.result import RunResult, failure_line
from rig.screen.font import read_font
from rig.spectrum.cells import pixels_in
from rig.testing.arguments import parse_strokes
from rig.testing.golden_updates import GoldenUpdates
from rig.testing.goldens import expect_screen
from rig.testing.key_sequences import parse_together
from rig.testing.recording import check_can_measure
from rig.testing.run import bench_options, run_logged
from rig.testing.scripts import steps as calls
from rig.testing.scripts.script import Script
from rig.testing.settling import keep_failed, keep_settled
from rig.testing.tester import Tester
from rig.testing.typing import type_text
from rig.vision.golden.comparing import cells_outside

JOB = "case"
_PITCH_TOLERANCE = 0.02
_RATE_TOLERANCE = 0.03


class ScriptResult(RunResult):
    failed_step: int | None = None
    """Counted from 1."""
    updated: tuple[str, ...] = ()
    """The golden screens that were written, as the script names them."""

    def gist(self) -> str:
        wrote = f"wrote {', '.join(self.updated)}" if self.updated else "every step held"
        return super().gist() or wrote

    def _optional_keys(self) -> tuple[str, ...]:
        return ("failed_step",)


def run_script(
    bench: Bench,
    script: Script,
    out: Path | None,
    choice: BenchChoice,
    blaming: bool = True,
    updates: GoldenUpdates | None = None,
) -> ScriptResult:
    """Run a script, with a run folder in `out` if that is given. Any trouble is in the result."""
    command = f"{script.command} {shlex.join(bench_options(choice))}".strip()
    asked = {"folder": script.folder, "case": script.request.written(), "files": script.digests()}
    log = EvidenceLog(
        ScriptResult(bench=bench.name, command=command), describe_run(JOB, asked, choice)
    )
    if out is not None:
        log.keep_in(out, JOB, insist=False)
    tester = Tester(bench, log, blaming)
    tester.updates, tester.update_option = updates if script.updating else None, "--update"
    tester.name = f"the case {script.request.name or script.request.program!r}"
    try:
        return run_logged(log, bench, lambda _: _ScriptRunner(tester, script).play())
    finally:
        if updates:
            updates.drop_drafts()


class _ScriptRunner:
    def __init__(self, tester: Tester, script: Script) -> None:
        self._tester = tester
        self._script = script
        self._ignored = pixels_in(~cells_outside(script.request.ignore))
        self._mark = StepMark(number=0, said="")

    def play(self) -> None:
        tester, request = self._tester, self._script.request
        for font in request.fonts:
            self._do(font)
        if not request.steps[0].load:
            self._do(calls.LoadCall())
        for number, step in enumerate(request.steps, 1):
            self._mark = StepMark(number=number, said=str(step))
            try:
                self._do(step.call)
            except ProgramFault as failure:
                self._fail(failure)
                return
            except UsageError as mistake:
                raise UsageError(self._in_step(str(mistake))) from mistake
            if request.settle_s and not step.use_font:
                keep_settled(tester, self._mark, request.settle_s, self._ignored)
        tester.confirm()
        self._note_updated()

    def _note_updated(self) -> None:
        files, written = self._script.files, self._tester.updated
        self._tester.log.update(updated=tuple(n for n in files if files[n].resolve() in written))

    def _fail(self, failure: ProgramFault) -> None:
        """Record the step's failure, or raise BenchFault if the bench may be its cause."""
        self._tester.settle(failure)
        self._note_updated()
        keep_failed(self._tester, self._mark, self._ignored)
        said = self._in_step(failure_line(failure))
        # A summary shows only the first line.
        said = said.replace(" The screen read:\n", "\nThe screen read:\n")
        self._tester.log.update(failure=said, failed_step=self._mark.number)

    def _in_step(self, message: str) -> str:
        return f"Step {self._mark.number}, {self._mark.said}: {message}"

    def _add_note(self, note: str) -> None:
        log = self._tester.log
        log.update(notes=(*log.result.notes, note))

    def _do(self, call: calls.Call) -> None:  # noqa: C901 - one line for each call
        tester = self._tester
        match call:
            case calls.LoadCall():
                tester.load(self._script.poked(call.pokes))
            case calls.PressCall():
                strokes = parse_strokes(call.keys, call.hold_ms, call.gap_ms)
                tester.press_until(strokes, f"Pressed {call.keys}", call.until, call.timeout_s)
            case calls.HoldCall():
                self._hold(call)
            case calls.TypeCall():
                type_text(tester, call.text, call.keywords)
            case calls.WaitCall():
                tester.wait(call.seconds)
            case calls.WaitForCall():
                tester.wait_for(call.text, call.timeout_s)
            case calls.ExpectScreenCall():
                self._expect_screen(call)
            case calls.UseFontCall():
                tester.fonts += (read_font(self._script.files[call.file], call.width),)
            case calls.PlayTapeCall():
                tester.play_tape(call.blocks)
            case calls.TranscriptCall():
                self._transcribe(call)
            case calls.ListenCall():
                self._listen(call)
            case calls.RecordCall():
                self._record(call)

    def _hold(self, call: calls.HoldCall) -> None:
        with self._tester.hold(parse_together(call.keys)):
            for step in call.steps:
                self._do(step.call)
            if call.seconds:
                self._tester.wait(call.seconds)

    def _expect_screen(self, call: calls.ExpectScreenCall) -> None:
        tester, path = self._tester, self._script.files[call.file]
        _, caution = expect_screen(tester, path, call.ignore, call.timeout_s, name=call.file)
        if caution:
            self._add_note(caution)

    def _transcribe(self, call: calls.TranscriptCall) -> None:
        lines = self._tester.transcribe(call.until.rstrip(), call.timeout_s)
        if bad := [line for line in lines if call.without and call.without in line]:
            raise ProgramFault("\n".join([f"It printed {call.without!r}:", *bad]))

    def _listen(self, call: calls.ListenCall) -> None:
        sound = self._tester.listen(call.seconds, parse_strokes(call.press or ""))
        if call.silent not in (None, sound.silent):
            raise ProgramFault(
                f"It should {'' if call.silent else 'not '}be silent. Heard {sound}."
            )
        if call.notes is not None and not _in_tune([note.hz for note in sound.notes], call.notes):
            wanted = ", ".join(f"{hz:g}" for hz in call.notes) + " Hz" if call.notes else "no notes"
            raise ProgramFault(f"It should play {wanted}. Heard {sound}.")

    def _record(self, call: calls.RecordCall) -> None:
        recording, wanted = self._tester.record(call.seconds), call.updates_per_s
        try:
            rate = recording.updates_per_s
        except UsageError as too_slow:
            if wanted is not None:
                raise
            # The step expects nothing, so the case's verdict does not depend on it.
            self._add_note(self._in_step(f"No rate was measured. {too_slow}"))
            return
        self._tester.log.note_rate(self._mark, rate, call.seconds)
        if wanted is not None and not math.isclose(rate, wanted, rel_tol=_RATE_TOLERANCE):
            check_can_measure(recording, wanted)
            raise ProgramFault(f"The picture changed {rate:.1f} times a second, not {wanted:g}.")


def _in_tune(heard_hz: list[float], wanted_hz: tuple[float, ...]) -> bool:
    return len(heard_hz) == len(wanted_hz) and all(
        math.isclose(heard, wanted, rel_tol=_PITCH_TOLERANCE)
        for heard, wanted in zip(heard_hz, wanted_hz, strict=True)
    )
