"""A test's screen answers a question rightly, or not at all."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from rig.errors import UsageError
from rig.screen.font import CHARACTERS, compose
from rig.screen.layers import screen_from, screen_of
from rig.screen.questions import StrictScreen
from rig.screen.screen import Screen
from rig.screen.unreadable import Unreadable
from rig.spectrum.display import display_file
from tests.support.showing import blurred, bold_font, narrow_font, text_screen
from tests.vision import scenes
from tests.vision.goldens import frames_of


def strict(screen, *later, fonts=()):
    return StrictScreen.of(screen_from(screen.bitmap, screen.border, fonts), fonts, lambda: later)


def in_font(font, text, x=0):
    ink = np.zeros((192, 256), bool)
    line = np.hstack([font.glyphs[CHARACTERS.index(letter)] for letter in text])
    ink[:8, x : x + line.shape[1]] = line
    return screen_of(display_file(ink, np.full(768, 0x38)), None)


def test_only_a_text_that_the_unreadable_cells_could_complete_is_in_doubt():
    screen = strict(blurred(text_screen("ERROR 4", "OK"), (0, 2)))
    assert ("OK" in screen, "ERROR 5" in screen, "FAULT" in screen) == (True, False, False)
    with pytest.raises(Unreadable, match=r"'ERROR 4'.*1 cell at \(row, column\) \(0, 2\).*HDMI"):
        assert "ERROR 4" not in screen


def test_find_gives_no_place_if_the_text_could_stand_before_it():
    assert strict(blurred(text_screen("GO", "GO"), (1, 1))).find("GO") == (0, 0)
    screen = strict(blurred(text_screen("GO", "GO"), (0, 1)))
    assert "GO" in screen
    with pytest.raises(Unreadable):
        screen.find("GO")


def test_a_mark_that_was_barely_read_does_not_show_that_a_text_is_absent():
    bitmap = text_screen("GAME.OVER").bitmap
    lightness = bitmap.lightness.copy()
    lightness[:, 4] = np.where(lightness[:, 4] > 0, 30, -4)
    screen = strict(screen_from(replace(bitmap, lightness=lightness), None))
    assert "GAME.OVER" in screen
    with pytest.raises(Unreadable):
        assert "GAME OVER" not in screen


def test_later_frames_of_the_same_picture_fill_in_what_was_unreadable():
    clear = text_screen("ERROR 4")
    frames = [blurred(clear, (0, 1), (0, 2)), blurred(clear, (0, 1)), blurred(clear, (0, 2))]
    assert "ERROR" in strict(*frames)
    assert "ENTOR" not in strict(*frames)


def test_a_later_frame_of_another_picture_fills_in_nothing():
    with pytest.raises(Unreadable):
        assert "10" in strict(blurred(text_screen("19"), (0, 1)), text_screen("20"))


def test_clear_graphics_and_other_words_in_an_unnamed_font_are_not_unreadable():
    noise = screen_of(scenes.noise(np.random.default_rng(0)), None)
    for screen in (noise, in_font(narrow_font(6), "LEVEL 3")):
        assert "GAME OVER" not in strict(screen)
        assert "A" not in strict(screen)
        assert "GAME OVER" not in strict(screen, fonts=(narrow_font(4),))
    assert "_" not in strict(noise, fonts=(narrow_font(4),))


@pytest.mark.parametrize(
    ("font", "x"), [(bold_font(), 8), (narrow_font(4), 13), (narrow_font(6), 10)]
)
def test_text_in_a_named_font_can_be_in_doubt(font, x):
    screen = strict(blurred(in_font(font, "GAME OVER", x), (0, 2)), fonts=(font,))
    assert "GAME WINS" not in screen
    with pytest.raises(Unreadable):
        assert "GAME OVER" not in screen


@pytest.mark.slow
def test_faint_words_on_a_camera_are_never_absent():
    words = [f"ERROR{number}" for number in range(7)]
    attributes = np.zeros((24, 32), int)
    attributes[:7] = np.array([[paper << 3 | paper + 1] for paper in range(7)])
    answers = []
    for _, screen in frames_of("camera", compose(words, attributes)):
        assert "GAME OVER" not in strict(screen)
        for word in words:
            try:
                answers.append(word in strict(screen))
            except Unreadable:
                continue
    assert all(answers)
    assert len(answers) > len(words)


def test_screens_are_the_same_only_if_all_of_both_was_read():
    clear = text_screen("LIVES 3")
    unclear = blurred(clear, (0, 6))
    assert strict(clear).differences(text_screen("LIVES 3")) == []
    assert strict(unclear).differences(text_screen("GIVES 2"))
    assert strict(unclear, clear).differences(clear) == []
    for one, other in ((unclear, text_screen("LIVES 2")), (clear, unclear)):
        with pytest.raises(Unreadable, match="golden"):
            strict(one).differences(other)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "Any screen"),
        ("  ", "Any screen"),
        ("GAME\nOVER", "newline"),
        ("Está", "no font in use has 'á'"),
        ("2^3", "shows it as ↑"),
        (100, "Give some text"),
    ],
)
def test_a_search_that_could_have_only_one_answer_is_refused(text, cause):
    screen = strict(text_screen("GAME", "OVER"))
    for search in (screen.find, screen.__contains__):
        with pytest.raises(UsageError, match=cause):
            search(text)


def test_screens_that_no_test_was_given_keep_their_plain_answers():
    read = blurred(text_screen("ERROR"), (0, 2))
    of_strings = Screen(read.border, read.text, read.paper, read.ink, read.bright)
    for screen in (read, of_strings, replace(strict(read), border=None)):
        assert "ERROR" not in screen
        assert screen.differences(of_strings) == []
    assert "ER\ufffdOR" in strict(read)


def test_a_strict_screen_can_be_pickled():
    screen = strict(text_screen("A"))
    assert pickle.loads(pickle.dumps(screen)) == screen
