"""Trials of the mutants that we wrote ourselves, and of the tutorial in real time."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path

from rig.boardgames.cases import SHIPPED
from rig.boardgames.game import find_game
from rig.boardgames.play import play
from rig.boardgames.request import PlayRequest
from tests.support import starfall
from tests.support.benches import virtual_bench
from tests.support.mutants import mutant
from tests.support.served import serving
from tests.support.suites import named_requests


def catch(bench, mutant, out):
    """The first case of the shipped suite that fails on the mutant, and its Result; or None.

    One fault may show first in different ways, so the cases most like the mutant's own come first.
    """
    game = find_game(mutant.game)
    cases = [
        (name, request)
        for name, request in named_requests(SHIPPED).items()
        if isinstance(request, PlayRequest) and request.game == mutant.game
    ]
    cases.sort(key=lambda case: _unlikeness(case[1], mutant, game))
    with tempfile.TemporaryDirectory() as folder:
        source = mutant.write_sources(Path(folder))
        for name, request in cases:
            options = game.defines(request.difficulty or game.default_level, request.profile)
            request = replace(request, snapshot=source, defines={**options, **request.defines})
            result = play(bench, request, out)
            if result.verdict == "fail":
                return name, result
    return None


def chosen_mutant(name, out):
    with virtual_bench() as rigged:
        caught = catch(rigged.bench, mutant(name), out)
    case, kind = (caught[0], caught[1].failures()[0][1].kind) if caught else (None, None)
    return {"case": case, "kind": kind, "ok": kind == mutant(name).kind}


def tutorial_mutant(test, out):
    # `-k` would also find the word in the name of the folder.
    game = starfall.built(out, starfall.MUTANTS[test])
    [name] = re.findall(rf"def (test_\w*{test}\w*)", (game / "test_starfall.py").read_text())
    [said] = starfall.outcomes(game, f"test_starfall.py::{name}")
    return {"said": said, "ok": said.startswith("failure")}


def on_served_bench(_number, out):
    with serving(starfall.built(out), "--every-frame") as served:
        said = starfall.outcomes(out, "--rig-config", served.config)
    return {"said": said, "ok": set(said) == {"passed"}}


def _unlikeness(request, mutant, game):
    return (
        not set(mutant.probes) <= set(request.probes),
        bool(mutant.preset) != bool(request.position),
        mutant.games > request.games,
        mutant.level != (request.difficulty or game.levels[game.default_level]),
    )
