"""Text on the grid in other fonts, and font files."""

import numpy as np
import pytest

from rig.errors import UsageError
from rig.screen.font import (
    CHARACTERS,
    Font,
    compose,
    glyphs,
    names_of,
    parse_font_option,
    read_font,
    rom_font,
)
from rig.screen.layers import in_fonts, screen_of
from rig.screen.screen import UNKNOWN_SHAPE
from rig.spectrum.display import attribute, display_file
from tests.support.showing import bold_font, fzx_font, narrow_font
from tests.vision import scenes
from tests.vision.goldens import frames_of, ink_of

LINES = ["You are in a dark cave. Exits: N, W", "", "  > take lamp", "Score 1250"]
FONTS = [bold_font(), *map(narrow_font, (4, 5, 6))]
every_font = pytest.mark.parametrize("font", FONTS, ids=lambda font: str(font.width))
PLAIN = attribute(7, 0)


def read(display, *fonts):
    return in_fonts(screen_of(display, None), fonts)


@every_font
def test_text_is_read_on_composite_video_through_colour_clash(font):
    random, lines = np.random.default_rng(0), [line[: 256 // font.width] for line in LINES]
    papers = random.integers(8, size=(24, 32))
    display = scenes.printed(lines, font, papers << 3 | (papers + 4) % 8)
    screen = in_fonts(frames_of("composite", display)[0][1], (font,))
    assert [screen.find(line.strip()) for line in lines if line] == [(0, 0), (2, 2), (3, 0)]
    for seen, right in zip(screen.text, lines, strict=False):
        assert all(a in (b, UNKNOWN_SHAPE) for a, b in zip(seen, right, strict=False))


@pytest.mark.parametrize("left", range(7))
def test_narrow_text_may_start_at_any_pixel(left):
    screen = read(scenes.printed(LINES, narrow_font(6), PLAIN, left), narrow_font(6))
    assert "You are in a dark cave. Exits: N, W" in screen
    assert (len(screen.text[0]), len(screen.text[1]), len(screen.paper[0])) == (42, 32, 32)


def test_the_roms_text_is_still_read_beside_narrow_text():
    narrow = scenes.printed(["take lamp"], narrow_font(6), PLAIN, left=130)
    ink = ink_of(narrow) | ink_of(compose(["SCORE 10 OF 20", "HELLO"], PLAIN))
    screen = read(display_file(ink, [PLAIN] * 768), narrow_font(6))
    assert str(screen).split() == ["SCORE", "10", "OF", "20", "take", "lamp", "HELLO"]
    assert "SCORE 10 OF 20" in screen


@every_font
def test_shapes_of_no_known_font_are_never_letters(font):
    random = np.random.default_rng(0)
    upside_down = Font(np.packbits(glyphs()[:, ::-1] | glyphs()[::-1]).tobytes())
    strange = scenes.printed(["Youareinadarkcave"], upside_down, PLAIN)
    for display in (strange, scenes.noise(random), scenes.graphics(random)[0]):
        assert set("".join(read(display, font).text)) <= {" ", UNKNOWN_SHAPE}


def test_characters_that_a_font_draws_alike_are_unknown_but_found():
    shapes, index = bold_font().glyphs, CHARACTERS.index
    shapes[index("0")] = shapes[index("O")]
    shapes[index("a") : index("z") + 1] = shapes[index("A") : index("Z") + 1]
    font = Font(np.packbits(shapes).tobytes())
    screen = read(scenes.printed(["Lives 10"], font, PLAIN), font)
    assert str(screen) == f"LIVES 1{UNKNOWN_SHAPE}"
    assert ["Lives 10" in screen, "LIVES 1O" in screen, "Lives 11" in screen] == [True, True, False]


@pytest.mark.parametrize(
    "stored",
    [
        lambda data: bytes(256) + data + b"\xff" * 1024,
        lambda data: bytes(byte >> 4 for byte in data),
        lambda data: bytes(byte | byte >> 4 for byte in data),
    ],
    ids=["256 characters", "to the right", "twice over"],
)
def test_a_font_reads_the_same_however_it_is_stored(tmp_path, stored):
    (tmp_path / "a:b.ch8").write_bytes(stored(narrow_font(4).data))
    display = scenes.printed(LINES, narrow_font(4), PLAIN)
    assert "take lamp" in read(display, read_font(*parse_font_option(f"{tmp_path}/a:b.ch8:4")[:2]))


@pytest.mark.parametrize(
    ("data", "width", "cause"),
    [(b"x" * 767, 8, "767 bytes"), (bytes(768), 8, "blank"), (b"x" * 768, 9, "4 to 8")],
    ids=["short", "blank", "width"],
)
def test_a_bad_font_is_refused(tmp_path, data, width, cause):
    (tmp_path / "a.ch8").write_bytes(data)
    with pytest.raises(UsageError, match=cause):
        read_font(tmp_path / "a.ch8", width)


def test_an_fzx_font_is_read_as_its_specification_lays_it_out(tmp_path):
    # A space of 4; then "!", 9 wide, with a kern of 2 and a shift of 3.
    table = bytes([11, 2, 33]) + bytes([8, 0, 0x03]) + bytes([5, 0x80, 0x38]) + bytes([6, 0])
    (tmp_path / "a.FZX").write_bytes(table + bytes([0x80, 0x80, 0x40, 0x00]))
    space, mark = read_font(tmp_path / "a.FZX").by_code.values()
    assert (space.advance, space.ink.any(), mark.left, mark.advance) == (6, False, -2, 9)
    assert np.argwhere(mark.ink).tolist() == [[3, 0], [3, 8], [4, 1]]


@pytest.mark.parametrize(
    ("data", "width", "cause"),
    [
        (b"", 8, "no header"),
        (fzx_font().data[:100], 8, "table is cut short"),
        (fzx_font().data[:-1], 8, "characters are cut short"),
        (bytes([8, 1, 127]) + bytes(765), 8, "out of order"),
        (fzx_font().data, 6, "takes no width"),
    ],
    ids=["empty", "table", "characters", "offsets", "width"],
)
def test_a_bad_fzx_font_is_refused(tmp_path, data, width, cause):
    (tmp_path / "a.fzx").write_bytes(data)
    with pytest.raises(UsageError, match=cause):
        read_font(tmp_path / "a.fzx", width)


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"x" * 8, 144),
        (bytes(128) + b"x" * 8 + bytes(1912), 16),
        (rom_font().data + b"x" * 8, 128),
        (bytes(256) + rom_font().data[:-8] + b"x" * 8, 127),
    ],
    ids=["graphics", "256 characters", "from the space on", "128 characters"],
)
def test_shapes_are_named_by_their_codes_in_the_file(tmp_path, data, code):
    (tmp_path / "a.ch8").write_bytes(data)
    font = read_font(tmp_path / "a.ch8", 8, names_of({code: "a\u0301"}))
    assert (font.characters[code], np.packbits(font.glyph_of(code)).tobytes()) == ("á", b"x" * 8)


@pytest.mark.parametrize(
    ("characters", "cause"),
    [
        ({}, "with `characters`"),
        ({65: "á"}, "144 to 145"),
        ({144: "áé"}, "blank"),
        ({144: " "}, "visible"),
    ],
)
def test_a_name_that_could_never_be_read_is_refused(tmp_path, characters, cause):
    (tmp_path / "a.udg").write_bytes(b"x" * 8 + bytes(8))
    with pytest.raises(UsageError, match=cause):
        read_font(tmp_path / "a.udg", 8, names_of(characters))


def test_the_command_line_names_shapes_after_the_width():
    assert parse_font_option("a.ch8:6:16=ñ,,,20=:=")[1:] == (6, {16: "ñ,,", 20: ":="})
    assert parse_font_option("a.fzx:144=á")[1:] == (8, {144: "á"})
