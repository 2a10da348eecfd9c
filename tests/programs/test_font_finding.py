"""Finding a program's fonts."""

import numpy as np
import pytest

from rig.errors import UsageError
from rig.programs.font_finding import find_fonts, font_at
from rig.screen.font import Font, rom_font
from rig.spectrum.keys import parse_chords
from rig.spectrum.snapshot import Registers, Snapshot
from tests.support.showing import bold_font, drawn, fzx_font, lettered, narrow_font

STAY = bytes.fromhex("18fe")
# Waits for about two seconds, copies 768 bytes from 40000 to 50000, and points CHARS there.
SETS_CHARS = (
    bytes.fromhex("1604 0b78b1 20fb 15 20f8 21409c 1150c3 010003 edb0 2150c2 22365c") + STAY
)
# Waits for SPACE, and then inverts the 768 bytes at 40000.
UNPACKS = bytes.fromhex("3e7f dbfe 1f 38f9 21409c 010003 7e2f77 23 0b78b1 20f7") + STAY
JUNK = np.random.default_rng(0).bytes(2000)


def program(code, at_40000, display=b""):
    ram = bytearray(display.ljust(0xC000, b"\0"))
    ram[0x4000 : 0x4000 + len(code)] = code
    ram[40000 - 0x4000 : 40000 - 0x4000 + len(at_40000)] = at_40000
    return Snapshot.of_48k(Registers(pc=0x8000, sp=0xFF00), ram)


def test_the_font_is_found_that_a_program_gives_the_rom_as_it_runs():
    [found] = find_fonts(program(SETS_CHARS, bold_font().data))
    assert (found.font, found.place) == (bold_font(), "The program gives the ROM a font at 50000")


def test_every_font_is_found_with_its_width_and_a_line_that_was_shown_in_it():
    fonts = [fzx_font(), narrow_font(4), narrow_font(6), bold_font()]
    lines = ["Press any key to start", "take the lead", "Lives 3"]
    display = drawn(*((3, 16 * n, lettered(line, fonts[n])) for n, line in enumerate(lines)))
    found = find_fonts(program(STAY, JUNK.join(font.data for font in fonts), display))
    assert [each.font for each in found] == fonts
    assert [each.sample for each in found] == [*lines, ""]


def test_narrow_letters_that_are_printed_in_cells_are_a_font_of_8():
    font = Font(narrow_font(6).data)
    display = drawn((8, 8, lettered("HIGH SCORE", font)))
    assert [each.font for each in find_fonts(program(STAY, font.data, display))] == [font]


def test_a_font_that_is_unpacked_after_a_key_needs_that_key():
    packed = program(UNPACKS, bytes(255 - byte for byte in bold_font().data))
    assert bold_font() not in [each.font for each in find_fonts(packed)]
    assert find_fonts(packed, parse_chords("SPACE"))[0].font == bold_font()


def test_tiles_after_a_short_font_are_left_out_and_more_letters_are_kept():
    capitals = bold_font().data[:512]
    [short] = find_fonts(program(STAY, capitals + JUNK))
    assert short.font.data == capitals.ljust(768, b"\0")
    six = narrow_font(6).data
    [long] = find_fonts(program(STAY, JUNK + six[600:640] + six + JUNK))
    assert long.font.data == (bytes(216) + six[600:640] + six).ljust(2048, b"\0")


def test_a_font_of_only_digits_and_capitals_is_found_by_its_cells_on_the_screen():
    data = bold_font().data
    display = drawn((8, 8, lettered("SCORE 0", bold_font())))
    [found] = find_fonts(program(STAY, JUNK + data[128:208] + data[264:472] + JUNK, display))
    assert (found.place, found.sample) == (
        "There are capitals at 42080 and digits at 42000",
        "SCORE 0",
    )


def test_other_data_is_no_font_unless_its_address_is_given():
    data = bytes(8) + JUNK[:760]
    assert find_fonts(program(STAY, data + rom_font().data, JUNK * 3)) == []
    assert font_at(program(SETS_CHARS, data), 50000).font.data == data
    assert font_at(program(STAY, fzx_font().data), 40000).font == fzx_font()
    for address in (50000, 100, 70000):
        with pytest.raises(UsageError, match=str(address)):
            font_at(program(STAY, data), address)
