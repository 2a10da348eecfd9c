"""Waits, looks and transcripts on frames that cannot all be read, and checks that cannot fail."""

import re

import numpy as np
import pytest

import rig
from rig.bench.bench import Sighting
from rig.screen.layers import screen_of
from rig.wires.boundary import Frame
from rig.workbench import Workbench
from tests.support.showing import blurred, drawn, lettered, showing, slanted_font, text_screen
from tests.testing.conftest import session_on
from tests.testing.test_steps import NoWires

ERROR, OTHER = text_screen("ERROR"), text_screen("OTHER")
UNCLEAR = blurred(ERROR, (0, 2))
NOTHING_READ = blurred(ERROR, *((0, column) for column in range(5)))


class Slides(NoWires):
    """Shows each screen for its seconds, and the last for ever. A key may start other slides."""

    def show(self, slides, after_key=None):
        self.slides, self.began_s, self.after_key, self.presses = slides, self.time_s, after_key, 0

    def press(self, strokes, on_edge):
        self.presses += 1
        if self.after_key:
            self.show(self.after_key)
        return self.time_s

    def look(self, after_s=None):
        self.sleep(0.02)
        ends_s = self.began_s + np.cumsum([seconds for _, seconds in self.slides[:-1]])
        screen, _ = self.slides[np.searchsorted(ends_s, self.time_s - 0.001)]
        return Sighting(Frame(np.zeros((8, 8, 3), np.uint8), self.time_s), screen, self.time_s)


@pytest.fixture
def shown(tmp_path):
    def show(*slides, after_key=None):
        slides_bench = Slides()
        slides_bench.show([(OTHER, 0)])
        bench = Workbench(session_on(slides_bench))
        bench.load(showing(tmp_path / "any.sna", bytes(6912)))
        slides_bench.show(slides, after_key)
        return bench

    return show


@pytest.mark.parametrize("wanted", ["ERROR", lambda screen: "ERROR" not in screen])
def test_a_wait_on_unreadable_text_gives_no_verdict(shown, wanted):
    with pytest.raises(rig.BenchFault, match=r"Waited 0.2 s.*not clear enough.*\(0, 2\)"):
        shown((UNCLEAR, 0)).wait_for(wanted, 0.2)


@pytest.mark.parametrize(
    "wait",
    [
        lambda bench: bench.wait_for("GAME OVER", 1),
        lambda bench: bench.wait_for(lambda screen: "GAME OVER" not in screen, 0.2),
        lambda bench: bench.transcript("OTHER", without="GAME OVER"),
    ],
)
def test_a_wait_on_text_in_an_unnamed_font_gives_no_verdict(shown, wait):
    foreign = screen_of(drawn((0, 0, lettered("GAME OVER", slanted_font()))), None)
    with pytest.raises(rig.BenchFault, match="not named"):
        wait(shown((foreign, 0.6), (OTHER, 0)))


def test_a_wait_is_met_by_the_first_frame_that_can_tell(shown):
    assert shown((UNCLEAR, 0.1), (ERROR, 0)).wait_for("ERROR", 0) == ERROR


def test_text_that_may_have_come_and_gone_unread_gives_no_verdict(shown):
    with pytest.raises(rig.BenchFault):
        shown((OTHER, 0.1), (UNCLEAR, 0.1), (OTHER, 0)).wait_for("ERROR", 0.5)


@pytest.mark.parametrize("blend_s", [0.02, 0.1])
def test_clear_frames_round_a_blend_show_that_the_answer_was_no(shown, blend_s):
    with pytest.raises(rig.WaitTimeout):
        shown((OTHER, 0.1), (NOTHING_READ, blend_s), (OTHER, 0)).wait_for("ERROR", 0.12)


def test_a_question_looks_again_until_the_test_moves_on(shown):
    assert "ERROR" in shown((UNCLEAR, 0.1), (ERROR, 0)).look()
    bench = shown((UNCLEAR, 0.1), (OTHER, 0), after_key=[(ERROR, 0)])
    screen = bench.look()
    bench.press("A")
    with pytest.raises(rig.BenchFault):
        assert "ERROR" not in screen


def test_a_timeouts_screen_is_strict_too(shown):
    with pytest.raises(rig.WaitTimeout) as late:
        shown((UNCLEAR, 0)).wait_for("READY", 0)
    with pytest.raises(rig.BenchFault):
        assert "ERROR" not in late.value.screen


async def is_ready(screen):
    return False


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [
        (lambda screen: ("X" in row for row in screen.text), "any"),
        (lambda screen: map(str.isalpha, screen.text), "iterator"),
        (lambda screen: screen.pixels == 2, "array"),
        (lambda screen: np.where(screen.pixels == 2), "array"),
        (lambda screen: screen.text[0].isdigit, "function"),
        (is_ready, "async"),
        (lambda screen: "" in screen, "Any screen"),
        ("Está", "never be found"),
    ],
)
def test_a_wait_that_could_have_only_one_end_is_refused(shown, wanted, cause):
    for wait in (lambda b: b.wait_for(wanted), lambda b: b.press("A", until=wanted)):
        with pytest.raises(rig.UsageError, match=cause):
            wait(shown((ERROR, 0)))


@pytest.mark.parametrize("until", ["ERROR", lambda screen: "ERROR" in screen])
def test_what_was_there_before_a_key_must_go_and_come_back(shown, until):
    with pytest.raises(rig.BenchFault, match="was there before the keys and never went"):
        shown((ERROR, 0)).press("A", until=until, timeout_s=1)
    bench = shown((ERROR, 0), after_key=[(ERROR, 0.1), (OTHER, 0.1), (text_screen("ERROR 2"), 0)])
    assert "ERROR 2" in bench.press("A", until=until)


def test_a_text_that_blinks_is_no_answer_to_a_key(shown):
    with pytest.raises(rig.BenchFault, match="by itself"):
        shown(*[(ERROR, 0.5), (OTHER, 0.5)] * 5).press("A", until="ERROR", timeout_s=1)


def test_a_condition_need_not_work_on_the_screen_before_the_key(shown):
    bench = shown((ERROR, 0), after_key=[(text_screen("12"), 0)])
    assert "12" in bench.press("A", until=lambda screen: int(screen.text[0]) > 10)


def printing(lines, seconds=0.04, step=1):
    ends = [*range(1, len(lines), step), len(lines)]
    return [(text_screen(*lines[:end][-22:]), seconds) for end in ends]


RESULTS = [f"test {number} ok" for number in range(40)]
WRAPPED = ["test 2 addition with carry:  FAI", "LED", "DONE"]
LOWER = [*[""] * 22, "FAILED"]


@pytest.mark.parametrize(
    "slides",
    [
        printing(WRAPPED),
        [(text_screen("1 FAILED"), 0.04), (text_screen("2 ok", "DONE"), 0)],
        [(text_screen(*LOWER), 0.2), (text_screen("DONE"), 0)],
        [(text_screen("DONE", *LOWER[1:]), 0)],
        printing(["FAILED", *RESULTS, "DONE"]),
    ],
)
def test_a_transcript_sees_all_that_was_shown(shown, slides):
    with pytest.raises(rig.ProgramFault, match=r"It printed 'FAILED':\n.*FAILED"):
        shown(*slides).transcript("DONE", without="FAILED")


def test_the_lines_hold_wrapped_and_overprinted_text(shown):
    lines = shown(*printing(WRAPPED)).transcript("DONE")
    assert (lines, ["FAILED" in line for line in lines]) == (WRAPPED, [True, False, False])
    assert shown(*printing(WRAPPED)).transcript("FAILED") == WRAPPED[:2]
    slides = [(text_screen("TEST", "by me", text), 0.4) for text in ("1 FAILED", "2 ok", "DONE")]
    assert shown(*slides).transcript("DONE") == ["TEST", "by me", "1 FAILED", "2 ok", "DONE"]


def test_what_follows_the_last_line_does_not_count(shown):
    bench = shown((text_screen("ok", "DONE", "0 FAILED"), 0))
    assert bench.transcript("DONE", without="FAILED") == ["ok", "DONE"]
    bench = shown((text_screen("DONE"), 0.1), (text_screen("DONE", *LOWER[1:]), 0))
    assert bench.transcript("DONE", without="FAILED") == ["DONE"]
    bench = shown((text_screen("DONE", *[""] * 22, "0 OK, 10:1"), 0))
    assert bench.transcript("DONE", without="OK") == ["DONE"]


def test_the_lower_screens_lines_come_before_the_last(shown):
    assert shown((text_screen("DONE", *LOWER[1:]), 0)).transcript("DONE") == ["FAILED", "DONE"]


@pytest.mark.parametrize(
    ("slides", "cause"),
    [
        (printing([*RESULTS, "DONE"], step=40), "faster"),
        (printing([*RESULTS, "DONE"])[30:], "already full"),
        ([(blurred(text_screen("FAILED", "DONE"), (0, 1)), 0)], "not clear"),
    ],
)
def test_lines_that_were_not_read_give_no_verdict(shown, slides, cause):
    with pytest.raises(rig.BenchFault, match=cause):
        shown(*slides).transcript("DONE", without="FAILED")
    lines = shown(*slides).transcript("DONE")
    assert "DONE" in lines
    for check in (len, "\n".join, lambda lines: lines == [], lambda lines: "FAILED" in lines):
        with pytest.raises(rig.BenchFault, match=cause):
            check(lines)


def test_an_unreadable_line_that_is_overprinted_gives_no_verdict(shown):
    unclear = blurred(text_screen("TEST", "FAILED"), *((1, column) for column in range(6)))
    with pytest.raises(rig.BenchFault, match="not clear"):
        shown((unclear, 0.4), (text_screen("TEST", "PASSED", "DONE"), 0)).transcript(
            "DONE", without="FAILED"
        )


def test_an_unreadable_last_line_is_no_timeout(shown):
    with pytest.raises(rig.BenchFault, match="whether 'ERROR' was printed"):
        shown((UNCLEAR, 0)).transcript("ERROR", 0.3)
    with pytest.raises(rig.WaitTimeout):
        shown((UNCLEAR, 0)).transcript("DONE", 0.3)


def test_a_transcript_may_go_on_from_the_full_screen_of_another(shown):
    bench = shown(*printing([*RESULTS, "DONE"]))
    assert bench.transcript("test 30", without="FAILED") == RESULTS[:31]
    assert bench.transcript("DONE", without="FAILED")[-1] == "DONE"


def test_identical_lines_that_scroll_are_not_counted(shown):
    lines = shown(*printing([*["ok"] * 30, "DONE"])).transcript("DONE", without="FAILED")
    with pytest.raises(rig.BenchFault, match="Identical lines"):
        len(lines)


def test_a_line_that_is_overprinted_just_before_it_scrolls_is_seen(shown):
    lines = [*RESULTS, "DONE"]
    slides = (
        printing([*lines[:30], "running"]) + printing([*lines[:30], "FAILED", *lines[30:]])[31:]
    )
    with pytest.raises(rig.ProgramFault, match="It printed"):
        shown(*slides).transcript("DONE", without="FAILED")


def test_a_mark_that_one_frame_misread_is_no_line(shown):
    slides = printing([*RESULTS, "DONE"])
    slides.insert(12, (text_screen(*RESULTS[:3], "test 3 ok  ~", *RESULTS[4:12]), 0.02))
    assert shown(*slides).transcript("DONE") == [*RESULTS, "DONE"]


@pytest.mark.parametrize("failure", [AssertionError(), None])
def test_an_assert_on_text_that_was_unreadable_neither_fails_nor_passes(shown, failure):
    bench = shown((UNCLEAR, 0))
    assert not re.search("ERROR", str(bench.look()))
    with pytest.raises(rig.BenchFault, match=r"unknown value.*\(0, 2\)"):
        bench._session.assign_blame(failure)


@pytest.mark.parametrize("is_wanted", [True, False])
def test_a_condition_that_was_given_unreadable_text_is_neither_met_nor_unmet(shown, is_wanted):
    def condition(screen):
        return bool(re.search("ERROR", str(screen))) == is_wanted

    with pytest.raises(rig.BenchFault, match="unknown value"):
        shown((UNCLEAR, 0)).wait_for(condition, 0.1)
