"""`rig tournament`: HexaReversi plays both sides for some rounds, and the referee watches."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rig.bench.bench import Bench
from rig.bench.health import BenchUse
from rig.bench.recording import frame_period_s
from rig.boardgames.hexareversi.game import HexaReversi
from rig.boardgames.hexareversi.menu import (
    LARGEST_NUMBER,
    MenuSettings,
    Tournament,
)
from rig.boardgames.hexareversi.view import HexaView, in_standing
from rig.boardgames.judge import Finding, Judge
from rig.boardgames.referee.loop import Listener
from rig.boardgames.referee.refereeing import choose_view, watch_game
from rig.boardgames.referee.stalls import Suspects
from rig.boardgames.referee.watching import shortest_hold_ms
from rig.boardgames.repeating import is_same_fault, refuse_passing_faults
from rig.boardgames.report.terminal import Audience
from rig.boardgames.request import named_opening, open_build
from rig.boardgames.result import Result
from rig.boardgames.rules import Opening
from rig.boardgames.run import GamesOrder, GamesRun, run_games
from rig.boardgames.view import Flaw, Seats, View
from rig.errors import UsageError
from rig.programs.program import Program
from rig.screen.screen import Screen
from rig.testing.blame import Repeat, clear_bench
from rig.testing.files import Files
from rig.testing.lost_bytes import clear_loader
from rig.testing.run import RunOptions, option_words
from rig.userfiles import choose


@dataclass(frozen=True)
class TournamentRequest:
    """The options of `rig tournament`, as the user wrote them."""

    x: str = "t77"
    y: str = "random"
    rounds: int = 10
    delay_ms: int | None = None
    """None for twice the shortest that the video can follow."""
    seed: int = 0
    snapshot: Path | None = None
    opening: str | None = None

    def arguments(self) -> list[str]:
        named = {"rounds": self.rounds, "delay": self.delay_ms, "snapshot": self.snapshot}
        return [
            "-x",
            self.x,
            "-y",
            self.y,
            *option_words(named | {"opening": self.opening, "seed": self.seed}),
        ]


@dataclass(frozen=True)
class PreparedTournament:
    """A tournament's request that has been checked, with its words resolved."""

    request: TournamentRequest
    seats: Seats
    opening: Opening | None
    """None for the one that the build usually starts from."""
    program: Program


def prepare_tournament(
    request: TournamentRequest, files: Files | None = None
) -> PreparedTournament:
    """Check a request and open its program. Raises UsageError."""
    game = HexaReversi()
    x, y = (game.levels[choose("strategy", name, game.levels)] for name in (request.x, request.y))
    if not 1 <= request.rounds <= LARGEST_NUMBER:
        raise UsageError(f"--rounds must be from 1 to {LARGEST_NUMBER}, not {request.rounds}.")
    if not 0 <= (request.delay_ms or 0) <= LARGEST_NUMBER:
        raise UsageError(f"--delay is in ms, from 0 to {LARGEST_NUMBER}, not {request.delay_ms}.")
    name = request.opening
    opening = None if name is None else named_opening(game, HexaView.rules, name)
    program = open_build(game, request.snapshot, {}, None, files or Files())
    return PreparedTournament(request, (x, y), opening, program)


def tournament(
    bench: Bench | None,
    request: TournamentRequest | PreparedTournament,
    out: Path | None = None,
    audience: Audience | None = None,
    options: RunOptions = RunOptions(),
) -> Result:
    """Referee a tournament, as `play` does a game."""
    prepared = (
        request
        if isinstance(request, PreparedTournament)
        else prepare_tournament(request, options.files(bench))
    )
    asked = prepared.request
    order = GamesOrder(
        job="tournament",
        arguments=asked.arguments(),
        request=asked,
        game=HexaReversi.name,
        seed=asked.seed,
        program=prepared.program,
    )
    return run_games(
        order, lambda run: _watch_all_rounds(run, prepared), bench, out, audience, options
    )


def _watch_all_rounds(run: GamesRun, prepared: PreparedTournament) -> None:
    request = prepared.request
    delay_ms = _delay_ms(run, request.delay_ms)
    # Checking the bench after a fault takes the program away. The rounds that are left then
    # make a new tournament, as far as the Spectrum knows, with a seed of their own.
    while (played := len(run.games)) < request.rounds:
        settings = Tournament(request.rounds - played, delay_ms)
        _watch_rounds(run, prepared, settings, request.seed + played)


def _delay_ms(run: GamesRun, asked_ms: int | None) -> int:
    run.bench.video.prepare(run.audience.progress)
    shortest_ms = shortest_hold_ms(frame_period_s(run.bench.video))
    if asked_ms is None:
        return min(2 * shortest_ms, LARGEST_NUMBER)
    if asked_ms < shortest_ms:
        raise UsageError(
            f"A delay of {asked_ms} ms is too short for this bench's video to follow. "
            f"The shortest that works is --delay {shortest_ms}."
        )
    return asked_ms


def _watch_rounds(
    run: GamesRun, prepared: PreparedTournament, settings: Tournament, seed: int
) -> None:
    """Load the game and watch one tournament of its, for as long as it runs."""
    run.load()
    view = _view_of(run.bench, prepared, settings, seed)
    winners: list[int | None] = []

    def try_again(bench: Bench, finding: Finding) -> Repeat:
        bench.load(prepared.program.snapshot)
        view, again = _view_of(bench, prepared, settings, seed), list[int | None]()
        for _ in range(len(winners) + 1):
            judge = Judge.at_start(view, prepared.seats)
            audit = partial(_audit, again, settings)
            game = watch_game(bench, judge, Listener(), settings.delay_ms, audit, lambda *_: None)
            if any(is_same_fault(finding, each) for each in game.judge.findings):
                return Repeat.SAME
            if not game.can_go_on:
                return Repeat.INCONCLUSIVE
            again.append(view.rules.winner(game.judge.position))
        return Repeat.NOT_AGAIN

    def check_bench(judge: Judge, suspects: Suspects) -> None:
        refuse_passing_faults(judge, suspects, partial(try_again, run.bench, judge.findings[-1]))
        # Once the game plays itself, no key can have spoilt it.
        pressed = {} if judge.moves else dict.fromkeys(suspects.keys, 1)
        run.log.note("check", clear_bench(run.bench, BenchUse(pressed), None))

    def check_loader(finding: Finding) -> str:
        return clear_loader(run.risk, partial(try_again, run.bench.losing_other_bytes(), finding))

    for _ in range(settings.rounds):
        judge = Judge.at_start(view, prepared.seats)
        run.begin_game(judge)
        audit = partial(_audit, winners, settings)
        outcome = watch_game(run.bench, judge, run, settings.delay_ms, audit, check_bench)
        if not (run.check_and_end_game(outcome.seconds, check_loader) and outcome.can_go_on):
            return
        winners.append(view.rules.winner(outcome.judge.position))


def _view_of(bench: Bench, prepared: PreparedTournament, settings: Tournament, seed: int) -> View:
    views = [HexaView(MenuSettings(tournament=settings))]
    return choose_view(bench, views, prepared.program.snapshot).with_opening(prepared.opening, seed)


def _audit(
    winners: Sequence[int | None], settings: Tournament, screen: Screen, judge: Judge
) -> list[Flaw]:
    """Check the tally on a round's results, given the winners of the rounds before it."""
    rules = judge.view.rules
    if not rules.is_over(judge.position):
        return []
    return list(in_standing(screen, [*winners, rules.winner(judge.position)], settings.rounds))
