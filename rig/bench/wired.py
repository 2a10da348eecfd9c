"""A bench that reaches its Spectrum through wires, whether they are real or simulated."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace

from rig.bench.audio import WiredAudio
from rig.bench.bench import Ability, BenchDescription, Frames, Memory, abilities_of
from rig.bench.footage import KeyLog, LoggedFrames, VideoFootage
from rig.bench.health import BenchUse, Health
from rig.bench.recording import check_keeps_up
from rig.bench.settings import WiredSettings
from rig.bench.video.camera import VideoFault
from rig.bench.video.video import WiredVideo
from rig.bench.wiring import Wires
from rig.drivers.adapter.driver import Adapter
from rig.drivers.journal import Journal, JournalledPort
from rig.drivers.keyboard import Keyboard, KeyChange, Stroke, changes_in_words, strokes_in_words
from rig.drivers.progress import Progress, no_progress
from rig.errors import UsageError
from rig.loading.footprint import Placing
from rig.loading.loader import Loader, LoadReport, SnapshotLoader
from rig.programs.unset_memory import as_loaded_on
from rig.screen.stillness import alike
from rig.spectrum.hardware import USUAL_HARDWARE, Hardware
from rig.spectrum.keys import Control, Joystick
from rig.spectrum.models import ZX48, Model
from rig.spectrum.presses import NO_PRESSES, Presses
from rig.spectrum.snapshot import Snapshot
from rig.spectrum.tape import Block
from rig.vision.card import is_card
from rig.wires.boundary import Camera, Clock, Port

_RESETS = 3
_RESET_SHOWS_S = 4.0
"""A program's screen may look like the memory test, so allow for the start-up screen after it."""


@dataclass(frozen=True)
class WiredBench:
    """A Bench made of the host's end of each wire. It checks itself with the test card."""

    name: str
    clock: Clock
    loader: Loader
    keyboard: Keyboard
    video: WiredVideo
    journal: Journal
    description: BenchDescription = field(default_factory=BenchDescription)
    model: Model = ZX48
    sound_input: WiredAudio | None = None
    placing: Placing = Placing.BEST
    counter: Frames | None = None
    """The count of frames, if it has the frame wire."""
    start_afresh: Callable[[], None] = lambda: None
    """Makes what follows independent of what went before, if that can be done."""
    key_log: KeyLog = field(default_factory=KeyLog)
    hardware: Hardware = USUAL_HARDWARE
    """As far as the config says. Only a virtual bench's does."""

    @property
    def abilities(self) -> frozenset[Ability]:
        return abilities_of(
            hears=bool(self.sound_input),
            joystick=self.description.joystick,
            frames=bool(self.counter),
        )

    @property
    def audio(self) -> WiredAudio:
        assert self.sound_input is not None
        return self.sound_input

    @property
    def frames(self) -> Frames:
        if self.counter is None:
            raise Ability.FRAMES.missing("this")
        return LoggedFrames(self.counter, self.key_log, self.wired)

    @property
    def memory(self) -> Memory:
        raise Ability.MEMORY.missing("this")

    def load(
        self,
        snapshot: Snapshot,
        progress: Progress = no_progress,
        tape: Sequence[Block] = (),
        presses: Presses = NO_PRESSES,
    ) -> LoadReport:
        if presses and not self.counter:
            raise Ability.FRAMES.missing("presses")
        self.loader.check(snapshot)
        if tape:
            self.loader.check_tape(tape)
        snapshot = as_loaded_on(self.hardware, snapshot)
        self.video.measure(progress)
        self.start_afresh()
        report = self.video.load(
            snapshot, progress, self.placing, presses if self.counter else None
        )
        frame_0_s = self.counter.start_s(0) if self.counter else self.clock.now_s()
        self.key_log.begin(self.model, frame_0_s, presses)
        return report

    def losing_other_bytes(self) -> "WiredBench":
        return replace(self, placing=Placing.ELSEWHERE)

    def play_tape(self, blocks: Sequence[Block], progress: Progress = no_progress) -> None:
        self.loader.play_tape(blocks, progress)

    def press(self, strokes: Sequence[Stroke], on_edge: bool = False) -> float:
        self.journal.note("keys", strokes_in_words(strokes))
        sent_s = self.clock.now_s()
        up_s = self.keyboard.press(strokes, self._framed_by if on_edge else None)
        self.key_log.add_strokes(strokes, self.wired, sent_s, on_edge and bool(self.counter))
        return up_s

    def change_keys(self, changes: Sequence[KeyChange], gap_ms: int = 0) -> float:
        self.journal.note("keys", changes_in_words(changes))
        sent_s = self.clock.now_s()
        moved_s = self.keyboard.change(changes, gap_ms, self._framed_by)
        self.key_log.add(changes, gap_ms, self.wired, sent_s, on_edge=bool(self.counter))
        return moved_s

    def release_keys(self) -> None:
        self.key_log.release(self.clock.now_s())
        self.keyboard.release_all()

    def presses_so_far(self) -> Presses:
        return self.key_log.schedule.presses_until(self.key_log.t_at(self.clock.now_s()))

    def wired(self, key: Control) -> Control:
        return self.keyboard.wired(key)

    def require_program(self, to_look: bool = False) -> None:
        if self.video.program_is_gone or (to_look and self._would_show_card()):
            raise UsageError(
                "No program is running, so there is nothing to test: a check or a calibration of "
                "the bench ends the program. Load a program first."
            )

    def film(self, seconds: float) -> VideoFootage:
        return VideoFootage(self.video, self.clock, self.key_log, seconds)

    def prove_live(self) -> None:
        before, self.video.program_is_gone = self.video.look().screen, True
        # On some machines a reset is itself a key, and may be lost.
        for _ in range(_RESETS):
            self.loader.reset()
            deadline_s = self.clock.now_s() + _RESET_SHOWS_S
            while (sighting := self.video.look()).shown_s < deadline_s:
                if sighting.fault or not alike(sighting.screen, before):
                    return
        raise VideoFault(
            "The video is frozen: the picture did not change when the machine was reset. Check "
            "the grabber's cable, or plug it in afresh."
        )

    def check(self, use: BenchUse = BenchUse()) -> Health:
        now_t = self.key_log.t_at(self.clock.now_s())
        self.loader.check_run(
            self.key_log.schedule.presses_until(now_t), now_t // self.model.frame_t
        )
        health, also_found = self.video.check(list(use.presses)), []
        if use.listened:
            also_found.append(self.audio.check())
        if use.recorded:
            also_found.append(check_keeps_up(self, use.recorded))
        return replace(health, also_found=tuple(also_found))

    @property
    def _framed_by(self) -> Model | None:
        """The machine on whose frames keys can start, if any."""
        return self.model if self.counter else None

    def _would_show_card(self) -> bool:
        """Whether a look would calibrate, or find a card that another process left running."""
        if self.video.has_loaded:
            return False
        return self.video.calibration is None or is_card(self.video.look().screen)


@contextmanager
def bench_on(wires: Wires, name: str, settings: WiredSettings) -> Iterator[WiredBench]:
    """Open each of the wires, and join them into a Bench. Leaving closes them all."""
    journal = Journal(wires.clock)
    with ExitStack() as opened:
        # Opening its port restarts the adapter, which boots while the rest is opened.
        adapter_port = opened.enter_context(closing(wires.open_adapter_port()))
        if link_port := wires.open_link_port():
            opened.callback(link_port.close)
        camera = opened.enter_context(closing(wires.open_camera()))
        adapter = opened.enter_context(closing(connect(adapter_port, wires, settings, journal)))
        loader, video = loader_and_video(adapter, link_port, camera, wires, settings, journal)
        audio = audio_of(adapter, wires, settings, opened)

        def start_afresh() -> None:
            if wires.start_afresh:
                adapter.reconnect()
                wires.start_afresh()

        description = BenchDescription(
            settings.is_hardware,
            settings.is_simulated,
            settings.keyboard.joystick,
            settings.to_json(),
        )
        yield WiredBench(
            name,
            wires.clock,
            loader,
            adapter,
            video,
            journal,
            description,
            settings.model,
            audio,
            hardware=settings.virtual or USUAL_HARDWARE,
            counter=adapter.frames if settings.keyboard.frame_wire else None,
            start_afresh=start_afresh,
        )


def connect(port: Port, wires: Wires, settings: WiredSettings, journal: Journal) -> Adapter:
    """Greet the adapter on a port, and note all that passes on it in the journal."""
    port = JournalledPort(port, journal, "adapter")
    return Adapter(port, wires.clock, settings.keyboard, journal)


def audio_of(
    adapter: Adapter, wires: Wires, settings: WiredSettings, opened: ExitStack
) -> WiredAudio | None:
    """Open the bench's sound input, if it has one, until `opened` is closed."""
    if (source := wires.open_audio()) is None:
        return None
    opened.callback(source.close)
    delay_s = settings.audio.delay_ms / 1000
    return WiredAudio(source, wires.clock, adapter, delay_s, has_ay=settings.model.has_paging)


def loader_and_video(
    adapter: Adapter,
    link_port: Port | None,
    camera: Camera,
    wires: Wires,
    settings: WiredSettings,
    journal: Journal,
) -> tuple[SnapshotLoader, WiredVideo]:
    loader = SnapshotLoader(
        settings.loader,
        settings.machine_kind,
        adapter=adapter,
        port=link_port and JournalledPort(link_port, journal, "link"),
        camera=camera,
        clock=wires.clock,
        journal=journal,
    )
    video = WiredVideo(
        camera,
        wires.clock,
        loader,
        adapter,
        journal,
        calibration_path=settings.calibration,
        # A virtual bench calibrates in a moment, so it need not leave files about.
        keep=settings.virtual is None,
        kempston=settings.keyboard.joystick is Joystick.KEMPSTON,
    )
    return loader, video
