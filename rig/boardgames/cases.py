"""Refereed games as a suite's cases, and as the step `play`."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Self, TypeAlias

from pydantic import BeforeValidator, Field, model_validator

from rig.bench.bench import Bench
from rig.bench.health import BenchUse, presses_in
from rig.boardgames.hexareversi.game import HexaReversi
from rig.boardgames.play import play
from rig.boardgames.request import (
    MOST_GAMES,
    Match,
    PlayRequest,
    from_fixed_start,
    is_profile_file,
    prepare,
    split_list,
)
from rig.boardgames.result import Result
from rig.boardgames.tournament import (
    PreparedTournament,
    TournamentRequest,
    prepare_tournament,
    tournament,
)
from rig.errors import ProgramFault
from rig.evidence.claiming import new_folder
from rig.evidence.folder import REPORT
from rig.suites.adding import named_from
from rig.suites.entry import Entry
from rig.testing.files import Files
from rig.testing.outcome import Answer, Outcome, State
from rig.testing.run import RunOptions
from rig.testing.step import Context, File, Preflight, Step
from rig.testing.steps.loading import refuse_while_holding
from rig.userfiles import StrictModel, mistake_at, portable_path

SHIPPED = Path(__file__).with_name("shipped.yaml")
"""The suite of the rig's own games."""

_COMMA_LIST = BeforeValidator(lambda value: split_list(value) if isinstance(value, str) else value)
"""`hard` and `easy, hard` will do for a list."""
_Words: TypeAlias = Annotated[tuple[str, ...], _COMMA_LIST]
_KEYS_OF_A_TOURNAMENT = ("tournament", "name", "game", "snapshot", "source", "opening", "seeds")


class Pairing(StrictModel):
    """A case's `tournament`. The keys are the options of `rig tournament`."""

    x: str = TournamentRequest.x
    y: str = TournamentRequest.y
    rounds: int = TournamentRequest.rounds
    delay: int | None = None


class GameEntry(Entry):
    """A suite's entry for a refereed game. It makes one case for each level and seed."""

    result_type = Result

    game: str = PlayRequest.game
    snapshot: str | None = None
    source: str | None = None
    profile: str | None = None
    defines: dict[str, int] = Field(default_factory=dict)
    position: str | None = None
    opening: str | None = None
    tournament: Pairing | None = None
    levels: _Words = Field(default=(), min_length=1)
    seeds: Annotated[tuple[Annotated[int, Field(ge=0)], ...], _COMMA_LIST] = Field(
        default=(0,), min_length=1
    )
    player: str = PlayRequest.player
    moves: _Words = ()
    probes: _Words = ()
    games: int = Field(default=1, ge=1, le=MOST_GAMES)
    strict: bool = False
    careful: bool = False

    @classmethod
    def of(cls, name: str, request: PlayRequest, folder: Path) -> Self:
        """The entry that asks for a game, in a suite in `folder`."""
        fields = vars(request) | {"name": name, "defines": dict(request.defines)}
        level, seed, profile = fields.pop("difficulty"), fields.pop("seed"), request.profile
        fields["levels"] = level
        # Where the opening is tossed for, the seed says which it is.
        fields["seeds"] = request.opening and request != from_fixed_start(request) and [seed]
        fields["snapshot"] = request.snapshot and named_from(folder, request.snapshot)
        if profile and is_profile_file(profile):
            fields["profile"] = named_from(folder, profile)
        return cls.model_validate({key: value for key, value in fields.items() if value})

    def cases(self, folder: Path) -> Iterator[tuple[str, Self]]:
        file, profile = self.snapshot or self.source, self.profile
        found: dict[str, object] = {"snapshot": file and str(portable_path(folder, file))}
        if profile and is_profile_file(profile):
            found["profile"] = str(portable_path(folder, profile))
        name = self.name or ("tournament" if self.tournament else self.game)
        for level, seed in itertools.product(self.levels or [None], self.seeds):
            apart = [level] if level and (len(self.levels) > 1 or not self.name) else []
            apart += [f"seed {seed}"] if len(self.seeds) > 1 else []
            one = {**found, "source": None, "levels": (level,) if level else (), "seeds": (seed,)}
            yield f"{name} ({', '.join(apart)})" if apart else name, self.model_copy(update=one)

    def program_name(self) -> str:
        return self.snapshot or (HexaReversi.name if self.tournament else self.game.strip().lower())

    def with_program(self, program: Path) -> Self:
        return self.model_copy(update={"snapshot": str(program)})

    def request(self) -> PlayRequest | TournamentRequest:
        """What one of its `cases` asks for."""
        snapshot, seed = Path(self.snapshot) if self.snapshot else None, self.seeds[0]
        if held := self.tournament:
            return TournamentRequest(
                held.x, held.y, held.rounds, held.delay, seed, snapshot, self.opening
            )
        return _request_of(
            self,
            difficulty=next(iter(self.levels), None),
            snapshot=snapshot,
            position=self.position and " ".join(self.position.split()),
            seed=seed,
        )

    def open(self, preflight: Preflight, command: str) -> Match | PreparedTournament:
        if isinstance(request := self.request(), TournamentRequest):
            return prepare_tournament(request, preflight.files)
        return prepare(request, preflight.files)

    def run(
        self, job: Match | PreparedTournament, bench: Bench, out: Path, options: RunOptions
    ) -> Result:
        if isinstance(job, PreparedTournament):
            return tournament(bench, job, out, options=options)
        return play(bench, job, out, options=options)

    def from_format_1(self) -> Self:
        """Format 1 had no choice of openings, so a game started from its fixed one."""
        if self.opening or self.tournament:
            key = "tournament" if self.tournament else "opening"
            raise ValueError(f"A case has `{key}`, so the suite needs `format: 2`.")
        fixed = from_fixed_start(PlayRequest(self.game, position=self.position)).opening
        return self.model_copy(update={"opening": fixed})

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


class GameFailed(ProgramFault):
    """The referee found faults."""

    def __init__(self, result: Result) -> None:
        self.result = result
        super().__init__(result.explanation())


class Play(Step[Result]):
    """Load a game and referee it, like `rig play`. With `check`, a fail raises GameFailed."""

    name = "play"
    starts_program = True
    can_be_repeated = False

    game: str = PlayRequest.game
    difficulty: str | None = None
    snapshot: File | None = None
    profile: File | None = None
    defines: Mapping[str, int] = {}
    position: str | None = None
    opening: str | None = None
    player: str = PlayRequest.player
    moves: Annotated[Sequence[str], BeforeValidator(split_list)] = ()
    probes: Annotated[Sequence[str], BeforeValidator(split_list)] = ()
    games: int = 1
    seed: int = 0
    strict: bool = False
    careful: bool = False
    check: bool = True

    def run(self, context: Context) -> Outcome[Result]:
        refuse_while_holding(context.state)
        match, out = self._match(context.files), None
        if context.log.disk.takes_evidence:
            with suppress(OSError):
                out = new_folder(context.log.folder.path, "play")
        options = RunOptions(context.options.choice, context.options.blame, require_folder=False)
        result = play(context.bench, match, out, options=options)
        said = f"{result.verdict.upper()}: {result.game}, {result.gist()}"
        link = f"{out.name}/{REPORT}" if out else None
        if result.cause:
            context.log.note("game", said, link=link)
            result.raise_if_cut_short()
        context.viewer.note_load(None)
        view = match.views[0]
        return Outcome(
            Answer.NOT_MET if self.check and result.verdict == "fail" else Answer.MET,
            said,
            result,
            State(match.program, fonts=context.state.fonts),
            kind="game",
            link=link,
            use=BenchUse(presses_in([*view.directions, view.move_key(view.rules.cells[0])])),
            error_type=lambda _: GameFailed(result),
            is_blamed=True,
        )

    def prepare(self, preflight: Preflight, state: State) -> State:
        refuse_while_holding(state)
        return State(self._match(preflight.files).program, fonts=state.fonts)

    def file_arguments(self) -> Sequence[str]:
        has_profile_file = self.profile and is_profile_file(str(self.profile))
        return ("snapshot", "profile") if has_profile_file else ("snapshot",)

    def _match(self, files: Files) -> Match:
        # A worker finds a suite's files by these paths, and has another working directory.
        found = (
            self.with_files(lambda name: str(files.locate(name).absolute()))
            if files.folder
            else self
        )
        snapshot = Path(found.snapshot) if found.snapshot else None
        profile = found.profile and str(found.profile)
        return prepare(_request_of(self, snapshot=snapshot, profile=profile), files)


def _request_of(written: StrictModel, **others: Any) -> PlayRequest:
    """Make a request from a model's fields of the same names, and from `others`."""
    shared = {name: value for name, value in written if name in vars(PlayRequest())}
    return PlayRequest(**shared | others)
