"""The strings that a test is given compare rightly, or not at all."""

import copy
import json
import pickle
import re
from contextlib import nullcontext
from dataclasses import asdict

import numpy as np
import pytest

from rig.screen.font import CHARACTERS, Font
from rig.screen.layers import in_fonts, screen_of
from rig.screen.questions import StrictScreen
from rig.screen.screen import described
from rig.screen.unknowns import UnknownsGiven
from rig.screen.unreadable import Unreadable
from tests.support.showing import blurred, bold_font, drawn, lettered, text_screen
from tests.vision.goldens import frames_of

CLEAR = text_screen("SCORE 120", "ERROR 4")
UNCLEAR = blurred(CLEAR, (1, 2), (1, 20), (0, 12))
TRUE_OF_CLEAR = {
    "in a row": lambda s: "ERROR" in s.text[1],
    "in str": lambda s: "ERROR 4" in str(s),
    "a row among the rows": lambda s: "ERROR 4".ljust(32) in s.text,
    "a slice": lambda s: s.text[1][:5] == "ERROR",
    "a character": lambda s: s.text[1][2] == "R",
    "stripped": lambda s: s.text[1].strip() == "ERROR 4",
    "a word": lambda s: s.text[1].split()[0] == "ERROR",
    "a line": lambda s: str(s).splitlines()[1] == "ERROR 4",
    "not unequal": lambda s: (s.text[1].rstrip() != "ERROR 4") is False,
    "lower": lambda s: "error" in str(s).lower(),
    "startswith": lambda s: s.text[1].startswith(("FAULT", "ERR")),
    "endswith": lambda s: str(s).splitlines()[1][:7].endswith("ERROR 4"),
    "count": lambda s: s.text[1].count("RR") == 1,
    "index": lambda s: s.text[1].index("ROR") == 2,
    "the screen": lambda s: s == CLEAR,
    "the screen, on the right": lambda s: strict(CLEAR) == s,
}


def strict(screen, *later, fonts=()):
    screen = screen_of(screen, None) if isinstance(screen, bytes) else screen
    return StrictScreen.of(in_fonts(screen, fonts), fonts, lambda: later)


@pytest.mark.parametrize("name", TRUE_OF_CLEAR)
def test_an_unreadable_cell_is_taken_from_a_later_frame_or_gives_no_answer(name):
    assert TRUE_OF_CLEAR[name](strict(CLEAR))
    assert TRUE_OF_CLEAR[name](strict(UNCLEAR, CLEAR))
    with pytest.raises(Unreadable):
        TRUE_OF_CLEAR[name](strict(UNCLEAR))


def test_what_cannot_be_taken_from_a_later_frame_gives_no_answer():
    screen = strict(UNCLEAR)
    for ask in (
        lambda: str(screen) == "SCORE 120\nERROR 4",
        lambda: screen.text == strict(UNCLEAR).text,
        lambda: int(screen.text[0][6:14]),
    ):
        with pytest.raises(Unreadable):
            ask()


def test_an_answer_that_no_unreadable_cell_could_change_is_given():
    screen = strict(UNCLEAR)
    assert ("SCORE" in str(screen), "FAULT" in str(screen), "ERROR" in screen.text[0]) == (
        True,
        False,
        False,
    )
    assert screen.text[1].strip() != "ERROR 5"
    assert screen != text_screen("SCORE 130", "ERROR 4")
    assert int(screen.text[0][6:9]) == 120


@pytest.mark.parametrize(
    ("use", "is_unseen"),
    [
        (lambda s: re.search("ERROR", str(s)), True),
        (lambda s: "".join(s.text), True),
        (lambda s: s.text[1][:5].replace("E", ""), True),
        (lambda s: s.cell(1, 2).character, True),
        (lambda s: s.cell(1, 2).paper, True),
        (lambda s: s.paper[1], True),
        (lambda s: list(s.bright), True),
        (lambda s: (s.paper[2:], s.ink[2], s.bright[2], s.border, hash(s)), False),
        (lambda s: (s.cell(1, 2), s.cell(1, 1).paper, s.cell(5, 5).ink), False),
        (lambda s: re.search("SCORE", s.text[0][:9] + s.text[2]), False),
        (lambda s: ("FAULT" in str(s), s.text[1].strip().lower() == "fault"), False),
        (lambda s: (s.text[1].startswith("F"), s.text[1].count("FAULT"), repr(s)), False),
        (lambda s: (s.to_json(), described(s), s.read((0, 0, 1, 9))), False),
    ],
)
def test_an_unknown_value_that_the_rig_does_not_see_used_is_remembered(use, is_unseen):
    unknowns = UnknownsGiven()
    use(StrictScreen.of(UNCLEAR, (), unknowns=unknowns))
    with pytest.raises(Unreadable, match="unknown value") if is_unseen else nullcontext():
        unknowns.require_no_effect(has_passed=False)


@pytest.mark.parametrize(
    ("cells", "could_hide_a_word"),
    [
        ([(1, 2)], True),
        ([(0, 9)], True),
        ([(5, 3), (5, 4), (5, 5)], True),
        ([(5, 3), (5, 4)], False),
        ([(0, 10)], False),
    ],
)
def test_no_pass_rests_on_a_word_with_a_gap_that_other_code_was_given(cells, could_hide_a_word):
    unknowns, screen = UnknownsGiven(), blurred(text_screen("SCORE 120", "ERROR 4"), *cells)
    assert not re.search("1200|FAULT", str(StrictScreen.of(screen, (), unknowns=unknowns)))
    with pytest.raises(Unreadable, match="passed only") if could_hide_a_word else nullcontext():
        unknowns.require_no_effect(has_passed=True)


def test_a_border_that_the_video_did_not_show_is_remembered():
    unknowns = UnknownsGiven()
    assert StrictScreen.of(screen_of(drawn(), None), (), unknowns=unknowns).border is None
    with pytest.raises(Unreadable, match="the border could not be read"):
        unknowns.require_no_effect(has_passed=False)


def test_a_screen_whose_rows_were_taken_can_be_copied():
    screen = strict(UNCLEAR)
    assert (len(screen.text), len(screen.paper), screen.cell(1, 2).paper) == (24, 24, None)
    assert pickle.loads(pickle.dumps(screen)).to_json() == UNCLEAR.to_json()
    assert asdict(screen) == asdict(UNCLEAR)
    assert copy.deepcopy(screen.paper) == UNCLEAR.paper


def test_the_strings_still_show_what_was_read():
    row = strict(UNCLEAR).text[1][:7]
    assert (row, "\ufffd" in row, f"{row}") == ("ER\ufffdOR 4", True, "ER\ufffdOR 4")
    assert json.loads(json.dumps(row)) == copy.deepcopy(row) == "ER\ufffdOR 4"


def test_a_row_holds_text_that_a_star_or_its_face_keeps_off_the_grid():
    screen = strict(drawn((0, 0, lettered("SCORE")), (16, 0, 1), (3, 16, lettered("GAME OVER"))))
    assert (screen.text[0].strip() == "SCORE", screen.text[0].strip() == "SCARE") == (True, False)
    assert ("GAME OVER" in str(screen), "GAME OVER" in screen.text[0]) == (True, False)


def test_a_shape_that_is_both_o_and_0_equals_either():
    shapes = bold_font().glyphs
    shapes[CHARACTERS.index("0")] = shapes[CHARACTERS.index("O")]
    font = Font(np.packbits(shapes).tobytes())
    screen = strict(drawn((0, 0, lettered("LV0 A01 0", font))), fonts=(font,))
    for text in (screen.read(), screen.text[0].strip()):
        assert (text == "LV0 A01 0", text == "LVO AO1 O", text == "LV1 A01 0") == (
            True,
            True,
            False,
        )
        assert (int(text[2]), int(text.split()[-1]), "A01" in text) == (0, 0, True)


@pytest.mark.slow
def test_frames_of_one_picture_on_noisy_video_are_never_unequal():
    display = drawn((0, 0, lettered("SCORE 120")))
    first, *later = (screen for _, screen in frames_of("composite", display))
    assert all(strict(first, *later) == strict(other) for other in later[:2])
    assert len({strict(each, *later) for each in (first, later[0])}) == 1
