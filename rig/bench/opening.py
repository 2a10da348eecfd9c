"""From a user's choice of bench to a Bench that is locked, connected and ready."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from rig.bench.bench import Bench
from rig.bench.choice import BenchChoice
from rig.bench.config import AnyBenchSettings, load_config
from rig.bench.emulator.bench import emulator_bench
from rig.bench.lock import lock_devices
from rig.bench.settings import VirtualSettings, WiredSettings
from rig.bench.wired import WiredBench, bench_on
from rig.bench.wiring import wires_of
from rig.errors import UsageError


def chosen_settings(choice: BenchChoice) -> tuple[str, AnyBenchSettings]:
    """The bench's name and settings. No device is opened."""
    config = load_config(choice.config)
    name, settings = config.bench(choice.name)
    virtual, stem = virtual_part(settings), name
    if virtual is not None:
        virtual = virtual.with_options(choice.video, choice.faults)
        stem = f"{name}-{virtual.video}"
    elif choice.video is not None or choice.faults is not None:
        option = "--faults" if choice.video is None else "--video"
        raise UsageError(f"{option} is for virtual benches, and {name} is not one. Leave it out.")
    if not isinstance(settings, WiredSettings):
        return name, settings
    calibration = settings.calibration or config.folder / f"{stem}.calibration.json"
    return name, settings.model_copy(update={"virtual": virtual, "calibration": calibration})


def virtual_part(settings: AnyBenchSettings) -> VirtualSettings | None:
    """What a virtual bench simulates. None for any other."""
    return settings.virtual if isinstance(settings, WiredSettings) else None


def wired_settings(choice: BenchChoice, so: str) -> tuple[str, WiredSettings]:
    """As `chosen_settings`, for work on a bench's wires. `so` ends the error for an emulator."""
    name, settings = chosen_settings(choice)
    if not isinstance(settings, WiredSettings):
        raise UsageError(f"Bench {name} is an emulator, with no wires, so {so}")
    return name, settings


@contextmanager
def acquire_bench(choice: BenchChoice = BenchChoice()) -> Iterator[Bench]:
    """Lock and open a bench, without resetting it. Leaving, for any reason, releases its keys."""
    name, settings = chosen_settings(choice)
    with (
        acquire_wired_bench(choice, name, settings)
        if isinstance(settings, WiredSettings)
        else emulator_bench(name, settings)
    ) as bench:
        yield bench


@contextmanager
def acquire_wired_bench(
    choice: BenchChoice, name: str, settings: WiredSettings
) -> Iterator[WiredBench]:
    with (
        lock_devices(name, settings.devices, choice.wait_s),
        bench_on(wires_of(settings, choice.seed), name, settings) as bench,
    ):
        yield bench


class SharedBench:
    """A bench that is opened on first use and then kept, since opening restarts its adapter."""

    def __init__(self, choice: BenchChoice) -> None:
        self.choice = choice
        self._bench: Bench | None = None
        self._opened = ExitStack()
        self._faulty_openings = 0

    def bench(self) -> Bench:
        if self._bench is None:
            choice = replace(self.choice, seed=self.choice.seed + self._faulty_openings)
            virtual = virtual_part(chosen_settings(choice)[1])
            # It would otherwise meet the very same faults again.
            if virtual and not virtual.is_faultless:
                self._faulty_openings += 1
            self._bench = self._opened.enter_context(acquire_bench(choice))
        return self._bench

    def close(self) -> None:
        """Close the bench, so that the next use opens every device afresh."""
        self._bench = None
        self._opened.close()
