"""Builds that behave as the course's do get the verdicts that they deserve."""

import pytest

from rig.boardgames.inkwar.game import InkWar
from rig.boardgames.judge import Event, Judge, Observation
from rig.boardgames.view import Phase
from rig.userfiles.pictures import read_picture
from rig.vision.uncalibrated.picture import read_any_picture
from tests.support.painted import RULES, after
from tests.support.playing import gist, played
from tests.support.published import published

slow = pytest.mark.slow
STALE_CURSOR = ("display", "warning", 2)
DAMAGED_RESULTS = ("display", "error", 64)


def wrong_plies(moves, level):
    """Worked out from the moves alone."""
    strategy = RULES.strategies[level]
    return [n + 1 for n in range(1, 64, 2) if moves[n] not in strategy.allowed(after(*moves[:n]))]


@slow
@pytest.mark.parametrize(
    ("unit", "level"), [(9, "easy"), (10, "medium"), (11, "defensive"), (14, "two-player")]
)
def test_a_right_strategy_passes_with_one_warning(tmp_path, emulator, unit, level):
    result = played(tmp_path, published(unit), bench=emulator, difficulty=level, seed=unit)
    assert (result.verdict, result.games[0].score) == ("pass", (32, 32))
    assert gist(result) == ([] if level == "two-player" else [STALE_CURSOR])


@slow
@pytest.mark.parametrize("unit", [12, 13, 21])
def test_the_published_hard_fails_at_exactly_its_wrong_plies(tmp_path, emulator, unit):
    result = played(tmp_path, published(unit), bench=emulator, player="random", seed=unit)
    [game] = result.games
    wrong = [("wrong-move", "error", ply) for ply in wrong_plies(game.moves, "hard")]
    assert len(game.moves) == 64
    assert (result.diagnosis.fits, result.diagnosis.of) == (32, 32)
    assert result.diagnosis.ignores == ("own-neighbours", "other-neighbours")
    assert len(wrong) > 10
    assert [finding for finding in gist(result) if finding[0] == "wrong-move"] == wrong
    assert set(gist(result)) == {*wrong, STALE_CURSOR, *[DAMAGED_RESULTS] * (unit >= 15)}


@slow
@pytest.mark.parametrize(("unit", "video"), [(15, "composite"), (19, "hdmi")])
def test_later_units_fail_only_for_their_results_screen(tmp_path, unit, video):
    result = played(tmp_path, published(unit, right_hard=True), video=video, seed=unit)
    assert set(gist(result)) == {STALE_CURSOR, DAMAGED_RESULTS}


@slow
def test_the_level_says_which_rules_the_one_computer_player_is_held_to(tmp_path, emulator):
    script = {"moves": ("b2", "g7", "d2"), "player": "stop"}
    result = played(tmp_path, published(11), bench=emulator, difficulty="hard", **script)
    assert result.profile == "course-early"
    assert ("wrong-move", "error", 2) in gist(result)


@slow
def test_strict_makes_the_warning_fail(tmp_path, emulator):
    options = {"moves": ("a1",), "player": "stop", "strict": True}
    result = played(tmp_path, published(13, right_hard=True), bench=emulator, **options)
    assert (result.verdict, gist(result)) == ("fail", [STALE_CURSOR])


def test_a_level_that_the_menu_lacks_is_a_usage_error(tmp_path, emulator):
    result = played(tmp_path, published(13), bench=emulator, difficulty="expert")
    assert result.exit_status == 2
    assert "no level expert. It has easy, medium, hard." in result.error


@pytest.fixture
def frame(pictures):
    return lambda name: read_any_picture(read_picture(pictures / f"inkwar-{name}.png")).screen


def test_the_real_title_chooses_the_course_profile(frame):
    title = frame("u13-title")
    assert max(InkWar().views(None), key=lambda view: view.fit(title)).name == "course"


@pytest.mark.parametrize(
    ("name", "rounds"), [("first", 0), ("round01", 1), ("round10", 10), ("round31", 31)]
)
def test_real_frames_are_read(frame, name, rounds):
    reading = InkWar().views("course")[0].read(frame(f"u13-{name}"))
    assert (reading.phase, reading.turn) == (Phase.PLAY, 0)
    assert reading.score == (f"{rounds:02}",) * 2
    assert 64 - reading.cells.count(".") == max(2 * rounds, 1)


@pytest.mark.parametrize(("unit", "errors"), [(13, set()), (15, {"display"})])
def test_real_results_screens_get_their_verdicts(frame, unit, errors):
    view, screen = InkWar().views("course")[0], frame(f"u{unit}-results")
    # Whoever owns the cells that are hidden or damaged, there are 32 each.
    shown = view.read(screen).cells
    spare = iter("1" * (32 - shown.count("1")) + "2" * 32)
    cells = "".join(owner if owner in "12" else next(spare) for owner in shown)
    judge = Judge.at_start(view, (None, "hard"), type(RULES.start)(cells))
    findings = judge.record(Observation(Event.STILL, 0, screen)).findings
    assert {finding.kind for finding in findings if finding.severity == "error"} == errors
