"""The recorder: it obeys the page, keeps the program in step with the wall clock, and records."""

import queue
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Literal, TypeAlias

from rig.bench.bench import Ability, Bench
from rig.bench.choice import BenchChoice
from rig.errors import BenchFault, RigError, UsageError
from rig.evidence.result import RunResult
from rig.programs.presses_file import MOST_FRAMES
from rig.recording import messages
from rig.recording.checks import MotionCheck, ScreenCheck, SoundCheck, TextCheck
from rig.recording.messages import AtMoment, Command
from rig.recording.moment import FRAMES_AFTER, Moment
from rig.recording.player import Player, RewindingPlayer, player_for
from rig.recording.recording import RecordedPlay
from rig.recording.replaying import Replayed, Replayer
from rig.recording.saving import RecordedProgram, Saver, write_sprite
from rig.recording.server import PageServer
from rig.recording.view import PageView
from rig.spectrum.keys import parse_chord
from rig.spectrum.presses import NO_KEYS, Keys
from rig.suites.scripts import ScriptEntry
from rig.testing.run import Run, RunOptions

Mode: TypeAlias = Literal["playing", "paused", "ended"]
"""A recording has ended if its program is no longer running. It can still be edited and saved."""

_MOST_BEHIND_S = 0.1
"""After a longer hitch, play goes on from where it was, and does not hurry to catch up."""
_LAST_FRAME = MOST_FRAMES - 2 * FRAMES_AFTER
_IDLE_S = 0.5


class Recorder:
    """Records on one bench. `on_replayed` is told of each case that is saved."""

    def __init__(
        self,
        bench: Bench,
        choice: BenchChoice,
        program: RecordedProgram,
        saver: Saver,
        server: PageServer,
        on_replayed: Callable[[Replayed], None],
    ) -> None:
        self._bench = bench
        self._choice = choice
        self._program = program
        self._saver = saver
        self._commands = server.commands
        self._on_replayed = on_replayed
        self._view = PageView(server, bench, program.path.name, saver.output.path)
        self._loaded = ExitStack()
        self._player: Player | None = None
        self._recording = RecordedPlay(bench.model, is_timed=False)
        self._moment: Moment | None = None
        self._mode: Mode = "ended"
        self._why_ended = ""
        self._speed = 1.0
        self._due_s = 0.0
        """When the next picture is to be made, on the wall clock."""
        self._paced_s = 0.0
        """For how long the program had run, when the last was."""
        self._down = self._tapped = NO_KEYS
        """The keys that are down in the page, and those that have been since the last frame."""
        self._asked: Keys | None = None
        """The keys that the bench was last asked for, unless there has been a pause since."""
        self._has_finished = False

    def run(self) -> None:
        """Record until the page finishes. However it ends, the recording is kept."""
        with self._loaded:
            try:
                while not self._has_finished:
                    with self._reporting():
                        self._take_turn()
            finally:
                self._close_recording()

    def _take_turn(self) -> None:
        """Obey a command if one comes before the next picture is due, and otherwise make that."""
        is_running = self._mode == "playing" or (self._mode == "paused" and not self._rewinder)
        wait_s = max(self._due_s - time.monotonic(), 0) if is_running else _IDLE_S
        try:
            command = self._commands.get(timeout=wait_s)
        except queue.Empty:
            if is_running:
                self._run_a_little()
            return
        self._obey(command)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Tell the page of any error. A fault of the bench ends the play, but not the recording."""
        try:
            yield
        except BenchFault as fault:
            self._end(str(fault))
        except RigError as mistake:
            self._view.say_refused(str(mistake))
            self._show()

    def _obey(self, command: Command) -> None:
        match command:
            case messages.KeysDown():
                self._down = frozenset(key for name in command.down for key in parse_chord(name))
                if self._mode == "playing":
                    self._tapped |= self._down
                return
            case messages.Plain():
                self._obey_plain(command.command)
            case messages.Speed():
                self._speed = command.speed if self._rewinder else 1.0
            case messages.Seek():
                self._seek(command.frame)
            case messages.MoveByFrames():
                self._move(command.frames)
            case messages.Delete():
                self._delete(command.key)
            case messages.SaveCase():
                self._save(" ".join(command.name.split()))
            case _:
                self._view.say_done(self._use_moment(command))
        self._show()

    def _obey_plain(self, name: str) -> None:
        match name:
            case "opened":
                self._greet()
            case "closed":
                self._down = NO_KEYS
                self._pause()
                self._saver.keep(self._recording)
            case "pause":
                self._pause()
            case "resume":
                self._resume()
            case "examine":
                self._view.show_moment(self._examine())
            case "restart":
                self._restart()
            case "finish":
                self._has_finished = True

    # Loading and playing

    @property
    def _rewinder(self) -> RewindingPlayer | None:
        return self._player if isinstance(self._player, RewindingPlayer) else None

    def _greet(self) -> None:
        self._view.greet(self._rewinder is not None)
        if self._player is None and self._recording.is_empty:
            self._restart()
        self._view.offer_name(self._saver.name_to_offer())

    def _restart(self) -> None:
        self._close_recording()
        self._recording = RecordedPlay(self._bench.model, self._load().is_timed)
        self._resume()
        self._greet()

    def _load(self) -> Player:
        self._unload("The program could not be loaded.")
        self._view.show_work("Loading")
        options = RunOptions(self._choice, keep_folder=False)
        run = Run("record", {}, RunResult(bench=self._bench.name, command=""), None, options)
        self._loaded.callback(run.finish)
        session = run.start(self._bench, self._program.files, self._view.show_work)
        for step in self._program.case.calls():
            session.do(step)
        state = session.state
        if fonts := self._program.found_fonts:
            state = replace(state, fonts=fonts)
        self._player, self._mode = player_for(self._bench, state), "paused"
        return self._player

    def _unload(self, why: str) -> None:
        self._player, self._moment = None, None
        self._mode, self._why_ended = "ended", why
        self._loaded.close()

    def _end(self, why: str) -> None:
        self._unload(why)
        self._show()

    def _require_player(self) -> Player:
        if self._player is None:
            raise UsageError("The program is no longer running. Start again, to play it.")
        return self._player

    def _resume(self) -> None:
        player = self._require_player()
        self._recording.cut(player.frame)
        self._mode, self._moment, self._asked = "playing", None, None
        self._due_s, self._paced_s = time.monotonic(), player.played_s

    def _pause(self) -> None:
        if self._mode != "playing":
            return
        self._mode, self._tapped = "paused", NO_KEYS
        player = self._require_player()
        player.pause()
        if self._recording.held and not self._rewinder:
            self._recording.note_keys(player.hold(NO_KEYS), NO_KEYS)

    def _run_a_little(self) -> None:
        player = self._require_player()
        if player.current >= _LAST_FRAME:
            self._end("A recording can last an hour.")
            return
        if self._mode == "playing":
            self._play_frame(player)
        else:
            player.run_on()
        # A real bench takes its own time, so this holds back only a simulated one.
        played_s = player.played_s
        due_s = self._due_s + (played_s - self._paced_s) / self._speed
        self._due_s, self._paced_s = max(due_s, time.monotonic() - _MOST_BEHIND_S), played_s

    def _play_frame(self, player: Player) -> None:
        recording = self._recording
        # A key that came up again before any frame had it is still down for one.
        keys, self._tapped = self._down | self._tapped, NO_KEYS
        if recording.is_timed:
            keys = frozenset(map(self._bench.wired, keys))
        if keys != self._asked:
            self._asked = keys
            recording.note_keys(player.hold(keys), keys)
        player.advance()
        recording.end = player.frame
        self._view.show_picture(player.frame, player.sighting)
        self._view.show_steps(recording)
        if self._mode == "playing" and self._speed == 1 and (sound := player.new_sound()):
            self._view.play(sound)

    def _require_rewinder(self) -> RewindingPlayer:
        self._require_player()
        if not self._rewinder:
            raise Ability.MEMORY.missing("going back or stepping")
        self._pause()
        self._moment = None
        return self._rewinder

    def _seek(self, frame: int) -> None:
        frame = min(max(frame, 0), self._recording.end)
        self._require_rewinder().seek(frame, self._recording.presses())

    def _move(self, frames: int) -> None:
        player = self._require_rewinder()
        if frames > 0 and (self._down or player.frame == self._recording.end):
            self._recording.cut(player.frame)
            self._asked = None
            self._play_frame(player)
        else:
            self._seek(player.frame + frames)

    # Checks

    def _examine(self) -> Moment:
        player = self._require_player()
        self._pause()
        if self._moment is None:
            self._view.show_work("Watching what follows")
            self._moment = player.moment(self._recording.presses())
            self._due_s, self._paced_s = time.monotonic(), player.played_s
        return self._moment

    def _use_moment(self, command: AtMoment) -> str:
        moment = self._examine()
        match command:
            case messages.SaveSprite(name=name, left=left, top=top):
                box = slice(top, top + command.height), slice(left, left + command.width)
                folder = self._saver.output.path.parent
                return f"Saved {write_sprite(folder, name, moment.screen, box)}."
            case messages.CheckText():
                self._recording.add(TextCheck.of(moment, command.text))
            case messages.CheckScreen():
                check = ScreenCheck.of(moment, command.ignore, command.detail)
                self._recording.add(*filter(None, [check, MotionCheck.beside(check, moment)]))
            case messages.CheckSound(start_s=start_s, end_s=end_s):
                frames = (round(each / self._recording.model.frame_s) for each in (start_s, end_s))
                self._recording.add(SoundCheck.of(moment, *frames))
        self._saver.keep(self._recording)
        return "Added the check."

    def _delete(self, key: str) -> None:
        self._pause()
        before = self._recording.presses()
        self._recording.delete(key)
        after = self._recording.presses()
        if (player := self._rewinder) and (deleted := set(before) - set(after)):
            self._moment = None
            player.seek(player.frame, after, changed_from=deleted.pop().down_frame)
            self._refit_checks(player)
        self._saver.keep(self._recording)

    def _refit_checks(self, player: RewindingPlayer) -> None:
        """Fit the checks again, since new or deleted keys may have changed their frames."""
        shown, presses = player.frame, self._recording.presses()
        for frame in self._recording.stale_frames():
            self._view.show_work("Going over the checks")
            player.seek(frame, presses)
            self._recording.refit(player.moment(presses))
        player.seek(shown, presses)

    # Saving

    def _save(self, name: str) -> None:
        self._pause()
        if self._recording.is_empty:
            raise UsageError("Nothing has been recorded yet. Play, or add a check.")
        if not name:
            raise UsageError("Give the case a name.")
        if rewinder := self._rewinder:
            self._refit_checks(rewinder)
        if any(check.problem for check in self._recording.checks.values()):
            raise UsageError("A check would not hold, as the list of steps says. Delete it first.")
        replayer = Replayer(self._saver.output, self._bench, self._choice)

        def rehearsed(case: ScriptEntry) -> ScriptEntry:
            self._view.say_done("")
            self._unload("The replay has ended the program.")
            self._view.show_work("Replaying")
            return replayer.rehearsed(case)

        replayed = replayer.replay(self._saver.save(name, self._recording, rehearsed))
        self._on_replayed(replayed)
        if rewinder:
            self._load()
            self._seek(rewinder.frame)
        self._view.show_verdict(replayed)

    def _close_recording(self) -> None:
        """Leave any unsaved recording in a draft, and begin an empty one."""
        if draft := self._saver.close_recording(self._recording):
            self._view.say_done(f"The recording that was not saved is kept in {draft}.")
        self._recording = RecordedPlay(self._bench.model, is_timed=False)

    def _show(self) -> None:
        player, recording = self._player, self._recording
        frame = player.frame if player else recording.end
        doing = self._why_ended if self._mode == "ended" else None
        self._view.show_state(self._mode, frame, recording.end, self._speed, doing)
        self._view.show_steps(recording)
        if player and self._mode != "playing":
            self._view.show_picture(frame, player.sighting)
