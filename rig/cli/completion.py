"""The values that a shell can complete. Each is looked up only when Tab is pressed."""

from contextlib import suppress
from typing import get_args

from rig.errors import RigError


def benches() -> list[str]:
    from rig.bench.config import load_config
    from rig.bench.config.virtual import BUILT_IN

    with suppress(RigError):
        return list({**load_config(None).benches, **BUILT_IN})
    return list(BUILT_IN)


def videos() -> list[str]:
    from rig.bench.config.virtual import VideoKind

    return list(get_args(VideoKind))


def games() -> list[str]:
    from rig.games.registry import game_names

    return game_names()


def levels() -> list[str]:
    from rig.games.game import TWO_PLAYER

    return sorted({TWO_PLAYER, *_strategies()})


def players() -> list[str]:
    from rig.runs.request import PLAYERS

    return sorted({*PLAYERS, *_strategies()})


def _strategies() -> set[str]:
    from rig.games.registry import find_game

    found: set[str] = set()
    for name in games():
        with suppress(RigError):
            found.update(find_game(name).levels)
    return found
