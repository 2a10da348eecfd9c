"""Does a test's actions on a bench, keeps their evidence, and settles whose fault a failure is."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from rig.bench.bench import Bench
from rig.bench.video.camera import Sighting
from rig.drivers.keyboard import Stroke
from rig.drivers.progress import Progress, no_progress
from rig.errors import BenchFault, ProgramFault, RigError, UsageError, as_rig_error
from rig.evidence.log import EvidenceLog
from rig.evidence.result import failure_line
from rig.hearing.sound import Sound
from rig.loading.loader import LoadReport
from rig.programs.program import Program
from rig.screen.font import Font
from rig.screen.layers import in_fonts
from rig.screen.likeness import alike
from rig.screen.screen import Screen
from rig.spectrum.display import DISPLAY_BYTES
from rig.spectrum.keys import Chord, chord_name
from rig.spectrum.tape import Block, is_header, up_to_a_stop, without_last_pause
from rig.testing.actions import (
    SCROLL_ON,
    Action,
    AwaitStillness,
    ChangeKeys,
    Condition,
    Listen,
    Load,
    PlayTape,
    Press,
    RecordVideo,
    Transcribe,
    Wait,
    Watch,
    Watched,
    act,
    listen,
    transcribe,
    watch,
)
from rig.testing.blame import clear_bench_of, prove_pictures, prove_sound
from rig.testing.failures import WaitTimeout
from rig.testing.golden_updates import GoldenUpdates
from rig.testing.history import ActionResult, History, HistoryEntry
from rig.testing.key_sequences import Changes, coming_up, going_down, refuse_clashes
from rig.testing.recording import Recording, film, sound_or_fault
from rig.vision.card import is_card
from rig.wires.boundary import Image
from rig.wording import count

_F = TypeVar("_F", bound=ProgramFault)
_NAMING_S = 1.0
_NO_PROGRAM = (
    "No program is running, so there is nothing to test: a check or a calibration of the bench "
    "puts the rig's test card in its place. Load a program first."
)


class _InCondition(Exception):
    """Carries an error of the test's own condition past `_rigs_work`."""


class Tester:
    """Does one test's actions on one bench, and settles whose fault its failure is.

    Without `blaming`, every failure and pass stands as it comes.
    """

    __test__ = False

    def __init__(self, bench: Bench, log: EvidenceLog[Any], blaming: bool = True) -> None:
        self.bench = bench
        self.log = log
        self.blaming = blaming
        self.fonts: tuple[Font, ...] = ()
        """Those in which text is read, as well as the ROM's."""
        self.updates: GoldenUpdates | None = None
        """With this, a golden screen that differs is written afresh, and fails nothing."""
        self.name = "this test"
        self.update_option = "--rig-update"
        self.updated: list[Path] = []
        self.lost: tuple[int, ...] = ()
        """The addresses that the last load may have changed."""
        self.display = b""
        """The display file that the last load was to leave."""
        self.tape: tuple[Block, ...] = ()
        """What is left to play of the last load's tape."""
        self._held: Chord = ()
        """The keys that are being held, as the Spectrum sees them."""
        self._history = History()
        self._idle_s = bench.clock.now_s()
        self._shown: Sighting | None = None
        """What the test was last given, unless it has done something else since."""
        self._used = False
        """Whether the test has used the bench since the bench was last cleared."""
        self._settled: BaseException | None = None
        self._ran_out: BaseException | None = None
        """The failure of the last wait that ran out."""
        self._has_loaded = False

    def load(self, program: Program, progress: Progress = no_progress) -> LoadReport:
        self._refuse_while_holding()
        with self._rigs_work():
            self.bench.loader.check(program.snapshot)
            if program.to_play:
                self.bench.loader.check_tape(program.to_play)
            self.log.keep_program(program)
            report = self.bench.load(program.snapshot, progress)
            self._has_loaded = True
            self._remember(Load(program.snapshot), self._idle_s)
            if program.to_play:
                began_s = self.bench.clock.now_s()
                self._play_from_start(program.to_play, progress)
                played_s = self.bench.clock.now_s() - began_s
                report = replace(report, seconds=report.seconds + played_s)
            self.log.loaded(program, report)
            self.lost, self.tape = report.lost, program.rest
            self.display = program.snapshot.ram[:DISPLAY_BYTES]
        return report

    def play_tape(self, count: int | None) -> None:
        """Play so many more blocks of the tape, or else up to its next stop."""
        if not (left := self.tape):
            raise UsageError("There is no tape left to play. Load one that has more on it.")
        if count is not None and not (isinstance(count, int) and 1 <= count <= len(left)):
            raise UsageError(f"blocks must be from 1 to the {len(left)} left, not {count!r}.")
        count = count or len(up_to_a_stop(left, self.bench.model))
        blocks, self.tape = self.tape[:count], self.tape[count:]
        self._play(without_last_pause(blocks), no_progress)
        self.log.note("load", f"Played the tape on, and left {len(self.tape)} of its blocks.")

    def transcribe(self, until: str, timeout_s: float) -> list[str]:
        """The lines up to one that holds a text, or WaitTimeout once the bench has been cleared."""
        __tracebackhide__ = True
        action, began_s = Transcribe(until, timeout_s, self.fonts), self.bench.clock.now_s()
        with self._on_program():
            watched, transcript = transcribe(self.bench, action, self._sighted)
        seen, sighting = ActionResult.of(watched), watched.sighting
        self._remember(action, began_s, replace(seen, doubtful=False) if seen.met else seen)
        self._shown = sighting
        if transcript.is_asking:
            # A lost answer is given again, so only a dead key can have held the program up.
            self._history.presses.update(SCROLL_ON.chord)
        self.log.note("screen", "\n".join(["Transcribed:", *transcript.lines]), sighting)
        if watched.met:
            return transcript.lines
        raise self._timeout(f"{until!r} to be printed", timeout_s, sighting)

    def await_screen(self, condition: Condition, patience_s: float) -> None:
        """Wait for a screen, and go on even if it does not come. A repeat only waits as long."""
        began_s = self.bench.clock.now_s()
        with self._on_program():
            watch(self.bench, Watch(condition, patience_s))
        self._remember(Wait(self.bench.clock.now_s() - began_s), began_s)

    def press(self, strokes: Sequence[Stroke], said: str) -> None:
        """Press keys, and return when the last is up. `said` is for the timeline."""
        if strokes:
            self.require_program(needs_video=False)
            self.log.note("keys", said)
            self._act(Press(tuple(strokes)))

    def press_until(
        self, strokes: Sequence[Stroke], said: str, until: str | Condition | None, timeout_s: float
    ) -> Screen | None:
        """Press keys, and then wait as `wait_for` does if there is anything to wait for."""
        __tracebackhide__ = True
        if until is None:
            self.press(strokes, said)
            return None
        self.log.note("keys", said)
        return self.wait_for(until, timeout_s, strokes=strokes).screen

    @contextmanager
    def hold(self, chord: Chord) -> Iterator[None]:
        """Keep keys down for as long as the block runs. Those that are held already stay so."""
        outer, wired = self._held, dict.fromkeys(map(self.bench.keyboard.wired, chord))
        keys = tuple(key for key in wired if key not in outer)
        self.log.note("keys", f"Held {chord_name(chord)} down")
        self._act(ChangeKeys(going_down(keys)))
        self._held += keys
        try:
            yield
        finally:
            # A failure in the block may have let go already, so that the bench could be checked.
            self._let_go(tuple(key for key in keys if key in self._held))

    def press_timed(self, changes: Changes) -> None:
        """Have the adapter play a sequence of changes, and return when it is over."""
        wired = self.bench.keyboard.wired
        changes = tuple(change._replace(key=wired(change.key)) for change in changes)
        refuse_clashes(changes, self._held)
        presses = count(len(changes) // 2, "key")
        self.log.note("keys", f"Pressed {presses} in a sequence of {changes[-1].at_ms} ms")
        self._act(ChangeKeys(changes, Stroke.gap_ms))

    def wait(self, seconds: float) -> None:
        self._act(Wait(seconds))
        self.log.note("wait", f"Waited {seconds:g} s.")

    def await_stillness(self, patience_s: float) -> None:
        self._act(AwaitStillness(patience_s))

    def look(self) -> Sighting:
        before = self._shown
        sighting = self._watch(Watch()).sighting
        # A test that polls would otherwise fill the timeline with one picture.
        if before is None or not alike(before.screen, sighting.screen):
            self.log.note("screen", "Looked.", sighting)
        return sighting

    def wait_for(
        self,
        wanted: str | Condition,
        timeout_s: float,
        shown: bool = True,
        strokes: Sequence[Stroke] = (),
    ) -> Sighting:
        """Wait for a text or a condition, or raise WaitTimeout once the bench has been cleared.

        Unless it is `shown` to the test, the screen itself can be no cause of a later failure.
        `strokes` are pressed first, and again if nothing happens.
        """
        __tracebackhide__ = True
        began_s = self.bench.clock.now_s()
        action = Watch(_condition(wanted), timeout_s, tuple(strokes))
        watched = self._watch(action, shown, isinstance(wanted, str))
        sighting = watched.sighting
        if watched.presses > 1:
            self.log.note("keys", f"Pressed {watched.presses} times in all, as nothing happened.")
        if watched.met:
            seconds = self.bench.clock.now_s() - began_s
            self.log.note("screen", f"Saw {_named(wanted)} after {seconds:.2f} s.", sighting)
            return sighting
        raise self._timeout(_named(wanted), timeout_s, sighting)

    def watch(self, condition: Condition, timeout_s: float) -> Watched:
        """Watch until a screen meets a condition, or the time is up. Neither is a failure yet."""
        return self._watch(Watch(condition, timeout_s))

    def film(self, seconds: float) -> list[Sighting]:
        """Every legible frame for so long. A repeat of the test only waits as long."""
        began_s, sightings = self.bench.clock.now_s(), list[Sighting]()
        with self._rigs_work():
            watch(self.bench, Watch(lambda _: False, seconds), sightings.append)
        self._remember(Wait(self.bench.clock.now_s() - began_s), began_s)
        return [sighting for sighting in sightings if sighting.fault is None]

    def listen(self, seconds: float, strokes: Sequence[Stroke] = ()) -> Sound:
        """Listen from now on. `strokes` are pressed as the listening begins."""
        if strokes:
            self.log.note("keys", f"Pressed {' '.join(chord_name(s.chord) for s in strokes)}")
        action, began_s = Listen(seconds, tuple(strokes)), self.bench.clock.now_s()
        with self._on_program(needs_video=False):
            sound = listen(self.bench, action)
            self._heard(sound)
        self._remember(action, began_s, ActionResult.of_sound(sound))
        return sound

    def record(self, seconds: float) -> Recording:
        began_s, fonts = self.bench.clock.now_s(), self.fonts
        with self._on_program():
            filmed = film(self.bench, seconds, lambda screen: in_fonts(screen, fonts))
            sound = sound_or_fault(self.bench, began_s, seconds)
        self._history.recorded.append(filmed.rate)
        self._remember(RecordVideo(seconds), began_s, ActionResult.of_film(filmed))
        self._sighted(last := replace(filmed.last, screen=filmed.screens[-1]))
        said = f"Recorded {count(len(filmed.screens), 'frame')} in {seconds:g} s"
        self.log.note(
            "screen", f"{said}, and saw {filmed.rate.seen_per_s:.1f} changes a second.", last
        )
        self._shown = last

        def hear() -> Sound | None:
            # Only a test that asks for the sound can be misled by it.
            if isinstance(sound, BenchFault):
                raise sound
            if sound:
                self._heard(sound)
            return sound

        return Recording(filmed, hear)

    def require_program(self, needs_video: bool = True) -> None:
        """Raise UsageError if the test card is running, or would be by the next look."""
        video = self.bench.video
        if video.program_is_gone or (needs_video and video.calibration is None):
            raise UsageError(_NO_PROGRAM)

    def ran_out(self, failure: _F, pictures: Mapping[str, Image] = {}) -> _F:
        """Keep the evidence of a wait that ran out. The test may catch its failure, and go on."""
        self._ran_out = failure
        said = failure_line(failure).removesuffix(_screen_text(self._shown))
        self.log.note("failure", said, self._shown, pictures)
        return failure

    def settle(self, failure: BaseException) -> None:
        """End a test that failed. Raises BenchFault if the bench may be the cause."""
        __tracebackhide__ = True
        if isinstance(failure, BenchFault | UsageError):
            return
        if failure is not self._settled:
            if failure is not self._ran_out:
                self.log.note("failure", failure_line(failure), self._shown or self._last_look())
            if self.blaming and self._used:
                try:
                    failure.add_note(self._clear_bench(only_waits=failure is self._ran_out))
                except BenchFault as fault:
                    raise fault.with_traceback(None) from failure
        self._settled = failure
        self._write_drafts()

    def confirm(self) -> None:
        """End a test that passed. Raises BenchFault if the pass may be the bench's doing."""
        __tracebackhide__ = True
        has_drafts = self.updates is not None and self.updates.has_drafts
        # A wait that the test let run out may have done so for a lost key, as may a new golden.
        if self.blaming and (self._history.ran_out or has_drafts):
            self._clear_bench(only_waits=not has_drafts)
        if self.blaming and self._history.doubtful:
            with self._rigs_work():
                self.log.note("check", prove_pictures(self.bench, self._history))
        if self.blaming and self._history.doubtful_sound:
            with self._rigs_work():
                self.log.note("check", prove_sound(self.bench, self._history))
        self._write_drafts()

    def _clear_bench(self, only_waits: bool) -> str:
        self._used = False
        try:
            with self._rigs_work():
                self._prove_still_held()
                cleared = clear_bench_of(self.bench, self._history, only_waits)
        except BenchFault as fault:
            self.log.note("check", str(fault))
            raise
        finally:
            self._history.interrupt()
        self.log.note("check", cleared)
        return cleared

    def hand_over(self, chords: Sequence[Chord]) -> None:
        """Let something else have the machine, and press these keys in a closed loop."""
        self._refuse_while_holding()
        self.confirm()
        self._has_loaded = True
        self._history.presses.update(key for chord in chords for key in chord)
        self._history.interrupt()
        self._shown, self._used, self.lost, self.tape = None, True, (), ()

    def already_settled(self, failure: ProgramFault) -> ProgramFault:
        """Take note of a failure that has its own evidence, and of which the bench is cleared."""
        self._settled = failure
        return failure

    def _timeout(self, wanted: str, timeout_s: float, sighting: Sighting) -> WaitTimeout:
        """The failure of a wait that ran out."""
        __tracebackhide__ = True
        said = f"Waited {timeout_s:g} s for {wanted}.{_screen_text(sighting)}"
        return self.ran_out(WaitTimeout(said, sighting.screen, sighting.frame.image))

    def _sighted(self, sighting: Sighting) -> None:
        # Another process, such as `rig calibrate`, may have left the card running.
        if not self._has_loaded and is_card(sighting.screen):
            raise UsageError(_NO_PROGRAM)
        self.log.sighted(sighting)

    def _write_drafts(self) -> None:
        for path in self.updates.write_drafts() if self.updates else ():
            self.updated.append(path)
            self.log.note("screen", f"Wrote {path.name}.")

    @contextmanager
    def _on_program(self, needs_video: bool = True) -> Iterator[None]:
        with self._rigs_work():
            self.require_program(needs_video)
            yield

    def _heard(self, sound: Sound) -> None:
        self._history.note_sound(sound)
        self.log.heard(f"Listened for {sound.seconds:g} s: {sound}.", sound)

    def _let_go(self, keys: Chord) -> None:
        if keys:
            shown, self._held = self._shown, tuple(key for key in self._held if key not in keys)
            self.log.note("keys", f"Let go of {chord_name(keys)}")
            self._act(ChangeKeys(coming_up(keys), Stroke.gap_ms))
            # An assertion that is leaving the block was about what had been shown within it.
            self._shown = shown

    def _prove_still_held(self) -> None:
        """Let go of any held keys, which raises BenchFault if the adapter had dropped them."""
        keys, self._held = self._held, ()
        if keys:
            act(self.bench, ChangeKeys(coming_up(keys)))

    def _refuse_while_holding(self) -> None:
        if self._held:
            raise UsageError(
                f"Nothing can be loaded while {chord_name(self._held)} is held, as loading needs "
                "the keys. Load first."
            )

    def _play_from_start(self, blocks: Sequence[Block], progress: Progress) -> None:
        """Play to a waiting ROM. It prints a header's name, which proves the EAR lead."""
        if len(blocks) > 1 and is_header(blocks[0]):
            self._play(tuple(blocks[:1]), no_progress)
            blocks = blocks[1:]
            named = Watch(lambda screen: "".join(screen.text[:-4]).strip(), _NAMING_S)
            if not watch(self.bench, named, self.log.sighted).met:
                raise BenchFault(
                    "The machine did not hear the tape's first header. Check the EAR lead."
                )
        self._play(without_last_pause(blocks), progress)

    def _play(self, blocks: tuple[Block, ...], progress: Progress) -> None:
        began_s = self.bench.clock.now_s()
        with self._rigs_work():
            self.bench.loader.play_tape(blocks, progress)
        self._remember(PlayTape(blocks), began_s)

    def _act(self, action: Press | ChangeKeys | Wait | AwaitStillness) -> None:
        began_s = self.bench.clock.now_s()
        with self._rigs_work():
            act(self.bench, action)
        self._remember(action, began_s)

    def _watch(self, action: Watch, shown: bool = True, for_text: bool = False) -> Watched:
        if self.fonts and (condition := action.condition):
            action = replace(action, condition=_in_fonts(condition, self.fonts))

        def guarded(screen: Screen) -> object:
            try:
                return action.condition is None or action.condition(screen)
            except Exception as error:
                raise _InCondition from error

        began_s, self._used = self.bench.clock.now_s(), True
        try:
            with self._on_program():
                watched = watch(self.bench, replace(action, condition=guarded), self._sighted)
        except _InCondition as carrier:
            # What the condition saw is not in the history, so a repeat could not be compared.
            self._history.interrupt()
            raise carrier.__cause__ or carrier from None
        seen = ActionResult.of(watched)
        # No grabber writes the ROM's letters on the Spectrum's own grid.
        seen = replace(seen, doubtful=False) if for_text and seen.met else seen
        self._remember(action, began_s, seen if shown or not seen.met else None)
        self._shown = replace(watched.sighting, screen=in_fonts(seen.screen, self.fonts))
        return replace(watched, sighting=self._shown)

    def _remember(self, action: Action, began_s: float, seen: ActionResult | None = None) -> None:
        """Add an action to the history, so that it can be done again."""
        self._history.add(HistoryEntry(action, max(began_s - self._idle_s, 0), seen))
        self._idle_s, self._shown, self._used = self.bench.clock.now_s(), None, True

    def _last_look(self) -> Sighting | None:
        """The screen now, for a test that failed without looking. It is only evidence."""
        with suppress(BenchFault):
            if self.bench.video.calibration and not self.bench.video.program_is_gone:
                self.log.sighted(sighting := self.bench.video.look(self.bench.clock.now_s()))
                return sighting
        return None

    @contextmanager
    def _rigs_work(self) -> Iterator[None]:
        """Turn any error in the rig's own work into a RigError, so that it is not the program's."""
        try:
            yield
        except (RigError, _InCondition):
            raise
        except Exception as error:
            raise as_rig_error(error) from error


def _condition(wanted: str | Condition) -> Condition:
    return (lambda screen: wanted in screen) if isinstance(wanted, str) else wanted


def _in_fonts(condition: Condition, fonts: tuple[Font, ...]) -> Condition:
    return lambda screen: condition(in_fonts(screen, fonts))


def _named(wanted: str | Condition) -> str:
    if isinstance(wanted, str):
        return repr(wanted)
    name = getattr(wanted, "__name__", "<lambda>")
    return "the condition" if name == "<lambda>" else f"the condition {name}"


def _screen_text(sighting: Sighting | None) -> str:
    return f" The screen read:\n{str(sighting.screen) or '(no text)'}" if sighting else ""
