"""`rig explore` as a run: it opens the program, explores it, and keeps the evidence."""

import math
import random
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

from rig.bench.choice import BenchChoice
from rig.bench.emulator.bench import emulator_bench
from rig.bench.emulator.settings import EmulatorSettings
from rig.bench.opening import chosen_settings
from rig.errors import BenchFault, UsageError, as_rig_error
from rig.exploring.cases import CaseSteps, bench_for, case_for, expectation_for, settings_for
from rig.exploring.exploration import MOST_FAULTS, Exploration, Target
from rig.exploring.faults import Fault, Symptom
from rig.exploring.page import write_page
from rig.exploring.result import ExploreResult, Finding, Kind
from rig.exploring.routes import FRAMES_PER_S, Route, Setup
from rig.exploring.summary import doubts_of, reach_of, replays_of
from rig.exploring.workers import core_count, workers
from rig.programs.presses_file import as_written
from rig.programs.program import Program
from rig.programs.symbols import place_in_words
from rig.spectrum.hardware import Hardware
from rig.spectrum.keys import Joystick
from rig.spectrum.models import ZX48
from rig.spectrum.snapshot import Snapshot
from rig.suites.adding import add_case, check_suite, named_from
from rig.suites.scripts import ScriptEntry
from rig.testing.files import Files
from rig.testing.run import Run, RunOptions, command_line, option_words
from rig.testing.step import Preflight
from rig.testing.steps.loading import Load
from rig.wording import count

JOB = "explore"
_DEFAULT_BENCH = "emulator"
_KINDS: dict[Symptom, Kind] = {Symptom.RESET: "reset", Symptom.ERROR: "reset", Symptom.HANG: "hang"}
_SEEDS = 100_000


@dataclass(frozen=True)
class ExploreRequest:
    """The options of `rig explore`, as the user wrote them."""

    file: Path
    seconds: float
    seed: int | None = None
    presses: Path | None = None
    symbols: Path | None = None
    usr0: bool = False
    add_to: Path | None = None

    def arguments(self) -> list[str]:
        """The arguments that repeat the run. They leave out --add-to."""
        options = {"seconds": f"{self.seconds:g}", "seed": str(self.seed), "presses": self.presses}
        return [
            str(self.file),
            *option_words(options | {"symbols": self.symbols, "usr0": self.usr0}),
        ]


class Watcher(Protocol):
    """Is told how an exploration goes."""

    def progress(self, doing: str, done: float) -> None: ...

    def found(self, finding: Finding) -> None: ...

    def said(self, line: str) -> None: ...


def open_target(request: ExploreRequest, choice: BenchChoice) -> tuple[Program, Target]:
    """Open the program, and find how each model loads it. Raises UsageError."""
    name, settings = chosen_settings(replace(choice, name=choice.name or _DEFAULT_BENCH))
    if not isinstance(settings, EmulatorSettings):
        raise UsageError(
            f"Bench {name} is not the rig's own emulator, which exploring needs. Explore on "
            "`emulator` or `emulator-48k` with --add-to, and run that suite on this bench."
        )
    load = Load(
        file=request.file, symbols=request.symbols, usr0=request.usr0, presses=request.presses
    )
    program = load.program(Files(choice.config, settings.model), settings.model, Joystick.KEMPSTON)
    settings.check_snapshot(program.snapshot)
    hardware = Hardware(**{key: getattr(settings.emulator, key) for key in Hardware.model_fields})
    setup, on_48k = Setup(_whole(program.snapshot), settings.model, hardware), None
    with suppress(UsageError):
        if program.snapshot.paging is None:
            on_48k = replace(setup, model=ZX48)
        elif (small := load.program(Files(choice.config, ZX48)).snapshot).paging is None:
            on_48k = replace(setup, snapshot=replace(small, unset=()), model=ZX48)
    return program, Target(setup, on_48k, Route(program.presses, program.end_frame))


def _whole(snapshot: Snapshot) -> Snapshot:
    """The snapshot with its unset memory listed in full, so that it can be sent to a worker."""
    return replace(snapshot, unset=tuple(sorted(snapshot.unset, key=lambda gap: gap.start)))


def explore(
    request: ExploreRequest, choice: BenchChoice, out: Path | None, watcher: Watcher
) -> ExploreResult:
    """Explore a program. A mistake in the request is raised; all else is in the result."""
    if math.isnan(request.seconds):
        raise UsageError("--seconds takes a number.")
    if request.add_to:
        check_suite(request.add_to)
    program, target = open_target(request, choice)
    seed = random.randrange(_SEEDS) if request.seed is None else request.seed
    request = replace(request, seed=seed)
    command = command_line(JOB, request.arguments(), choice)
    result = ExploreResult(
        bench=choice.name or _DEFAULT_BENCH, command=command, seed=seed, simulated=True
    )
    exploration = Exploration(target, round(request.seconds * FRAMES_PER_S), seed)
    report = partial(write_page, exploration.coverage.screens)
    name = f"{JOB} {request.file.stem}"
    run = Run(JOB, request, result, out, RunOptions(choice), folder_name=name, report=report)
    log, ended_by = run.log, None

    def progress(doing: str) -> None:
        seen = exploration.coverage
        code = count(seen.instructions, "instruction")
        if not seen.instructions:
            code = f"{count(len(seen.basic_lines), 'line')} of BASIC"
        said = f"{doing}: {code}, {count(len(seen.screens), 'screen')}"
        watcher.progress(said, min(exploration.search.frames / exploration.frames, 1))

    try:
        log.keep_program(program)
        for note in program.notes:
            log.add_note(note)
        writer = _FindingWriter(request, choice, program, target, log.folder.path, watcher)
        with workers(core_count()) as submit, closing(exploration.run(submit, progress)) as faults:
            for fault in faults:
                findings = (*log.result.findings, writer.write(fault, len(log.result.findings) + 1))
                log.update(findings=findings, failure="\n".join(each.message for each in findings))
    except (Exception, KeyboardInterrupt) as error:  # noqa: BLE001 - it becomes the result
        ended_by = error
    log.update(
        doubts=tuple(doubts_of(exploration, program.symbols)),
        reach=reach_of(exploration, program.symbols),
        replays=tuple(replays_of(exploration)),
    )
    if len(exploration.faults) == MOST_FAULTS:
        log.add_note(f"Only the first {MOST_FAULTS} findings are given. Mend them, and try again.")
    if log.result.doubts and not log.result.findings:
        ended_by = ended_by or BenchFault(
            "It cannot be told whether the program hangs. See what was not proved, and its presses."
        )
    return run.finish(as_rig_error(ended_by) if isinstance(ended_by, Exception) else ended_by)


@dataclass(frozen=True)
class _FindingWriter:
    """Makes a case of each fault, runs it on an emulator bench for its film, and adds it."""

    request: ExploreRequest
    choice: BenchChoice
    program: Program
    target: Target
    folder: Path
    watcher: Watcher

    def write(self, fault: Fault, number: int) -> Finding:
        expected = expectation_for(fault, self.target.on_other_model)
        out = self.folder / f"finding-{number}"
        with TemporaryDirectory() as temporary:
            case = self._case(fault, expected, Path(temporary), lambda file: str(file.absolute()))
            fails = self._fails(case, fault.setup, Path(temporary), out)
        finding = Finding(
            kind="depends-on" if fault.cause else _KINDS[fault.symptom],
            symptom=fault.symptom.name.lower(),
            message=fault.message(self.program.symbols),
            presses=as_written(fault.route.presses),
            frame=fault.route.frames,
            address=fault.culprit.address if fault.culprit else None,
            difference=fault.cause and fault.cause.name,
            machines=fault.cause and fault.cause.machines,
            bench=bench_for(fault.setup),
            case_fails=fails,
            folder=out.name,
        )
        self.watcher.found(finding)
        if suite := self.request.add_to:
            case = self._case(
                fault, expected, suite.parent, lambda file: named_from(suite.parent, file)
            )
            is_new = add_case(suite, case)
            self.watcher.said(f"Added to {suite}." if is_new else f"{suite} has this case already.")
        return finding

    def _case(
        self, fault: Fault, expected: CaseSteps, folder: Path, named: Callable[[Path], str]
    ) -> ScriptEntry:
        request, culprit = self.request, fault.culprit
        what = fault.cause.name if fault.cause else fault.symptom.name.lower()
        if culprit and culprit.basic_line:
            what += f" in line {culprit.basic_line}"
        elif culprit:
            what += (
                f" at {place_in_words(culprit.address, self.program.symbols, culprit.place >> 16)}"
            )
        loading = ScriptEntry(
            name=f"{request.file.stem}: {what}"[-200:],
            program=named(request.file),
            usr0=request.usr0,
            settle_s=0,
            steps=(Load(),),
        )
        return case_for(fault, expected, loading, folder)

    def _fails(self, case: ScriptEntry, setup: Setup, folder: Path, out: Path) -> bool:
        settings = settings_for(setup)
        files = Files(self.choice.config, setup.model, folder)
        job = case.open(
            Preflight(files, [settings]), command_line(JOB, self.request.arguments(), BenchChoice())
        )
        with emulator_bench(settings.emulator.like, settings) as bench:
            result = case.run(job, bench, out, RunOptions(self.choice, film_passes=True))
        result.raise_if_cut_short()
        return result.verdict == "fail"
