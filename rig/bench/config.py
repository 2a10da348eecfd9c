"""config.yaml: where it is found, and which bench a name in it means."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Final, Literal, Self, TypeAlias

from pydantic import (
    Field,
    PlainValidator,
    PrivateAttr,
    SerializeAsAny,
    field_validator,
    model_validator,
)

from rig.bench.emulator.settings import BUILT_IN_EMULATORS, DriverSettings, EmulatorSettings
from rig.bench.settings import BUILT_IN, DEFAULT_BENCH, WiredSettings
from rig.drivers.devices import is_url
from rig.drivers.settings import is_sound_file
from rig.errors import UsageError
from rig.programs.external import KNOWN, PLACEHOLDERS, known_assembler
from rig.userfiles import VersionedModel, mistake_at, path_beside, read_yaml, unknown
from rig.userfiles.words import folded, matching

FORMAT: Final = 1
USUAL_PATH = Path("config.yaml")

_BENCH_NAME = re.compile(r"\w[\w-]{0,63}")
"""A bench's name must be safe in file names and on command lines."""

AnyBenchSettings: TypeAlias = WiredSettings | EmulatorSettings | DriverSettings


def _read_bench(written: object) -> AnyBenchSettings:
    """Read a bench as the kind that its keys make it."""
    keys = list(map(str, written)) if isinstance(written, Mapping) else []
    if matching("driver", keys) or matching("options", keys):
        return DriverSettings.model_validate(written)
    kind = EmulatorSettings if matching("emulator", keys) else WiredSettings
    return kind.model_validate(written)


_WrittenBench: TypeAlias = Annotated[SerializeAsAny[AnyBenchSettings], PlainValidator(_read_bench)]


def check_bench_name(name: str) -> None:
    """Raise UsageError unless a config may give a bench this name."""
    if not _BENCH_NAME.fullmatch(name):
        raise UsageError("A bench's name is up to 64 letters, digits, - and _.")
    if built_in := matching(name, BUILT_IN):
        raise UsageError(f"This is the name of the built-in bench {built_in}. Choose another.")


class Config(VersionedModel):
    """The whole of config.yaml. With no file, it has only the built-in benches."""

    format: Literal[1] = FORMAT
    default: str | None = None
    assembler: tuple[str, ...] | None = None
    benches: dict[str, _WrittenBench] = Field(default_factory=dict)

    _path: Path | None = PrivateAttr(None)

    @property
    def path(self) -> Path | None:
        """The file that it came from, if any."""
        return self._path

    @property
    def names(self) -> list[str]:
        # A stored config may have a bench of its own by an emulator's name, which then wins.
        emulators = (name for name in BUILT_IN_EMULATORS if not matching(name, self.benches))
        return [*self.benches, *BUILT_IN, *emulators]

    def bench(self, name: str | None = None) -> tuple[str, AnyBenchSettings]:
        """A bench's own name, and its settings with their paths made absolute."""
        wanted = self._usual_name() if name is None else name
        found = matching(wanted, self.names)
        if found is None:
            source = f"{self._path}: " if self._path else ""
            hint = "" if self._path else f" Others come from ./{USUAL_PATH} or --config FILE."
            raise UsageError(f"{source}{unknown('bench', wanted, self.names)}{hint}")
        if found in self.benches:
            return found, _rooted(self.benches[found], self.folder)
        return found, _read_bench({"virtual" if found in BUILT_IN else "emulator": {"like": found}})

    @property
    def folder(self) -> Path:
        """What its relative paths start from."""
        return (self._path or USUAL_PATH).absolute().parent

    def _usual_name(self) -> str:
        if self.default is not None:
            return self.default
        return next(iter(self.benches)) if len(self.benches) == 1 else DEFAULT_BENCH

    @field_validator("assembler", mode="before")
    @classmethod
    def _name_as_list(cls, written: object) -> object:
        return [written] if isinstance(written, str) else written

    @field_validator("assembler")
    @classmethod
    def _can_be_run(cls, words: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if words is None:
            return None
        lacking = [each for each in PLACEHOLDERS if not any(each in word for word in words)]
        is_named = len(lacking) == len(PLACEHOLDERS) and words and known_assembler(words[0])
        if lacking and not is_named:
            raise ValueError(
                f"It must be one of {', '.join(KNOWN)}, or a list that holds {lacking[0]}, as in "
                '[pasmonext, --sna, "{source}", "{output}"].'
            )
        return words

    @model_validator(mode="after")
    def _names_are_usable(self) -> Self:
        taken: dict[str, str] = {}
        for name in self.benches:
            try:
                check_bench_name(name)
            except UsageError as error:
                raise mistake_at(("benches", name), str(error)) from None
            if other := taken.get(folded(name)):
                raise mistake_at(("benches", name), f"This is the name of {other}. Choose another.")
            taken[folded(name)] = f"the bench {name}"
        if self.default is not None and matching(self.default, self.names) is None:
            raise mistake_at("default", unknown("bench", self.default, self.names))
        return self


def load_config(path: Path | None = None) -> Config:
    """Read `path`, or else ./config.yaml. With neither there are only the built-in benches."""
    # A link that leads nowhere is a mistake to report, not a reason to test a virtual bench.
    if path is None and not os.path.lexists(USUAL_PATH):
        return Config()
    path = path or USUAL_PATH
    config = read_yaml(path, Config)
    config._path = path
    return config


def _rooted(bench: AnyBenchSettings, folder: Path) -> AnyBenchSettings:
    if not isinstance(bench, WiredSettings):
        return bench.beside(folder) if isinstance(bench, DriverSettings) else bench
    changes: dict[str, object] = {
        "calibration": bench.calibration and path_beside(folder, bench.calibration)
    }
    if bench.virtual and bench.virtual.esxdos:
        esxdos = path_beside(folder, bench.virtual.esxdos)
        changes["virtual"] = bench.virtual.model_copy(update={"esxdos": esxdos})
    for name, key in (("keyboard", "port"), ("loader", "port"), ("video", "device")):
        section = getattr(bench, name)
        if (device := getattr(section, key)) and not is_url(device):
            changes[name] = section.model_copy(update={key: str(path_beside(folder, device))})
    if (sound := bench.audio.device) and is_sound_file(sound):
        changes["audio"] = bench.audio.model_copy(
            update={"device": str(path_beside(folder, sound))}
        )
    return bench.model_copy(update=changes)
