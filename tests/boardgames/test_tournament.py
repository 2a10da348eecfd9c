import json

import pytest

from rig.bench.choice import BenchChoice
from rig.bench.opening import acquire_bench
from rig.boardgames.replay import replay
from rig.boardgames.tournament import TournamentRequest, tournament
from rig.errors import UsageError
from tests.boardgames.hexareversi.playing import played
from tests.support.benches import virtual_bench
from tests.support.builds import save
from tests.support.command import rig
from tests.support.mutants import Edit, Mutant


@pytest.mark.slow
def test_the_command_referees_each_round_and_prints_the_table(tmp_path, calibrated):
    options = [
        "--rounds",
        2,
        "--delay",
        100,
        "--seed",
        4,
        "--opening",
        "ring",
        "--faults",
        "keys=0.02,frames=0.05",
    ]
    done = rig("tournament", "-x", "HARD", "-y", "greedy", *options, "--out", "run", cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    result = json.loads((tmp_path / "run" / "result.json").read_text())
    assert [game["moves"] for game in result["games"]] == [played(("t77", "greedy"))[1]] * 2
    assert result["tournament"] == {
        "strategies": ["t77", "greedy"],
        "wins": [2, 0],
        "draws": 0,
        "stones": [52, 32],
        "win_rates": [1, 0],
        "win_rate_intervals": [[0.3424, 1], [0, 0.6576]],
    }
    assert all(
        word in done.stdout.lower() for word in ("wins", "draws", "stones", "52", "(34% to 100%)")
    )
    assert json.loads(replay(tmp_path / "run").to_json())["games"] == result["games"]


@pytest.mark.slow
def test_the_seed_picks_the_games(emulator, tmp_path):
    def moves(seed, name):
        result = tournament(
            emulator, TournamentRequest(rounds=1, delay_ms=100, seed=seed), tmp_path / name
        )
        assert result.verdict == "pass"
        return result.games[0].moves

    assert moves(1, "first") == moves(1, "again") != moves(2, "other")


@pytest.mark.slow
def test_a_wrong_tally_is_found_and_the_other_rounds_are_still_played(emulator, tmp_path):
    edit = Edit("match.asm", "ld hl,x_wins|cp SIDE_X", "ld hl,draws|cp SIDE_X")
    program = Mutant("wins-as-draws", "rules", "result", edit, "hexareversi").build()
    request = TournamentRequest(
        "t77", "greedy", 2, 100, 0, save(program, tmp_path / "a.sna"), "ring"
    )
    result = tournament(emulator, request, tmp_path / "run")
    for game in result.games:
        assert [(f.kind, f.expected, f.seen) for f in game.findings] == [
            ("result", ("1",), "0"),
            ("result", ("0",), "1"),
        ]
    assert (result.verdict, result.tournament.wins) == ("fail", (2, 0))
    assert replay(tmp_path / "run").games == result.games


@pytest.mark.slow
def test_a_player_that_does_not_keep_to_its_chances_gets_a_warning(emulator, tmp_path):
    edit = Edit("strategy.asm", "call random_below", "xor a")
    program = Mutant("always-first", "strategy", "chance", edit, "hexareversi").build()
    request = TournamentRequest("greedy", "random", 1, 100, 1, save(program, tmp_path / "a.sna"))
    result = tournament(emulator, request, tmp_path / "run")
    [(_, warning)] = result.findings()
    assert (result.verdict, warning.kind, warning.severity) == ("pass", "chance", "warning")
    assert [test.departs for test in result.chances] == [True, False]
    assert warning.message in (tmp_path / "run" / "report.html").read_text()
    assert replay(tmp_path / "run") == result


def test_an_emulator_times_its_video_before_anything_is_loaded(tmp_path):
    with acquire_bench(BenchChoice("emulator-48k")) as bench:
        result = tournament(bench, TournamentRequest(delay_ms=1), tmp_path / "run")
    assert (result.exit_status, "too short" in result.error) == (2, True)


def test_a_delay_too_short_is_refused_before_the_game_is_loaded(tmp_path):
    with virtual_bench() as rigged:
        result = tournament(rigged.bench, TournamentRequest(delay_ms=99), tmp_path / "run")
    assert (result.exit_status, result.load) == (2, None)
    assert result.error.endswith("The shortest that works is --delay 100.")


@pytest.mark.slow
def test_composite_video_needs_a_longer_delay_and_that_one_works(tmp_path):
    with virtual_bench(video="composite", faults="keys=0.02,frames=0.05") as rigged:
        refused = tournament(rigged.bench, TournamentRequest(delay_ms=100), tmp_path / "short")
        assert refused.error.endswith("--delay 200.")
        result = tournament(
            rigged.bench, TournamentRequest(rounds=1, delay_ms=200), tmp_path / "run"
        )
    assert (result.verdict, result.games[0].finished) == ("pass", True)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"x": "gredy"}, "Did you mean greedy"),
        ({"y": "human"}, "no strategy 'human'"),
        ({"opening": "rign"}, "Did you mean ring"),
        ({"rounds": 0}, "--rounds must be from 1 to 9999"),
        ({"rounds": 10_000}, "--rounds must be from 1 to 9999"),
        ({"delay_ms": -1}, "--delay is in ms"),
        ({"delay_ms": 10_000}, "--delay is in ms"),
    ],
)
def test_a_bad_option_is_refused_before_a_folder_is_made(tmp_path, options, words):
    with pytest.raises(UsageError, match=words):
        tournament(None, TournamentRequest(**options), tmp_path / "run")
    assert not (tmp_path / "run").exists()
