"""Opens and checks all that a suite's scripted cases need, before any bench is touched."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TypeAlias

from rig.bench.config import load_config
from rig.bench.settings import BenchSettings
from rig.errors import UsageError, as_rig_error
from rig.loading.loader import check_snapshot
from rig.programs.program import Program, open_program
from rig.screen.font import read_font
from rig.spectrum.keys import parse_chords
from rig.spectrum.models import Model
from rig.testing.scripts.script import Script, ScriptRequest
from rig.testing.scripts.steps import Step, UseFontCall, walk
from rig.userfiles import portable_path
from rig.vision.golden.files import check_screen_name, read_golden

KeyPath: TypeAlias = tuple[str | int, ...]
"""The keys that lead from a case to something in it."""


class CaseMistake(UsageError):
    """A mistake at a place within a case."""

    def __init__(self, place: KeyPath, message: str) -> None:
        super().__init__(message)
        self.place = place


class ScriptOpener:
    """Opens the scripts of one suite. What many of them share is opened once.

    `benches` are those of the benches whose settings are known on this host.
    """

    def __init__(
        self,
        folder: Path,
        config: Path | None,
        benches: Sequence[BenchSettings],
        model: Model | None,
        updating: bool = False,
    ) -> None:
        self._folder = folder
        self._assembler = load_config(config).assembler
        self._benches = benches
        self._model = model
        self._updating = updating
        self._subjects: dict[Hashable, Program] = {}
        self._checked: set[Hashable] = set()

    def open(self, request: ScriptRequest, command: str = "") -> Script:
        """Open a script's program and files, and check its steps. Raises CaseMistake."""
        with _at("program"):
            program = self._program(request)
        files = {name: portable_path(self._folder, name) for name in request.file_names()}
        script = Script(request, program, files, self._folder.absolute(), command, self._updating)
        with _at("pokes"):
            self._check_pokes(script, {})
        for number, font in enumerate(request.fonts):
            with _at("fonts", number):
                self._check_font(script, font)
        for place, step in walk(request.steps):
            with _at("steps", *place):
                self._check_step(script, step)
        return script

    def _program(self, request: ScriptRequest) -> Program:
        if request.program is None:
            raise UsageError("Add the key `program`, or give --program.")
        path = portable_path(self._folder, request.program)
        build = (path, request.real_tape, *request.defines.items())
        if build not in self._subjects:
            program = open_program(
                path,
                request.defines,
                self._assembler,
                model=self._model,
                real_tape=request.real_tape,
            )
            for bench in self._benches:
                check_snapshot(program.snapshot, bench.loader, bench.model)
            self._subjects[build] = program
        return self._subjects[build]

    def _check_step(self, script: Script, step: Step) -> None:
        if step.load:
            self._check_pokes(script, step.load.pokes)
        elif step.use_font:
            self._check_font(script, step.use_font)
        elif step.expect_screen:
            path = script.files[step.expect_screen.file]
            self._once(path, lambda: self._check_golden(path))
        elif step.play_tape and not script.program.rest:
            raise UsageError(f"{script.program.name} leaves no tape to play once it has started.")
        for bench in self._benches:
            _check_bench(bench, step)

    def _check_pokes(self, script: Script, more: dict[str, str]) -> None:
        if more or script.request.pokes:
            script.poked(more)

    def _check_font(self, script: Script, font: UseFontCall) -> None:
        path = script.files[font.file]
        self._once((path, font.width), lambda: read_font(path, font.width))

    def _check_golden(self, path: Path) -> None:
        check_screen_name(path)
        if path.exists():
            read_golden(path)
        elif not self._updating:
            raise UsageError(
                f"There is no golden screen {path}. Make it with --update, and look it over."
            )

    def _once(self, what: Hashable, check: Callable[[], object]) -> None:
        if what not in self._checked:
            check()
            self._checked.add(what)


def _check_bench(bench: BenchSettings, step: Step) -> None:
    if step.listen and not bench.has_audio:
        raise UsageError("A bench that is to run this cannot hear. Give it an audio.device.")
    keys = getattr(step.call, "keys", None) or (step.listen.press if step.listen else None)
    for key in chain.from_iterable(parse_chords(keys or "")):
        bench.keyboard.wired(key)


@contextmanager
def _at(*place: str | int) -> Iterator[None]:
    try:
        yield
    except (UsageError, OSError) as error:
        raise CaseMistake(place, str(as_rig_error(error))) from None
