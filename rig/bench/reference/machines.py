"""The reference machine that stands for a bench, and those that differ from it in one way."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass

from rig.bench.bench import Bench
from rig.bench.config import AnyBenchSettings
from rig.bench.emulator.bench import emulator_bench
from rig.bench.emulator.settings import (
    BUILT_IN_EMULATORS,
    EmulatorSettings,
    JoystickSettings,
    MachineSettings,
)
from rig.bench.key_schedule import KeySkew
from rig.spectrum.hardware import DIFFERENCES, USUAL_HARDWARE, Hardware, HardwareDifference
from rig.spectrum.keys import Joystick
from rig.spectrum.models import Model

_LIKE = {model: name for name, model in BUILT_IN_EMULATORS.items()}


@dataclass(frozen=True)
class Reference:
    """The rig's own machine, as one kind of Spectrum."""

    settings: EmulatorSettings

    @classmethod
    def standing_for(cls, bench: AnyBenchSettings) -> "Reference":
        """The bench itself if it is the rig's own machine, and else the usual one of its kind."""
        if isinstance(bench, EmulatorSettings):
            return cls(bench)
        return cls.usual(bench.model, bench.keyboard.joystick)

    @classmethod
    def usual(
        cls, model: Model, joystick: Joystick | None, hardware: Hardware = USUAL_HARDWARE
    ) -> "Reference":
        machine = MachineSettings(**hardware.model_dump())
        return cls(EmulatorSettings(emulator=machine))._as(model, joystick)

    @property
    def model(self) -> Model:
        return self.settings.model

    def as_bench(self, name: str, key_skew: KeySkew | None = None) -> AbstractContextManager[Bench]:
        return emulator_bench(name, self.settings, key_skew)

    def variants_for(self, bench: AnyBenchSettings) -> Iterator[list["Variant"]]:
        """Machines that may explain why a bench is unlike this one, the simplest first.

        First come those with one change, and then the same with the bench's model and joystick.
        """
        single = [self._toggled(difference) for difference in DIFFERENCES]
        if bench.model is not self.model:
            other = self._as(bench.model, self.settings.keyboard.joystick)
            kind = "a 128" if bench.model.has_paging else "a 48K"
            single.append(Variant(other, bench.model.name, f"as {kind} would"))
        yield single
        tried = [self, *(each.machine for each in single)]
        alike = self._as(bench.model, bench.keyboard.joystick)
        changed = (alike._toggled(difference) for difference in DIFFERENCES)
        yield [each for each in changed if each.machine not in tried]

    def _toggled(self, difference: HardwareDifference) -> "Variant":
        """With a difference, or without it if this machine has it already."""
        settings, words = self.settings, f"{difference.words} ({difference.machines})"
        if difference.removes_kempston:
            other = self._as(self.model, None if settings.kempston else Joystick.KEMPSTON)
            return Variant(other, difference.name, words, is_undone=not settings.kempston)
        usual = {trait: getattr(USUAL_HARDWARE, trait) for trait in difference.traits}
        has_it = (undone := settings.emulator.model_copy(update=usual)) != settings.emulator
        machine = undone if has_it else difference.applied_to(settings.emulator)
        other = Reference(settings.model_copy(update={"emulator": machine}))
        return Variant(other, difference.name, words, has_it)

    def _as(self, model: Model, joystick: Joystick | None) -> "Reference":
        machine = self.settings.emulator.model_copy(update={"like": _LIKE[model]})
        keyboard = JoystickSettings(joystick=joystick)
        return Reference(EmulatorSettings(emulator=machine, keyboard=keyboard))


@dataclass(frozen=True)
class Variant:
    """A reference machine with one thing changed."""

    machine: Reference
    name: str
    words: str
    """How it differs, in words that follow "it behaves"."""
    is_undone: bool = False
    """Whether the words are true of the machine that it was changed from, and not of this."""
