"""A Bench with no wires, on which nothing is late or lost."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial

from rig.bench.bench import Ability, BenchDescription, Memory
from rig.bench.emulator.footage import ReplayedFootage
from rig.bench.emulator.plugin import PluginEngine
from rig.bench.emulator.settings import DriverSettings, EmulatorSettings
from rig.bench.emulator.timeline import TapePlayed, Timeline
from rig.bench.emulator.video import ExactVideo
from rig.bench.health import BenchUse, Health
from rig.bench.key_schedule import KeySkew, changes_of
from rig.drivers.journal import Journal
from rig.drivers.keyboard import KeyChange, Stroke, changes_in_words, strokes_in_words
from rig.drivers.progress import Progress, no_progress
from rig.errors import BenchFault, UsageError
from rig.hearing.sound import Sound
from rig.loading.loader import LoadReport
from rig.spectrum.keys import Control, as_wired, chord_name
from rig.spectrum.presses import NO_PRESSES, Presses
from rig.spectrum.snapshot import Snapshot
from rig.spectrum.tape import Block
from rig.wires.boundary import LONGEST_SOUND_S


class ExactAudio:
    """The Audio of an emulator, which is heard as it is made."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline

    def made_after(self, start_s: float, seconds: float) -> Sound:
        timeline = self._timeline
        if start_s < timeline.now_s() - LONGEST_SOUND_S:
            raise BenchFault(f"This sound is over {LONGEST_SOUND_S:g} s old, and is not kept.")
        first_s = timeline.t_at(start_s) / timeline.model.clock_hz
        # The frame in which it ends must end too, for an engine that runs whole ones.
        timeline.wait_for(timeline.t_at(start_s + seconds) // timeline.model.frame_t + 1)
        return Sound(timeline.engine.sound(first_s, first_s + seconds))

    arriving = made_after

    def around(self, start_s: float, end_s: float) -> Sound:
        return self.made_after(start_s, end_s - start_s)


class EmulatorBench:
    """A Bench whose machine runs only while the host waits, and starts afresh at each load."""

    def __init__(
        self,
        name: str,
        settings: EmulatorSettings | DriverSettings,
        timeline: Timeline,
        memory: Memory | None,
    ) -> None:
        self.name = name
        self.model = settings.model
        self.abilities = settings.abilities
        self.description = BenchDescription(
            simulated=True,
            joystick=settings.keyboard.joystick,
            can_lose_keys=False,
            settings=settings.to_json(),
        )
        self.clock = self.frames = self._timeline = timeline
        self.journal = Journal(self.clock)
        self.video = ExactVideo(self._timeline)
        self.audio = ExactAudio(self._timeline)
        self._settings = settings
        self._engine = timeline.engine
        self._memory = memory

    @property
    def memory(self) -> Memory:
        if self._memory is None:
            raise Ability.MEMORY.missing("this")
        return self._memory

    def load(
        self,
        snapshot: Snapshot,
        progress: Progress = no_progress,
        tape: Sequence[Block] = (),
        presses: Presses = NO_PRESSES,
    ) -> LoadReport:
        self._settings.check_snapshot(snapshot)
        if tape:
            self._engine.check_tape()
        wired = Presses.of(press._replace(key=self.wired(press.key)) for press in presses)
        self._timeline.start(snapshot, wired)
        self.journal.note("load", "started")
        return LoadReport(seconds=0.0, bytes_sent=0, lost=())

    def losing_other_bytes(self) -> "EmulatorBench":
        return self

    def play_tape(self, blocks: Sequence[Block], progress: Progress = no_progress) -> None:
        self.journal.note("load", "playing the tape")
        timeline, start_t = self._timeline, self._timeline.now_t
        end_t = self._engine.play_tape(blocks, start_t)
        timeline.inputs.append(TapePlayed(start_t, blocks))
        while timeline.now_t < end_t:
            timeline.run_until(min(timeline.now_t + self.model.clock_hz, end_t))
            progress("Playing the tape", (timeline.now_t - start_t) / (end_t - start_t))

    def press(self, strokes: Sequence[Stroke], on_edge: bool = False) -> float:
        self.journal.note("keys", strokes_in_words(strokes))
        held, unheld = self._timeline.keys.left_down, []
        for stroke in strokes:
            wired = dict.fromkeys(map(self.wired, stroke.chord))
            if not (keys := tuple(key for key in wired if key not in held)):
                raise UsageError(
                    f"{chord_name(stroke.chord)} is being held, so it cannot be pressed."
                )
            unheld.append(replace(stroke, chord=keys))
        return self._play(changes_of(unheld), strokes[-1].gap_ms if strokes else 0)

    def change_keys(self, changes: Sequence[KeyChange], gap_ms: int = 0) -> float:
        self.journal.note("keys", changes_in_words(changes))
        return self._play([each._replace(key=self.wired(each.key)) for each in changes], gap_ms)

    def release_keys(self) -> None:
        self._timeline.release_keys()

    def presses_so_far(self) -> Presses:
        return self._timeline.keys.presses_until(self._timeline.now_t)

    def wired(self, key: Control) -> Control:
        return as_wired(key, self.description.joystick)

    def require_program(self, to_look: bool = False) -> None:
        if not self._timeline.has_program:
            raise UsageError("No program is running, so there is nothing to test. Load one first.")

    def film(self, seconds: float) -> ReplayedFootage:
        return ReplayedFootage(self._timeline, partial(_open_machine, self._settings))

    def prove_live(self) -> None:
        """Do nothing, since an emulator's picture cannot freeze."""

    def check(self, use: BenchUse = BenchUse()) -> Health | None:
        return None

    def _play(self, changes: Sequence[KeyChange], gap_ms: int) -> float:
        timeline = self._timeline
        if not changes:
            return timeline.now_s()
        return timeline.seconds_at(timeline.keys.play(changes, gap_ms, timeline.now_t))


@contextmanager
def emulator_bench(
    name: str, settings: EmulatorSettings | DriverSettings, key_skew: KeySkew | None = None
) -> Iterator[EmulatorBench]:
    """Open a bench with no wires. Leaving closes its emulator."""
    timeline, memory = _open_machine(settings)
    timeline.key_skew = key_skew
    with closing(timeline.engine):
        yield EmulatorBench(name, settings, timeline, memory)


def _open_machine(settings: EmulatorSettings | DriverSettings) -> tuple[Timeline, Memory | None]:
    model = settings.model
    if isinstance(settings, DriverSettings):
        timeline = Timeline(PluginEngine(settings.driver, settings.emulator(), model), model)
        memory = None
    else:
        # Imported here so that other benches work where the machine's core will not build.
        from rig.bench.emulator.machine import MachineEngine, MachineMemory

        engine = MachineEngine(model, settings.emulator, settings.kempston)
        memory = MachineMemory(engine, timeline := Timeline(engine, model))
    return timeline, memory
