"""`rig shrink`: search on the bench for the fewest moves that still show a run's finding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, TypeAlias

from rig.bench.bench import Bench
from rig.bench.choice import BenchChoice
from rig.bench.opening import acquire_bench
from rig.boardgames.choices import start_of
from rig.boardgames.judge import Finding, Judge
from rig.boardgames.referee.stalls import Suspects
from rig.boardgames.repeating import PlayedGame, clear_bench_of_game, own_moves, play_moves
from rig.boardgames.report.game_folder import GamesFolder
from rig.boardgames.request import Match, PlayRequest, from_fixed_start, prepare
from rig.boardgames.rules import Move
from rig.boardgames.view import Kind, View
from rig.errors import UsageError
from rig.evidence.folder import RunRecord
from rig.evidence.result import StoredModel
from rig.testing.run import RunOptions, command_line, read_options, same_bench
from rig.testing.shortening import shorten

Moves: TypeAlias = tuple[Move, ...]


class ShrunkGame(StoredModel):
    format: Literal[1] = 1
    verdict: Literal["fail", "pass"]
    """`pass` if the run's own moves no longer show the finding."""
    kind: Kind
    moves: Moves
    """The rig's own."""
    original_moves: Moves
    finding: Finding | None
    tries: int
    command: str
    request: PlayRequest


@dataclass(frozen=True)
class ShrinkTarget:
    """The first finding that failed a run, and what led to it."""

    match: Match
    choice: BenchChoice
    finding: Finding
    moves: Moves


def find_target(path: Path, choice: BenchChoice) -> ShrinkTarget:
    """Read what is to be shrunk from a run. Where `choice` names no bench, the run's is meant."""
    folder = GamesFolder.open(path)
    result, run = folder.result(), folder.run()
    if run.job != "play":
        raise UsageError(f"{path} is a {run.job}, in which the rig made no moves to shrink.")
    if not (found := result.failures() or list(result.findings())):
        raise UsageError(f"{path} has no finding, so there is nothing to shrink.")
    if not (found := [pair for pair in found if pair[1].kind != "sound"]):
        raise UsageError(f"{path} found only sounds that were never made, whatever the moves.")
    request, choice = read_options(PlayRequest, run.request), same_bench(choice, run)
    number, finding = found[0]
    game, (_, judge) = result.games[number - 1], next(folder.game(number).judgements())
    match = _same_program(_one_game(request, number, judge.view), choice, folder, run)
    match = replace(match, start=start_of(judge.view.rules, game) or match.start)
    return ShrinkTarget(match, choice, finding, own_moves(match, game.moves, finding))


def shrink(target: ShrinkTarget, tries: int, on_try: Callable[[Moves, bool], None]) -> ShrunkGame:
    """Play ever fewer of a run's moves, for at most `tries` games, while its finding shows."""
    shown: dict[Moves, Finding] = {}
    made = 0
    with acquire_bench(target.choice) as bench:

        def attempt(script: Moves) -> Moves | None:
            nonlocal made
            made += 1
            played, finding = _try(bench, target, script)
            on_try(played, finding is not None)
            if finding is None:
                return None
            shown[played] = finding
            return played

        cells = target.match.views[0].rules.legal(target.match.start)
        suspects = (*target.finding.cells, *target.finding.expected, *target.moves, *cells)
        best = shorten(target.moves, attempt, [m for m in suspects if m in cells], tries)
    moves = target.moves if best is None else best
    strict = target.finding.severity == "warning"
    request = replace(target.match.request, moves=moves, strict=strict)
    return ShrunkGame(
        verdict="pass" if best is None else "fail",
        kind=target.finding.kind,
        moves=moves,
        original_moves=target.moves,
        finding=shown.get(moves),
        tries=made,
        command=command_line("play", request.arguments(), target.choice),
        request=request,
    )


def _one_game(request: PlayRequest, number: int, view: View) -> PlayRequest:
    """A request for one game with no moves, which opens as the run's game of that number did."""
    alone = replace(request, player="stop", moves=(), games=1)
    if not view.tossed_cells:
        return from_fixed_start(alone)
    [name] = (each.name for each in view.rules.named_openings if each.tossed == view.tossed_cells)
    return replace(alone, opening=name, seed=request.seed + number - 1)


def _same_program(
    request: PlayRequest, choice: BenchChoice, folder: GamesFolder, run: RunRecord
) -> Match:
    """The file that the run named if it is unchanged, and otherwise the run's own copy."""
    files = RunOptions(choice).files(None)
    try:
        if (match := prepare(request, files)).program.sha256 == run.sha256:
            return match
    except UsageError:
        pass
    copy = folder.path / Path(run.snapshot).name
    if request.position is not None:
        raise UsageError(
            f"The program has changed since {folder.path} was run, and a preset position needs "
            "its source. Run it again, and shrink that."
        )
    return prepare(replace(request, snapshot=copy, defines={}), files)


def _try(
    bench: Bench, target: ShrinkTarget, script: Sequence[Move]
) -> tuple[Moves, Finding | None]:
    """Play a script. Returns the moves that were played, up to the finding if it showed."""

    def like_target(judge: Judge) -> Finding | None:
        wanted = (target.finding.kind, target.finding.severity)
        return next((f for f in judge.findings if (f.kind, f.severity) == wanted), None)

    def check_bench(judge: Judge, suspects: Suspects) -> None:
        clear_bench_of_game(bench, PlayedGame(target.match, judge), (), suspects)

    played, judge = play_moves(bench, target.match, script, like_target, check_bench)
    return played, like_target(judge)
