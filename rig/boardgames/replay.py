"""`rig replay`: judge a run's recorded Screens again, with no bench."""

from collections import deque
from pathlib import Path

from rig.boardgames.report.game_folder import GamesFolder
from rig.boardgames.result import GameResult, Result, analysed
from rig.errors import UsageError


def replay(path: Path) -> Result:
    """Judge a run again. Its times, its load and any bench fault are taken as recorded."""
    folder = GamesFolder.open(path)
    recorded, games = folder.result(), []
    for number, game in enumerate(recorded.games, 1):
        [(_, judge)] = deque(folder.game(number).judgements(), maxlen=1)
        if judge.observations < game.observations:
            raise UsageError(
                f"{folder.game(number).screens} holds {judge.observations} of the game's "
                f"{game.observations} observations, so the run cannot be judged again."
            )
        games.append(GameResult.of(judge, game.seconds))
    notes = recorded.notes
    # After a crash the Screens run further than the result does.
    if games != list(map(_as_judged, recorded.games)) and recorded.cause != "crash":
        notes += ("This differs from the recorded result: the judge or the files have changed.",)
    changes = {"games": tuple(games), "notes": notes, "folder": str(folder.path)}
    again = recorded.model_copy(update=changes | {"diagnosis": None})
    return (analysed(again, judge.view) if games else again).concluded(
        recorded.cause, recorded.error
    )


def _as_judged(game: GameResult) -> GameResult:
    """A recorded game without the warnings that came from the whole run."""
    findings = tuple(finding for finding in game.findings if finding.kind != "chance")
    return game.model_copy(update={"findings": findings})
