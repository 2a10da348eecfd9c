"""Sets up a run of any kind, from its folder to its bench, and writes it up however it ends."""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from rig.bench.bench import Bench
from rig.bench.choice import BenchChoice
from rig.bench.opening import acquire_bench, chosen_settings
from rig.drivers.progress import Progress, no_progress
from rig.errors import BenchFault, RigError, UsageError
from rig.evidence.folder import RUN, RunRecord
from rig.evidence.html import write_report
from rig.evidence.log import EvidenceLog, WriteReport, describe_run
from rig.evidence.result import RunResult
from rig.testing.files import Files
from rig.testing.session import Session, rigs_own_work
from rig.testing.step import TestOptions

_R = TypeVar("_R", bound=RunResult)
_T = TypeVar("_T")


@dataclass(frozen=True)
class RunOptions(TestOptions):
    """How a run is made, and what becomes of its evidence."""

    keep_folder: bool = True
    require_folder: bool = True
    """Whether a folder that cannot be written is a reason not to begin."""
    film: bool = True
    """Whether a run that goes wrong keeps a film."""
    film_passes: bool = False
    """Whether one that passes does too."""

    def bench_name(self, bench: Bench | None) -> str:
        return bench.name if bench else chosen_settings(self.choice)[0]

    def files(self, bench: Bench | None) -> Files:
        model = bench.model if bench else chosen_settings(self.choice)[1].model
        return Files(self.choice.config, model)


class Run(Generic[_R]):
    """One run of a command, a script or a test, with its folder in `out` or else a new one.

    `job` and `request` say what was asked, for run.json. `result` is the result before it begins.
    """

    def __init__(
        self,
        job: str,
        request: object,
        result: _R,
        out: Path | None,
        options: RunOptions,
        *,
        folder_name: str = "",
        report: WriteReport[_R] = write_report,
    ) -> None:
        self.log = EvidenceLog(result, describe_run(job, request, options.choice), report)
        self._options = options
        self._opened = ExitStack()
        if options.keep_folder:
            self.log.keep_in(out, folder_name or job, options.require_folder)
        self.log.film.is_on = options.film and self.log.disk.takes_evidence

    def start(
        self, bench: Bench | None, files: Files | None = None, progress: Progress = no_progress
    ) -> Session:
        """Begin on a bench. With none, the one that the options chose is opened until the end."""
        bench = bench or self._opened.enter_context(acquire_bench(self._options.choice))
        self._opened.enter_context(self.log.following(bench))
        self._opened.callback(_let_go, bench)
        files = files or self._options.files(bench)
        return Session(bench, self.log, files, self._options, progress)

    def finish(self, error: BaseException | None = None) -> _R:
        """Let go of the keys and the bench, and give the verdict. `error` is what ended the run."""
        if self._options.updates:
            self._options.updates.drop_drafts()
        try:
            with rigs_own_work():
                self._opened.close()
        except BenchFault as fault:
            error = error or fault
        return self.log.finish(error, film_a_pass=self._options.film_passes)

    @contextmanager
    def session(
        self, bench: Bench | None, files: Files | None = None, progress: Progress = no_progress
    ) -> Iterator[Session]:
        """Run a block as a test, from `start` to `finish`. Whatever ends it is raised again."""
        __tracebackhide__ = True
        try:
            with rigs_own_work():
                session = self.start(bench, files, progress)
            try:
                yield session
            except Exception as failure:
                session.assign_blame(failure)
                raise
            session.assign_blame()
        except BaseException as error:
            self.finish(error)
            raise
        self.finish().raise_if_cut_short()

    def perform(
        self,
        work: Callable[[Session], None],
        bench: Bench | None,
        files: Files | None = None,
        progress: Progress = no_progress,
    ) -> _R:
        """Run the rig's own code as a test. Whatever goes wrong is in the result."""
        with (
            suppress(RigError, KeyboardInterrupt),
            self.session(bench, files, progress) as session,
            rigs_own_work(),
        ):
            work(session)
        return self.log.result


def command_line(job: str, arguments: Sequence[str], choice: BenchChoice) -> str:
    """The command that repeats a run."""
    return shlex.join(["rig", job, *arguments, *bench_options(choice)])


def bench_options(choice: BenchChoice, prefix: str = "") -> list[str]:
    """The options that choose the bench again. pytest's have a prefix."""
    bench = {"bench": choice.name, "config": choice.config}
    virtual = {"video": choice.video, "faults": choice.faults}
    return option_words({prefix + name: value for name, value in (bench | virtual).items()})


def same_bench(choice: BenchChoice, run: RunRecord) -> BenchChoice:
    """The bench of an earlier run, unless `choice` names another."""
    if choice.name is not None or choice.config is not None:
        return choice
    earlier = read_options(BenchChoice, run.choice)
    video, faults = choice.video or earlier.video, choice.faults or earlier.faults
    return replace(earlier, video=video, faults=faults, wait_s=choice.wait_s)


def read_options(kind: type[_T], stored: object) -> _T:
    """Read back what an earlier run recorded of its options."""
    try:
        return TypeAdapter(kind).validate_python(stored)
    except ValidationError:
        raise UsageError(f"The run's {RUN} is damaged: its options cannot be read.") from None


def option_words(values: Mapping[str, object]) -> list[str]:
    """`--name value` for each value that is given, and `--name` for each flag that is set."""
    words = []
    for name, value in values.items():
        if value is True:
            words.append(f"--{name}")
        elif value is not False and value not in (None, ""):
            words += [f"--{name}", str(value)]
    return words


def _let_go(bench: Bench) -> None:
    # An adapter that cannot be reached lets go by itself.
    with suppress(BenchFault):
        bench.release_keys()
