"""Text in other fonts, font files, and finding a program's font."""

import numpy as np
import pytest

from rig.errors import UsageError
from rig.programs.font_finding import find_font, font_at
from rig.screen.font import CHARACTERS, Font, compose, glyphs, parse_font_option, read_font
from rig.screen.layers import in_fonts, screen_of
from rig.screen.screen import UNKNOWN_SHAPE
from rig.spectrum.display import PIXEL_BYTES, attribute, display_file
from rig.spectrum.snapshot import Registers, Snapshot
from tests.support.showing import bold_font, narrow_font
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
    assert "take lamp" in read(display, read_font(*parse_font_option(f"{tmp_path}/a:b.ch8:4")))


@pytest.mark.parametrize(
    ("data", "width", "cause"),
    [(b"x" * 767, 8, "767 bytes"), (bytes(768), 8, "blank"), (b"x" * 768, 7, "4, 5, 6 or 8")],
    ids=["short", "blank", "width"],
)
def test_a_bad_font_is_refused(tmp_path, data, width, cause):
    (tmp_path / "a.ch8").write_bytes(data)
    with pytest.raises(UsageError, match=cause):
        read_font(tmp_path / "a.ch8", width)


def program(code, at_40000):
    ram = bytearray(np.random.default_rng(0).bytes(PIXEL_BYTES).ljust(0xC000, b"\0"))
    ram[0x4000 : 0x4000 + len(code)], ram[40000 - 0x4000 : 40768 - 0x4000] = code, at_40000
    return Snapshot.of_48k(Registers(pc=0x8000, sp=0xFF00), ram)


STAY = bytes.fromhex("18fe")
# Waits for about two seconds, copies 768 bytes from 40000 to 50000, and points CHARS there.
SETS_CHARS = (
    bytes.fromhex("1604 0b78b1 20fb 15 20f8 21409c 1150c3 010003 edb0 2150c2 22365c") + STAY
)


def test_the_font_is_found_that_a_program_gives_the_rom_as_it_runs():
    found = find_font(program(SETS_CHARS, bold_font().data))
    assert (found.font, found.place) == (bold_font(), "The program gives the ROM a font at 50000")


@every_font
def test_a_font_that_only_the_program_knows_of_is_found_with_its_width(font):
    assert find_font(program(STAY, font.data)).font == font


def test_other_data_is_no_font_unless_its_address_is_given():
    data = bytes(8) + np.random.default_rng(1).bytes(760)
    assert find_font(program(STAY, data)) is None
    assert font_at(program(SETS_CHARS, data), 50000).font.data == data
    for address in (50000, 100, 70000):
        with pytest.raises(UsageError, match=str(address)):
            font_at(program(STAY, data), address)
