"""Whole screens against their renderings: what is found, and in what words."""

import json
from dataclasses import replace

import numpy as np
import pytest

from rig import Colour, Expectation, Part, Rendering, UsageError
from rig.boardgames.inkwar.game import InkWar
from rig.boardgames.judge import Event, Judge, Observation
from rig.boardgames.rendering import screen_flaws
from rig.boardgames.report.game_folder import pack_pixels, with_pixels
from rig.screen.font import compose
from rig.screen.layers import screen_of
from rig.spectrum.display import display_file
from rig.virtual.video import CHAINS
from tests.boardgames.hexareversi.console import Console
from tests.support.builds import inkwar
from tests.support.inkwar import Player
from tests.support.painted import COURSE, after, painted
from tests.vision.capturing import attributes_of, calibration, capture
from tests.vision.goldens import ink_of

WHITE, BLACK = Colour.WHITE, Colour.BLACK
BACKGROUND = Part("background", 0, 0, "", size=(24, 32), paper=WHITE, ink=BLACK)
LABEL = Part("label", 1, 2, "TEN", paper=Colour.RED, ink=WHITE, bright=True, kind="score")
RENDERING = Rendering(BLACK, (BACKGROUND, LABEL))
RIGHT = compose(
    ["", "  TEN"], np.where(np.isin(np.arange(768), [34, 35, 36]), 0x57, 0x38).reshape(24, 32)
)


def changed(display, text=None, attribute=None, pixel=None):
    """`text` is (row, column, words), `attribute` (row, column, byte) and `pixel` (x, y)."""
    ink, attributes = ink_of(display), attributes_of(display).reshape(24, 32).copy()
    if text:
        row, column, words = text
        box = np.s_[row * 8 : row * 8 + 8, column * 8 : (column + len(words)) * 8]
        ink[box] = ink_of(compose([""] * row + [" " * column + words], 0))[box]
    if attribute:
        attributes[attribute[:2]] = attribute[2]
    if pixel:
        ink[pixel[::-1]] ^= True
    return display_file(ink, attributes)


def flaws_of(display, rendering=RENDERING, border=BLACK, flashed=False):
    return list(screen_flaws(rendering, screen_of(display, border, flashed)))


def without_pixels(screen):
    return replace(screen)


def test_a_right_screen_has_no_flaw():
    assert flaws_of(RIGHT) == []


@pytest.mark.parametrize(
    ("change", "kind", "message"),
    [
        (
            {"text": (1, 2, "TAN")},
            "score",
            "The label reads 'TAN' at row 1, column 3; it should read 'TEN'.",
        ),
        ({"text": (9, 4, "A BUG")}, "display", "Row 9 has text that does not belong: 'A BUG'."),
        ({"pixel": (255, 191)}, "display", "There are stray pixels at row 23, column 31."),
        ({"pixel": (16, 8)}, "display", "The label has wrong pixels at row 1, column 2."),
        (
            {"attribute": (1, 3, 0x53)},
            "display",
            "The label is magenta on bright red at row 1, column 3; "
            "it should be white on bright red.",
        ),
        (
            {"attribute": (5, 6, 0x78)},
            "display",
            "The background is bright white at row 5, column 6; it should be white.",
        ),
    ],
)
def test_each_difference_is_told_in_words(change, kind, message):
    [flaw] = flaws_of(changed(RIGHT, **change))
    assert (flaw.kind, flaw.severity, flaw.message) == (kind, "error", message)


@pytest.mark.parametrize("place", [(1, 3, 0xD7), (7, 7, 0xB8)])
def test_flash_shows_in_its_other_phase_unless_it_was_rendered(place):
    display = changed(RIGHT, attribute=place)
    [flaw] = flaws_of(display, flashed=True)
    assert "as FLASH would do" in flaw.message
    flashing = Rendering(BLACK, tuple(part._replace(flash=True) for part in RENDERING.parts))
    assert flaws_of(display, flashing, flashed=True) == flaws_of(display, flashing) == []


def test_what_a_rendering_leaves_out_is_not_compared():
    free = Rendering(None, (LABEL._replace(text="T\ufffdN", ink=None),))
    display = changed(changed(RIGHT, (1, 3, "#"), (1, 2, 0x54)), (9, 4, "BUG"), (9, 4, 0x07))
    assert flaws_of(display, free, Colour.GREEN) == []
    ink = ink_of(display)
    ink[8:15, 24:32] = True
    assert flaws_of(display_file(ink, attributes_of(display)), free) == []


@pytest.mark.parametrize(
    ("change", "severity"),
    [
        ({"text": (9, 4, "BUG")}, "warning"),
        ({"pixel": (100, 100)}, "warning"),
        ({"pixel": (16, 8)}, "warning"),
        ({"text": (1, 3, "A")}, "error"),
        ({"attribute": (1, 3, 0x67)}, "error"),
    ],
)
def test_in_a_rendering_that_is_not_exact_extras_are_warnings(change, severity):
    [flaw] = flaws_of(changed(RIGHT, **change), replace(RENDERING, exact=False))
    assert flaw.severity == severity


def test_a_recording_without_pixels_is_judged_by_its_cells():
    screen = without_pixels(screen_of(changed(RIGHT, (1, 3, "A"), (5, 6, 0x20)), BLACK))
    assert [flaw.subject for flaw in screen_flaws(RENDERING, screen)] == ["label", "background"]


@pytest.mark.parametrize(
    "part", [LABEL._replace(column=30), Part("logo", 0, 0, art=("#" * 9,) * 8)]
)
def test_a_part_that_cannot_be_drawn_is_refused(part):
    with pytest.raises(UsageError, match=r"off the screen|whole cells"):
        flaws_of(RIGHT, Rendering(None, (part,)))


def ink_war():
    player = Player(inkwar()).start("1")
    player.claim("c3")
    view = InkWar().views("own")[0]
    return view, player.zx, Expectation(player.position, (None, None), ("c3",), False)


def hexareversi():
    console = Console().start((None, None))
    return console.view, console.zx, Expectation(console.view.rules.start, (None, None), (), False)


@pytest.fixture(scope="module", params=[ink_war, hexareversi])
def game(request):
    return request.param()


@pytest.mark.parametrize("video", ["hdmi", "composite", "camera"])
def test_our_games_look_as_they_are_rendered(game, video):
    view, zx, expected = game
    screen = calibration(video).reader().read(capture(CHAINS[video](1), zx.display, zx.border))
    assert list(screen_flaws(view.render(screen, expected), screen)) == []


def test_any_one_wrong_pixel_in_our_games_is_found(game):
    view, zx, expected = game
    rendering = view.render(screen_of(zx.display, None), expected)
    for pixel in np.random.default_rng(0).integers((256, 192), size=(40, 2)).tolist():
        display = changed(zx.display, pixel=tuple(pixel))
        assert len(flaws_of(display, rendering, Colour(zx.border))) == 1, pixel


def test_kept_pixels_give_the_flaws_that_the_frame_gave(game):
    view, zx, expected = game
    display = changed(zx.display, (0, 0, "BUG"), (2, 30, 0x44), (140, 100))
    screen = (
        calibration("composite").reader().read(capture(CHAINS["composite"](1), display, zx.border))
    )
    packed = json.loads(json.dumps(pack_pixels(screen)))
    live, kept = (
        list(screen_flaws(view.render(each, expected), each))
        for each in (screen, with_pixels(without_pixels(screen), packed))
    )
    assert live == kept != []
    assert len(packed) < 12_000


@pytest.mark.parametrize(
    "packed", ["", "AAAA", "not base64!", pack_pixels(screen_of(RIGHT, None))[:40]]
)
def test_damaged_pixels_are_refused(packed):
    with pytest.raises(ValueError, match="cannot be unpacked"):
        with_pixels(screen_of(RIGHT, None), packed)


def test_graphics_on_another_persons_board_are_one_warning():
    screen = painted(after("a1"), mark=(10, 14))
    judge = Judge.at_start(COURSE, (None, None)).record(Observation(Event.MOVE, 0, screen, "a1"))
    assert [(f.severity, f.cells) for f in judge.findings] == [("warning", ("c3",))]


@pytest.mark.parametrize(
    ("colours", "ink"), [("{frame: green}", "black"), ("{background: black}", None)]
)
def test_a_profile_that_changes_the_background_frees_its_ink(tmp_path, colours, ink):
    (path := tmp_path / "mine.yaml").write_text(f"colours: {colours}")
    own = next(view for view in InkWar().views(str(path)) if view.profile.exact)
    assert (own.profile.colours.ink, own.profile.colours.label_ink) == (ink, "white")
