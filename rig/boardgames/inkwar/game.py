"""Ink War as the command line knows it, and which profiles a run may choose from."""

import os
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from types import MappingProxyType

from pydantic import ValidationError

from rig.boardgames.game import Game
from rig.boardgames.inkwar.profile import Profile
from rig.boardgames.inkwar.terrain import Variant
from rig.boardgames.inkwar.view import InkWarView
from rig.boardgames.rules import EMPTY, OWNERS, Position
from rig.boardgames.sounds import A3, C4, C5, G4, G5, GameSounds, beep
from rig.boardgames.view import View
from rig.errors import UsageError
from rig.sources import ASM
from rig.userfiles import choose, read_yaml

_FOLDER = Path(__file__).with_name("profiles")
_BASES = {"course": None, "course-early": "course", "own": "course", "own-five-levels": "own"}
"""Each built-in profile, and the one that its file lists the differences from."""
_DEFINES: Mapping[Variant, tuple[str, int]] = {
    "diagonals": ("DIAGONALS", 1),
    "high-corners": ("HIGH_CORNERS", 1),
    "centre": ("CENTRE", 1),
    "five-levels": ("FIVE_LEVELS", 1),
    "no-level": ("SHOW_LEVEL", 0),
}
_LEVELS = ("easy", "medium", "defensive", "hard", "expert")
_SOUNDS = GameSounds(
    claims=((beep(C5, 5), beep(G5, 12)), (beep(G4, 5), beep(C4, 12))), refusal=(beep(A3, 2),)
)


class InkWar(Game):
    name = "inkwar"
    source = ASM / "inkwar" / "main.asm"
    levels = MappingProxyType({level: level for level in _LEVELS})
    default_level = "hard"

    def views(self, profile: str | None) -> Sequence[View]:
        names, changes = _resolve(profile)
        label = "" if changes == Profile() else f" with {Path(profile or '').name}"
        keeps_layout = changes.model_fields_set <= {"format", "variants"}
        try:
            return [
                InkWarView(
                    name + label, base.overridden_by(changes), is_own=base.exact and keeps_layout
                )
                for name, base in zip(names, map(_built_in, names), strict=True)
            ]
        except ValidationError as error:
            reason = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise UsageError(f"{profile}: {reason}") from None

    def defines(self, level: str, profile: str | None) -> Mapping[str, int]:
        names, changes = _resolve(profile)
        variants = {*changes.variants, *_built_in(names[0]).variants}
        if level in ("defensive", "expert"):
            variants.add("five-levels")
        return dict(_DEFINES[variant] for variant in sorted(variants))

    def sounds(self, symbols: Mapping[str, int]) -> GameSounds | None:
        is_own_build = {"claim_sound", "busy_beep"} <= symbols.keys()
        return _SOUNDS if is_own_build and not symbols.get("fast") else None

    def preset(self, position: Position) -> Mapping[str, bytes]:
        if position.turn or EMPTY not in position.cells:
            raise UsageError("In a preset of Ink War, red (1) must have a move to make.")
        return {"preset_board": bytes(map((EMPTY + OWNERS).index, position.cells))}

    def view_from_json(self, saved: Mapping[str, object]) -> View:
        return InkWarView(str(saved["name"]), Profile.model_validate(saved["profile"]))


@cache
def _built_in(name: str) -> Profile:
    own_part, base = read_yaml(_FOLDER / f"{name}.yaml", Profile), _BASES[name]
    return own_part if base is None else _built_in(base).overridden_by(own_part)


def _resolve(profile: str | None) -> tuple[list[str], Profile]:
    """The built-in profiles that the title screen may choose from, and the changes to each."""
    if profile is None:
        return list(_BASES), Profile()
    if Path(profile).suffix or Path(profile).name != profile or os.path.isfile(profile):  # noqa: PTH113 - Path's raises on a long name
        return list(_BASES), read_yaml(Path(profile), Profile)
    words = [choose("profile", word, [*_BASES, *_DEFINES]) for word in profile.split(",")]
    variants = [variant for variant in _DEFINES if variant in words]
    names = [word for word in words if word in _BASES] or list(_BASES)
    return names, Profile(variants=tuple(variants)) if variants else Profile()
