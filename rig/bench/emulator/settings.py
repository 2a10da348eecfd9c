"""The settings of a bench with no wires, as config.yaml gives them."""

from collections.abc import Mapping
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Self

from pydantic import AfterValidator, Field, PrivateAttr, model_validator

from rig.bench.bench import Ability, abilities_of
from rig.errors import UsageError
from rig.loading.loader import check_machine
from rig.programs.basic_roms import refuse_foreign_basic, runs_in_128_basic
from rig.spectrum.hardware import Hardware
from rig.spectrum.keys import Joystick
from rig.spectrum.models import PLUS3, ZX48, ZX128, Model
from rig.spectrum.snapshot import Snapshot
from rig.userfiles import StrictModel, choose, mistake_at
from rig.userfiles.words import matching

if TYPE_CHECKING:
    from rig.bench.emulator.plugin import Emulator

BUILT_IN_EMULATORS: Mapping[str, Model] = {"emulator": ZX128, "emulator-48k": ZX48}
_MODELS = {model.name: model for model in (ZX48, ZX128, PLUS3)}
_ENTRY_POINTS = "rig.benches"
_WIRED_SECTIONS = ("machine", "virtual", "loader", "video", "audio", "calibration")


class MachineSettings(Hardware):
    """A bench's `emulator` section: which Spectrum the rig's own machine is."""

    like: Annotated[
        str, AfterValidator(lambda name: choose("built-in emulator", name, BUILT_IN_EMULATORS))
    ] = "emulator"


class JoystickSettings(StrictModel):
    """The `keyboard` section of a bench with no adapter."""

    joystick: Joystick | None = None


class _NoWiresSettings(StrictModel):
    """What the settings of the rig's own machine and of another emulator have in common."""

    keyboard: JoystickSettings = JoystickSettings()

    @property
    def model(self) -> Model:
        raise NotImplementedError

    @property
    def devices(self) -> list[str]:
        return []

    @property
    def kempston(self) -> bool:
        return self.keyboard.joystick is Joystick.KEMPSTON

    def check_snapshot(self, snapshot: Snapshot) -> None:
        """Raise UsageError if the bench cannot run it."""
        check_machine(snapshot, self.model)
        if self.model != PLUS3:
            refuse_foreign_basic(snapshot)
        elif runs_in_128_basic(snapshot):
            raise UsageError(
                "This program runs in a 128's own BASIC, whose ROM a +2A or +3 does not have. "
                "Load a snapshot that was saved from a +3."
            )

    def to_json(self) -> dict[str, object]:
        return {"machine": self.model.name} | self.model_dump(mode="json", exclude_none=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_wires(cls, data: Any) -> Any:
        for key in data if isinstance(data, Mapping) else ():
            if (section := matching(str(key), _WIRED_SECTIONS)) == "machine":
                how = "`like`" if cls is EmulatorSettings else "the driver's `options`"
                raise mistake_at([key], f"Remove this, and choose the machine with {how}.")
            if section:
                raise mistake_at([key], "An emulator has no wires. Remove this.")
        return data


class EmulatorSettings(_NoWiresSettings):
    """A bench that is the rig's own machine."""

    emulator: MachineSettings = MachineSettings()

    @property
    def model(self) -> Model:
        return BUILT_IN_EMULATORS[self.emulator.like]

    @property
    def abilities(self) -> frozenset[Ability]:
        return abilities_of(hears=True, joystick=self.keyboard.joystick, frames=True, memory=True)


class _Traits(NamedTuple):
    model: Model
    has_sound: bool


class DriverSettings(_NoWiresSettings):
    """A bench that is another emulator, which an entry point in `rig.benches` drives."""

    driver: str
    options: Mapping[str, Any] = Field(default={})

    _folder: Path = PrivateAttr(Path())

    def beside(self, folder: Path) -> Self:
        """These settings, for a config that is in that folder."""
        rooted = self.model_copy()
        rooted._folder = folder
        return rooted

    def emulator(self) -> "Emulator":
        """Make the driver, which starts nothing until a load. Raises UsageError."""
        drivers = {entry.name: entry for entry in metadata.entry_points(group=_ENTRY_POINTS)}
        name = choose("driver", self.driver, drivers)
        try:
            made: Emulator = drivers[name].load()(self.options, self._folder, self.kempston)
        except ImportError as error:
            raise UsageError(f"The driver {name} cannot be imported: {error}.") from None
        except UsageError as error:
            raise UsageError(f"The options of the driver {name}: {error}") from None
        return made

    @cached_property
    def _traits(self) -> _Traits:
        """Finding the driver means reading every installed package's entry points, so ask once."""
        emulator = self.emulator()
        return _Traits(_MODELS[choose("machine", emulator.machine, _MODELS)], emulator.has_sound)

    @property
    def model(self) -> Model:
        return self._traits.model

    @property
    def abilities(self) -> frozenset[Ability]:
        hears = self._traits.has_sound
        return abilities_of(hears=hears, joystick=self.keyboard.joystick, frames=True)
