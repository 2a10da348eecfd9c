import pytest

from rig.runs.play import play
from rig.runs.request import PlayRequest
from tests.support.benches import virtual_bench
from tests.support.mutants import HEXAREVERSI

QUICK = ("hexa-last-of-equals", "hexa-cursor-left-on-for-the-computer")


@pytest.fixture(scope="module")
def bench():
    with virtual_bench() as rigged:
        yield rigged.bench


@pytest.mark.parametrize(
    "mutant",
    [
        pytest.param(each, id=each.name, marks=() if each.name in QUICK else pytest.mark.slow)
        for each in HEXAREVERSI
    ],
)
def test_is_caught_with_the_right_kind(bench, mutant, tmp_path):
    request = PlayRequest(
        game=mutant.game,
        difficulty=mutant.level,
        snapshot=mutant.write_sources(tmp_path),
        position=mutant.preset,
        moves=mutant.moves,
        player="stop",
    )
    result = play(bench, request, tmp_path / "run")
    assert result.verdict == "fail", result.error
    assert result.games[0].findings[0].kind == mutant.kind
