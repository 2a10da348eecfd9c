"""What `rig build` writes, on an emulator that owes nothing to ours."""

import numpy as np
import pytest

from rig.drivers.keyboard import Stroke
from rig.programs.formats import read_snapshot
from rig.spectrum.keys import parse_chord
from tests.asm.pixels import drawn, emulated
from tests.support.builds import inkwar
from tests.support.command import rig
from tests.support.fuse_bench import TOOLS, fuse_bench
from tests.support.inkwar import Player


def comes_to_show(bench, player):
    right, deadline_s = drawn(player.zx.display), bench.clock.now_s() + 30
    while (now_s := bench.clock.now_s()) < deadline_s:
        if np.array_equal(emulated(bench.video.look(now_s).frame.image), right):
            return True
    return False


@pytest.mark.slow
@pytest.mark.needs(*TOOLS)
def test_the_title_the_board_and_a_round_are_the_same_to_the_pixel(tmp_path):
    rig("build", "inkwar", cwd=tmp_path, check=True)
    player = Player(inkwar())
    player.wait(10)
    with fuse_bench(tmp_path) as bench:
        bench.load(read_snapshot(tmp_path / "inkwar.sna"))
        assert comes_to_show(bench, player)
        for key in ("4", "SPACE"):
            bench.press([Stroke(parse_chord(key), hold_ms=500)])
            player.press(key, gap=70)
            assert comes_to_show(bench, player)
    assert player.score == ("01", "01")
