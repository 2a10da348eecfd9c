"""A check of the bench loads the test card, which must never stand in for the program."""

import json

import pytest

import rig
from rig.screen.font import compose
from rig.vision.golden.files import Golden, read_golden
from tests.support.command import rig as command
from tests.support.showing import showing
from tests.test_pytest_plugin import run_pytest
from tests.testing.conftest import judged
from tests.testing.test_blame import lose_presses

TWO_SCREENS = '10 PRINT "TITLE"\n20 PAUSE 0: CLS: PRINT "GAME OVER"\n30 GO TO 30\n'
QUICK = ("--bench", "virtual-next", "--video", "clean")


def shows(path, text):
    return (read_golden(path).colours == Golden.of_display(compose([text], 0x38)).colours).all()


@pytest.fixture
def game(tmp_path):
    (tmp_path / "two.bas").write_text(TWO_SCREENS)
    return tmp_path / "two.bas"


def test_a_test_that_catches_a_timeout_goes_on_with_its_program(opened, game):
    bench, _, _ = opened()
    bench.load(game)
    with pytest.raises(rig.WaitTimeout):
        bench.wait_for("GAME OVER", timeout_s=0.3)
    assert "TITLE" in bench.look()
    bench.press("SPACE", until="GAME OVER")


@pytest.mark.slow
def test_a_pass_does_not_rest_on_a_timeout_that_a_lost_key_caused(opened, game):
    bench, session, _ = opened()
    lose_presses(session, every=100, and_these=[1])
    bench.load(game)
    bench.wait_for("TITLE")
    bench.press("SPACE")
    with (
        pytest.raises(rig.BenchFault, match="did not go wrong in the same way"),
        judged(session),
        pytest.raises(rig.WaitTimeout),
    ):
        bench.wait_for("GAME OVER", timeout_s=0.3)


@pytest.mark.parametrize(
    "call",
    [
        lambda bench: bench.look(),
        lambda bench: bench.wait_for("RIG"),
        lambda bench: bench.transcript("RIG"),
        lambda bench: bench.record(0.1),
        lambda bench: bench.listen(0.1),
        lambda bench: bench.press("A"),
        lambda bench: bench.shot("never.png"),
    ],
)
def test_no_call_reaches_the_card(opened, call):
    bench, session, _ = opened(name="virtual-next")
    session.bench.video.show_card()
    with pytest.raises(rig.UsageError, match="No program is running"):
        call(bench)


def test_nor_a_card_that_another_process_left_or_a_calibration_would_load(opened):
    bench, session, _ = opened(name="virtual-next")
    session.bench.video.show_card()
    session.bench.video.program_is_gone = False
    for each in (bench, opened(calibrated=False)[0]):
        with pytest.raises(rig.UsageError, match="No program is running"):
            each.look()


UPDATE = """\
format: 2
cases:
  - program: two.bas
    steps:
      - listen: {seconds: 0.3, silent: true}
      - expect_screen: {file: title.png, timeout_s: 0.3}
      - press: SPACE
      - expect_screen: {file: over.png, timeout_s: 0.3}
"""


@pytest.mark.slow
def test_update_after_a_silence_writes_the_programs_screens(game, tmp_path):
    (tmp_path / "suite.yaml").write_text(UPDATE)
    assert command("regress", "suite.yaml", "--update", *QUICK, cwd=tmp_path).returncode == 0
    assert shows(tmp_path / "title.png", "TITLE")
    assert shows(tmp_path / "over.png", "GAME OVER")


SHARED_IN_A_SUITE = """\
format: 2
cases:
  - {program: one.sna, steps: [expect_screen: {file: title.scr, timeout_s: 0.1}]}
  - {program: two.sna, steps: [expect_screen: {file: ./title.scr, timeout_s: 0.1}]}
"""
SHARED_IN_PYTEST = """
import pytest

@pytest.mark.parametrize("program", ["one.sna", "one.sna", "two.sna"])
def test_title(bench, program):
    bench.load(program)
    bench.expect_screen("title.scr", timeout_s=0.1)
"""


@pytest.fixture
def two_titles(tmp_path):
    for name in ("one", "two"):
        showing(tmp_path / f"{name}.sna", compose([name], 0x38))


@pytest.mark.slow
@pytest.mark.usefixtures("two_titles")
@pytest.mark.parametrize(
    ("bench", "held"), [("virtual-next", "one"), ("virtual-next@popen", "two")]
)
def test_a_suite_cannot_write_two_screens_to_one_file(tmp_path, bench, held):
    (tmp_path / "suite.yaml").write_text(SHARED_IN_A_SUITE)
    (tmp_path / "title.scr").write_bytes(compose([held], 0x38))
    run = command("regress", "suite.yaml", "--update", "--json", "--bench", bench, cwd=tmp_path)
    assert run.returncode == 2
    assert "two different screens for ./title.scr" in json.loads(run.stdout)["error"]
    assert (tmp_path / "title.scr").read_bytes() == compose([held], 0x38)


@pytest.mark.slow
@pytest.mark.usefixtures("two_titles")
def test_nor_can_pytest_even_with_workers(tmp_path):
    options = ("--rig-update", "--rig-bench=virtual-next", "-n2")
    run, outcomes = run_pytest(tmp_path, SHARED_IN_PYTEST, *options)
    assert list(outcomes.values()) == [[], [], ["failure"]], run.stdout
    assert "two different screens for title.scr" in run.stdout
    assert not (tmp_path / "title.scr").exists()
