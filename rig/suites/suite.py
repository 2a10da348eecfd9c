"""A suite file, and the runs that it asks for."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self, TypeAlias

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from rig.boardgames.hexareversi.game import HexaReversi
from rig.boardgames.request import MOST_GAMES, PlayRequest, from_fixed_start, split_list
from rig.boardgames.tournament import TournamentRequest
from rig.testing.scripts.script import ScriptRequest
from rig.userfiles import (
    StrictModel,
    VersionedModel,
    mistake_at,
    parse_yaml,
    portable_path,
    read_text,
)

SHIPPED = Path(__file__).with_name("shipped.yaml")
MOST_CASES = 2000
LIMIT_BYTES = 2 << 20
_PROFILE_SUFFIXES = (".yaml", ".yml")

_CommaList = BeforeValidator(lambda value: split_list(value) if isinstance(value, str) else value)
"""`hard` and `easy, hard` will do for a list."""

Request: TypeAlias = PlayRequest | TournamentRequest | ScriptRequest
_KEYS_OF_FORMAT_2 = ("opening", "tournament", "steps")
_KEYS_OF_A_TOURNAMENT = ("tournament", "name", "game", "snapshot", "source", "opening", "seeds")


class Pairing(StrictModel):
    """A case's `tournament`. The keys are the options of `rig tournament`."""

    x: str = TournamentRequest.x
    y: str = TournamentRequest.y
    rounds: int = TournamentRequest.rounds
    delay: int | None = None


class GameEntry(StrictModel):
    """A suite's entry for a refereed game. It makes one case for each level and seed."""

    name: str | None = Field(default=None, min_length=1, max_length=200)
    game: str = PlayRequest.game
    snapshot: str | None = None
    source: str | None = None
    profile: str | None = None
    defines: dict[str, int] = Field(default_factory=dict)
    position: str | None = None
    opening: str | None = None
    tournament: Pairing | None = None
    levels: Annotated[tuple[str, ...], _CommaList] = Field(default=(), min_length=1)
    seeds: Annotated[tuple[Annotated[int, Field(ge=0)], ...], _CommaList] = Field(
        default=(0,), min_length=1
    )
    player: str = PlayRequest.player
    moves: Annotated[tuple[str, ...], _CommaList] = ()
    probes: Annotated[tuple[str, ...], _CommaList] = ()
    games: int = Field(default=1, ge=1, le=MOST_GAMES)
    strict: bool = False
    careful: bool = False

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if self.snapshot and self.source:
            raise mistake_at("source", "A case has a snapshot or a source, not both.")
        if self.player.strip().lower() == "human":
            raise mistake_at("player", "A suite runs unattended, so it has no human player.")
        if self.tournament:
            if key := min(self.model_fields_set.difference(_KEYS_OF_A_TOURNAMENT), default=None):
                raise mistake_at(key, f"A tournament has no {key}: the Spectrum plays both sides.")
            if "game" in self.model_fields_set and self.game.strip().lower() != HexaReversi.name:
                raise mistake_at("game", f"Only {HexaReversi.name} plays tournaments.")
        return self

    def requests(self, folder: Path) -> Iterator[tuple[str, Request]]:
        """The runs that it stands for, each with its name. Files are found from `folder`."""
        for level, seed in itertools.product(self.levels or [None], self.seeds):
            apart = [str(level)] * (len(self.levels) > 1 or (not self.name and bool(level)))
            apart += [f"seed {seed}"] * (len(self.seeds) > 1)
            name = " ".join((self.name or ("tournament" if self.tournament else self.game)).split())
            request = self._request(folder, level, seed)
            yield (f"{name} ({', '.join(apart)})" if apart else name), request

    def _request(self, folder: Path, level: str | None, seed: int) -> Request:
        file = self.snapshot or self.source
        program = portable_path(folder, file) if file else None
        if held := self.tournament:
            return TournamentRequest(
                held.x, held.y, held.rounds, held.delay, seed, program, self.opening
            )
        profile = self.profile
        if profile and is_profile_file(profile):
            profile = str(portable_path(folder, profile))
        return PlayRequest(
            game=self.game,
            difficulty=level,
            snapshot=program,
            profile=profile,
            defines=self.defines,
            position=self.position and " ".join(self.position.split()),
            opening=self.opening,
            player=self.player,
            moves=self.moves,
            probes=self.probes,
            games=self.games,
            seed=seed,
            strict=self.strict,
            careful=self.careful,
        )


class ListedCase(NamedTuple):
    """One run of a suite."""

    entry: int
    """Which of the file's cases it comes from."""
    name: str
    """No other has it."""
    request: Request


def _requests_of(entry: GameEntry | ScriptRequest, folder: Path) -> Iterable[tuple[str, Request]]:
    if isinstance(entry, GameEntry):
        return entry.requests(folder)
    return [(" ".join((entry.name or entry.program or "script").split()), entry)]


def _kind_of(case: object) -> str:
    keys = {str(key).lower() for key in case} if isinstance(case, dict) else set()
    is_script = isinstance(case, ScriptRequest) or keys & {"program", "steps"}
    return "a script" if is_script else "a game"


_AnyEntry: TypeAlias = Annotated[
    Annotated[GameEntry, Tag("a game")] | Annotated[ScriptRequest, Tag("a script")],
    Discriminator(_kind_of),
]


class Suite(VersionedModel):
    """A suite file: refereed games, and from format 2 tournaments and scripts too."""

    format: Literal[1, 2] = 1
    cases: tuple[_AnyEntry, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _within_format(self) -> Self:
        used = (
            key for key in _KEYS_OF_FORMAT_2 if any(getattr(case, key, None) for case in self.cases)
        )
        if self.format == 1 and (key := next(used, None)):
            raise mistake_at("format", f"A case has `{key}`, so the suite needs `format: 2`.")
        return self

    def requests(self, folder: Path) -> Iterator[ListedCase]:
        """The runs that it stands for. Files are found from `folder`."""
        uses: Counter[str] = Counter()
        for number, entry in enumerate(self.cases):
            for name, request in _requests_of(entry, folder):
                if self.format == 1 and isinstance(request, PlayRequest):
                    request = from_fixed_start(request)
                unique = name
                while uses[unique]:
                    uses[name] += 1
                    unique = f"{name} #{uses[name]}"
                uses[unique] += 1
                yield ListedCase(number, unique, request)

    @model_validator(mode="after")
    def _within_limit(self) -> Self:
        games = [entry for entry in self.cases if isinstance(entry, GameEntry)]
        total = len(self.cases) + sum(max(len(e.levels), 1) * len(e.seeds) - 1 for e in games)
        if total > MOST_CASES:
            raise mistake_at("cases", f"That is {total:,} cases; the limit is {MOST_CASES:,}.")
        return self


def parse_suite(text: str, path: Path) -> Suite:
    return parse_yaml(text, Suite, str(path))


def read_suite(path: Path) -> Suite:
    return parse_suite(read_text(path, LIMIT_BYTES), path)


def is_profile_file(profile: str) -> bool:
    return Path(profile).name != profile or Path(profile).suffix.lower() in _PROFILE_SUFFIXES
