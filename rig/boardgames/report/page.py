"""report.html: one page that steps through a run's games."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from rig.boardgames.checks import differences
from rig.boardgames.judge import Finding, Judge, Observation
from rig.boardgames.report.game_evidence import JUDGED_CLIP_FRAME
from rig.boardgames.report.game_folder import GameFolder, GamesFolder
from rig.boardgames.result import WIN_RATE_HEADING, Result, game_line, pairing, rules_of
from rig.boardgames.rules import Position, Rules
from rig.evidence.folder import LogEvent, RunFolder, RunRecord
from rig.evidence.html import data_url, write_report

_GAMES_WITH_PICTURES = 10
"""How many games have their pictures embedded. More would make the page too big to open."""


def write_games_report(
    run_folder: RunFolder, result: Result, run: RunRecord, events: Sequence[LogEvent]
) -> None:
    folder = GamesFolder(run_folder.path)
    rules = rules_of(result)
    games = dict(enumerate(result.games, 1))
    failing = {number for number, _ in result.failures()}
    embedded = sorted(games, key=lambda number: number not in failing)[:_GAMES_WITH_PICTURES]
    write_report(
        folder,
        result,
        run,
        events,
        "games.html",
        "rig.boardgames.report",
        game_line=game_line,
        pairing=pairing,
        win_rate_heading=WIN_RATE_HEADING,
        rules=rules,
        board=_board(rules),
        first_game=embedded[0] if embedded else None,
        steps=(
            list(game_steps(folder.game(number), game.findings, number in embedded))
            for number, game in games.items()
        ),
        stones=[_stones(folder, number) for number in games] if result.tournament else None,
    )


def _board(rules: Rules) -> dict[str, object]:
    return {
        "rows": rules.rows,
        "sides": [{"name": side.name, "colour": str(side.colour)} for side in rules.sides],
    }


def _stones(folder: GamesFolder, number: int) -> list[tuple[int, int]]:
    """Each side's count at the start, and after each ply."""
    judges = (judge for _, judge in folder.game(number).judgements())
    return list({len(judge.moves): judge.position.score for judge in judges}.values())


PageStep = dict[str, object]


def game_steps(
    folder: GameFolder, findings: tuple[Finding, ...], embed: bool
) -> Iterator[PageStep]:
    """The page's steps: the first position, each ply, and each other finding."""
    before: Judge | None = None
    stepped_ply = -1
    for observation, judge in folder.judgements():
        if observation is not None and before is not None:
            found = {n: f for n, f in enumerate(findings) if f.observation == before.observations}
            ply = len(judge.moves)
            new_ply = (
                ply > stepped_ply and folder.ply(ply).exists() and _shows_board(judge, observation)
            )
            if found or new_ply:
                stepped_ply = ply if new_ply else stepped_ply
                frames = folder.frames(before.observations)
                picture = frames / JUDGED_CLIP_FRAME if frames.exists() else folder.ply(ply)
                clip = sorted(frames.glob("clip-*.jpg")) if found else []
                yield {
                    **_boards(observation, before, judge, tuple(found.values())),
                    "findings": list(found),
                    "picture": _source(picture, folder, embed),
                    "read": _source(folder.as_read(picture), folder, embed),
                    "clip": [_source(path, folder, embed) for path in clip],
                }
        before = judge


def _shows_board(judge: Judge, observation: Observation) -> bool:
    return bool(judge.moves or (observation.screen and judge.view.read(observation.screen).cells))


def _boards(
    observation: Observation, before: Judge, after: Judge, found: tuple[Finding, ...]
) -> PageStep:
    view, rules = after.view, after.view.rules
    move = after.moves[-1] if len(after.moves) > len(before.moves) else None
    expected = after.position
    # Beside an error, a warning's cells would only distract.
    worst = [finding for finding in found if finding.severity == "error"] or found
    marked = {cell for finding in worst for cell in finding.cells}
    for finding in found:
        if finding.kind == "wrong-move":
            expected = rules.after(before.position, finding.expected[0])
            marked |= _changed(rules.cells, expected, after.position)
    if observation.screen and (reading := view.read(observation.screen)).cells and found:
        marked |= differences(rules, after.position, reading).keys()
    step: PageStep = {
        "ply": len(after.moves),
        "move": move,
        "side": before.position.turn,
        "seconds": round(observation.time_s, 2),
        "expected": expected.cells,
        "score": after.position.score,
        "marked": sorted(marked),
        "text": str(observation.screen) if found and observation.screen else "",
    }
    if move and (level := before.seats[before.position.turn]):
        strategy = rules.strategies[level]
        scores = strategy.scores(before.position)
        step["choice"] = {
            "level": level,
            "board": before.position.cells,
            "scores": {cell: round(float(score), 2) for cell, score in scores.items()},
            "allowed": sorted(strategy.allowed(before.position)),
        }
    return step


def _changed(names: tuple[str, ...], one: Position, other: Position) -> set[str]:
    return {n for n, a, b in zip(names, one.cells, other.cells, strict=True) if a != b}


def _source(picture: Path, folder: GameFolder, embed: bool) -> str:
    """A picture's URL: the picture itself, or a link to its file. Empty if there is no file."""
    if not picture.exists():
        return ""
    if embed:
        return data_url(picture)
    return picture.relative_to(folder.path.parent).as_posix()
