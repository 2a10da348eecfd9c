"""The files in a game's folder, and the format in which its judged screens are stored."""

import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import JsonValue, ValidationError, model_validator

from rig.boardgames.game import find_game
from rig.boardgames.judge import Judge, Observation
from rig.boardgames.rendering import proof_in
from rig.boardgames.result import GameResult, Result
from rig.boardgames.rules import PASS
from rig.boardgames.view import Seats
from rig.errors import UsageError
from rig.evidence.folder import LIMIT_BYTES, RESULT, RUN, RunFolder, parse_record
from rig.evidence.result import StoredModel
from rig.screen.bitmap import UNSEEN, Bitmap
from rig.screen.screen import COLUMNS, ROWS, Screen
from rig.userfiles import read_text

_EMPTY = (UNSEEN.lightness, UNSEEN.colour_costs, UNSEEN.bright_costs)
_ENDS = np.cumsum([part.size for part in _EMPTY]).tolist()


class GameHeader(StoredModel):
    """The first line of a game's screens.jsonl: all that the judge is told besides Screens."""

    format: Literal[1, 2] = 2
    game: str
    view: dict[str, JsonValue]
    seats: Seats
    start: str


class ObservationLine(StoredModel):
    """Each further line of screens.jsonl."""

    observation: Observation
    pixels: str | None = None
    """The screen's pixels, packed. Format 1 has none."""

    @model_validator(mode="after")
    def _whole_screen(self) -> Self:
        if screen := self.observation.screen:
            for layer in (screen.text, screen.paper, screen.ink, screen.bright):
                if list(map(len, layer)) != [COLUMNS] * ROWS:
                    raise ValueError(f"a screen has {ROWS} rows of {COLUMNS} cells")
        return self


@dataclass(frozen=True)
class GameFolder:
    """The paths of one game's evidence, within its run's folder."""

    path: Path

    @property
    def screens(self) -> Path:
        return self.path / "screens.jsonl"

    def ply(self, ply: int) -> Path:
        return self.path / f"ply-{ply:03}.jpg"

    @staticmethod
    def as_read(frame: Path) -> Path:
        """Where the pixels that were read from a frame's picture are drawn."""
        return frame.with_name(f"{frame.stem}-read.png")

    def frames(self, observation: int) -> Path:
        """The folder of frames around an observation that gave findings."""
        return self.path / f"observation-{observation:03}"

    def judgements(self) -> Iterator[tuple[Observation | None, Judge]]:
        """The judge at the start, and then after each observation."""
        # A crash may leave a last line without its end.
        first, *lines = read_text(self.screens, LIMIT_BYTES).split("\n")[:-1] or [""]
        header = parse_record(GameHeader, first, self.screens)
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
            observation = _observation(parse_record(ObservationLine, line, where), where)
            if observation.move not in (None, PASS, *view.rules.cells):
                raise UsageError(f"{where} is damaged: {observation.move!r} is not a move.")
            judge = judge.record(observation)
            yield observation, judge


def _observation(line: ObservationLine, where: str) -> Observation:
    if line.observation.screen is None or line.pixels is None:
        return line.observation
    try:
        return replace(line.observation, screen=with_pixels(line.observation.screen, line.pixels))
    except ValueError as error:
        raise UsageError(f"{where} is damaged: {error}.") from None


class GamesFolder(RunFolder):
    """The folder of a run that refereed games."""

    def game(self, number: int) -> GameFolder:
        return GameFolder(self.path / f"game-{number:03}")

    def result(self) -> Result:
        if (self.path / RUN).exists() and (job := self.run().job) not in ("play", "tournament"):
            raise UsageError(f"{self.path} is a run of `{job}`, which refereed no games.")
        path = self.path / RESULT
        result = parse_record(Result, read_text(path, LIMIT_BYTES), path)
        games = (self._with_start(number, game) for number, game in enumerate(result.games, 1))
        return result.model_copy(update={"games": tuple(games)})

    def _with_start(self, number: int, game: GameResult) -> GameResult:
        """Fill in a game's first position, which release 0.1 kept only beside its screens."""
        if "start" in game.model_fields_set:
            return game
        _, judge = next(self.game(number).judgements())
        return game.model_copy(update={"start": judge.view.rules.to_text(judge.position)})


def pack_pixels(screen: Screen | None) -> str | None:
    if screen is None or screen.bitmap is UNSEEN:
        return None
    kept = proof_in(screen.bitmap)
    parts = (kept.lightness, kept.colour_costs, kept.bright_costs)
    return b64encode(zlib.compress(b"".join(part.tobytes() for part in parts))).decode()


def with_pixels(screen: Screen, packed: str) -> Screen:
    """Give a screen back its packed pixels. Raises ValueError if they are damaged."""
    try:
        data = zlib.decompressobj().decompress(b64decode(packed), _ENDS[-1] + 1)
        parts = np.split(np.frombuffer(data, np.int8), _ENDS[:-1])
        bitmap = Bitmap(
            *(part.reshape(like.shape) for part, like in zip(parts, _EMPTY, strict=True))
        )
    except (ValueError, zlib.error):
        raise ValueError("its pixels cannot be unpacked") from None
    colours = (screen.paper, screen.ink, screen.bright)
    return Screen.of_pixels(bitmap, screen.border, screen.text, *colours)
