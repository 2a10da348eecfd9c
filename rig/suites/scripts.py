"""The kind of case that is a script: a program and a list of steps."""

import shlex
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, PlainSerializer, model_validator

from rig.bench.bench import Bench
from rig.errors import BenchFault, UsageError
from rig.evidence.folder import StepMark
from rig.evidence.result import RunResult
from rig.programs.program import Program
from rig.suites.entry import Entry
from rig.testing.files import Files, digests
from rig.testing.outcome import Answer, State
from rig.testing.run import Run, RunOptions, bench_options
from rig.testing.session import Session
from rig.testing.step import Preflight, Regions, Step, mistakes_at
from rig.testing.steps import WrittenStep, step_of_call, walk
from rig.testing.steps.frames import WaitForFrame
from rig.testing.steps.loading import Load, WrittenPokes, WrittenPresses
from rig.testing.steps.settling import KEPT_S, PATIENCE_S, Settle
from rig.testing.steps.watching import UseFont
from rig.userfiles import mistake_at

JOB = "case"
MOST_STEPS = 500
_SETTLING_OVERRUNS_S = 1.0
"""Settling ends with a frame that was drawn after its time was up, and video is late."""

_Font = Annotated[UseFont, PlainSerializer(UseFont.written)]
_ONE_OR_MORE = BeforeValidator(lambda fonts: fonts if isinstance(fonts, list | tuple) else [fonts])


class ScriptResult(RunResult):
    failed_step: int | None = None
    """Counted from 1."""
    updated: tuple[str, ...] = ()
    """The golden screens and sounds that were written, as the script names them."""

    def gist(self) -> str:
        wrote = f"wrote {', '.join(self.updated)}" if self.updated else "every step held"
        return super().gist() or wrote

    def _optional_keys(self) -> tuple[str, ...]:
        return ("failed_step",)


@dataclass(frozen=True)
class Script:
    """A script whose program has been opened, and whose steps have been checked."""

    programs: tuple[Program, ...]
    """Each that it loads, in order."""
    files: Mapping[str, Path]
    """Where each of the other files that it reads is on this host, by the name that it uses."""
    opener: Files
    command: str
    """Repeats it, once the bench's options are added."""

    @property
    def program(self) -> Program | None:
        return next(iter(self.programs), None)

    def digests(self) -> dict[str, str]:
        """The SHA-256 of each file but its first program, which the run's record has already."""
        later = {Path(each.name).name: each.sha256 for each in self.programs[1:]}
        return later | digests(self.files)


class ScriptEntry(Entry):
    """A script as a suite writes it."""

    result_type = ScriptResult

    program: str | None = Field(default=None, min_length=1)
    """None if `--program` is to name it, or the steps do."""
    defines: dict[str, int] = Field(default_factory=dict)
    pokes: WrittenPokes = Field(default_factory=dict)
    real_tape: bool = False
    symbols: str | None = Field(default=None, min_length=1)
    usr0: bool = False
    presses: WrittenPresses | None = None
    fonts: Annotated[tuple[_Font, ...], _ONE_OR_MORE] = ()
    ignore: Regions = ()
    """What `rig diff` leaves out."""
    settle_s: float = Field(default=PATIENCE_S, ge=0, le=60)
    """The longest wait for the screen to settle after each step. With 0 none is kept."""
    steps: tuple[WrittenStep, ...] = Field(min_length=1)

    def cases(self, folder: Path) -> Iterator[tuple[str, Self]]:
        yield self.name or self.program or "script", self

    def program_name(self) -> str:
        return self.program or ""

    def begins_with_its_program(self) -> bool:
        first = self.steps[0]
        return not first.starts_program or (isinstance(first, Load) and first.file is None)

    def with_program(self, program: Path) -> Self:
        return self.model_copy(update={"program": str(program.absolute())})

    def with_files(self, rename: Callable[[str], str]) -> Self:
        """The same, with its own files and its steps' named otherwise."""
        steps = {
            "fonts": tuple(font.with_files(rename) for font in self.fonts),
            "steps": tuple(step.with_files(rename) for step in self.steps),
        }
        own = {"program": self.program, "symbols": self.symbols, "presses": self.presses}
        renamed = {key: rename(name) for key, name in own.items() if isinstance(name, str)}
        return self.model_copy(update=renamed | steps)

    def calls(self) -> list[Step[Any]]:
        """All that it does, as the calls that a Python test would make."""
        return [self._completed(step) for _, _, step in self._all_steps()]

    def open(self, preflight: Preflight, command: str = "") -> Script:
        state, programs = State(), dict[str, Program]()
        if self.program:
            with mistakes_at("program"):
                bare = self._completed(Load()).model_copy(update={"pokes": {}, "presses": None})
                preflight.check(bare, state)
        for place, _, step in self._all_steps():
            with mistakes_at(*place):
                state = preflight.check(self._completed(step), state)
            if state.program:
                programs.setdefault(state.program.sha256, state.program)
        steps = walk(self.calls())
        names = [str(name) for step in steps for name in step.inputs()]
        files = {name: preflight.files.path(name) for name in names}
        return Script(tuple(programs.values()), files, preflight.files, command)

    def run(self, job: Script, bench: Bench, out: Path, options: RunOptions) -> ScriptResult:
        command = f"{job.command} {shlex.join(bench_options(options.choice))}".strip()
        folder = job.opener.absolute_folder  # `rig shrink` finds the files by it.
        asked = {"folder": folder, "case": self.written(), "files": job.digests()}
        result = ScriptResult(bench=bench.name, command=command)
        run = Run(JOB, asked, result, out, replace(options, update_option="--update"))
        return run.perform(self._take_steps, bench, job.opener)

    def _take_steps(self, session: Session) -> None:
        steps = [(mark, step) for _, mark, step in self._all_steps()]
        for number, (mark, step) in enumerate(steps, 1):
            heading = f"{mark}: " if mark else ""
            try:
                outcome = session.do(self._completed(step), mark)
            except UsageError as mistake:
                raise UsageError(f"{heading}{mistake}") from mistake
            if outcome.answer is Answer.CANNOT_TELL:
                raise BenchFault(heading + outcome.message())
            following = [each for _, each in steps[number:] if not isinstance(each, UseFont)]
            passes_frames_on = any(each.watches for each in following[:1])
            settle = Settle(
                patience_s=self.settle_s,
                mark=mark,
                ignore=self.ignore,
                passes_frames_on=passes_frames_on,
            )
            if not outcome.met:
                if mark and (screens := session.log.last_screens(KEPT_S)):
                    settle.keep(screens, session.log, session.state)
                break
            if mark and self._may_settle(step, following, session):
                session.do(settle)
        else:
            outcome = session.last_outcome()
        session.assign_blame(None if outcome.met else outcome)
        session.log.update(updated=session.goldens_written)
        if not outcome.met:
            session.log.update(
                failure=heading + outcome.message(), failed_step=mark and mark.number
            )

    def _may_settle(self, step: Step[Any], following: list[Step[Any]], session: Session) -> bool:
        """Whether to settle after a step, which must not make any other late for its frame."""
        if not self.settle_s or isinstance(step, UseFont):
            return False
        later = list(takewhile(lambda each: not each.starts_program, following))
        if later and isinstance(later[0], WaitForFrame):
            due_s = session.bench.frames.start_s(later[0].frame_in(session.state))
            return due_s - session.bench.clock.now_s() > self.settle_s + _SETTLING_OVERRUNS_S
        return not later or not any(isinstance(each, WaitForFrame) for each in walk([step, *later]))

    def _all_steps(self) -> Iterator[tuple[tuple[str | int, ...], StepMark | None, Step[Any]]]:
        """Each step to take, with the keys that lead to it, and its mark if it has a number."""
        for number, font in enumerate(self.fonts):
            yield ("fonts", number), None, font
        if not self.steps[0].starts_program:
            yield (), None, Load()
        for number, step in enumerate(self.steps):
            yield ("steps", number, step.name), StepMark(number=number + 1, said=str(step)), step

    def _completed(self, step: Step[Any]) -> Step[Any]:
        """A `load` that names no file is of the case's program, with the case's options too."""
        if not isinstance(step, Load) or step.file is not None:
            return step
        if self.program is None:
            raise UsageError("Add the key `program`, or give --program.")
        return step_of_call(
            Load,
            self.program,
            {**self.defines, **step.defines},
            {**self.pokes, **step.pokes},
            self.real_tape or step.real_tape,
            symbols=step.symbols or self.symbols,
            usr0=self.usr0 or step.usr0,
            presses=self.presses if step.presses is None else step.presses,
        )

    @model_validator(mode="after")
    def _within_limit(self) -> Self:
        if (total := sum(1 for _ in walk(self.steps))) > MOST_STEPS:
            raise mistake_at("steps", f"That is {total:,} steps; the limit is {MOST_STEPS}.")
        return self
