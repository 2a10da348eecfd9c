"""Works out a bench's config by trying the devices that the user has named, and no others."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import yaml

from rig.bench.config import FORMAT, check_bench_name
from rig.bench.doctor.probes import ChangeMeter, KeyProbe, StartScreen, trial_snapshot
from rig.bench.lock import lock_devices
from rig.bench.wiring import Devices, real_devices
from rig.drivers.adapter.driver import Adapter
from rig.drivers.adapter.line import AdapterLine, WrongFirmware
from rig.drivers.devices import canonical_name, is_url, public_name
from rig.drivers.journal import Journal
from rig.drivers.settings import KeyboardSettings, VideoSettings
from rig.errors import BenchFault, UsageError
from rig.loading.link import LoadFault
from rig.loading.loader import SnapshotLoader
from rig.loading.machine_kinds import MACHINES, MachineName
from rig.loading.settings import BOOTS, LINKS, BootName, LinkName, LoaderSettings
from rig.userfiles import write_file
from rig.wires.adapter import BAUD, Interface
from rig.wires.boundary import Camera, Port

_HEADING = "# Written by `rig doctor --write-config`. See docs/reference/configuration.md.\n"

_STARTUPS = [startup for kind in MACHINES.values() for startup in kind.startups.values()]
_LONGEST_WARM_S = max(startup.warm_s for startup in _STARTUPS)
_FPGAS = {kind.interface: name for name, kind in MACHINES.items() if kind.interface.is_ps2}
_TRIES = 2
_Opened = TypeVar("_Opened")


def write_config(
    path: Path,
    name: str,
    ports: Sequence[str],
    videos: Sequence[str],
    wait_s: float,
    tell: Callable[[str], None],
) -> None:
    """Try the named devices, and write a new file that describes them as the bench `name`."""
    if not ports or not videos:
        raise UsageError(
            "--write-config needs the devices to try: --port for each serial port, and "
            "--video-device. `rig doctor --list` shows them."
        )
    if os.path.lexists(path):
        raise UsageError(f"{path} exists. Name a new file, or remove it.")
    if not os.access(path.absolute().parent, os.W_OK):
        raise UsageError(f"Cannot write in {path.absolute().parent}. Name another folder.")
    check_bench_name(name)
    ports = _distinct(ports)
    videos = _distinct([VideoSettings(device=video).device or "" for video in videos])
    with lock_devices(name, _distinct([*ports, *videos]), wait_s):
        bench = detect_bench(real_devices(), ports, videos, tell)
    config = {"format": FORMAT, "benches": {name: bench}}
    text = yaml.safe_dump(config, sort_keys=False, allow_unicode=True)
    write_file(path, (_HEADING + text).encode())


def _distinct(devices: Sequence[str]) -> list[str]:
    """List each device once, by a name that means the same from any folder."""
    names = (device if is_url(device) else str(Path(device).absolute()) for device in devices)
    return list({canonical_name(name): name for name in names}.values())


@dataclass(frozen=True)
class _Guess:
    machine: MachineName
    loader: LoaderSettings


@dataclass(frozen=True)
class _FoundKeyboard:
    """An interface that the machine answers to, with the video that shows it."""

    interface: Interface
    start_screen: StartScreen
    video: VideoSettings
    camera: Camera


def detect_bench(
    devices: Devices, ports: Sequence[str], videos: Sequence[str], tell: Callable[[str], None]
) -> dict[str, Any]:
    """A bench, as the config would spell it. If no load works, it is the likeliest one."""
    with ExitStack() as opened:
        usable = _those_that_open(ports, lambda name: _port(devices, name).close(), tell)
        adapter_name, port = _find_adapter(devices, list(usable), opened)
        tell(f"The adapter is on {public_name(adapter_name)}.")
        link_ports = [name for name in usable if name != adapter_name]
        cameras = _those_that_open(videos, lambda name: _open_video(devices, name, opened), tell)
        detector = _Detector(devices, port, opened)
        keyboard = detector.find_keyboard(list(cameras.values()))
        tell(f"The machine on {public_name(keyboard.video.device or '')} takes keys.")
        guesses = list(_guesses(keyboard, link_ports))
        if proved := detector.first_that_loads(guesses, keyboard):
            loader = proved.loader
            tell(f"It loads as `machine: {proved.machine}`, by {loader.boot} and {loader.link}.")
        else:
            tell("No way of loading worked, so the config has the likeliest.")
        guess = proved or guesses[0]
        fitted = {
            "frame_wire": detector.has_frame_wire(guess, keyboard),
            "relay": detector.has_relay(guess, keyboard),
        }
        extras = {name: True for name, is_fitted in fitted.items() if is_fitted}
    return {
        "machine": guess.machine,
        "keyboard": {"port": adapter_name, "interface": keyboard.interface.value, **extras},
        "loader": guess.loader.model_dump(mode="json", exclude_unset=True, exclude_none=True),
        "video": keyboard.video.model_dump(mode="json", exclude_none=True),
    }


def _port(devices: Devices, name: str) -> Port:
    return devices.open_port(name, "--port", BAUD, 1)


def _those_that_open(
    names: Sequence[str], open_one: Callable[[str], _Opened], tell: Callable[[str], None]
) -> dict[str, _Opened]:
    """Open each device. One that will not open is passed over, unless that leaves none."""
    opened: dict[str, _Opened] = {}
    for name in names:
        try:
            opened[name] = open_one(name)
        except BenchFault as fault:
            if not opened and name == names[-1]:
                raise
            tell(str(fault))
    return opened


def _find_adapter(devices: Devices, names: Sequence[str], opened: ExitStack) -> tuple[str, Port]:
    for name in names:
        with ExitStack() as trying:
            port = trying.enter_context(closing(_port(devices, name)))
            try:
                AdapterLine(port, devices.clock).greet()
            except WrongFirmware as fault:
                raise WrongFirmware(fault.identity, public_name(name)) from None
            except BenchFault:
                continue
            opened.push(trying.pop_all())
            return name, port
    raise BenchFault(
        f"The adapter does not answer on {' or '.join(map(public_name, names))}. "
        "Name the Arduino's port with --port, after `rig flash --port DEVICE`."
    )


def _open_video(devices: Devices, name: str, opened: ExitStack) -> tuple[VideoSettings, Camera]:
    """Ask a grabber for PAL, since some start in NTSC. One for HDMI refuses any standard."""
    plain = VideoSettings(device=name)
    if not is_url(name) and not Path(name).is_file():
        pal = VideoSettings(device=name, standard="pal")
        try:
            return pal, opened.enter_context(closing(devices.open_camera(pal)))
        except BenchFault:
            pass
    return plain, opened.enter_context(closing(devices.open_camera(plain)))


def _guesses(keyboard: _FoundKeyboard, ports: Sequence[str]) -> Iterator[_Guess]:
    """The set-ups that fit what has been seen, the likeliest first."""

    def serial(machine: MachineName, boot: BootName, link: LinkName) -> Iterator[_Guess]:
        # A card's command has its speed built in. A tape is made for whichever is asked.
        slower = LINKS[link].bauds[1:] if BOOTS[boot].from_card else ()
        for baud in (None, *slower):
            for port in ports:
                yield _Guess(machine, LoaderSettings(boot=boot, link=link, port=port, baud=baud))

    if fpga := _FPGAS.get(keyboard.interface):
        if not ports:
            raise UsageError(
                f"The machine is a `{fpga}`, which loads through its UART. "
                "Name that cable's port too, with a second --port."
            )
        yield from serial(fpga, MACHINES[fpga].boot, MACHINES[fpga].link)
    elif keyboard.start_screen is StartScreen.MENU:
        yield from serial("128k", "tape", "ay")
        yield _Guess("128k", LoaderSettings(boot="tape", link="keys"))
    else:
        yield from serial("128k", "dot", "ay")
        yield _Guess("128k", LoaderSettings(boot="dot", link="keys"))
        yield _Guess("48k", LoaderSettings(boot="dot", link="keys"))
        yield _Guess("48k", LoaderSettings(boot="tape", link="keys"))


class _Detector:
    """Tries each keyboard interface and each way of loading, through the adapter's port."""

    def __init__(self, devices: Devices, port: Port, opened: ExitStack) -> None:
        self._devices = devices
        self._clock = devices.clock
        self._port = port
        self._use(Interface.MT8808)
        opened.callback(lambda: self._adapter.close())

    def find_keyboard(self, cameras: Sequence[tuple[VideoSettings, Camera]]) -> _FoundKeyboard:
        is_shiftless = False
        for interface in (Interface.MT8808, *_FPGAS):
            self._use(interface)
            for video, camera in cameras:
                meter = ChangeMeter(camera, self._clock)
                # The first may not show, against a picture that was changing by itself.
                resets = (self._adapter.reset,) * _TRIES
                if not any(meter.shows_restart(reset, _LONGEST_WARM_S) for reset in resets):
                    continue
                probe = KeyProbe(self._adapter, meter, self._clock)
                screen = probe.start_screen(_LONGEST_WARM_S)
                is_shiftless = interface.is_ps2 and screen is StartScreen.SHIFTLESS_EDITOR
                if screen in (StartScreen.DEAF, StartScreen.SHIFTLESS_EDITOR):
                    continue
                # The two chips differ only at the half-rows of ENTER and SPACE.
                is_other_chip = not interface.is_ps2 and not probe.ever_shows("ENTER")
                found = Interface.MT8816 if is_other_chip else interface
                return _FoundKeyboard(found, screen, video, camera)
        kinds = MACHINES.values()
        causes = (kind.shifts_cause if is_shiftless else kind.deaf_cause for kind in kinds)
        raise BenchFault(
            "No keyboard interface both reset the machine and typed on it. Check its power, the "
            "video, and the reset and keyboard wires, or the PS/2 lead. "
            + " ".join(filter(None, causes))
        )

    def first_that_loads(
        self, guesses: Sequence[_Guess], keyboard: _FoundKeyboard
    ) -> _Guess | None:
        self._use(keyboard.interface)
        dead_boots = set()
        for guess in guesses:
            if guess.loader.boot in dead_boots:
                continue
            try:
                self._load(guess, keyboard.camera)
            except LoadFault as fault:
                if fault.stage == "boot":
                    dead_boots.add(guess.loader.boot)
            else:
                return guess
        return None

    def has_relay(self, guess: _Guess, keyboard: _FoundKeyboard) -> bool:
        self._use(keyboard.interface, relay=True)
        off_and_cold_s = MACHINES[guess.machine].startups[guess.loader.boot].cold_s + 1
        meter = ChangeMeter(keyboard.camera, self._clock)
        return meter.shows_restart(self._adapter.power_cycle, off_and_cold_s)

    def has_frame_wire(self, guess: _Guess, keyboard: _FoundKeyboard) -> bool:
        if keyboard.interface.is_ps2:
            return False
        try:
            self._use(keyboard.interface, frame_wire=True)
            self._adapter.check_frame_wire(MACHINES[guess.machine].model)
        except BenchFault:
            return False
        return True

    def _use(self, interface: Interface, relay: bool = False, frame_wire: bool = False) -> None:
        settings = KeyboardSettings(interface=interface, relay=relay, frame_wire=frame_wire)
        self._adapter = Adapter(self._port, self._clock, settings)

    def _load(self, guess: _Guess, camera: Camera) -> None:
        settings, machine = guess.loader, MACHINES[guess.machine]
        with ExitStack() as opened:
            port = None
            if settings.port:
                line = (settings.line_baud, settings.line_stop_bits)
                port = self._devices.open_port(settings.port, "--port", *line)
                opened.callback(port.close)
            SnapshotLoader(
                settings,
                machine,
                adapter=self._adapter,
                port=port,
                camera=camera,
                clock=self._clock,
                journal=Journal(self._clock),
                most_tries=_TRIES,
            ).load(trial_snapshot(machine.model))
