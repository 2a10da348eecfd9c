"""`rig load`: load any program, press some keys, and read the screen."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from rig.bench.bench import Sighting
from rig.bench.choice import BenchChoice
from rig.bench.opening import chosen_settings
from rig.bench.reference.machines import Reference
from rig.drivers.progress import Progress, no_progress
from rig.errors import UsageError
from rig.evidence.folder import StepMark
from rig.evidence.result import RunResult, load_line
from rig.evidence.terminal import screen_json
from rig.programs.build import parse_pokes
from rig.programs.program import Program
from rig.screen.font import parse_font_option
from rig.spectrum.keys import chord_name, parse_chords
from rig.testing.files import CachedFiles, digests
from rig.testing.outcome import Outcome, State
from rig.testing.run import Run, RunOptions, command_line, option_words
from rig.testing.session import Session
from rig.testing.step import LONGEST_WAIT_S, Preflight, Step
from rig.testing.steps import step_of_call
from rig.testing.steps.frames import WaitForFrame
from rig.testing.steps.goldens import Shot
from rig.testing.steps.keys import Press
from rig.testing.steps.loading import Load
from rig.testing.steps.settling import PATIENCE_S, Settle
from rig.testing.steps.watching import Look, UseFont, Wait

_START_UP_S = 3.0
_USUAL_WAIT_S = 1.0


@dataclass(frozen=True)
class LoadRequest:
    """The options of `rig load`, as the user wrote them."""

    file: Path
    keys: str = ""
    wait_s: float | None = None
    """From the last key, or else from the load, to reading the screen. None for the usual."""
    fonts: tuple[str, ...] = ()
    scr: Path | None = None
    pokes: tuple[str, ...] = ()
    real_tape: bool = False
    symbols: Path | None = None
    usr0: bool = False
    presses: Path | None = None

    def arguments(self) -> list[str]:
        wait = None if self.wait_s is None else f"{self.wait_s:g}"
        fonts = [word for font in self.fonts for word in ("--font", font)]
        pokes = [word for poke in self.pokes for word in ("--poke", poke)]
        flags = option_words({"keys": self.keys, "wait": wait, "real-tape": self.real_tape})
        flags += option_words({"symbols": self.symbols, "usr0": self.usr0, "presses": self.presses})
        return [str(self.file), *flags, *fonts, *pokes]

    def starting_steps(self) -> Iterator[Step[Any]]:
        """The steps up to the load. Raises UsageError."""
        for font in self.fonts:
            yield step_of_call(UseFont, *parse_font_option(font))
        yield step_of_call(
            Load,
            self.file,
            pokes=parse_pokes(self.pokes),
            real_tape=self.real_tape,
            symbols=self.symbols,
            usr0=self.usr0,
            presses=self.presses,
        )

    def wait_after(self, program: Program) -> float:
        """The seconds from the last key to the last screen. Raises UsageError."""
        if self.wait_s is None:
            return 0 if program.recorded_frames and not self.keys else _USUAL_WAIT_S
        if not 0 <= self.wait_s <= LONGEST_WAIT_S:
            raise UsageError(f"--wait takes 0 to {LONGEST_WAIT_S} seconds, not {self.wait_s:g}.")
        return self.wait_s

    def later_steps(
        self, program: Program, keep_each: bool = False, delay_s: float = 0
    ) -> Iterator[Step[Any]]:
        """The steps after the load. Raises UsageError.

        With `keep_each`, the screen before each key is kept too. `delay_s` comes before the keys.
        """
        wait_s = self.wait_after(program)
        if program.end_frame:
            yield WaitForFrame()
        if delay_s:
            yield Wait(seconds=delay_s)
        mark, patience_s = StepMark(number=0, said="starting"), _START_UP_S
        for number, chord in enumerate(parse_chords(self.keys), 1):
            # A program that is still drawing is seldom reading keys.
            yield Settle(patience_s=patience_s, mark=mark if keep_each else None)
            yield (press := Press(keys=chord_name(chord)))
            mark, patience_s = StepMark(number=number, said=str(press)), PATIENCE_S
        yield from (Wait(seconds=wait_s), Look())
        if self.scr:
            yield step_of_call(Shot, self.scr)
        yield Settle(mark=StepMark(number=0, said="the last look"))


class LoadResult(RunResult):
    screen: dict[str, JsonValue] | None = None

    def _optional_keys(self) -> tuple[str, ...]:
        return ("screen",)


class PreparedLoad:
    """A request that has been checked against its bench, with its program opened."""

    def __init__(
        self, request: LoadRequest, choice: BenchChoice, stand_in: Reference | None = None
    ) -> None:
        """Check a request, and touch no bench. Raises UsageError.

        A `stand_in` takes the place of the chosen bench.
        """
        self.bench_name, chosen = chosen_settings(choice)
        self.settings = stand_in.settings if stand_in else chosen
        self.request = request
        self._choice = choice
        self._stand_in = stand_in
        self._files = CachedFiles(choice.config, self.settings.model)
        preflight, state = Preflight(self._files, [self.settings]), State()
        for step in request.starting_steps():
            state = preflight.check(step, state)
        assert state.program is not None
        self.program = state.program
        for step in request.later_steps(self.program):
            state = preflight.check(step, state)

    def on(self, machine: Reference) -> "PreparedLoad":
        return PreparedLoad(self.request, self._choice, machine)

    def run(
        self,
        out: Path | None,
        tell: Callable[[str], None],
        progress: Progress = no_progress,
        *,
        keep_each: bool = False,
        delay_s: float = 0,
        film_passes: bool = False,
    ) -> tuple[LoadResult, Sighting | None]:
        """Load, press and look, and keep a run folder. Also returns the last look, if any."""
        seen = None

        def work(session: Session) -> Outcome[None]:
            nonlocal seen
            for step in self.request.later_steps(self.program, keep_each, delay_s):
                outcome = session.do(step)
                if isinstance(step, Look):
                    seen = outcome.sighting
            assert seen is not None
            session.log.update(screen=screen_json(seen.screen, session.bench.video.corners))
            return session.last_outcome()

        result = self.perform(
            work, out, tell, progress, leave_running=True, film_passes=film_passes
        )
        if result.cause:  # The screen may have been the bench's doing.
            return result.model_copy(update={"screen": None}), None
        return result, seen

    def perform(
        self,
        work: Callable[[Session], Outcome[Any]],
        out: Path | None,
        tell: Callable[[str], None],
        progress: Progress = no_progress,
        *,
        leave_running: bool = False,
        film_passes: bool = False,
    ) -> LoadResult:
        """Load, and then do some work, which returns the outcome that its verdict rests on."""
        request = self.request

        def load_and_work(session: Session) -> None:
            for step in request.starting_steps():
                if report := session.do(step).value:
                    tell(load_line(str(request.file), self.bench_name, report))
            outcome = work(session)
            session.assign_blame(None if outcome.met else outcome)
            session.log.update(failure=None if outcome.met else outcome.said)

        command = command_line("load", request.arguments(), self._choice)
        options = RunOptions(
            self._choice,
            leave_running=leave_running,
            require_folder=out is not None,
            film_passes=film_passes,
        )
        result = LoadResult(bench=self.bench_name, command=command)
        names = [str(name) for step in request.starting_steps() for name in step.inputs()]
        asked = {**asdict(request), "files": digests({name: Path(name) for name in names})}
        run = Run("load", asked, result, out, options, folder_name=f"load {request.file.stem}")
        with self._stand_in.as_bench(self.bench_name) if self._stand_in else nullcontext() as bench:
            return run.perform(load_and_work, bench, self._files, progress)
