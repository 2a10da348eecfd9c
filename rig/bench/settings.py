"""A wired bench's settings, as config.yaml gives them, and those of the built-in virtual ones."""

from collections.abc import Callable, Mapping
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self, get_args

from pydantic import AfterValidator, Field, model_validator

from rig.bench.bench import Ability, abilities_of
from rig.drivers.devices import canonical_name, is_physical, is_served, public_name
from rig.drivers.settings import AudioSettings, KeyboardSettings, VideoSettings
from rig.errors import UsageError
from rig.loading.loader import check_snapshot
from rig.loading.machine_kinds import MACHINES, MachineKind, MachineName, Startup, machine_kind
from rig.loading.settings import LoaderSettings
from rig.spectrum.hardware import Hardware
from rig.spectrum.models import Model
from rig.spectrum.snapshot import Snapshot
from rig.userfiles import StrictModel, choose, mistake_at
from rig.userfiles.words import matching, quoted
from rig.wires.adapter import Interface

Sections = Mapping[str, str | bool | Mapping[str, str | bool]]
"""A bench as the config would spell it."""

_USUAL_WITH: Mapping[str, Sections] = {
    name: {
        "keyboard": {"interface": kind.interface.value},
        "loader": {"boot": kind.boot, "link": kind.link},
    }
    for name, kind in MACHINES.items()
    if kind.interface.is_ps2
}
"""The settings that naming an FPGA machine implies."""
BUILT_IN: Mapping[str, Sections] = {
    "virtual": {"machine": "128k"},
    "virtual-48k": {"machine": "48k", "loader": {"link": "keys"}},
    "virtual-divmmc": {"machine": "48k", "loader": {"boot": "dot", "link": "keys"}},
    "virtual-next": {"machine": "next", **_USUAL_WITH["next"]},
    "virtual-uno": {"machine": "uno", **_USUAL_WITH["uno"]},
}
DEFAULT_BENCH = "virtual"

VideoKind = Literal["clean", "hdmi", "composite", "camera"]
_BuiltIn = Annotated[str, AfterValidator(lambda name: choose("built-in bench", name, BUILT_IN))]
_Chance = Annotated[float, Field(ge=0, le=1)]


class Pitfall(StrEnum):
    """A way in which a real bench is often set up wrongly, which a virtual one can imitate."""

    PS2_MOUSE = "ps2-mouse"
    WELCOME_SCREEN = "welcome-screen"
    MENU_ROM = "menu-rom"
    ROM_OF_48K = "48k-rom"
    AV_KEY_MAP = "av-key-map"
    HALF_STARTED = "half-started"
    ONE_STOP_BIT = "one-stop-bit"
    DEAD_AUDIO_LEAD = "dead-audio-lead"
    FAINT_AY = "faint-ay"
    DEAD_FRAME_WIRE = "dead-frame-wire"


class _Need(NamedTuple):
    """What a bench must have, to have a pitfall."""

    words: str
    is_met: Callable[[MachineKind, LoaderSettings], bool]


def _fpga(words: str, interface: Interface) -> _Need:
    return _Need(
        f"{words} with the `dot` boot",
        lambda machine, loader: machine.interface is interface and loader.boot_kind.from_card,
    )


_NEXT, _UNO = _fpga("a Next", Interface.PS2_NEXT), _fpga("a ZX-Uno", Interface.PS2_UNO)
_PITFALL_NEEDS: Mapping[Pitfall, _Need] = {
    Pitfall.PS2_MOUSE: _NEXT,
    Pitfall.WELCOME_SCREEN: _NEXT,
    Pitfall.MENU_ROM: _UNO,
    Pitfall.ROM_OF_48K: _UNO,
    Pitfall.AV_KEY_MAP: _UNO,
    Pitfall.HALF_STARTED: _Need(
        "esxDOS", lambda machine, loader: machine.startups[loader.boot].runs_esxdos
    ),
    Pitfall.ONE_STOP_BIT: _Need("a serial link", lambda _, loader: loader.is_serial),
    Pitfall.FAINT_AY: _Need("an AY", lambda machine, _: machine.model.has_paging),
}


class Faults(StrictModel):
    """The chance that each thing goes wrong."""

    keys: _Chance = 0.0
    """A key press is lost or doubled."""
    serial: _Chance = 0.0
    """A byte on either serial line is corrupted."""
    frames: _Chance = 0.0
    """A video frame is dropped or repeated."""


class VirtualSettings(Hardware):
    """A bench's `virtual` section: what is simulated, and what is to go wrong with it."""

    like: _BuiltIn = DEFAULT_BENCH
    """The built-in bench that supplies whatever the other sections leave out."""
    video: VideoKind = "hdmi"
    audio: bool = True
    """Whether it has a sound input."""
    faults: Faults = Faults()
    esxdos: Path | None = None
    """A folder with the user's own firmware, to run in place of the stand-in."""
    card_s: Annotated[float, Field(ge=0, le=2)] = 0.0
    """How long esxDOS's card takes to wake."""
    host_ms: Annotated[float, Field(ge=0, le=100)] = 8.0
    """The bench time that the host takes over each frame that it reads."""
    pitfalls: tuple[Pitfall | Literal["old-firmware"], ...] = ()
    """Stored configs may name `old-firmware`. It is kept as written, and has no effect."""

    @property
    def is_faultless(self) -> bool:
        return self.faults == Faults()

    def with_options(self, video: str | None, faults: str | None) -> "VirtualSettings":
        """A copy with `--video` and `--faults` applied."""
        changes: dict[str, object] = {}
        if video is not None:
            changes["video"] = choose("--video kind", video, get_args(VideoKind))
        if faults is not None:
            changes["faults"] = _parse_faults(faults)
        return self.model_copy(update=changes)


def _parse_faults(text: str) -> Faults:
    chances: dict[str, float] = {}
    for item in filter(str.strip, text.split(",")):
        word, _, number = item.partition("=")
        try:
            chance = float(number)
        except ValueError:
            chance = -1.0
        if not 0 <= chance <= 1:
            raise UsageError(
                f"--faults cannot take {quoted(item)}. Give each fault a chance from 0 to 1, "
                "as in keys=0.02,serial=0.0001,frames=0.05."
            )
        name = choose("fault", word, Faults.model_fields)
        if name in chances:
            raise UsageError(f"--faults gives {name} twice. Keep one.")
        chances[name] = chance
    return Faults(**chances)


_NEEDED = {
    "keyboard.port": "the adapter's serial port",
    "loader.port": "the serial port that is wired to the Spectrum (`link: keys` needs none)",
    "video.device": "the grabber",
}


class KeyboardWiring(KeyboardSettings):
    port: str | None = None


class WiredSettings(StrictModel):
    """One bench of the config, with what its machine implies filled in."""

    machine: MachineName
    keyboard: KeyboardWiring = KeyboardWiring()
    loader: LoaderSettings = LoaderSettings()
    video: VideoSettings = VideoSettings()
    audio: AudioSettings = AudioSettings()
    calibration: Path | None = None
    virtual: VirtualSettings | None = None

    @property
    def machine_kind(self) -> MachineKind:
        return machine_kind(self.machine, self.loader)

    @property
    def model(self) -> Model:
        return self.machine_kind.model

    @property
    def startup(self) -> Startup:
        return self.machine_kind.startups[self.loader.boot]

    @property
    def devices(self) -> list[str]:
        """The ports and the video that it opens: none, on a virtual bench."""
        return list(self._devices_by_key().values())

    @property
    def has_audio(self) -> bool:
        return self.virtual.audio if self.virtual else bool(self.audio.device)

    @property
    def abilities(self) -> frozenset[Ability]:
        return abilities_of(
            hears=self.has_audio, joystick=self.keyboard.joystick, frames=self.keyboard.frame_wire
        )

    def check_snapshot(self, snapshot: Snapshot) -> None:
        """Raise UsageError if the bench cannot run it."""
        check_snapshot(snapshot, self.loader, self.model)

    @property
    def is_hardware(self) -> bool:
        """Whether every device is a chip on this computer. Behind a URL there may be anything."""
        return bool(self.devices) and all(map(is_physical, self.devices))

    @property
    def is_simulated(self) -> bool:
        """Whether it is known to be simulated: a virtual bench, or the ports of `rig serve`."""
        return self.virtual is not None or any(map(is_served, self.devices))

    def to_json(self) -> dict[str, object]:
        """The settings as JSON values, without the passwords that URLs may hold."""
        data = self.model_dump(mode="json", exclude_none=True)
        for key, device in self._devices_by_key().items():
            section, name = key.split(".")
            data[section][name] = public_name(device)
        if self.audio.device:
            data["audio"]["device"] = public_name(self.audio.device)
        return data

    def _devices_by_key(self) -> dict[str, str]:
        devices = (self.keyboard.port, self.loader.port, self.video.device)
        return {key: device for key, device in zip(_NEEDED, devices, strict=True) if device}

    @model_validator(mode="before")
    @classmethod
    def _fill_in_the_usual(cls, data: Any) -> Any:
        if machine := matching(str(_entry(data, "machine")), _USUAL_WITH):
            data = _filled_from(_USUAL_WITH[machine], data)
        virtual = _entry(data, "virtual")
        if virtual is None:
            return data
        # A wrong `like` is for VirtualSettings to refuse, which can point at its line.
        like = matching(str(_entry(virtual, "like")), BUILT_IN) or DEFAULT_BENCH
        data = _filled_from(BUILT_IN[like], data)
        return _filled_from({"keyboard": {"frame_wire": _has_frame_wire_by_default(data)}}, data)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        try:
            self.loader.check_fits(self.model, self.keyboard.interface.is_ps2)
        except ValueError as error:
            raise mistake_at("loader.link", str(error)) from None
        if self.loader.roms != "sinclair" and not self.machine_kind.has_own_roms:
            raise mistake_at("loader.roms", "Only a Next has other ROMs. Remove this.")
        if self.virtual is None:
            self._check_devices()
        else:
            self._check_virtual(self.virtual)
        return self

    def _check_virtual(self, virtual: VirtualSettings) -> None:
        real = [*self._devices_by_key(), *(f"video.{key}" for key in self.video.v4l2_keys)]
        if self.audio.device:
            real.append("audio.device")
        if real:
            raise mistake_at(real[0], "A virtual bench has no devices. Remove this, or `virtual`.")
        for key in ("esxdos", "card_s"):
            if getattr(virtual, key) and not self.startup.runs_esxdos:
                raise mistake_at(
                    f"virtual.{key}",
                    "This bench does not run esxDOS. Make it like virtual-divmmc or virtual-uno.",
                )
        for pitfall, need in _PITFALL_NEEDS.items():
            if pitfall in virtual.pitfalls and not need.is_met(self.machine_kind, self.loader):
                raise mistake_at("virtual.pitfalls", f"`{pitfall}` needs {need.words}.")

    def _check_devices(self) -> None:
        devices = self._devices_by_key()
        if not self.loader.is_serial and self.loader.port:
            raise mistake_at("loader.port", "The `keys` link uses no port. Remove this.")
        for key, what in _NEEDED.items():
            if key not in devices and (key != "loader.port" or self.loader.is_serial):
                raise mistake_at(key, f"Add {key}, {what}. `rig doctor --list` shows the devices.")
        first_key: dict[str, str] = {}
        for key, device in devices.items():
            if (other := first_key.setdefault(canonical_name(device), key)) != key:
                raise mistake_at(key, f"This is {other} too. Each needs a device of its own.")


def _has_frame_wire_by_default(bench: Mapping[str, Any]) -> bool:
    """Whether a virtual bench has. A DivMMC takes up the edge connector, and PS/2 is too slow."""
    by_ps2 = [interface.value for interface in Interface if interface.is_ps2]
    return not (
        matching(str(_entry(_entry(bench, "keyboard"), "interface")), by_ps2)
        or matching(str(_entry(_entry(bench, "loader"), "boot")), ["dot"])
    )


def _entry(section: object, key: str) -> Any:
    """What a section, as the user spelt it, holds under `key`."""
    return section.get(matching(key, section)) if isinstance(section, Mapping) else None


def _filled_from(defaults: Sections, written: Mapping[str, Any]) -> dict[str, Any]:
    filled = dict(written)
    for name, default in defaults.items():
        key = matching(name, written) or name
        if filled.get(key) is None:
            filled[key] = default
        elif isinstance(default, Mapping) and isinstance(filled[key], Mapping):
            filled[key] = _filled_from(default, filled[key])
    return filled
