"""The result of a run that refereed games: its findings, its statistics, and their wording."""

import math
from collections.abc import Iterator, Sequence
from statistics import NormalDist
from typing import Self

from pydantic import computed_field

from rig.boardgames.chances import Departure, trials
from rig.boardgames.choices import choices_of
from rig.boardgames.diagnosis.diagnose import Diagnosis, diagnose
from rig.boardgames.game import find_game
from rig.boardgames.judge import Finding, Judge
from rig.boardgames.rules import Rules
from rig.boardgames.view import Seats, View
from rig.evidence.result import Cause, RunResult, StoredModel
from rig.wording import count

_FINDINGS_IN_A_FAILURE = 10
_NO_DIAGNOSIS = "No simple rule explains the computer's wrong moves."

CONFIDENCE = 0.95


class GameResult(StoredModel):
    """One game of a run: its moves, its outcome and what the referee found."""

    start: str | None = None
    """The first position, as `--position` takes it. None if the opening was never read."""
    moves: tuple[str, ...]
    score: tuple[int, int]
    seconds: float
    findings: tuple[Finding, ...]
    seats: Seats
    finished: bool
    """Whether the game was played to its end."""
    winner: int | None
    """0 for the side that starts, 1 for the other. None for a draw or an unfinished game."""
    observations: int
    """How many observations were judged. Each is a line of the game's screens.jsonl."""

    @classmethod
    def of(cls, judge: Judge, seconds: float) -> Self:
        rules, position = judge.view.rules, judge.position
        finished = rules.is_over(position)
        return cls(
            start=rules.to_text(judge.start) if judge.start else None,
            moves=judge.moves,
            score=position.score,
            seconds=round(seconds, 2),
            findings=judge.findings,
            seats=judge.seats,
            finished=finished,
            winner=rules.winner(position) if finished else None,
            observations=judge.observations,
        )


class Tally(StoredModel):
    """A tournament's table. Each pair is X's, then Y's."""

    strategies: Seats
    wins: tuple[int, int]
    draws: int
    stones: tuple[int, int]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def win_rates(self) -> list[float]:
        """Each side's wins, as a share of the rounds that were finished."""
        return [round(wins / max(self._rounds, 1), 4) for wins in self.wins]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def win_rate_intervals(self) -> list[list[float]]:
        return [[round(end, 4) for end in wilson_interval(w, self._rounds)] for w in self.wins]

    @property
    def _rounds(self) -> int:
        return sum(self.wins) + self.draws

    def win_rate_words(self, side: int) -> str:
        low, high = self.win_rate_intervals[side]
        return f"{self.win_rates[side]:.0%} ({low:.0%} to {high:.0%})"

    @classmethod
    def of(cls, games: Sequence[GameResult]) -> Self:
        winners = [game.winner for game in games if game.finished]
        first, second = (sum(g.score[side] for g in games if g.finished) for side in (0, 1))
        return cls(
            strategies=games[0].seats,
            wins=(winners.count(0), winners.count(1)),
            draws=winners.count(None),
            stones=(first, second),
        )


WIN_RATE_HEADING = f"Win rate ({CONFIDENCE:.0%} interval)"


class ChanceTest(StoredModel):
    """Whether one side's random choices, or the opening's tosses, follow their stated chances."""

    subject: str
    choices: int
    """How many choices were tested."""
    departs: bool
    """Whether they departed from those chances. If so, the game that proved it has a warning."""

    def line(self) -> str:
        outcome = "a departure" if self.departs else "no departure"
        return (
            f"{self.subject}: {outcome} from the stated chances in {count(self.choices, 'choice')}."
        )


class Result(RunResult):
    """What `rig play` and `rig tournament` found."""

    seed: int
    game: str
    strict: bool = False
    profile: str | None = None
    """The name of the view that fitted the title screen."""
    games: tuple[GameResult, ...] = ()
    sound: str | None = None
    """Which of the game's sounds were heard, or why none was checked."""
    unchecked: tuple[str, ...] = ()
    """What the bench could not check in these games."""
    tournament: Tally | None = None
    chances: tuple[ChanceTest, ...] | None = None
    """The tests of the random choices. Only a tournament has them."""
    diagnosis: Diagnosis | None = None
    """None if no move was wrong, or if no simple rule explains the moves."""

    def findings(self) -> Iterator[tuple[int, Finding]]:
        """Every finding, with the number of its game, counted from 1."""
        for number, game in enumerate(self.games, 1):
            for finding in game.findings:
                yield number, finding

    def failures(self) -> list[tuple[int, Finding]]:
        """The findings that fail the run."""
        return [(n, f) for n, f in self.findings() if self.strict or f.severity == "error"]

    def findings_to_tell(self) -> list[tuple[int, Finding]]:
        """The findings in a report's order: errors, warnings, and last the wrong tie-breaks."""
        return sorted(self.findings(), key=lambda pair: (pair[1].is_tie_break, pair[1].severity))

    @property
    def has_wrong_moves(self) -> bool:
        return any(finding.kind == "wrong-move" for _, finding in self.findings())

    @property
    def is_tournament(self) -> bool:
        return bool(self.games) and None not in self.games[0].seats

    def diagnosis_line(self) -> str | None:
        """What explains the wrong moves, or that nothing does. None if there were none."""
        if not self.has_wrong_moves:
            return None
        return self.diagnosis.summary if self.diagnosis else _NO_DIAGNOSIS

    @property
    def has_failed(self) -> bool:
        return bool(self.failures())

    def concluded(self, cause: Cause | None = None, error: str | None = None) -> Self:
        tally = Tally.of(self.games) if self.is_tournament else None
        return super().concluded(cause, error).model_copy(update={"tournament": tally})

    def headline(self) -> str:
        """One sentence to follow the verdict."""
        return f"{count(len(self.games), 'game')} on {self.where()}: {self._checked()}"

    def unchecked_line(self) -> str:
        return f"Not checked: {'; '.join(self.unchecked)}." if self.unchecked else ""

    def gist(self) -> str:
        if failures := self._failures_to_tell():
            more = f" (and {len(failures) - 1:,} more)" if len(failures) > 1 else ""
            lead = f"{self.diagnosis.summary} " if self.diagnosis else ""
            return lead + self.finding_line(*failures[0]) + more
        return super().gist() or self._checked()

    def finding_line(self, number: int, finding: Finding) -> str:
        game = f"game {number}, " if len(self.games) > 1 else ""
        return f"{finding.severity} {finding.kind}, {game}ply {finding.ply}: {finding.message}"

    def _checked(self) -> str:
        moves = count(sum(len(game.moves) for game in self.games), "move")
        return f"{moves} checked, {severities([finding for _, finding in self.findings()])}."

    def _failures_to_tell(self) -> list[tuple[int, Finding]]:
        return sorted(self.failures(), key=lambda pair: pair[1].is_tie_break)

    def _failure_lines(self) -> list[str]:
        failures, lead = self._failures_to_tell(), self.diagnosis_line()
        lines = [self.finding_line(*failure) for failure in failures[:_FINDINGS_IN_A_FAILURE]]
        more = len(failures) - len(lines)
        if more:
            lines.append(f"... and {more:,} more.")
        return [lead, *lines] if lead else lines

    def _optional_keys(self) -> tuple[str, ...]:
        keys = ("tournament", "chances", "sound")
        return keys if self.has_wrong_moves else (*keys, "diagnosis")


def rules_of(result: Result) -> Rules:
    """The rules that give the board's shape and the sides' names, which no variant changes."""
    return find_game(result.game).views(None)[0].rules


def pairing(rules: Rules, seats: Seats) -> str:
    players = zip(rules.sides, seats, strict=True)
    return " against ".join(f"{side.name} ({seat or 'the rig'})" for side, seat in players)


def severities(findings: Sequence[Finding]) -> str:
    errors = sum(finding.severity == "error" for finding in findings)
    counts = ((errors, "error"), (len(findings) - errors, "warning"))
    return " and ".join(count(*pair) for pair in counts if pair[0]) or "no findings"


def game_line(game: GameResult) -> str:
    left = "" if game.finished else " (unfinished)"
    return (
        f"{game.score[0]}-{game.score[1]} after {count(len(game.moves), 'move')}{left} "
        f"in {game.seconds:.1f} s, {severities(game.findings)}"
    )


def wilson_interval(wins: int, games: int) -> tuple[float, float]:
    """The confidence interval of a win rate. With no games, it runs from 0 to 1."""
    z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
    middle = (wins + z**2 / 2) / (games + z**2)
    reach = z * math.sqrt(wins * (games - wins) / max(games, 1) + z**2 / 4) / (games + z**2)
    return max(0.0, middle - reach), min(1.0, middle + reach)


def analysed(result: Result, view: View) -> Result:
    """Add the diagnosis and the tests of chance to a result. Its games were played in `view`."""
    games, changes = list(result.games), dict[str, object]()
    if result.has_wrong_moves:
        choices = [choice for game in games for choice in choices_of(view.rules, game)]
        changes["diagnosis"] = diagnose(view.rules, choices)
    if result.is_tournament:
        tests = []
        for trial in trials(view.rules, view.tossed_cells, games):
            departs = trial.departure is not None
            tests.append(ChanceTest(subject=trial.subject, choices=trial.choices, departs=departs))
            if departure := trial.departure:
                games[departure.game - 1] = _warned(games[departure.game - 1], departure)
        changes |= {"chances": tuple(tests), "games": tuple(games)}
    return result.model_copy(update=changes)


def _warned(game: GameResult, departure: Departure) -> GameResult:
    last = game.observations - 1
    warning = Finding("chance", "warning", len(game.moves), departure.message, observation=last)
    return game.model_copy(update={"findings": (*game.findings, warning)})
