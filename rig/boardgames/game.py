"""A game as the command line knows it, and finding one by name in the entry points `rig.games`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from importlib.metadata import entry_points
from pathlib import Path

from rig.boardgames.rules import Position
from rig.boardgames.sounds import GameSounds
from rig.boardgames.view import View
from rig.errors import UsageError

TWO_PLAYER = "two-player"


class Game(ABC):
    """A game that the rig can referee: its own build, its levels and its views."""

    name: str
    source: Path
    """The main file of the game's own build."""
    levels: Mapping[str, str]
    """The strategy that the program should follow at each `--difficulty` but two-player."""
    default_level: str

    @abstractmethod
    def views(self, profile: str | None) -> Sequence[View]:
        """The views that could fit a build, given `--profile`. Its first screen decides."""

    def defines(self, level: str, profile: str | None) -> Mapping[str, int]:
        """The options with which the game's own build offers this level and fits this profile."""
        return {}

    def sounds(self, symbols: Mapping[str, int]) -> GameSounds | None:
        """The sounds that a build should make, if its symbols show that it is the game's own."""
        return None

    def preset(self, position: Position) -> Mapping[str, bytes]:
        """The bytes to write at the own build's symbols, so that games start from a position."""
        raise UsageError(f"{self.name} cannot start from a preset position.")

    def view_from_json(self, saved: Mapping[str, object]) -> View:
        for view in self.views(None):
            if view.name == saved["name"]:
                return view
        raise UsageError(f"{self.name} has no view named {saved['name']!r}.")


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
