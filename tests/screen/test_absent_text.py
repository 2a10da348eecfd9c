"""Text that seems absent but may be in another font, and text that only seems to be there."""

import numpy as np
import pytest

from rig.screen.font import Font, glyphs
from rig.screen.layers import in_fonts, screen_of
from rig.screen.questions import StrictScreen
from rig.screen.unreadable import Unreadable
from tests.support.showing import blurred, drawn, lettered, slanted_font, text_screen


def strict(*pieces, fonts=()):
    return StrictScreen.of(in_fonts(screen_of(drawn(*pieces), None), fonts), fonts)


@pytest.mark.parametrize(
    ("x", "y", "how"), [(16, 8, {}), (19, 11, {"gap": 1}), (16, 8, {"down": 2})]
)
def test_text_in_an_unnamed_font_is_neither_found_nor_missed(x, y, how):
    piece = x, y, lettered("GAME OVER, SCORE 10", slanted_font(), **how)
    screen = strict(piece)
    for text in ("GAME OVER", "SCORE 10", "OVER, SCORE", "10"):
        with pytest.raises(Unreadable, match="a font that the test has not named"):
            screen.find(text)
    assert not any(text in screen for text in ("NEXT WAVE", "ERROR", "LIVES", "PRESS A KEY"))
    named = strict(piece, fonts=(slanted_font(),))
    assert ("GAME OVER" in named, "SCORE 18" in named, "SCARE" in named) == (True, False, False)


def test_a_row_or_a_reading_may_hold_text_in_an_unnamed_font():
    screen = strict((16, 8, lettered("GAME OVER", slanted_font())))
    assert "GAME OVER" not in screen.text[2]
    for text in (screen.text[1], screen.read((1, 0, 1, 32))):
        with pytest.raises(Unreadable, match="not named"):
            assert "GAME OVER" not in text


def test_graphics_are_no_font():
    noise = np.random.default_rng(0).random((64, 256)) < 0.4
    ring = Font(np.packbits(glyphs() | glyphs()[:, ::-1]).tobytes())
    screen = strict((0, 0, noise), (0, 80, lettered("C" * 9, ring)), (0, 96, lettered("SCORE 1")))
    assert not any(text in screen for text in ("GAME OVER", "SCORE 2", "LIVES", "OK", "0"))


@pytest.mark.parametrize("y", [8, 11], ids=["on the grid", "off it"])
@pytest.mark.parametrize(
    ("shown", "text", "is_found"),
    [
        ("SCORE 40", "SCORE 4", False),
        ("15 LIVES", "5 LIVES", False),
        ("SCORE 0010", "SCORE 00", False),
        ("SCORE 40 SCORE 4", "SCORE 4", True),
        ("SCORE 4 0", "SCORE 4", True),
        ("SCORE 000120", "120", True),
        ("SCORE 000", "SCORE 0", True),
        ("PI 3.14159", "3.14", True),
        ("SCORE40", "SCORE", True),
    ],
)
def test_a_number_is_not_found_in_another(y, shown, text, is_found):
    screen = strict((16, y, lettered(shown)))
    assert (text in screen, screen.find(text) is not None) == (is_found, is_found)
    assert text in screen.read()


def test_a_number_beside_an_unreadable_cell_may_be_longer():
    unclear = blurred(text_screen("SCORE 40"), (0, 7))
    with pytest.raises(Unreadable):
        StrictScreen.of(unclear, ()).find("SCORE 4")
    assert "SCORE 4" in StrictScreen.of(unclear, (), lambda: [text_screen("SCORE 4")])
