"""Finds and opens the files that a test names."""

import hashlib
import os
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

from rig.bench.config import load_config
from rig.programs.program import Program, open_program
from rig.spectrum.models import Model
from rig.userfiles import portable_path

FileName: TypeAlias = str | os.PathLike[str]

_T = TypeVar("_T")


@dataclass(frozen=True)
class ProgramRequest:
    """A program's file, and how it is to be built or loaded."""

    file: FileName
    defines: Mapping[str, int] | None = None
    patches: Mapping[str, bytes] | None = None
    real_tape: bool = False
    shipped_source: Path | None = None
    """The source of one of the rig's own programs, of which `file` is then only the name."""
    usr0: bool = False

    @property
    def key(self) -> str:
        """Stands for the request on any host."""
        return repr(replace(self, shipped_source=None))

    @property
    def is_listing(self) -> bool:
        """Whether it is BASIC, of which a Program keeps only the snapshot that it became."""
        return Path(self.file).suffix.lower() == ".bas"


def digests(paths: Mapping[str, Path]) -> dict[str, str]:
    """The SHA-256 of each of these files that exists, by which `rig diff` knows of a change."""
    present = {name: path for name, path in paths.items() if path.is_file()}
    return {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in present.items()}


class Files:
    """The files of a test on this host. `config` names the assembler, and `model` loads tapes.

    A name that is text starts from `folder`, if there is one, as a suite's names do.
    """

    def __init__(
        self, config: Path | None = None, model: Model | None = None, folder: Path | None = None
    ) -> None:
        self.folder = folder
        self._config = config
        self._model = model

    @property
    def absolute_folder(self) -> Path:
        return (self.folder or Path()).absolute()

    def locate(self, name: FileName) -> Path:
        """The path that a name means on the host where it was written."""
        if self.folder is not None and isinstance(name, str):
            return portable_path(self.folder, name)
        return Path(name)

    def path(self, name: FileName) -> Path:
        """Where a file can be read on this host."""
        return self.locate(name)

    def output(self, name: FileName) -> Path:
        """The path of a file that the test is to write."""
        return self.path(name)

    def read(self, name: FileName, reader: Callable[..., _T], *options: Hashable) -> _T:
        """Read a file with `reader(path, *options)`."""
        return reader(self.path(name), *options)

    def program(self, request: ProgramRequest) -> Program:
        return self._open(request)

    def _open(self, request: ProgramRequest) -> Program:
        if request.shipped_source:
            built = open_program(request.shipped_source, request.defines, None, request.patches)
            return replace(built, name=str(request.file))
        return open_program(
            self.path(request.file) if request.is_listing else self.locate(request.file),
            request.defines,
            self._assembler,
            request.patches,
            model=self._model,
            real_tape=request.real_tape,
            usr0=request.usr0,
        )

    @cached_property
    def _assembler(self) -> tuple[str, ...] | None:
        return load_config(self._config).assembler


class CachedFiles(Files):
    """Files that are each opened once, for steps that are checked first and run later.

    It lists all that was asked of it, which is what a worker on another host needs.
    """

    def __init__(
        self, config: Path | None = None, model: Model | None = None, folder: Path | None = None
    ) -> None:
        super().__init__(config, model, folder)
        self.programs: dict[str, Program] = {}
        """By their requests' keys."""
        self.paths: dict[str, Path] = {}
        self.outputs: dict[str, Path] = {}
        self._read: dict[tuple[object, ...], Any] = {}

    @staticmethod
    def key_of(name: FileName) -> str:
        return repr(name)

    def path(self, name: FileName) -> Path:
        return self.paths.setdefault(self.key_of(name), self.locate(name))

    def output(self, name: FileName) -> Path:
        return self.outputs.setdefault(self.key_of(name), self.path(name))

    def read(self, name: FileName, reader: Callable[..., _T], *options: Hashable) -> _T:
        if (key := (self.key_of(name), reader, options)) not in self._read:
            self._read[key] = super().read(name, reader, *options)
        return cast(_T, self._read[key])

    def program(self, request: ProgramRequest) -> Program:
        if request.key not in self.programs:
            self.programs[request.key] = self._open(request)
        return self.programs[request.key]
