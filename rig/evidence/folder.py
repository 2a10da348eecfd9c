"""Where things are in a run folder, and reading one back."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal, Self, TypeAlias, TypeVar

from pydantic import JsonValue, ValidationError

from rig.errors import UsageError
from rig.evidence.result import StoredModel
from rig.userfiles import read_bytes

RUNS = Path("captures", "runs")
RESULT, RUN, REPORT = "result.json", "run.json", "report.html"
EVENTS, JOURNAL, FILM = "events.jsonl", "journal.log", "film.json"
INDEX, JUNIT, SUMMARY = "index.html", "junit.xml", "summary.md"
"""These stand, with a result, at the top of a folder of many runs."""
LIMIT_BYTES = 256 << 20
EventKind: TypeAlias = Literal[
    "load", "keys", "wait", "screen", "sound", "game", "memory", "failure", "check"
]
_R = TypeVar("_R", bound=StoredModel)


class LaterFormat(UsageError):
    """A record that is not damaged, but was written by a later release."""


class RunRecord(StoredModel):
    """run.json: what was run, on what."""

    format: Literal[1] = 1
    started: datetime
    job: str
    request: dict[str, JsonValue]
    choice: dict[str, JsonValue]
    """The options that chose the bench."""
    program: str = ""
    """The name of what was loaded first."""
    snapshot: str = ""
    """Its copy, within the folder."""
    sha256: str = ""
    presses_sha256: str = ""
    """Of the copy of its presses, if it had any, which has its name but for the suffix."""
    commit: str | None = None
    """Of the git work tree that it came from."""
    versions: dict[str, str]
    config: dict[str, JsonValue] = {}  # noqa: RUF012
    events: int | None = None
    """How many lines events.jsonl was given. It is added when the run ends."""

    @property
    def predates_events(self) -> bool:
        """Whether it is of release 0.1, which kept no events.jsonl and named no program."""
        return "program" not in self.model_fields_set


class StepMark(StoredModel):
    """Which step of a script an event belongs to."""

    number: int
    """Counted from 1. It is 0 for what no step led to."""
    said: str

    def __str__(self) -> str:
        return f"Step {self.number}, {self.said}"


class Rate(StoredModel):
    updates_per_s: float
    """How often things moved. In an event of format 1, how often the picture changed."""
    changes_per_s: float | None = None
    """How often the picture changed in any way. Format 1 lacks it."""
    seconds: float
    """For how long it was measured."""


class LogEvent(StoredModel):
    """A line of events.jsonl: one thing that a run did or saw."""

    format: Literal[1, 2] = 2
    """From 2, a settled screen may hold both phases of FLASH, and a rate is that of movement."""
    time_s: float
    kind: EventKind
    text: str
    screen: str | None = None
    """The text that was read."""
    pictures: dict[str, str] = {}  # noqa: RUF012
    """By their captions, as paths within the folder."""
    sound: str | None = None
    """A WAV file within the folder."""
    sounds: dict[str, str] = {}  # noqa: RUF012
    """The WAV files of two sounds that differ, by the captions of their spectrograms."""
    link: str | None = None
    """The report of a run within this one."""
    snapshot: str | None = None
    """The machine as the test failed: a .z80 file within the folder."""
    step: StepMark | None = None
    settled: str | None = None
    """The file of the screen as it settled after that step, within the folder."""
    trace: str | None = None
    """The file of the colours that moved on that screen, if any did."""
    rate: Rate | None = None


@dataclass(frozen=True)
class RunFolder:
    """The paths of one run's evidence."""

    path: Path

    @classmethod
    def open(cls, path: Path) -> Self:
        """The folder of a single run, which is named by its path or by its result's."""
        folder = folder_of_results(path)
        if (folder / INDEX).is_file() and not (folder / RUN).exists():
            raise UsageError(f"{path} holds a whole suite. Give one of its cases' folders.")
        return cls(folder)

    @property
    def report(self) -> Path:
        return self.path / REPORT

    def last_frame(self, back: int = 0) -> Path:
        """The frame at which a run went wrong, or the one so many changes before it."""
        return self.path / (f"last-frame-{back}.png" if back else "last-frame.png")

    def run(self) -> RunRecord:
        return parse_record(RunRecord, read_bytes(self.path / RUN, LIMIT_BYTES), self.path / RUN)


def folder_of_results(path: Path) -> Path:
    """The folder of a run or a suite, which is named by its path or by its result's."""
    folder = path.parent if path.name == RESULT else path
    if not (folder / RESULT).is_file():
        raise UsageError(
            f"{path} is not a run folder: it has no {RESULT}. "
            f"Give the folder that --out named, or one in {RUNS}."
        )
    return folder


def parse_record(record: type[_R], text: str | bytes, where: object) -> _R:
    """Read a stored record. `where` names it in the UsageError for one that is damaged."""
    try:
        return record.model_validate_json(text)
    except ValidationError as error:
        mistake = error.errors()[0]
        if mistake["loc"] == ("format",):
            raise LaterFormat(
                f"{where} has format {mistake['input']}, which this release cannot read. "
                "Upgrade spectrum-rig."
            ) from None
        key = ".".join(map(str, mistake["loc"]))
        reason = mistake["msg"].removeprefix("Value error, ")
        raise UsageError(f"{where} is damaged: {f'{key}: ' if key else ''}{reason}.") from None
