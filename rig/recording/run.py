"""`rig record`: opens the program, the bench and the page, and runs the recorder on them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from rig.bench.choice import BenchChoice
from rig.bench.opening import acquire_bench, chosen_settings
from rig.errors import UsageError
from rig.programs.build import parse_pokes
from rig.programs.font_finding import find_fonts
from rig.recording.recorder import Recorder
from rig.recording.replaying import Replayed
from rig.recording.saving import CaseFile, RecordedProgram, Saver
from rig.recording.server import serving
from rig.screen.font import parse_font_option
from rig.suites.scripts import ScriptEntry
from rig.testing.files import CachedFiles
from rig.testing.step import Preflight
from rig.testing.steps import step_of_call
from rig.testing.steps.loading import Load
from rig.testing.steps.watching import UseFont
from rig.userfiles import from_arguments

_DEFAULT_BENCH = "emulator"


@dataclass(frozen=True)
class RecordRequest:
    """The options of `rig record`, as the user wrote them."""

    program: Path
    output: Path
    fonts: tuple[str, ...] = ()
    pokes: tuple[str, ...] = ()
    symbols: Path | None = None
    usr0: bool = False
    real_tape: bool = False
    port: int = 0


def record(
    request: RecordRequest,
    choice: BenchChoice,
    on_ready: Callable[[str, str], None],
    on_replayed: Callable[[Replayed], None],
    on_kept: Callable[[Path], None],
) -> None:
    """Record until the page finishes. Mistakes in the request are raised before a bench is touched.

    `on_ready` is given the bench's name and the page's address, and `on_kept` the file of each
    recording that was left unsaved.
    """
    choice = replace(choice, name=choice.name or _DEFAULT_BENCH)
    settings = chosen_settings(choice)[1]
    files = CachedFiles(choice.config, settings.model)
    program = _open_program(request, Preflight(files, [settings]))
    saver = Saver(CaseFile(request.output, program), on_kept)
    with serving(request.port) as server, acquire_bench(choice) as bench:
        recorder = Recorder(bench, choice, program, saver, server, on_replayed)
        on_ready(bench.name, server.url)
        recorder.run()


def _open_program(request: RecordRequest, preflight: Preflight) -> RecordedProgram:
    arguments = {
        "program": str(request.program),
        "pokes": parse_pokes(request.pokes),
        "real_tape": request.real_tape,
        "symbols": request.symbols and str(request.symbols),
        "usr0": request.usr0,
        "fonts": [step_of_call(UseFont, *parse_font_option(font)) for font in request.fonts],
        "steps": [Load()],
    }
    case = from_arguments(ScriptEntry, arguments)
    program = case.open(preflight).program
    assert program is not None
    if program.recorded_frames:
        raise UsageError(f"{request.program} has keys of its own. Give the program itself.")
    found = [] if request.fonts else find_fonts(program.snapshot)
    return RecordedProgram(
        case, preflight.files, tuple(each.font for each in found if each.font.characters)
    )
