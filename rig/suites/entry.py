"""All that a suite knows of a kind of case. Other packages add kinds through `rig.cases`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self

from pydantic import Field

from rig.bench.bench import Bench
from rig.evidence.result import RunResult
from rig.programs.program import Program
from rig.testing.run import RunOptions
from rig.testing.step import Preflight
from rig.userfiles import StrictModel


class Job(Protocol):
    """A case that has been opened and checked. Only its own kind knows what else is in it."""

    @property
    def program(self) -> Program | None: ...


class Entry(StrictModel):
    """One item of a suite's `cases`. Its fields are its keys, by which its kind is recognised."""

    result_type: ClassVar[type[RunResult]]

    name: str | None = Field(default=None, min_length=1, max_length=200)

    def cases(self, folder: Path) -> Iterator[tuple[str, Self]]:
        """The cases that it stands for, each with a name. `folder` is the suite's."""
        raise NotImplementedError

    def program_name(self) -> str:
        """What `--program` would replace. Empty if nothing is named."""
        raise NotImplementedError

    def with_program(self, program: Path) -> Self:
        raise NotImplementedError

    def open(self, preflight: Preflight, command: str) -> Job:
        """Open and check one case, through `preflight.files`. `command` runs only it."""
        raise NotImplementedError

    def run(self, job: Any, bench: Bench, out: Path, options: RunOptions) -> RunResult:
        """Run what `open` gave. Whatever goes wrong is in the result."""
        raise NotImplementedError

    def from_format_1(self) -> Self:
        """The entry that means today what this one meant in format 1."""
        raise ValueError("This kind of case needs `format: 2`.")

    def written(self) -> dict[str, object]:
        """The entry in the shortest form that a suite can write."""
        return self.model_dump(mode="json", exclude_defaults=True)
