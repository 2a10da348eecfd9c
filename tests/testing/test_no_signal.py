"""No signal is not a screen, and a dark screen is not no signal."""

import numpy as np
import pytest

from rig import BenchFault, Colour
from rig.testing.steps.watching import Look
from tests.support.no_signal import NO_SIGNAL, words
from tests.testing.conftest import judged

BLACK = """
        org 0x8000
        xor a
        out (254),a
        ld hl,0x5800
        ld de,0x5801
        ld bc,767
        ld (hl),a
        ldir
        jr $
"""
PICTURES = NO_SIGNAL | {
    "words": words,
    "grey": lambda height, width: np.full((height, width, 3), 128, np.uint8),
    "snow": lambda height, width: np.random.default_rng(1).integers(
        256, size=(height, width, 3), dtype=np.uint8
    ),
}


def pass_on_1982_gone(bench, session, meanwhile=lambda: None):
    bench.wait_for(lambda screen: "1982" not in screen)
    meanwhile()
    session.assign_blame()


@pytest.mark.slow
@pytest.mark.parametrize("name", PICTURES)
def test_a_test_never_passes_on_a_grabbers_own_picture(opened, name):
    bench, session, camera = opened(name="virtual-next")
    bench.start_basic()
    shown = PICTURES[name](576, 720)
    camera.change = lambda _: shown
    with pytest.raises(BenchFault):
        pass_on_1982_gone(bench, session)


@pytest.mark.slow
def test_nor_on_a_signal_that_was_lost_for_a_while_and_came_back(opened):
    bench, session, camera = opened(name="virtual-next")
    bench.start_basic()
    camera.change = lambda image: image * 0

    def come_back():
        camera.change = lambda image: image

    with pytest.raises(BenchFault, match="lost its signal for a while"):
        pass_on_1982_gone(bench, session, come_back)


@pytest.mark.slow
def test_a_wait_that_ran_out_while_the_signal_was_lost_is_not_the_programs_fault(opened):
    bench, session, camera = opened(name="virtual-next")
    bench.start_basic()
    clock = session.bench.clock
    until_s = clock.now_s() + 0.7
    camera.change = lambda image: image * (clock.now_s() > until_s)
    with pytest.raises(BenchFault, match="lost its signal for a while"), judged(session):
        bench.wait_for("1982", timeout_s=0.2)


@pytest.mark.parametrize("video", ["hdmi", "composite"])
def test_a_program_that_is_all_black_passes_and_is_left_running(opened, tmp_path, video):
    (source := tmp_path / "black.asm").write_text(BLACK)
    bench, session, _ = opened(video=video)
    bench.load(source)
    bench.wait_for(lambda screen: set("".join(screen.paper)) == {"0"})
    session.assign_blame()
    assert bench.look().border is Colour.BLACK


@pytest.mark.parametrize("name", ["colour bars", "words"])
def test_bars_and_words_are_given_to_no_test(opened, name):
    bench, _, camera = opened(name="virtual-next")
    shown = PICTURES[name](576, 720)
    camera.change = lambda _: shown
    with pytest.raises(BenchFault, match="the grabber has no signal"):
        bench.look()


def test_a_few_graphics_on_black_are_in_no_doubt(opened, tmp_path):
    sprite = (
        "ld hl,0x4800\n ld b,8\nline: ld (hl),0x5A\n inc h\n djnz line\n ld a,7\n ld (0x5900),a\n"
    )
    (source := tmp_path / "sprite.asm").write_text(BLACK.replace("jr $", f"{sprite} jr $"))
    bench, session, _ = opened(name="virtual-next")
    bench.load(source)
    bench.wait(0.1)
    sighting = session.do(Look()).sighting
    assert (sighting.doubtful, (sighting.screen.pixels == Colour.WHITE).sum()) == (False, 32)
