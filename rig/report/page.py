"""report.html: one page that steps through a run's games."""

from rig.games.rules import Rules
from rig.report import words
from rig.report.folder import RunFolder
from rig.report.html import write_page
from rig.report.result import Result
from rig.report.steps import game_steps

_GAMES_WITH_PICTURES = 10
"""More would make a page too big to open. The other games link to the pictures beside it."""


def write_report(folder: RunFolder, result: Result) -> None:
    rules = words.rules_of(result)
    games = dict(enumerate(result.games, 1))
    failing = {number for number, _ in result.failures()}
    embedded = sorted(games, key=lambda number: number not in failing)[:_GAMES_WITH_PICTURES]
    write_page(
        folder.report,
        "report.html",
        result=result,
        run=folder.run(),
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


def _stones(folder: RunFolder, number: int) -> list[tuple[int, int]]:
    """Each side's count at the start, and after each ply."""
    judges = (judge for _, judge in folder.game(number).judgements())
    return list({len(judge.moves): judge.position.score for judge in judges}.values())
