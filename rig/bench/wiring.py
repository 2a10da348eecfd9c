"""The one place that knows what a bench's wires lead to: devices, or the virtual far end."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from rig.bench.settings import Pitfall, VirtualSettings, WiredSettings
from rig.drivers.audio import open_audio
from rig.drivers.camera import open_camera
from rig.drivers.devices import WallClock
from rig.drivers.serial_port import SerialPort
from rig.drivers.settings import VideoSettings
from rig.loading.sd_card import card_files
from rig.spectrum.keys import Joystick
from rig.spectrum.models import ZX48, ZX128
from rig.wires.adapter import BAUD, Interface
from rig.wires.boundary import AudioInput, Camera, ChoreClock, Port

if TYPE_CHECKING:
    from rig.virtual.connectors import AdapterDevice
    from rig.virtual.machine.machine import Firmware, Machine
    from rig.virtual.server import Server
    from rig.virtual.world import FarEnd

_BIOS_S = {Interface.PS2_NEXT: 3.9, Interface.PS2_UNO: 5.2}
"""The time from power-on until an FPGA machine is a Spectrum, by its keyboard interface."""
_SWITCHED_ON_S = 6.0
"""How long a machine with firmware has run when its bench is opened, besides waking its card."""
_HALF_STARTED_S = 1.0


@dataclass(frozen=True)
class Wires:
    """The means to open each of a bench's devices, so that `rig doctor` can try them in turn."""

    clock: ChoreClock
    open_adapter_port: Callable[[], Port]
    open_link_port: Callable[[], Port | None]
    open_camera: Callable[[], Camera]
    open_audio: Callable[[], AudioInput | None]
    start_afresh: Callable[[], None] | None = None
    """Puts the timing of all the devices back as it was at first, which only a simulation can."""


@dataclass(frozen=True)
class Devices:
    """The means to open any device by its name, for a bench that has no config yet."""

    clock: ChoreClock
    open_port: Callable[[str, str, int, int], Port]
    """Takes the device, what to call it in messages, the baud rate and the stop bits."""
    open_camera: Callable[[VideoSettings], Camera]


def real_devices() -> Devices:
    clock = WallClock()
    return Devices(
        clock,
        lambda device, use, baud, bits: SerialPort(device, use, baud=baud, stop_bits=bits),
        lambda settings: open_camera(settings, clock),
    )


def wires_of(settings: WiredSettings, seed: int = 0) -> Wires:
    return _real_wires(settings) if settings.virtual is None else wires_to(far_end(settings, seed))


def _real_wires(settings: WiredSettings) -> Wires:
    devices, loader, sound = real_devices(), settings.loader, settings.audio.device

    def open_link_port() -> Port | None:
        if loader.port is None:
            return None
        return devices.open_port(
            loader.port, "loader.port", loader.line_baud, loader.line_stop_bits
        )

    return Wires(
        devices.clock,
        lambda: devices.open_port(settings.keyboard.port or "", "keyboard.port", BAUD, 1),
        open_link_port,
        lambda: devices.open_camera(settings.video),
        lambda: open_audio(sound, devices.clock) if sound else None,
    )


def wires_to(far: "FarEnd") -> Wires:
    return Wires(
        far.world,
        lambda: far.adapter_port,
        lambda: far.link_port,
        far.hosts_camera,
        lambda: far.audio,
        far.start_afresh if far.is_faultless else None,
    )


def far_end(
    settings: WiredSettings, seed: int = 0, adapter: "AdapterDevice | None" = None
) -> "FarEnd":
    """The devices that a virtual bench's settings describe; or with another `adapter`."""
    # Imported here so that a real bench works where the emulator's core will not build.
    from rig.virtual.audio import VirtualAudio
    from rig.virtual.camera import VirtualCamera
    from rig.virtual.port import VirtualPort
    from rig.virtual.world import FarEnd, World

    assert settings.virtual is not None
    loader, virtual, faults = settings.loader, settings.virtual, settings.virtual.faults
    machine = _machine(settings, virtual, seed)
    adapter = adapter or _adapter(settings, virtual, seed)
    world = World(adapter, machine)
    link_port = None
    if machine.serial is not None:
        link_port = VirtualPort(
            machine.serial,
            world,
            baud=loader.line_baud,
            stop_bits=1 if Pitfall.ONE_STOP_BIT in virtual.pitfalls else loader.line_stop_bits,
            seed=2 * seed + 1,
            corruption=faults.serial,
            on_new_baud=machine.serial.set_host_baud,
        )
    has_lead = Pitfall.DEAD_AUDIO_LEAD not in virtual.pitfalls
    return FarEnd(
        world,
        machine,
        adapter,
        VirtualCamera(machine, world, virtual.video, frame_faults=faults.frames, seed=seed),
        VirtualPort(adapter, world, baud=BAUD, seed=2 * seed, corruption=faults.serial),
        link_port,
        VirtualAudio(machine, world, connected=has_lead, seed=seed) if virtual.audio else None,
        virtual.host_ms / 1000,
        virtual.is_faultless,
    )


def _machine(settings: WiredSettings, virtual: VirtualSettings, seed: int) -> "Machine":
    from rig.virtual.machine.machine import Machine

    loader, kind, pitfalls = settings.loader, settings.machine_kind, virtual.pitfalls
    fitted = partial(
        Machine,
        link=loader.link,
        baud=loader.line_baud,
        seed=seed,
        kempston=settings.keyboard.joystick is Joystick.KEMPSTON,
        hardware=virtual,
        fpga=kind.link if kind.interface.is_ps2 else None,
        faint_ay=Pitfall.FAINT_AY in pitfalls,
    )
    if not loader.boot_kind.from_card or Pitfall.MENU_ROM in pitfalls:
        return fitted(kind.model)
    model = ZX128 if kind.has_own_roms else kind.model
    machine = fitted(
        ZX48 if Pitfall.ROM_OF_48K in pitfalls else model,
        card=card_files(loader, kind),
        firmware=_firmware(settings, virtual),
        card_s=virtual.card_s,
        bios_s=_BIOS_S.get(kind.interface, 0.0),
    )
    cut_short = [_HALF_STARTED_S] if Pitfall.HALF_STARTED in pitfalls else []
    machine.run_beforehand(*cut_short, _SWITCHED_ON_S + virtual.card_s)
    return machine


def _firmware(settings: WiredSettings, virtual: VirtualSettings) -> "Firmware":
    from rig.virtual.machine.standin import EsxdosStandIn, NextStandIn

    if virtual.esxdos:
        from rig.virtual.machine.esxdos import Esxdos

        return Esxdos.read(virtual.esxdos)
    if settings.startup.runs_esxdos:
        return EsxdosStandIn()
    return NextStandIn(welcome=Pitfall.WELCOME_SCREEN in virtual.pitfalls)


def _adapter(settings: WiredSettings, virtual: VirtualSettings, seed: int) -> "AdapterDevice":
    from rig.virtual.adapter.ps2_port import UNO_KEY_MAPS
    from rig.virtual.adapter.wiring import Miswiring, make_adapter

    pitfalls = virtual.pitfalls
    return make_adapter(
        settings.keyboard.interface,
        relay=settings.keyboard.relay,
        seed=seed,
        key_faults=virtual.faults.keys,
        miswiring=Miswiring(
            ps2_to_mouse=Pitfall.PS2_MOUSE in pitfalls,
            no_frame_wire=Pitfall.DEAD_FRAME_WIRE in pitfalls,
        ),
        frame_s=settings.model.frame_s if settings.keyboard.frame_wire else None,
        uno_key_map=UNO_KEY_MAPS["av" if Pitfall.AV_KEY_MAP in pitfalls else "built-in"],
    )


def server_for(
    settings: WiredSettings,
    seed: int,
    http_port: int,
    every_frame: bool,
    tell: Callable[[str], None],
) -> "Server":
    """A virtual bench's far end, behind real ports and a real video stream."""
    from rig.virtual.server import Server

    return Server(far_end(settings, seed), http_port, every_frame, tell)
