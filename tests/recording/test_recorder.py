"""Recording on the emulator, by the page's commands."""

import queue
import random

import cv2
import numpy as np
import pytest
import yaml

import rig
from rig.programs.presses_file import as_written, read_presses
from tests.recording.driving import driving
from tests.support.builds import PROGRAMS
from tests.support.command import rig as run_rig


def steps_in(path):
    return yaml.safe_load(path.read_text())["cases"][-1]["steps"]


def catch_a_star(page):
    page.run(20)
    page.run(5, "SPACE")
    page.run(120, "P")
    page.run(80)


def test_keys_are_saved_by_the_frames_on_which_they_landed(folder):
    with driving("tally.asm") as page:
        page.run(20)
        page.run(7, "SPACE")
        page.do("keys", down=["SPACE"])  # This tap is over before any frame has had it.
        page.do("keys", down=[])
        page.run(10)
        page.do("check_screen")
        assert page.save().verdict == "pass"
    assert as_written(read_presses(folder / "it-plays/keys.presses")) == (("SPACE", 21, 29),)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_after_any_rewinding_and_deleting_the_saved_keys_give_the_picture_that_showed(folder, seed):
    chance = random.Random(seed)
    with driving("tally.asm") as page:
        for _ in range(25):
            page.do("resume")
            for _ in range(3):
                page.run(chance.randint(1, 4), *chance.sample(["SPACE", "M"], chance.randint(0, 2)))
            page.run(chance.choice([1, 1, 120]))
            page.do("keys", down=chance.sample(["SPACE", "M"], 1))
            page.do("move", frames=chance.choice([1, 1, -1, -3, -8, -60]))
            if chance.random() < 0.3 and len(page.steps) > 1:
                page.do("delete", key=chance.choice(page.steps[1:])["key"])
        frame, shown = page.frame, cv2.imdecode(np.frombuffer(page.picture, np.uint8), 0)
    with rig.open_bench("emulator") as bench:
        bench.load("tally.asm", presses=folder / page.drafts[0].stem / "keys.presses")
        bench.wait_for_frame(frame)
        assert np.array_equal(bench.look().pixels > 0, shown[48:-48, 48:-48] > 0)


@pytest.mark.slow
def test_going_back_shows_the_very_picture_and_playing_on_drops_what_followed(folder):
    with driving("starfall.asm") as page:
        catch_a_star(page)
        page.run(30, "O")
        pictures = {page.frame: page.picture}
        page.run(1)
        page.do("move", frames=-1)
        assert pictures == {page.frame: page.picture}
        page.do("seek", frame=100)
        at_100 = page.picture
        page.do("seek", frame=10**6)
        page.do("move", frames=-1)
        assert pictures == {page.frame: page.picture}
        page.do("seek", frame=99)
        page.do("move", frames=1)
        assert (page.frame, page.picture) == (100, at_100)
        assert page.listed() == ["load starfall.asm", "press SPACE", "press P", "press O"]
        page.do("resume")
        page.run(130)
        assert page.listed() == ["load starfall.asm", "press SPACE", "press P"]
        assert page.steps[-1]["detail"] == "for 75 frames"


def test_a_key_shows_in_the_very_next_picture(folder):
    with driving(PROGRAMS / "key-border.asm") as page:
        for key in "1231":
            before = page.picture
            page.run(1, key)
            assert page.picture != before
            page.run(1, key)


def test_a_single_frame_is_played_with_the_keys_that_are_held(folder):
    with driving("menu.bas") as page:
        page.run(20)
        page.do("pause")
        page.do("keys", down=["A"])
        for _ in range(3):
            page.do("move", frames=1)
        page.do("keys", down=[])
        page.do("move", frames=1)
        assert (page.frame, page.steps[-1]["detail"]) == (24, "for 3 frames")
        page.do("seek", frame=10)
        page.do("keys", down=["B"])
        page.do("move", frames=1)
        assert (page.frame, page.listed()) == (11, ["load menu.bas", "press B"])


@pytest.mark.slow
def test_a_moving_game_is_checked_by_what_stays_still_and_by_its_motion(folder):
    with driving("starfall.asm") as page:
        catch_a_star(page)
        page.do("examine")
        moment = page.latest["moment"]
        assert [each["text"] for each in moment["phrases"]] == ["SCORE 01", "LIVES 5"]
        [(_, column, _, columns)] = moment["moving"]
        assert (column, columns) == (10, 1)  # The second star's path.
        page.do("check_text", text="SCORE 01")
        page.do("check_screen", ignore=[[0, 24, 1, 7]])
        assert page.save().verdict == "pass"
        assert page.latest["state"]["mode"] == "paused"
    names = [next(iter(step)) for step in steps_in(folder / "suite.yaml")]
    assert {"expect_screen", "expect_motion", "wait_for"} <= set(names)
    source = folder / "starfall.asm"
    source.write_text(source.read_text().replace("0x38,0xFE,0x38", "0x38,0xEE,0x38"))
    ran = run_rig("regress", "suite.yaml", "--bench", "emulator", cwd=folder)
    assert (ran.returncode, "expect_motion" in ran.stdout) == (1, True)
    # The star has fallen further by the time that the old golden screen is known not to match.
    source.write_text(source.read_text().replace("0xA5,0xDB", "0xA5,0xFF"))
    for options in (["--update"], []):
        ran = run_rig("regress", "suite.yaml", "--bench", "emulator", *options, cwd=folder)
        assert ran.returncode == 0, ran.stdout


def test_a_number_is_checked_whole_and_scraps_are_offered_last(folder):
    (folder / "score.bas").write_text('10 PRINT "*  *  SCORE 4"\n20 GO TO 20')
    with driving("score.bas") as page:
        page.run(30)
        page.do("examine")
        assert [each["text"] for each in page.latest["moment"]["phrases"]] == ["SCORE 4", "*"]
        page.do("check_text", text="SCORE 4")
    assert steps_in(page.drafts[0])[-1]["wait_for"]["text"] == "SCORE 4 "


@pytest.mark.slow
@pytest.mark.parametrize(("program", "status"), [("menu.bas", 0), ("pace.asm", 3)])
def test_a_case_never_fails_on_the_other_model_for_its_speed_alone(folder, program, status):
    with driving(program) as page:
        page.run(40)
        page.do("check_screen")
        replayed = page.save()
    assert (replayed.verdict, "--bench emulator-48k" in replayed.said) == ("pass", status == 3)
    ran = run_rig("regress", "suite.yaml", "--bench", "emulator-48k", cwd=folder)
    assert ran.returncode == status, ran.stdout


@pytest.mark.slow
def test_what_video_could_miss_is_refused_and_flash_is_not_movement(folder):
    with driving("clock.bas") as page:
        page.run(120)
        page.do("examine")
        moment = page.latest["moment"]
        assert {row for row, *_ in moment["moving"]} == {0}
        assert "could miss" in page.refusal("check_text", text=moment["phrases"][0]["text"])
        assert "not on the screen" in page.refusal("check_text", text="LATE")
        assert "any screen" in page.refusal("check_screen", ignore=[[0, 0, 24, 32]])
        assert "Cannot ignore" in page.refusal("check_screen", ignore=[[23, 0, 2, 32]])
        page.do("check_text", text="TIME")
        page.do("check_screen")
        assert page.save().verdict == "pass"


@pytest.mark.slow
def test_a_cell_that_the_program_swaps_once_is_not_expected_to_flash(folder):
    (folder / "glint.bas").write_text(
        '10 PRINT "WALL": PAUSE 115: PRINT AT 0,0; INVERSE 1;"W": PAUSE 5: PRINT AT 0,0;"W"\n'
        "20 GO TO 20"
    )
    with driving("glint.bas") as page:
        page.run(100)
        page.do("check_screen")
        assert page.save().verdict == "pass"
    [check] = (step for step in steps_in(folder / "suite.yaml") if "expect_screen" in step)
    assert check["expect_screen"]["ignore"] == [[0, 0, 1, 1]]


@pytest.mark.slow
def test_a_check_that_later_keys_cut_short_is_not_saved(folder):
    with driving("menu.bas") as page:
        page.run(40)
        page.run(8, "A")
        page.do("check_screen")
        page.do("resume")
        page.run(30, "B")
        assert "Delete it" in page.refusal("save", name="Too quick")
        assert "changes so soon" in page.steps[2]["problem"]
        assert not (folder / "suite.yaml").exists()
        page.delete("screen pixels")
        assert page.save().verdict == "pass"


@pytest.mark.slow
def test_deleting_a_press_changes_the_picture_and_marks_the_checks_that_needed_it(folder):
    with driving("menu.bas") as page:
        page.run(40)
        menu = page.picture
        page.run(30, "A")
        page.run(5)
        page.do("check_text", text="APPLE")
        page.do("check_screen")
        page.delete("press A")
        assert page.picture == menu
        assert [bool(step["problem"]) for step in page.steps] == [False, True, True]


@pytest.mark.slow
def test_a_saved_sprite_is_found_and_replaces_nothing(folder):
    box = {"left": 118, "top": 174, "width": 12, "height": 12}
    with driving("starfall.asm") as page:
        page.run(5)
        page.run(60, "SPACE")
        page.do("save_sprite", name="../Basket", **box)
        assert "already" in page.refusal("save_sprite", name="basket.png", **box)
        assert "one colour" in page.refusal("save_sprite", name="sky", **box | {"top": 100})
        assert "within" in page.refusal("save_sprite", name="edge", **box | {"left": 250})
    with rig.open_bench("emulator") as bench:
        bench.load("starfall.asm", presses=[("SPACE", 5, 9), ("O", 60, 70)])
        bench.wait_for_frame(80)
        assert bench.look().find_sprite("basket.png") == [(98, 174)]


def test_the_sound_is_sent_whole_but_not_in_slow_motion(folder):
    with driving("starfall.asm") as page:
        page.run(5)
        for _ in range(11):  # Each change of keys runs a frame again.
            page.run(3, "SPACE")
            page.run(2)
        samples = np.frombuffer(b"".join(page.sounds), "<i2") / np.float32(32768)
        notes = rig.Sound(samples).notes
        assert [note.hz for note in notes] == pytest.approx([523, 659, 784, 1047], rel=0.02)
        page.sounds.clear()
        page.do("speed", speed=0.25)
        page.run(5)
        assert page.sounds == []


@pytest.mark.slow
def test_a_sound_check_holds_and_fails_on_a_wrong_note(folder):
    with driving("starfall.asm") as page:
        page.run(50)
        page.run(5, "SPACE")
        page.run(100)
        assert "silent" in page.refusal("check_sound", start_s=2.2, end_s=3)
        assert "silent" in page.refusal("check_sound", start_s=2, end_s=1)
        assert "silent" in page.refusal("check_sound", start_s=0, end_s=0.25)
        page.do("check_sound", start_s=1, end_s=1.8)
        assert page.save().verdict == "pass"
        page.delete("press SPACE")
        assert "would not find" in page.steps[-1]["problem"]
    assert run_rig("regress", "suite.yaml", "--bench", "virtual", cwd=folder).returncode == 0
    source = folder / "starfall.asm"
    source.write_text(source.read_text().replace("defw 99,634", "defw 99,760"))
    assert run_rig("regress", "suite.yaml", "--bench", "emulator", cwd=folder).returncode == 1


def test_a_closed_page_lets_go_and_pauses_and_a_new_one_goes_on(folder):
    with driving("menu.bas") as page:
        page.do("keys", down=["A"])
        for _ in range(30):
            page.take(queue.Empty)
        page.do("closed")
        assert [path.name for path in folder.glob("*.yaml")] == ["unsaved-1-suite.yaml"]
        page.take(queue.Empty)
        page.steps.clear()
        page.do("opened")
        assert (page.frame, page.latest["state"]["mode"]) == (30, "paused")
        page.do("resume")
        page.take(queue.Empty)
        assert page.steps[-1]["detail"] == "for 30 frames"
        page.save()
    assert [path.name for path in folder.iterdir() if "unsaved" in path.name] == page.drafts == []


@pytest.mark.slow
def test_ctrl_c_and_starting_again_keep_each_recording_as_a_case_that_runs(folder):
    with driving("menu.bas") as page:
        page.run(30, "A")
        page.do("restart")
        assert page.listed() == ["load menu.bas"]
        page.run(40)
        page.do("check_text", text="MENU")
    assert len(set(page.drafts)) == 2
    assert not (folder / "suite.yaml").exists()
    assert steps_in(page.drafts[0]) == [{"wait_for_frame": 31}]
    assert run_rig("regress", page.drafts[1], "--bench", "emulator", cwd=folder).returncode == 0


def test_a_replay_that_does_not_hold_says_why(folder):
    with driving("menu.bas") as page:
        page.run(40)
        page.do("check_text", text="MENU")
        (folder / "menu.bas").write_text('10 PRINT "LIST"')
        replayed = page.save()
    assert (replayed.verdict, replayed.exit_status) == ("fail", 1)
    assert "Waited 1 s for 'MENU'" in replayed.said
    assert page.latest["verdict"]["report"].endswith("report.html")
