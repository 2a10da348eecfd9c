"""Where things are in a run folder, and reading one back."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal, Self, TypeVar

from pydantic import JsonValue, ValidationError, model_validator

from rig.errors import UsageError
from rig.games.registry import find_game
from rig.games.rules import PASS
from rig.games.view import Seats
from rig.referee.findings import Observation
from rig.referee.judge import Judge
from rig.report.result import Record, Result
from rig.spectrum.screen import COLUMNS, ROWS
from rig.userfiles import read_bytes, read_text

RUNS = Path("captures", "runs")
INDEX = "index.html"
_LIMIT_BYTES = 256 << 20
_OURS = re.compile(
    r"result\.json|run\.json|journal\.log|report\.html|last-frame\.png|game-\d{3,}|loaded\.\w+"
)

_R = TypeVar("_R", bound=Record)


class RunRecord(Record):
    """run.json: what was run, on what."""

    format: Literal[1] = 1
    started: datetime
    job: str
    request: dict[str, JsonValue]
    choice: dict[str, JsonValue]
    """The options that chose the bench."""
    snapshot: str
    """The copy of what was loaded, within the folder."""
    sha256: str
    versions: dict[str, str]
    config: dict[str, JsonValue] = {}  # noqa: RUF012


class GameHeader(Record):
    """The first line of a game's screens.jsonl: all that the judge is told besides Screens."""

    format: Literal[1] = 1
    game: str
    view: dict[str, JsonValue]
    seats: Seats
    start: str


class ObservationLine(Record):
    """Each further line."""

    observation: Observation

    @model_validator(mode="after")
    def _whole_screen(self) -> Self:
        if screen := self.observation.screen:
            for layer in (screen.text, screen.paper, screen.ink, screen.bright):
                if list(map(len, layer)) != [COLUMNS] * ROWS:
                    raise ValueError(f"a screen has {ROWS} rows of {COLUMNS} cells")
        return self


@dataclass(frozen=True)
class GameFolder:
    path: Path

    @property
    def screens(self) -> Path:
        return self.path / "screens.jsonl"

    def ply(self, ply: int) -> Path:
        return self.path / f"ply-{ply:03}.jpg"

    def frames(self, observation: int) -> Path:
        """The folder of frames around an observation that gave findings."""
        return self.path / f"observation-{observation:03}"

    def judgements(self) -> Iterator[tuple[Observation | None, Judge]]:
        """The judge at the start, and then after each observation."""
        # A crash may leave a last line without its end.
        first, *lines = read_text(self.screens, _LIMIT_BYTES).split("\n")[:-1] or [""]
        header = _parse(GameHeader, first, self.screens)
        try:
            view = find_game(header.game).view_from_json(header.view)
        except (KeyError, ValidationError):
            raise UsageError(f"{self.screens} is damaged: its profile cannot be read.") from None
        if not {None, *view.rules.strategies}.issuperset(header.seats):
            raise UsageError(f"{self.screens} is damaged: {header.game} has no such strategy.")
        judge = Judge.at_start(view, header.seats, view.rules.from_text(header.start))
        yield None, judge
        for number, line in enumerate(lines, 2):
            where = f"{self.screens}:{number}"
            observation = _parse(ObservationLine, line, where).observation
            if observation.move not in (None, PASS, *view.rules.cells):
                raise UsageError(f"{where} is damaged: {observation.move!r} is not a move.")
            judge = judge.record(observation)
            yield observation, judge


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def make(cls, path: Path | None, name: str) -> "RunFolder":
        return cls(claim_folder(path, name, _OURS))

    @classmethod
    def open(cls, path: Path) -> "RunFolder":
        folder = cls(path.parent if path.name == "result.json" else path)
        if (folder.path / INDEX).is_file() and not folder.run_file.exists():
            raise UsageError(f"{path} holds a whole suite. Give one of its cases' folders.")
        if not folder.result_file.is_file():
            raise UsageError(
                f"{path} is not a run folder: it has no result.json. "
                f"Give the folder that --out named, or one in {RUNS}."
            )
        return folder

    @property
    def result_file(self) -> Path:
        return self.path / "result.json"

    @property
    def run_file(self) -> Path:
        return self.path / "run.json"

    @property
    def journal(self) -> Path:
        return self.path / "journal.log"

    @property
    def report(self) -> Path:
        return self.path / "report.html"

    @property
    def last_frame(self) -> Path:
        return self.path / "last-frame.png"

    def game(self, number: int) -> GameFolder:
        return GameFolder(self.path / f"game-{number:03}")

    def result(self) -> Result:
        return _parse(Result, read_text(self.result_file, _LIMIT_BYTES), self.result_file)

    def run(self) -> RunRecord:
        return _parse(RunRecord, read_bytes(self.run_file, _LIMIT_BYTES), self.run_file)


def claim_folder(path: Path | None, name: str, ours: re.Pattern[str]) -> Path:
    """`path`, or else a new folder. An earlier run there is moved aside, never overwritten."""
    try:
        if path is None:
            return new_folder(RUNS, stamped(name))
        _set_aside(path, ours)
    except OSError as error:
        raise cannot_write(path or RUNS, error) from None
    return path


def stamped(name: str) -> str:
    return f"{datetime.now():%Y%m%d-%H%M%S}-{slug(name)}"


def slug(name: str) -> str:
    """Safe as a file's name and in a link, on any system."""
    return re.sub(r"[^a-z0-9]+", "-", name.lower())[:60].strip("-") or "unnamed"


def new_folder(parent: Path, name: str) -> Path:
    """Made here and now, so two runs that start together never share it."""
    parent.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        path = parent / (name if number == 1 else f"{name}-{number}")
        try:
            path.mkdir()
        except FileExistsError:
            continue
        break
    return path


def _set_aside(folder: Path, ours: re.Pattern[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if in_the_way := [p for p in folder.iterdir() if ours.fullmatch(p.name)]:
        earlier = new_folder(folder, "earlier")
        for path in in_the_way:
            path.rename(earlier / path.name)


def cannot_write(path: Path, error: OSError) -> UsageError:
    reason = "it is a file" if isinstance(error, FileExistsError) else error.strerror
    return UsageError(f"Cannot write to the folder {path}: {reason}. Name another with --out.")


def _parse(record: type[_R], text: str | bytes, where: object) -> _R:
    try:
        return record.model_validate_json(text)
    except ValidationError as error:
        mistake = error.errors()[0]
        if mistake["loc"] == ("format",):
            raise UsageError(
                f"{where} has format {mistake['input']}, which this release cannot read. "
                "Upgrade spectrum-rig."
            ) from None
        key = ".".join(map(str, mistake["loc"]))
        reason = mistake["msg"].removeprefix("Value error, ")
        raise UsageError(f"{where} is damaged: {key}{': ' * bool(key)}{reason}.") from None
