"""Sound programs on ailing benches. A run may pass or blame the bench, but never the program."""

import random
from contextlib import closing
from dataclasses import replace

from rig.bench.choice import BenchChoice
from rig.bench.opening import SharedBench
from rig.boardgames.play import play
from rig.boardgames.request import PlayRequest
from rig.errors import BenchFault
from tests.soak.ailing_bench import AilingBench
from tests.support import starfall

GAMES_A_BENCH = 5
_CONFTEST = """import pytest
from tests.soak.ailing_bench import AilingBench

@pytest.fixture(autouse=True, scope="session")
def dropouts():
    with AilingBench.of({seed}).dropping_out():
        yield
"""


def games(seed, out, count=GAMES_A_BENCH):
    """Play games on the bench of a seed. Each is `passed`, or begins with `failure` or `error`."""
    bench, chance = AilingBench.of(seed), random.Random(f"games {seed}")
    choice = BenchChoice(config=bench.write_config(out / "config.yaml"), seed=1000 * seed)
    outcomes = []
    with bench.dropping_out(), closing(SharedBench(choice)) as shared:
        while (played := len(outcomes)) < count:
            request = replace(_request(chance), games=count - played)
            outcomes += _outcomes(shared, request, out / f"from-game-{played + 1}")
    return outcomes


def tutorial(seed, out):
    """Run the tutorial's tests under pytest on the bench of a seed, and give their outcomes."""
    bench = AilingBench.of(seed)
    # A ZX-Uno's keyboard has a joystick on it. The others need the MT8816's spare switches.
    wiring = {} if bench.bench == "virtual-uno" else {"interface": "mt8816"}
    starfall.built(out)
    bench.write_config(out / "config.yaml", keyboard={"joystick": "kempston", **wiring})
    (out / "conftest.py").write_text(_CONFTEST.format(seed=seed))
    # To pytest a crash of the rig is an error, as a bench fault is, but no ailment excuses it.
    return [
        f"failure: {said}" if "The rig itself failed" in said else said
        for said in starfall.outcomes(out)
    ]


def _request(chance):
    common = {"seed": chance.randrange(10_000), "player": chance.choice(("random", "nearest"))}
    if chance.random() < 0.1:
        level = chance.choice(("t77", "greedy", "value-random"))
        return PlayRequest("hexareversi", difficulty=level, **common)
    return PlayRequest(
        difficulty=chance.choice(("hard", "hard", "medium", "easy", "two-player")),
        defines={"FAST": 1} if chance.random() < 0.8 else {},
        probes=chance.choice(((), (), (), ("refusals", "edges", "repeat", "result"))),
        **common,
    )


def _outcomes(shared, request, out):
    """Of each game of a run, up to one that a fault cut short or kept from beginning."""
    try:
        result = play(shared.bench(), request, out)
    except BenchFault as fault:
        return [f"error: {fault}"]
    outcomes = [
        f"failure: {game.findings[0].message}" if game.findings else "passed"
        for game in result.games
        if game.findings or game.finished
    ]
    if result.cause or len(outcomes) < request.games:
        shared.close()
        stopped = f"{'error' if result.cause == 'bench' else 'failure'}: {result.error}"
        # A fault may also come once the last game is over, and then that game has no verdict.
        if len(outcomes) == request.games and outcomes[-1] == "passed":
            outcomes.pop()
        outcomes.append(stopped)
    return outcomes
