"""film.json: a run's film, as it is stored and as the player on a page takes it.

Each `at`, `start` and `end` is a place in the film, in frames. The first load is at 0.
"""

from pathlib import Path
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import Field

from rig.evidence.film.packing import Layout
from rig.evidence.folder import FILM, LIMIT_BYTES, parse_record
from rig.evidence.result import StoredModel
from rig.userfiles import read_bytes

StepAnswer: TypeAlias = Literal["met", "not-met", "cannot-tell"]
_Base64 = Annotated[str, Field(pattern=r"^[A-Za-z0-9+/]*=*$")]


class Chunk(StoredModel):
    """Some successive pictures, packed together. Each stays until the next."""

    at: tuple[int, ...] = Field(min_length=1)
    layout: Layout
    data: _Base64


class Take(StoredModel):
    """A stretch of one program's run. The time that a load or a check takes is left out."""

    start: int
    first_frame: int
    """The program's frame at its start."""


class FilmPress(StoredModel):
    """A key that is down from `start` up to, but not at, `end`."""

    key: str
    start: int
    end: int


class FilmStep(StoredModel):
    label: str
    number: int | None = None
    """In its script."""
    said: str = ""
    """How it ended."""
    answer: StepAnswer = "met"
    start: int
    end: int
    times: int = 1
    """How often it was taken in a row."""
    stills: dict[str, _Base64] = {}  # noqa: RUF012
    """PNG files by their captions, such as Expected, Seen and Difference."""


class Film(StoredModel):
    format: Literal[1] = 1
    frames_per_s: float = Field(gt=0)
    is_exact: bool
    """Whether each picture is the machine's own, on its frame. Otherwise it was read from video."""
    start: int
    """More than 0 if the beginning was left out, to keep within the limits."""
    end: int
    palette: tuple[tuple[int, int, int], ...]
    """The red, green and blue of each shade."""
    takes: tuple[Take, ...] = Field(min_length=1)
    presses: tuple[FilmPress, ...]
    steps: tuple[FilmStep, ...]
    chunks: tuple[Chunk, ...] = Field(min_length=1)

    @classmethod
    def of_run(cls, folder: Path) -> Self | None:
        """The film in a run's folder, if it has one. Raises UsageError if that is damaged."""
        if not (path := folder / FILM).is_file():
            return None
        return parse_record(cls, read_bytes(path, LIMIT_BYTES), path)
