"""A pass rests on live video, even where a frozen picture looks like a still screen."""

import pytest

import rig
from tests.testing.conftest import judged
from tests.testing.test_blame import lose_presses
from tests.testing.test_card_stays_hidden import TWO_SCREENS

ENDS_BY_ITSELF = '10 PRINT "TITLE": PAUSE 60: CLS: PRINT "GAME OVER"\n20 GO TO 20\n'


@pytest.fixture
def at_title(opened, tmp_path):
    def start(listing=TWO_SCREENS, **options):
        (tmp_path / "game.bas").write_text(listing)
        bench, session, camera = opened(name="virtual-next", **options)
        bench.load(tmp_path / "game.bas")
        bench.wait_for("TITLE")
        return bench, session, camera

    return start


def freeze(bench, camera):
    frozen = []
    camera.change = lambda image: (frozen or frozen.append(image) or frozen)[0]
    bench.look()


@pytest.mark.parametrize(
    ("listing", "act"),
    [
        (TWO_SCREENS, lambda bench: bench.press("SPACE")),
        (ENDS_BY_ITSELF, lambda bench: bench.wait(2)),
    ],
    ids=["after a key", "with no key"],
)
def test_no_pass_rests_on_a_frozen_picture(at_title, listing, act):
    bench, session, camera = at_title(listing)
    freeze(bench, camera)
    act(bench)
    assert "GAME OVER" not in bench.look()
    with pytest.raises(rig.BenchFault, match="frozen"):
        session.assign_blame()


@pytest.mark.slow
@pytest.mark.parametrize(
    "listing",
    [TWO_SCREENS, TWO_SCREENS.replace("30 GO", "30 PRINT AT 5,0;PEEK 23672: GO")],
    ids=["still", "moving"],
)
def test_nor_on_one_that_has_thawed_since(at_title, listing):
    bench, session, camera = at_title(listing)
    freeze(bench, camera)
    bench.press("SPACE")
    bench.wait(1)
    assert "GAME OVER" not in bench.look()
    camera.change = lambda image: image
    with pytest.raises(rig.BenchFault, match="frozen for a while"):
        session.assign_blame()


@pytest.mark.slow
def test_a_screen_that_changes_by_itself_after_a_look_passes(at_title):
    bench, session, _ = at_title(ENDS_BY_ITSELF)
    with judged(session):
        bench.wait(0.7)
        assert "GAME OVER" not in bench.look()
        bench.wait_for("GAME OVER")
    assert session.log.last_said.startswith("The picture stood still, and was the same")


@pytest.mark.slow
def test_so_does_one_that_is_random(at_title):
    bench, session, _ = at_title(
        ENDS_BY_ITSELF.replace("PAUSE", "PAUSE 0: PRINT PEEK 23672: PAUSE")
    )
    with judged(session):
        bench.press("A")
        bench.wait(0.7)
        assert "GAME OVER" not in bench.look()
        bench.wait_for("GAME OVER")


def test_and_one_that_looks_like_the_memory_test(at_title):
    bench, session, _ = at_title('10 PRINT "TITLE": PAUSE 9: PAPER 0: POKE 23624,0: CLS: PAUSE 0')
    with judged(session):
        bench.wait(1)
        assert bench.look().paper[23] == "0" * 32


def test_a_still_screen_passes_and_is_brought_back_for_what_follows_the_test(at_title):
    bench, session, _ = at_title()
    with judged(session):
        bench.wait(1)
        assert "GAME OVER" not in bench.look()
    assert session.bench.video.program_is_gone
    assert "TITLE" in bench.look()


def test_a_picture_that_answers_the_keys_needs_no_proof(at_title):
    bench, session, _ = at_title()
    with judged(session):
        bench.wait(1)
        bench.look()
        bench.press("SPACE", until="GAME OVER")
    assert not session.bench.video.program_is_gone


@pytest.mark.slow
def test_a_program_that_is_to_be_left_running_is_loaded_again_instead(at_title):
    bench, session, _ = at_title(leave_running=True)
    with judged(session):
        bench.press("CAPS")
        bench.look()
    assert session.log.last_said.startswith("The picture stood still, and was the same")
    assert not session.bench.video.program_is_gone


@pytest.mark.slow
def test_so_is_one_that_has_stood_still_for_long_with_no_key(at_title):
    bench, session, camera = at_title(ENDS_BY_ITSELF, leave_running=True)
    freeze(bench, camera)
    bench.wait(3.5)
    assert "GAME OVER" not in bench.look()
    with pytest.raises(rig.BenchFault):
        session.assign_blame()


@pytest.mark.slow
def test_nor_does_a_failure_rest_on_one_lost_key_that_the_check_would_not_find(at_title):
    bench, session, _ = at_title()
    lose_presses(session, every=0, and_these=[1])
    bench.press("SPACE")
    with pytest.raises(rig.BenchFault, match="A key may have been lost"), judged(session):
        bench.wait_for("GAME OVER", 0.6)
