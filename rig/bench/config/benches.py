"""One bench of the config."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import model_validator

from rig.bench.adapter import KeyboardSettings
from rig.bench.config.virtual import BUILT_IN, DEFAULT_BENCH, Sections, VirtualSettings
from rig.bench.drivers.devices import identity, is_physical, public_name
from rig.bench.drivers.video_settings import VideoSettings
from rig.bench.loading import LoaderSettings
from rig.spectrum.models import ZX48, ZX128, Model
from rig.userfiles import StrictModel, mistake_at
from rig.userfiles.words import matching

_NEEDED = {
    "keyboard.port": "the adapter's serial port",
    "loader.port": "the serial port that is wired to the Spectrum (`link: keys` needs none)",
    "video.device": "the grabber",
}


class KeyboardWiring(KeyboardSettings):
    port: str | None = None


class BenchSettings(StrictModel):
    machine: Literal["48k", "128k"]
    keyboard: KeyboardWiring = KeyboardWiring()
    loader: LoaderSettings = LoaderSettings()
    video: VideoSettings = VideoSettings()
    calibration: Path | None = None
    virtual: VirtualSettings | None = None

    @property
    def model(self) -> Model:
        return ZX48 if self.machine == ZX48.name else ZX128

    @property
    def devices(self) -> list[str]:
        """The ports and the video that it opens: none, on a virtual bench."""
        return list(self._devices_by_key().values())

    @property
    def is_hardware(self) -> bool:
        """Whether every device is a chip on this computer. Behind a URL there may be anything."""
        return bool(self.devices) and all(map(is_physical, self.devices))

    def to_json(self) -> dict[str, object]:
        """For the record, and so without the passwords that URLs may hold."""
        data = self.model_dump(mode="json", exclude_none=True)
        for key, device in self._devices_by_key().items():
            section, name = key.split(".")
            data[section][name] = public_name(device)
        return data

    def _devices_by_key(self) -> dict[str, str]:
        devices = (self.keyboard.port, self.loader.port, self.video.device)
        return {key: device for key, device in zip(_NEEDED, devices, strict=True) if device}

    @model_validator(mode="before")
    @classmethod
    def _start_from_built_in(cls, data: Any) -> Any:
        virtual = _entry(data, "virtual")
        if virtual is None:
            return data
        # A wrong `like` is for VirtualSettings to refuse, which can point at its line.
        like = matching(str(_entry(virtual, "like")), BUILT_IN) or DEFAULT_BENCH
        return _filled_from(BUILT_IN[like], data)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        try:
            self.loader.check_fits(self.model, self.keyboard.interface.is_ps2)
        except ValueError as error:
            raise mistake_at("loader.link", str(error)) from None
        if self.virtual is None:
            self._check_devices()
        elif real := [*self._devices_by_key(), *(f"video.{key}" for key in self.video.v4l2_keys)]:
            raise mistake_at(real[0], "A virtual bench has no devices. Remove this, or `virtual`.")
        return self

    def _check_devices(self) -> None:
        devices = self._devices_by_key()
        if not self.loader.is_serial and self.loader.port:
            raise mistake_at("loader.port", "The `keys` link uses no port. Remove this.")
        for key, what in _NEEDED.items():
            if key not in devices and (key != "loader.port" or self.loader.is_serial):
                raise mistake_at(key, f"Add {key}, {what}. `rig doctor --list` shows the devices.")
        first_key: dict[str, str] = {}
        for key, device in devices.items():
            if (other := first_key.setdefault(identity(device), key)) != key:
                raise mistake_at(key, f"This is {other} too. Each needs a device of its own.")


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
