"""`rig play --game hexareversi`, through the whole virtual bench."""

import pytest

from rig.boardgames.hexareversi.game import HexaReversi
from rig.boardgames.judge import Event
from rig.boardgames.play import play
from rig.boardgames.report.game_folder import GamesFolder
from rig.boardgames.request import PlayRequest, prepare
from rig.boardgames.rules import PASS, Position
from rig.errors import UsageError
from tests.boardgames.hexareversi.playing import RULES, played
from tests.support.benches import virtual_bench

FAULTS = "keys=0.02,serial=0.0001,frames=0.05"
ENDGAME = RULES.to_text(played(("greedy", "stability"))[0][-9])


def passing(tmp_path, bench="virtual", video="hdmi", **options):
    with virtual_bench(bench, video=video, faults=FAULTS, seed=3) as rigged:
        result = play(rigged.bench, PlayRequest("hexareversi", seed=3, **options), tmp_path / "run")
    assert (result.verdict, result.error, list(result.findings())) == ("pass", None, [])
    assert all(game.finished for game in result.games)
    return result


@pytest.mark.slow
def test_every_ply_of_a_game_on_a_48k_is_judged_from_a_picture(tmp_path):
    result = passing(
        tmp_path, "virtual-48k", difficulty="hard", opening="ring", probes=("refusals", "edges")
    )
    judged = [
        observation for observation, _ in GamesFolder.open(tmp_path / "run").game(1).judgements()
    ]
    plies = [
        observation for observation in judged if observation and observation.event is Event.MOVE
    ]
    assert result.games[0].seats == (None, "t77")
    assert PASS in result.games[0].moves
    assert len([ply for ply in plies if ply.screen]) == len(result.games[0].moves)


@pytest.mark.slow
@pytest.mark.parametrize(("video", "level"), [("composite", "random"), ("camera", "two-player")])
def test_an_endgame_passes_on_poor_video(tmp_path, video, level):
    passing(tmp_path, video=video, difficulty=level, position=ENDGAME)


@pytest.mark.slow
def test_one_game_follows_another(tmp_path):
    assert len(passing(tmp_path, difficulty="mobility", position=ENDGAME, games=2).games) == 2


def test_a_profile_is_refused():
    with pytest.raises(UsageError, match="no profile 'course'"):
        prepare(PlayRequest("hexareversi", profile="course"))


def test_a_finished_game_is_no_preset():
    with pytest.raises(UsageError, match="is over"):
        HexaReversi().preset(Position("1" * 61))
