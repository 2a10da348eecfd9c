from dataclasses import replace

import pytest

from rig.boardgames.play import play
from rig.boardgames.request import PlayRequest
from tests.support.mutants import HEXAREVERSI, Edit

ONE_OF_EACH_KIND = {each.kind: each for each in HEXAREVERSI}.values()
"""`make soak` tries them all."""


@pytest.mark.slow
@pytest.mark.parametrize("mutant", ONE_OF_EACH_KIND, ids=lambda each: each.name)
def test_is_caught_with_the_right_kind(emulator, mutant, tmp_path):
    request = PlayRequest(
        game=mutant.game,
        difficulty=mutant.level,
        snapshot=mutant.write_sources(tmp_path),
        position=mutant.preset,
        opening=mutant.opening,
        moves=mutant.moves,
        player="stop",
    )
    result = play(emulator, request, tmp_path / "run")
    assert result.verdict == "fail", result.error
    assert result.games[0].findings[0].kind == mutant.kind


@pytest.mark.slow
@pytest.mark.parametrize(
    ("probe", "edit", "said"),
    [
        (
            "steps",
            Edit("controls.asm", "ld b,c|ld c,a", "ld b,c|ld b,a"),
            "should leave the",
        ),
        ("menu", Edit("menu.asm", "ld e,LINE_COUNT-1", "ld e,7"), "key Q should lead to the line"),
        ("menu", Edit("menu.asm", "jr z,@+opening", "nop"), "key O should lead to the line"),
    ],
)
def test_a_probe_finds_a_wrong_key_that_play_gets_round(emulator, tmp_path, probe, edit, said):
    source = replace(HEXAREVERSI[0], edit=edit).write_sources(tmp_path)
    request = PlayRequest("hexareversi", "greedy", source, moves=("d3",), player="stop")
    result = play(emulator, replace(request, probes=(probe,)), tmp_path / "run")
    assert [finding.kind for _, finding in result.findings()] == ["input"]
    assert said in result.gist()


@pytest.mark.slow
def test_a_probe_finds_a_result_that_does_not_stay(emulator, tmp_path):
    source = replace(HEXAREVERSI[0], edit=Edit("match.asm", "jr z,@+over", "nop"))
    stuck = "1...2/....../......./......../........./......../......./....../..... 1"
    request = PlayRequest("hexareversi", snapshot=source.write_sources(tmp_path), position=stuck)
    assert play(emulator, request, tmp_path / "run").verdict == "pass"
    result = play(emulator, replace(request, probes=("result",)), tmp_path / "run")
    assert "The result went away" in result.gist()
