"""A script as a suite writes it, and the same with its program and its files opened."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from rig.programs.build import Build, poked
from rig.programs.program import Program
from rig.testing.scripts.steps import (
    MOST_STEPS,
    NonEmptyText,
    Regions,
    Step,
    UseFontCall,
    WrittenPokes,
    pokes_of,
    walk,
)
from rig.testing.settling import PATIENCE_S
from rig.userfiles import StrictModel, mistake_at, portable_path

_Fonts = BeforeValidator(lambda fonts: fonts if isinstance(fonts, list | tuple) else [fonts])


class ScriptRequest(StrictModel):
    """A suite's case that is a program and steps."""

    name: str | None = Field(default=None, min_length=1, max_length=200)
    program: NonEmptyText | None = None
    """None if `--program` is to name it."""
    defines: dict[str, int] = Field(default_factory=dict)
    pokes: WrittenPokes = Field(default_factory=dict)
    real_tape: bool = False
    fonts: Annotated[tuple[UseFontCall, ...], _Fonts] = ()
    ignore: Regions = ()
    """What `rig diff` leaves out."""
    settle_s: float = Field(default=PATIENCE_S, ge=0, le=60)
    """The longest wait for the screen to settle after each step. With 0 none is kept."""
    steps: tuple[Step, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if (total := sum(1 for _ in walk(self.steps))) > MOST_STEPS:
            raise mistake_at("steps", f"That is {total:,} steps; the limit is {MOST_STEPS}.")
        if self.real_tape and (self.pokes or any(s.load and s.load.pokes for s in self.steps)):
            raise mistake_at("real_tape", "A real tape goes straight in, so it takes no pokes.")
        return self

    def file_names(self) -> Iterator[str]:
        """Its fonts and golden screens."""
        yield from (font.file for font in self.fonts)
        for _, step in walk(self.steps):
            if call := step.use_font or step.expect_screen:
                yield call.file

    def with_files(self, rename: Callable[[str], str]) -> Self:
        """The same, with its program, fonts and golden screens named otherwise."""

        def renamed(value: object, key: str = "") -> object:
            if key in ("program", "file"):
                return rename(str(value))
            if isinstance(value, list):
                return list(map(renamed, value))
            # The keys within these two are the user's own, and one of them may be `file`.
            if isinstance(value, dict) and key not in ("pokes", "defines"):
                return {name: renamed(item, name) for name, item in value.items()}
            return value

        return self.model_validate(renamed(self.model_dump(mode="json", exclude_defaults=True)))

    def written(self) -> dict[str, object]:
        """The script in the shortest form that a suite can write."""
        fonts = {"fonts": [font.written() for font in self.fonts]} if self.fonts else {}
        plain = self.model_dump(mode="json", exclude={"fonts", "steps"}, exclude_defaults=True)
        return plain | fonts | {"steps": [step.written() for step in self.steps]}


@dataclass(frozen=True)
class Script:
    """A script that is ready to run, with its program opened and its files found."""

    request: ScriptRequest
    program: Program
    """Without any pokes."""
    files: Mapping[str, Path]
    """Where each of the request's files is on this host, by the name that it has there."""
    folder: Path
    """The suite's, on the host that read it."""
    command: str = ""
    """Repeats it, once the bench's options are added."""
    updating: bool = False

    @property
    def listing(self) -> Path | None:
        """The program, if it is BASIC. Its Program has only the snapshot that it became."""
        name = self.request.program or ""
        return portable_path(self.folder, name) if name.lower().endswith(".bas") else None

    def poked(self, more: Mapping[str, str]) -> Program:
        program, pokes = self.program, pokes_of({**self.request.pokes, **more})
        build = poked(Build(program.snapshot, program.symbols), pokes)
        return replace(program, snapshot=build.snapshot)

    def digests(self) -> dict[str, str]:
        """The SHA-256 of each of its files, by which two runs can tell if they had the same."""
        present = {name: path for name, path in self.files.items() if path.is_file()}
        return {
            name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in present.items()
        }
