"""What `rig play` is asked to do, and the checks that it passes before the bench is touched."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rig.boardgames.game import TWO_PLAYER, Game, find_game, game_names
from rig.boardgames.referee.probes import PROBES, Probe
from rig.boardgames.rules import EMPTY, PASS, Move, Opening, Position, Rules
from rig.boardgames.sounds import GameSounds
from rig.boardgames.view import Seats, View
from rig.errors import UsageError
from rig.programs.program import Program
from rig.testing.files import Files, ProgramRequest, digests
from rig.testing.run import option_words
from rig.userfiles import choose

PLAYERS = ("random", "nearest", "hunter", "human", "stop")
"""Besides these, each of a game's strategies can play."""
MOST_GAMES = 10_000


@dataclass(frozen=True)
class PlayRequest:
    """The options of `rig play`, as the user wrote them."""

    game: str = "inkwar"
    difficulty: str | None = None
    snapshot: Path | None = None
    profile: str | None = None
    defines: Mapping[str, int] = field(default_factory=dict)
    position: str | None = None
    opening: str | None = None
    player: str = "random"
    moves: tuple[str, ...] = ()
    probes: tuple[str, ...] = ()
    games: int = 1
    seed: int = 0
    strict: bool = False
    careful: bool = False

    def arguments(self) -> list[str]:
        named = {
            "game": None if self.game == PlayRequest.game else self.game,
            "difficulty": self.difficulty,
            "snapshot": self.snapshot,
            "profile": self.profile,
            "position": self.position,
            "opening": self.opening,
            "player": None if self.player == PlayRequest.player else self.player,
            "moves": ",".join(self.moves),
            "probes": ",".join(self.probes),
            "games": None if self.games == 1 else self.games,
            "seed": self.seed,
            "strict": self.strict,
            "careful": self.careful,
        }
        defines = [word for item in self.defines.items() for word in ("-D", "{}={}".format(*item))]
        return [*option_words(named), *defines]


@dataclass(frozen=True)
class Match:
    """A request that has been checked, with its words resolved."""

    request: PlayRequest
    game: Game
    level: str
    seats: Seats
    views: Sequence[View]
    start: Position
    player: str
    moves: tuple[Move, ...]
    probes: tuple[Probe, ...]
    program: Program
    opening: Opening | None = None
    """None for the one that the build usually starts from."""
    files: Mapping[str, str] = field(default_factory=dict)
    """The SHA-256 of its profile's file, if it has one, by that file's name."""
    number: int = 1
    """Which of the run's games is meant."""

    @property
    def sounds(self) -> GameSounds | None:
        """What should be heard, where that is known. Only a probe brings a refusal about."""
        sounds = self.game.sounds(self.program.symbols)
        return sounds and (sounds if "refusals" in self.probes else replace(sounds, refusal=()))

    def set_up(self, view: View) -> View:
        """The view, set to start this game. From any load, it starts the same one."""
        fixed = self.opening is not None and not self.opening.tossed
        # From a fixed start the program counts its seeds from 1, as scripts of moves rely on.
        return view.with_opening(
            self.opening, (1 if fixed else self.request.seed) + self.number - 1
        )


def prepare(request: PlayRequest, files: Files | None = None) -> Match:
    """Check a request and open its program. Raises UsageError."""
    game = find_game(request.game)
    level = choose("level", request.difficulty or game.default_level, [*game.levels, TWO_PLAYER])
    seats: Seats = (None, game.levels.get(level))
    files, profile, paths = files or Files(), request.profile, {}
    if profile and is_profile_file(profile):
        paths[Path(profile).name] = path = files.path(Path(profile))
        profile = str(path)
    views = game.views(profile)
    rules = views[0].rules
    start = rules.start if request.position is None else rules.from_text(request.position)
    strategies = {**game.levels, **{name: name for name in rules.strategies}}
    player = choose("player", request.player, dict.fromkeys([*PLAYERS, *strategies]))
    moves = tuple(map(rules.parse_move, request.moves))
    opening = _opening(game, rules, request)
    _check_script(rules, opening, start, moves, alone=level == TWO_PLAYER)
    wanted = [choose("probe", probe, PROBES) for probe in request.probes]
    if not 1 <= request.games <= MOST_GAMES:
        raise UsageError(f"--games must be from 1 to {MOST_GAMES}, not {request.games}.")
    own = {} if request.snapshot else game.defines(level, profile)
    patches = None if request.position is None else game.preset(start)
    program = open_build(game, request.snapshot, {**own, **request.defines}, patches, files)
    player = player if player in PLAYERS else strategies[player]
    probes = tuple(probe for probe in PROBES if probe in wanted)
    return Match(
        request,
        game,
        level,
        seats,
        views,
        start,
        player,
        moves,
        probes,
        program,
        opening,
        digests(paths),
    )


def named_opening(game: Game, rules: Rules, name: str) -> Opening:
    if not (openings := {opening.name: opening for opening in rules.named_openings}):
        raise UsageError(f"{game.name} has only one opening. Leave --opening out.")
    return openings[choose("opening", name, openings)]


def from_fixed_start(request: PlayRequest) -> PlayRequest:
    """The request as it was meant before games had a choice of openings."""
    if request.position is not None or request.game.strip().lower() not in game_names():
        return request
    fixed = _fixed_opening(find_game(request.game).views(None)[0].rules)
    return replace(request, opening=fixed.name) if fixed else request


def _opening(game: Game, rules: Rules, request: PlayRequest) -> Opening | None:
    if request.opening is None:
        # Moves and presets are written for a start that is known beforehand.
        return _fixed_opening(rules) if request.moves or request.position is not None else None
    if request.position is not None:
        raise UsageError("--position and --opening both say how a game starts. Give only one.")
    return named_opening(game, rules, request.opening)


def _fixed_opening(rules: Rules) -> Opening | None:
    return next((opening for opening in rules.named_openings if not opening.tossed), None)


def is_profile_file(profile: str) -> bool:
    return Path(profile).name != profile or Path(profile).suffix.lower() in (".yaml", ".yml")


def split_list(items: str | Sequence[str] | None) -> tuple[str, ...]:
    """Reads `a1,c4`, `a1 c4`, or a list."""
    text = items if isinstance(items, str) else " ".join(items or ())
    return tuple(text.replace(",", " ").split())


def _check_script(
    rules: Rules, opening: Opening | None, position: Position, moves: Sequence[Move], alone: bool
) -> None:
    """Refuse scripted moves that are illegal whatever the program replies."""
    counts = Counter(move for move in moves if move != PASS)
    if twice := [move for move, count in counts.items() if count > 1]:
        raise UsageError(f"--moves names {twice[0]} twice, but a cell can be taken only once.")
    tossed = opening.tossed if opening else ()
    held = tossed or [
        c for c, owner in zip(rules.cells, position.cells, strict=True) if owner != EMPTY
    ]
    if taken := [move for move in counts if move in held]:
        raise UsageError(f"--moves names {taken[0]}, which is taken before the game begins.")
    if tossed:
        return
    for number, move in enumerate(moves if alone else moves[:1], 1):
        if move not in (legal := rules.legal(position)):
            instead = f"Legal: {', '.join(legal)}." if 0 < len(legal) <= 12 else ""
            raise UsageError(f"--moves cannot play {move} as move {number}. {instead}".strip())
        position = rules.after(position, move)


def open_build(
    game: Game,
    path: Path | None,
    defines: Mapping[str, int],
    patches: Mapping[str, bytes] | None,
    files: Files,
) -> Program:
    """Open a snapshot, a source, or else the game's own build."""
    own_source = game.source if path is None else None
    return files.program(ProgramRequest(path or game.name, defines, patches, False, own_source))
