"""Finds games by name. Ours and other packages' alike are entry points in the group `rig.games`."""

from importlib.metadata import entry_points

from rig.errors import UsageError
from rig.games.game import Game

GROUP = "rig.games"


def game_names() -> list[str]:
    return sorted(entry_points(group=GROUP).names)


def find_game(name: str) -> Game:
    for entry in entry_points(group=GROUP, name=name.strip().lower()):
        try:
            game = entry.load()()
        except (ImportError, AttributeError, TypeError) as error:
            raise UsageError(f"The game {name} ({entry.value}) is broken: {error}") from error
        if not isinstance(game, Game):
            raise UsageError(f"The entry point of {name}, {entry.value}, is not a rig.Game.")
        return game
    raise UsageError(f"There is no game {name!r}. The games are {', '.join(game_names())}.")
