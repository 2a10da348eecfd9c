"""From a user's choice of bench to a Bench that is locked, connected and ready."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from rig.bench.audio import Audio
from rig.bench.bench import Bench
from rig.bench.config import load_config
from rig.bench.lock import lock_devices
from rig.bench.settings import BenchSettings
from rig.bench.video import Video
from rig.bench.wiring import Wires, wires_of
from rig.drivers.adapter.driver import Adapter
from rig.drivers.journal import Journal, JournalledPort
from rig.errors import UsageError
from rig.loading.loader import SnapshotLoader
from rig.spectrum.keys import Joystick
from rig.wires.boundary import Camera, Port


@dataclass(frozen=True)
class BenchChoice:
    """The options of every command that opens a bench."""

    name: str | None = None
    config: Path | None = None
    video: str | None = None
    faults: str | None = None
    wait_s: float = 0.0
    seed: int = 0


def chosen_settings(choice: BenchChoice) -> tuple[str, BenchSettings]:
    """The bench's name and settings. No device is opened."""
    config = load_config(choice.config)
    name, settings = config.bench(choice.name)
    virtual, stem = settings.virtual, name
    if virtual is not None:
        virtual = virtual.with_options(choice.video, choice.faults)
        stem = f"{name}-{virtual.video}"
    elif choice.video is not None or choice.faults is not None:
        option = "--faults" if choice.video is None else "--video"
        raise UsageError(f"{option} is for virtual benches, and {name} is not one. Leave it out.")
    calibration = settings.calibration or config.folder / f"{stem}.calibration.json"
    return name, settings.model_copy(update={"virtual": virtual, "calibration": calibration})


@contextmanager
def acquire_bench(choice: BenchChoice = BenchChoice()) -> Iterator[Bench]:
    """Lock and open a bench, without resetting it. Leaving, for any reason, releases its keys."""
    name, settings = chosen_settings(choice)
    with (
        lock_devices(name, settings.devices, choice.wait_s),
        bench_on(wires_of(settings, choice.seed), name, settings) as bench,
    ):
        yield bench


@contextmanager
def bench_on(wires: Wires, name: str, settings: BenchSettings) -> Iterator[Bench]:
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
        yield Bench(
            name=name,
            hardware=settings.is_hardware,
            clock=wires.clock,
            loader=loader,
            keyboard=adapter,
            video=video,
            journal=journal,
            settings=settings.to_json(),
            simulated=settings.is_simulated,
            model=settings.model,
            joystick=settings.keyboard.joystick,
            audio=audio,
        )


def connect(port: Port, wires: Wires, settings: BenchSettings, journal: Journal) -> Adapter:
    """Greet the adapter on a port, and note all that passes on it in the journal."""
    port = JournalledPort(port, journal, "adapter")
    return Adapter(port, wires.clock, settings.keyboard, journal)


def audio_of(
    adapter: Adapter, wires: Wires, settings: BenchSettings, opened: ExitStack
) -> Audio | None:
    """Open the bench's sound input, if it has one, until `opened` is closed."""
    if (source := wires.open_audio()) is None:
        return None
    opened.callback(source.close)
    return Audio(source, wires.clock, adapter, settings.audio.delay_ms / 1000)


def loader_and_video(
    adapter: Adapter,
    link_port: Port | None,
    camera: Camera,
    wires: Wires,
    settings: BenchSettings,
    journal: Journal,
) -> tuple[SnapshotLoader, Video]:
    loader = SnapshotLoader(
        settings.loader,
        settings.machine_kind,
        adapter=adapter,
        port=link_port and JournalledPort(link_port, journal, "link"),
        camera=camera,
        clock=wires.clock,
        journal=journal,
    )
    video = Video(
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


class SharedBench:
    """A bench that is opened on first use and then kept, since opening restarts its adapter."""

    def __init__(self, choice: BenchChoice) -> None:
        self.choice = choice
        self._bench: Bench | None = None
        self._opened = ExitStack()
        self._openings = 0

    def bench(self) -> Bench:
        if self._bench is None:
            # A virtual bench would otherwise meet the very same faults again.
            choice = replace(self.choice, seed=self.choice.seed + self._openings)
            self._openings += 1
            self._bench = self._opened.enter_context(acquire_bench(choice))
        return self._bench

    def close(self) -> None:
        """Close the bench, so that the next use opens every device afresh."""
        self._bench = None
        self._opened.close()
