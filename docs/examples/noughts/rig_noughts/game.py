from pathlib import Path

from rig import Game, View
from rig_noughts.view import NoughtsView


class Noughts(Game):
    name = "noughts"
    source = Path(__file__).with_name("noughts.asm")
    default_level = "centre"

    def __init__(self) -> None:
        self.levels = {"centre": "centre"}

    def views(self, profile: str | None) -> list[View]:
        return [NoughtsView()]
