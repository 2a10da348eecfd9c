"""`rig load`: load any program, press some keys, and read the screen."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pydantic import JsonValue

from rig.bench.bench import Bench
from rig.bench.config import load_config
from rig.bench.opening import BenchChoice, chosen_settings
from rig.bench.video.camera import Sighting
from rig.drivers.keyboard import Stroke
from rig.drivers.progress import Progress, no_progress
from rig.errors import UsageError
from rig.evidence.folder import StepMark
from rig.evidence.log import EvidenceLog, describe_run
from rig.evidence.result import RunResult, load_line
from rig.evidence.terminal import screen_json
from rig.loading.loader import check_snapshot
from rig.programs.build import parse_pokes
from rig.programs.program import Program, open_program
from rig.screen.font import Font, parse_font
from rig.spectrum.keys import Chord, chord_name, parse_chords
from rig.testing.goldens import shoot
from rig.testing.limits import LONGEST_WAIT_S
from rig.testing.run import command_line, options, run_logged
from rig.testing.settling import keep_settled
from rig.testing.tester import Tester
from rig.vision.golden.files import check_screen_name

_START_UP_S = 3.0
_AFTER_A_KEY_S = 1.2


@dataclass(frozen=True)
class LoadRequest:
    """The options of `rig load`, as the user wrote them."""

    file: Path
    keys: str = ""
    wait_s: float = 1.0
    """From the last key, or else from the load, to reading the screen."""
    fonts: tuple[str, ...] = ()
    scr: Path | None = None
    pokes: tuple[str, ...] = ()
    real_tape: bool = False

    def arguments(self) -> list[str]:
        wait = None if self.wait_s == LoadRequest.wait_s else f"{self.wait_s:g}"
        fonts = [word for font in self.fonts for word in ("--font", font)]
        pokes = [word for poke in self.pokes for word in ("--poke", poke)]
        flags = [*fonts, *pokes, *["--real-tape"] * self.real_tape]
        return [str(self.file), *options({"keys": self.keys, "wait": wait}), *flags]


class LoadResult(RunResult):
    screen: dict[str, JsonValue] | None = None

    def _optional_keys(self) -> tuple[str, ...]:
        return ("screen",)


@dataclass(frozen=True)
class PreparedLoad:
    """A request that has been checked against its bench, with its program opened."""

    request: LoadRequest
    choice: BenchChoice
    bench: str
    program: Program
    chords: tuple[Chord, ...]
    fonts: tuple[Font, ...]
    every_step: bool = False
    """Whether the screen is kept as it settles before each key, and not only at the end."""
    delay_s: float = 0.0
    """From the load to all else."""


def prepare_load(request: LoadRequest, choice: BenchChoice) -> PreparedLoad:
    """Check a request, and touch no bench. Raises UsageError."""
    if not 0 <= request.wait_s <= LONGEST_WAIT_S:
        raise UsageError(f"--wait takes 0 to {LONGEST_WAIT_S} seconds, not {request.wait_s:g}.")
    chords, fonts = parse_chords(request.keys), tuple(map(parse_font, request.fonts))
    if request.scr:
        check_screen_name(request.scr)
    name, settings = chosen_settings(choice)
    program = open_program(
        request.file,
        assembler=load_config(choice.config).assembler,
        model=settings.model,
        pokes=parse_pokes(request.pokes),
        real_tape=request.real_tape,
    )
    for key in (key for chord in chords for key in chord):
        settings.keyboard.wired(key)
    check_snapshot(program.snapshot, settings.loader, settings.model)
    return PreparedLoad(request, choice, name, program, tuple(chords), fonts)


def run_load(
    loading: PreparedLoad,
    out: Path | None,
    tell: Callable[[str], None],
    progress: Progress = no_progress,
) -> tuple[LoadResult, Sighting | None]:
    """Load, press and look, and keep a run folder. Gives the last look too, if it got so far."""
    request, choice, name = loading.request, loading.choice, loading.bench
    result = LoadResult(bench=name, command=command_line("load", request.arguments(), choice))
    log = EvidenceLog(result, describe_run("load", request, choice))
    log.keep_in(out, f"load {request.file.stem}", insist=out is not None)
    seen = None

    def work(bench: Bench) -> None:
        nonlocal seen
        tester = Tester(bench, log)
        tester.fonts = loading.fonts
        tell(load_line(str(request.file), name, tester.load(loading.program, progress)))
        _press_keys(tester, loading)
        tester.wait(request.wait_s)
        sighting = tester.look()
        if request.scr and (caution := shoot(tester, request.scr)[1]):
            log.update(notes=(*log.result.notes, caution))
        keep_settled(tester, StepMark(number=0, said="the last look"))
        tester.confirm()
        log.update(screen=screen_json(sighting.screen, bench.video.prepare().corners))
        seen = sighting

    return run_logged(log, choice, work), seen


def _press_keys(tester: Tester, loading: PreparedLoad) -> None:
    if loading.delay_s:
        tester.wait(loading.delay_s)
    step = StepMark(number=0, said="starting")
    for number, chord in enumerate(loading.chords):
        # A program that is still drawing is seldom reading keys.
        tester.await_stillness(_AFTER_A_KEY_S if number else _START_UP_S)
        if loading.every_step:
            keep_settled(tester, step)
        tester.press([Stroke(chord)], chord_name(chord))
        step = StepMark(number=number + 1, said=f"press {chord_name(chord)}")
