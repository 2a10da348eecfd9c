"""Recording through wires, where the machine cannot pause and the video is late."""

import queue

import pytest
import yaml

from rig.vision.golden.comparing import cells_outside
from tests.recording.driving import driving
from tests.support.command import rig

pytestmark = pytest.mark.slow

CONFIG = """
format: 1
benches:
  wireless: {virtual: {like: virtual-48k, video: clean}, keyboard: {frame_wire: false}}
"""


def pause_for(page, turns):
    page.do("pause")
    for _ in range(turns):
        page.take(queue.Empty)


def test_with_the_frame_wire_keys_are_kept_on_the_frames_on_which_they_landed(folder):
    with driving("starfall.asm", bench="virtual") as page:
        page.run(20)
        page.run(60, "SPACE")
        page.do("keys", down=["O"])
        for _ in range(30):
            page.take(queue.Empty)
        pause_for(page, 40)  # The pause lets go of O, and the basket stops a little further on.
        assert "memory" in page.refusal("seek", frame=5)
        page.do("keys", down=[])
        page.do("resume")
        page.run(10)
        page.do("check_screen")
        assert page.save().verdict == "pass"
    assert rig("regress", "suite.yaml", "--bench", "emulator", cwd=folder).returncode == 0


def test_without_it_they_are_kept_by_time_and_a_menu_holds(folder):
    (folder / "config.yaml").write_text(CONFIG)
    with driving("menu.bas", bench="wireless") as page:
        page.run(30)
        page.run(6, "A")
        page.run(20)
        page.do("check_text", text="APPLE")
        page.do("check_screen")
        page.do("resume")
        page.run(6, "B")
        page.run(20)
        page.do("check_text", text="BANANA")
        assert page.save().verdict == "pass"
    [case] = yaml.safe_load((folder / "suite.yaml").read_text())["cases"]
    names = [name for step in case["steps"] for name in step]
    assert names[::2] == ["wait_for_time"] * 5
    assert names[1::2] == ["press_timed", "wait_for", "expect_screen", "press_timed", "wait_for"]


def test_a_timed_case_leaves_out_where_a_steered_sprite_rests(folder):
    (folder / "config.yaml").write_text(CONFIG)
    with driving("starfall.asm", bench="wireless") as page:
        page.run(20)
        page.run(60, "SPACE")
        page.run(20, "O")
        page.run(15)
        page.do("check_screen")
        assert page.save().verdict == "pass"
    [case] = yaml.safe_load((folder / "suite.yaml").read_text())["cases"]
    compared = cells_outside(case["steps"][-1]["expect_screen"]["ignore"]).reshape(24, 32)
    assert compared[0].all()
    assert not compared[22, 10]


def test_a_timed_case_that_needs_its_keys_to_the_frame_gets_no_verdict(folder):
    (folder / "config.yaml").write_text(CONFIG)
    (folder / "count.bas").write_text("""
10 PAUSE 0: LET t=PEEK 23672
20 IF INKEY$<>"" THEN GO TO 20
30 PRINT "HELD ";PEEK 23672-t;"!": GO TO 40
40 GO TO 40
""")
    with driving("count.bas", bench="wireless") as page:
        page.run(20)
        page.run(20, "A")
        page.run(20)
        page.do("examine")
        page.do("check_text", text=page.latest["moment"]["phrases"][0]["text"])
        replayed = page.save()
    assert replayed.verdict != "pass"
    assert replayed.verdict == "fail" or "could fail a right program" in replayed.said
