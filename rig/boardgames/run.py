"""A run of games, as a client of the evidence log that every kind of run has."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rig.bench.bench import Bench, Sighting
from rig.boardgames.judge import Event, Finding, Judge, Observation
from rig.boardgames.referee.loop import Listener
from rig.boardgames.report.game_evidence import GameEvidence
from rig.boardgames.report.game_folder import GamesFolder
from rig.boardgames.report.page import write_games_report
from rig.boardgames.report.terminal import Audience
from rig.boardgames.result import GameResult, Result, analysed, game_line, pairing
from rig.boardgames.sound_check import GameSoundCheck
from rig.boardgames.sounds import GameSounds
from rig.boardgames.view import View
from rig.errors import BenchFault
from rig.evidence.log import EvidenceLog
from rig.loading.footprint import Risk
from rig.programs.program import Program
from rig.testing.run import Run, RunOptions, command_line
from rig.testing.session import Session
from rig.wording import count


@dataclass(frozen=True)
class GamesOrder:
    """What is to be run."""

    job: str
    """The command, such as `play`."""
    arguments: Sequence[str]
    """The options that repeat it, the bench's aside."""
    request: object
    """A dataclass that says all that was asked for."""
    game: str
    seed: int
    program: Program
    strict: bool = False
    sounds: GameSounds | None = None


class GamesRun(Listener):
    """A run in progress. It is the referee's Listener between `begin_game` and `end_game`."""

    def __init__(
        self, bench: Bench, log: EvidenceLog[Result], order: GamesOrder, audience: Audience
    ) -> None:
        self.bench = bench
        self.log = log
        self.audience = audience
        self.games: tuple[GameResult, ...] = ()
        """Those that have ended."""
        self.risk = Risk.NONE
        """What the bytes that its loads lose could do."""
        self._is_loader_cleared = False
        self._strict = order.strict
        self._program = order.program
        self._sound_check = GameSoundCheck(bench, log, order.sounds)
        self._playing: tuple[GameEvidence, Judge] | None = None
        self._times_s: list[float] = []
        self._view: View | None = None
        self._unseen_plies = 0

    def load(self) -> None:
        report = self.bench.load(self._program.snapshot, self.audience.progress)
        self.risk = report.risk
        self.log.loaded(self._program, report)
        self.audience.loaded(self._program.name, self.bench.name, report)

    def note(self, text: str) -> None:
        """Tell the user something, in the log and with the result."""
        self.log.note("game", text)
        self.log.add_note(text)

    def begin_game(self, judge: Judge) -> None:
        """Begin the next game. One that has not ended is forgotten, and this takes its place."""
        number, log = len(self.games) + 1, self.log
        folder = GamesFolder(log.folder.path).game(number)
        self._playing = GameEvidence(folder, log.result.game, judge, log.disk, log.pictures), judge
        self._times_s, self._view = [], judge.view
        self._sound_check.begin_game()
        log.update(profile=judge.view.name, games=(*self.games, self._so_far(judge)))
        log.note("game", f"Game {number}: {pairing(judge.view.rules, judge.seats)}.")
        self.audience.game_began(number, judge)

    def sighted(self, sighting: Sighting) -> None:
        self.log.sighted(sighting)
        if self._playing:
            self._playing[0].sighted(sighting)

    def judged(self, observation: Observation, judge: Judge, sighting: Sighting | None) -> None:
        if self._playing is None:
            raise RuntimeError("An observation came outside a game.")
        evidence, before = self._playing
        evidence.judged(observation, judge, sighting)
        self.log.flush_journal()
        self._playing = evidence, judge
        self._times_s.append(observation.time_s)
        self._unseen_plies += observation.event is Event.MOVE and observation.screen is None
        self._sound_check.follow(observation, before, judge)
        if judge.findings != before.findings:
            self.log.update(games=(*self.games, self._so_far(judge)))
        has_moved = (judge.start, judge.moves) != (before.start, before.moves)
        if has_moved or judge.findings != before.findings:
            self.audience.game_moved_on(judge)

    def check_and_end_game(
        self, seconds: float, clear_loader: Callable[[Finding], str] | None
    ) -> bool:
        """Make a game's last checks, and end it. Returns False if they ended the program."""
        missed_sounds = self._judge_sounds()
        reloaded = clear_loader is not None and self._clear_loader(clear_loader)
        self.end_game(seconds)
        return not (missed_sounds or reloaded)

    def end_game(self, seconds: float | None = None) -> None:
        """End the game, if there is one. Its length is by default that of its observations."""
        if self._playing:
            game, self._playing = self._so_far(self._playing[1], seconds), None
            self.games += (game,)
            self.log.update(games=self.games)
            self.log.note("game", f"Game {len(self.games)}: {game_line(game)}.")
            self.audience.game_ended(len(self.games), game)

    def finish(self) -> None:
        """End the game, if there is one, and add what only all the games can show."""
        self.end_game()
        self.log.update(sound=self._sound_check.summary())
        if self._view:
            self.log.update(unchecked=tuple(self._unchecked()))
            whole = analysed(self.log.result, self._view)
            self.log.update(games=whole.games, chances=whole.chances, diagnosis=whole.diagnosis)

    def _judge_sounds(self) -> bool:
        """Add the sounds that a game did not make to its findings, and say if there were any."""
        assert self._playing is not None
        flaws = self._sound_check.end_game(self._playing[1])
        for flaw in flaws:
            self._record(Observation(Event.FLAW, self._times_s[-1], flaw=flaw))
        return bool(flaws)

    def _clear_loader(self, clear: Callable[[Finding], str]) -> bool:
        """Clear the loader of the run's first failure. Returns whether that took a new load."""
        assert self._playing is not None
        failures = [f for f in self._playing[1].findings if self._strict or f.severity == "error"]
        if not failures or self.risk is Risk.NONE or self._is_loader_cleared:
            return False
        try:
            self.log.note("check", clear(failures[0]))
        except BenchFault:
            self._record(Observation(Event.BENCH_FAULT, self._times_s[-1]))
            raise
        self._is_loader_cleared = True
        return True

    def _record(self, observation: Observation) -> None:
        assert self._playing is not None
        self.judged(observation, self._playing[1].record(observation), None)

    def _unchecked(self) -> Iterator[str]:
        """What a pass of this run does not show, since the video could not."""
        if self._unseen_plies:
            plies = count(self._unseen_plies, "move")
            yield f"the picture after {plies}, which only the next picture showed to be right"
        if self.bench.video.noisy:
            yield "faint faults, and how long a screen stood half drawn, as the video is noisy"
        if skipped := self._sound_check.skipped:
            yield f"{count(skipped, 'sound')} that could not be matched with a move"

    def _so_far(self, judge: Judge, seconds: float | None = None) -> GameResult:
        watched_s = self._times_s[-1] - self._times_s[0] if self._times_s else 0.0
        return GameResult.of(judge, watched_s if seconds is None else seconds)


def run_games(
    order: GamesOrder,
    work: Callable[[GamesRun], None],
    bench: Bench | None,
    out: Path | None,
    audience: Audience | None,
    options: RunOptions,
) -> Result:
    """Do the work on a bench, and keep a run folder. Whatever goes wrong is in the Result."""
    result = Result(
        bench=options.bench_name(bench),
        seed=order.seed,
        game=order.game,
        strict=order.strict,
        command=command_line(order.job, order.arguments, options.choice),
    )
    run = Run(
        order.job,
        order.request,
        result,
        out,
        options,
        folder_name=order.game,
        report=write_games_report,
    )
    run.log.keep_program(order.program)

    def on_bench(session: Session) -> None:
        games = GamesRun(session.bench, run.log, order, audience or Audience())
        try:
            work(games)
        finally:
            games.finish()

    return run.perform(on_bench, bench)
