"""The API for tests of any Spectrum program: load, press, type, look, wait, play."""

import os
import shlex
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from rig.bench import opening
from rig.bench.config import load_config
from rig.bench.opening import BenchChoice
from rig.boardgames.play import play
from rig.boardgames.request import PlayRequest, prepare, split_list
from rig.boardgames.result import Result
from rig.errors import ProgramFault, UsageError
from rig.evidence.claiming import new_folder
from rig.evidence.folder import REPORT
from rig.evidence.log import EvidenceLog, describe_run
from rig.evidence.result import RunResult
from rig.hearing.sound import Sound
from rig.loading.loader import LoadReport
from rig.programs.build import Pokes
from rig.programs.program import Program, open_program
from rig.screen.font import read_font
from rig.screen.screen import Screen
from rig.spectrum.keys import lacking_joystick
from rig.spectrum.snapshot import Registers, Snapshot
from rig.testing import goldens
from rig.testing.arguments import (
    check_wanted,
    checked_path,
    checked_stretch,
    checked_text,
    checked_timeout,
    checked_wait,
    parse_strokes,
)
from rig.testing.key_sequences import parse_together, timed
from rig.testing.limits import (
    TIMEOUT_S,
    TRANSCRIPT_S,
)
from rig.testing.recording import Recording
from rig.testing.tester import Tester
from rig.testing.typing import type_text

_NEW = Registers(pc=0x11CB, de=0xFFFF, i=0x3F)
"""The 48 ROM's cold start, entered past address 0, which a DivMMC would trap."""


class GameFailed(ProgramFault):
    """The referee found faults."""

    def __init__(self, result: Result) -> None:
        self.result = result
        super().__init__(result.explanation())


class Workbench:
    """A bench in a test's hands. Get one from the `bench` fixture, or from `open_bench`.

    Every method raises BenchFault if the bench fails, and UsageError if it is misused.
    """

    def __init__(self, tester: Tester, choice: BenchChoice) -> None:
        self._tester = tester
        self._bench = tester.bench
        self._choice = choice

    @property
    def name(self) -> str:
        return self._bench.name

    def load(
        self,
        program: str | os.PathLike[str],
        *,
        defines: Mapping[str, int] | None = None,
        pokes: Pokes | None = None,
        real_tape: bool = False,
    ) -> LoadReport:
        """Reset the machine and start a snapshot, a tape, a BASIC listing or a source.

        `pokes` change bytes first, by address or by symbol. With `real_tape`, the tape is played
        into EAR, until it stops or its loader is done.
        """
        assembler, model = load_config(self._choice.config).assembler, self._bench.model
        subject = open_program(
            checked_path(program), defines, assembler, model=model, pokes=pokes, real_tape=real_tape
        )
        if caution := lacking_joystick(subject.snapshot.joystick, self._bench.joystick):
            warnings.warn(caution, stacklevel=2)
        return self._tester.load(subject)

    def play_tape(self, blocks: int | None = None) -> None:
        """Start the tape again, and return at its next stop or its end, or after so many blocks."""
        self._tester.play_tape(blocks)

    def transcript(self, until: str, timeout_s: float = TRANSCRIPT_S) -> list[str]:
        """Every line printed, through any `scroll?`, up to the first that holds the text.

        At the deadline it raises WaitTimeout.
        """
        __tracebackhide__ = True
        if not isinstance(until, str) or not until.strip():
            raise UsageError(f"until must be some text that the program prints, not {until!r}.")
        return self._tester.transcribe(until.rstrip(), checked_timeout(timeout_s))

    def start_basic(self) -> None:
        """Start 48 BASIC afresh, and return when it is ready to be typed at."""
        __tracebackhide__ = True
        self._tester.load(Program.of("48 BASIC", Snapshot.of_48k(_NEW, bytes(0xC000))))
        self._tester.wait_for("1982", TIMEOUT_S, shown=False)

    def press(
        self,
        keys: str,
        *,
        hold_ms: int = 80,
        gap_ms: int = 120,
        until: str | Callable[[Screen], object] | None = None,
        timeout_s: float = TIMEOUT_S,
    ) -> Screen | None:
        """Press keys in turn, as in `"4 SPACE SYMBOL+P"`. Returns when the last is up.

        With `until`, it then waits as `wait_for` does and returns that screen. If the whole wait
        goes by with nothing happening, it presses again.
        """
        __tracebackhide__ = True
        strokes = parse_strokes(keys, hold_ms, gap_ms)
        if until is not None:
            check_wanted("until", until)
        return self._tester.press_until(
            strokes, f"Pressed {keys}", until, checked_timeout(timeout_s)
        )

    def hold(self, keys: str) -> AbstractContextManager[None]:
        """Keep keys down for a `with` block, which may press others, look and wait."""
        return self._tester.hold(parse_together(keys))

    def press_timed(self, presses: Iterable[tuple[str, int, int]]) -> None:
        """Play presses of (keys, down_ms, up_ms), which may overlap, timed by the adapter."""
        self._tester.press_timed(timed(presses))

    def type(self, text: str, *, keywords: bool = True) -> None:
        """Type at the ROM's pace; a newline is ENTER. Without `keywords`, letter by letter."""
        __tracebackhide__ = True
        type_text(self._tester, checked_text(text), keywords)

    def look(self) -> Screen:
        """Read a frame that the Spectrum drew after this call began."""
        return self._tester.look().screen

    def wait(self, seconds: float) -> None:
        """Let the bench's time pass. On a virtual bench `time.sleep` would pass none."""
        self._tester.wait(checked_wait(seconds))

    def wait_for(
        self, wanted: str | Callable[[Screen], object], timeout_s: float = TIMEOUT_S
    ) -> Screen:
        """Wait for the first screen that holds the text within a row, or meets the condition.

        At the deadline it raises WaitTimeout, and the program runs on.
        """
        __tracebackhide__ = True
        check_wanted("What to wait for", wanted)
        return self._tester.wait_for(wanted, checked_timeout(timeout_s)).screen

    def listen(self, seconds: float, *, press: str = "") -> Sound:
        """Listen to what the Spectrum plays from now on.

        Keys to `press` go down as the listening begins, so that no sound of theirs is missed.
        """
        return self._tester.listen(checked_stretch(seconds), parse_strokes(press))

    def record(self, seconds: float) -> Recording:
        """Keep every frame that is drawn from now on, and the sound."""
        return self._tester.record(checked_stretch(seconds))

    def expect_screen(
        self,
        file: str | os.PathLike[str],
        ignore: Sequence[tuple[int, int, int, int]] = (),
        timeout_s: float = TIMEOUT_S,
    ) -> Screen:
        """Wait for the screen in a .scr or .png, but for regions of (row, column, rows, columns).

        At the deadline it raises ScreenMismatch.
        """
        __tracebackhide__ = True
        screen, caution = goldens.expect_screen(
            self._tester, checked_path(file), ignore, checked_timeout(timeout_s)
        )
        if caution:
            warnings.warn(caution, stacklevel=2)
        return screen

    def shot(self, file: str | os.PathLike[str]) -> Screen:
        """Save the screen as read: a .scr, or a 256 x 192 .png."""
        screen, caution = goldens.shoot(self._tester, checked_path(file))
        if caution:
            warnings.warn(caution, stacklevel=2)
        return screen

    def use_font(self, file: str | os.PathLike[str], width: int = 8) -> None:
        """Read text in a .ch8 font too, for the rest of the test. `width` is 4, 5, 6 or 8."""
        self._tester.fonts += (read_font(checked_path(file), width),)

    def play(
        self,
        game: str = "inkwar",
        *,
        difficulty: str | None = None,
        snapshot: str | os.PathLike[str] | None = None,
        profile: str | os.PathLike[str] | None = None,
        defines: Mapping[str, int] | None = None,
        position: str | None = None,
        opening: str | None = None,
        player: str = "random",
        moves: str | Sequence[str] = (),
        probes: str | Sequence[str] = (),
        games: int = 1,
        seed: int = 0,
        strict: bool = False,
        careful: bool = False,
        check: bool = True,
    ) -> Result:
        """Load a game and referee it, like `rig play`. With `check`, a fail raises GameFailed."""
        __tracebackhide__ = True
        request = PlayRequest(
            game=game,
            difficulty=difficulty,
            snapshot=None if snapshot is None else Path(snapshot),
            profile=None if profile is None else os.fspath(profile),
            defines=defines or {},
            position=position,
            opening=opening,
            player=player,
            moves=split_list(moves),
            probes=split_list(probes),
            games=games,
            seed=seed,
            strict=strict,
            careful=careful,
        )
        tester, out = self._tester, None
        match = prepare(request, self._choice.config, model=self._bench.model)
        view = match.views[0]
        tester.hand_over([*view.directions, view.move_key(view.rules.cells[0])])
        if tester.log.disk.takes_evidence:
            with suppress(OSError):
                out = new_folder(tester.log.folder.path, "play")
        result = play(
            self._bench, match, out, opened_as=self._choice, insist=False, blaming=tester.blaming
        )
        said = f"{result.verdict.upper()}: {result.game}, {result.gist()}"
        tester.log.note("game", said, link=f"{out.name}/{REPORT}" if out else None)
        result.raise_if_cut_short()
        if check and result.verdict == "fail":
            raise tester.already_settled(GameFailed(result))
        return result


@contextmanager
def open_bench(
    name: str | None = None,
    *,
    config: str | os.PathLike[str] | None = None,
    video: str | None = None,
    faults: str | None = None,
    wait_s: float = 0,
    out: str | os.PathLike[str] | None = None,
    blame: bool = True,
) -> Iterator[Workbench]:
    """Lock and open a bench, outside pytest. Most arguments are the command line's options.

    With `out`, a run folder is kept there. With `blame`, an error in the block becomes a BenchFault
    if the bench may have caused it, and so does a pass that rests on a signal that was lost.
    """
    choice = BenchChoice(name, None if config is None else Path(config), video, faults, wait_s)
    result = RunResult(bench=opening.chosen_settings(choice)[0], command=shlex.join(sys.orig_argv))
    log = EvidenceLog(result, describe_run("script", {}, choice))
    if out is not None:
        log.keep_in(Path(out), "script")
    try:
        with opening.acquire_bench(choice) as bench, log.following(bench):
            tester = Tester(bench, log, blame)
            try:
                yield Workbench(tester, choice)
            except Exception as failure:
                tester.settle(failure)
                raise
            tester.confirm()
    except BaseException as error:
        log.finish_after(error)
        raise
    log.finish()
