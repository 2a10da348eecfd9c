"""`rig play`: load a game, and referee it over one game or many."""

import random
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from rig.bench.bench import Bench
from rig.boardgames.hunter import Hunter
from rig.boardgames.judge import Judge
from rig.boardgames.referee import players
from rig.boardgames.referee.open_loop import KeysRanAhead, LearnedTiming, OpenLoop
from rig.boardgames.referee.players import Player, ScriptedPlayer
from rig.boardgames.referee.refereeing import referee_game
from rig.boardgames.referee.stalls import Suspects
from rig.boardgames.repeating import (
    PlayedGame,
    clear_bench_of_game,
    clear_loader_of_game,
    play_again,
    view_of_title,
)
from rig.boardgames.report.terminal import Audience
from rig.boardgames.request import Match, PlayRequest, prepare
from rig.boardgames.result import Result
from rig.boardgames.run import GamesOrder, GamesRun, run_games
from rig.boardgames.view import View
from rig.errors import UsageError
from rig.testing.run import RunOptions

_MOST_RESTARTS = 3
"""After the open loop has forced this many restarts, the run uses only the closed loop."""


def play(
    bench: Bench | None,
    request: PlayRequest | Match,
    out: Path | None = None,
    audience: Audience | None = None,
    human: Player | None = None,
    options: RunOptions = RunOptions(),
) -> Result:
    """Load a game and referee it, on the bench or else the one that the options choose.

    A mistake in the request is raised before the bench is touched; the rest is in the Result.
    """
    match = request if isinstance(request, Match) else prepare(request, options.files(bench))
    if match.player == "human" and human is None:
        raise UsageError("The player `human` needs a terminal: use `rig play`.")
    asked = match.request
    order = GamesOrder(
        job="play",
        arguments=asked.arguments(),
        request={**vars(asked), "files": match.files},
        game=match.game.name,
        seed=asked.seed,
        program=match.program,
        strict=asked.strict,
        sounds=match.sounds,
    )
    work = partial(_play_games, match=match, human=human, blaming=options.blame)
    return run_games(order, work, bench, out, audience, options)


def _play_games(run: GamesRun, match: Match, human: Player | None, blaming: bool) -> None:
    games = _Games(run, match, human, blaming)
    for number in range(1, match.request.games + 1):
        judge = games.play(replace(match, number=number))
        if match.player == "human" and not judge.view.rules.is_over(judge.position):
            return


class _Games:
    """Plays the games of a run in turn, and keeps what one hands on to the next."""

    def __init__(self, run: GamesRun, match: Match, human: Player | None, blaming: bool) -> None:
        self._run = run
        self._human = human
        self._blaming = blaming
        self._view: View | None = None
        """None while the program has to be loaded."""
        self._earlier: list[PlayedGame] = []
        """The games since the load."""
        self._hunter: Hunter | None = None
        self._timing = LearnedTiming()
        careful = match.request.careful or match.player == "human"
        self._restarts_left = 0 if careful else _MOST_RESTARTS

    def play(self, game: Match) -> Judge:
        try:
            return self._attempt(game, use_open_loop=self._restarts_left > 0)
        except KeysRanAhead as why:
            self._run.note(f"Game {game.number} was begun again, confirming every key: {why}.")
            self._view, self._timing = None, LearnedTiming()
            self._restarts_left -= 1
            return self._attempt(game, use_open_loop=False)

    def _attempt(self, game: Match, use_open_loop: bool) -> Judge:
        run = self._run
        if self._view is None:
            run.load()
            self._view = view_of_title(run.bench, game)
            # A game that is begun again may have a fault that only those before it bring out.
            play_again(run.bench, self._view, self._earlier)
        judge = Judge.at_start(game.set_up(self._view), game.seats, game.start)
        if game.player == "hunter" and self._hunter is None and (level := game.seats[1]):
            self._hunter = Hunter(self._view.rules, level)
        # But for the hunter's, a game's moves depend on the seed and its number alone.
        chance = random.Random(f"{game.request.seed}/{game.number}")
        player = players.consistent(_player(game.player, chance, self._human, self._hunter), chance)
        script = ScriptedPlayer(game.moves, player)
        # The hunter learns from each position that it is shown, so it is shown no foreseen one.
        foresight = None if self._hunter else player
        open_loop = OpenLoop(self._timing, foresight, len(game.moves)) if use_open_loop else None
        check_bench = partial(self._check_bench, game)
        run.begin_game(judge)
        outcome = referee_game(
            run.bench, judge, script, run, game.probes, check_bench, game.request.strict, open_loop
        )
        played = PlayedGame(game, outcome.judge)
        clear_loader = partial(clear_loader_of_game, run.bench, run.risk, played, self._earlier)
        is_running = run.check_and_end_game(
            outcome.seconds, clear_loader if self._blaming else None
        )
        script.check_all_played(outcome.judge)
        self._timing = open_loop.timing if open_loop else LearnedTiming()
        self._earlier.append(played)
        if not (outcome.can_go_on and is_running):
            self._view, self._earlier = None, []
        return outcome.judge

    def _check_bench(self, game: Match, judge: Judge, suspects: Suspects) -> None:
        log = self._run.log
        log.note("failure", "\n".join(finding.message for finding in judge.findings))
        if self._blaming:
            played = PlayedGame(game, judge)
            log.note("check", clear_bench_of_game(self._run.bench, played, self._earlier, suspects))
        else:
            suspects.refuse_dropout()


def _player(
    name: str, chance: random.Random, human: Player | None, hunter: Hunter | None
) -> Player:
    makers: dict[str, Callable[[random.Random], Player]] = {
        "random": players.at_random,
        "nearest": players.nearest,
        "hunter": lambda _: (
            players.hunting(hunter, chance) if hunter else players.at_random(chance)
        ),
        "stop": lambda _: players.leaving,
        "human": lambda _: human or players.leaving,
    }
    return makers[name](chance) if name in makers else players.by_strategy(name, chance)
