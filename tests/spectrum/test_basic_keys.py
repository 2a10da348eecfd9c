"""What is typed is checked against the real ROM: it must end up in the edit line as meant."""

import pytest

import rig
from rig.errors import UsageError
from rig.spectrum.basic_keys import basic_chords, plain_chords
from rig.spectrum.keys import chord_name
from rig.spectrum.models import ZX48
from rig.spectrum.snapshot import Registers, Snapshot
from tests.support.machine import Spectrum

E_LINE, TOKEN_TABLE, FIRST_TOKEN = 0x5C59, 0x0096, 0xA5
FIRST_STATEMENT = 0xCE


@pytest.fixture
def zx():
    machine = Spectrum(Snapshot.of_48k(Registers(), bytes(0xC000)), ZX48)
    machine.run(2)
    return machine


def keywords(zx):
    """From the ROM's own table, where a word's last letter has bit 7 set."""
    text = "".join(chr(b & 0x7F) + "\n" * (b >> 7) for b in zx.read(TOKEN_TABLE, 400))
    return dict(zip(text.split("\n"), range(FIRST_TOKEN, 0x100), strict=False))


def edit_line(zx, chords):
    for chord in chords:
        zx.hold(*chord)
        zx.run_frames(4)
        zx.release()
        zx.run_frames(14)
    return zx.read(int.from_bytes(zx.read(E_LINE, 2), "little"), 400).partition(b"\r")[0]


@pytest.mark.slow
@pytest.mark.parametrize("statements", [True, False])
def test_every_keyword_becomes_its_token(zx, statements):
    table = keywords(zx)
    words = [
        w for w, token in table.items() if (token >= FIRST_STATEMENT) == statements and w != "REM"
    ]
    assert len(table) == 91
    line = ":".join(words) if statements else "PRINT " + " ".join(words)
    typed = edit_line(zx, basic_chords(line)).replace(b":", b"")
    assert typed[not statements :] == bytes(table[word] for word in words)


def test_every_character_can_be_typed(zx):
    codes = bytes(range(0x20, 0x80))
    text = codes.decode().replace("`", "£").replace("\x7f", "©")
    assert edit_line(zx, basic_chords("REM " + text))[1:] == codes.lstrip()


def test_keywords_are_letters_in_strings_and_within_names():
    def names(chords):
        return " ".join(map(chord_name, chords))

    assert names(basic_chords('10 GOTO TOP: PRINT "TO"\n')) == (
        "1 0 G CAPS+T CAPS+O CAPS+P SYMBOL+Z P SYMBOL+P CAPS+T CAPS+O SYMBOL+P ENTER"
    )
    assert names(plain_chords("to")) == "T O"


@pytest.mark.parametrize(("text", "message"), [("print 1", "keywords=False"), ('PRINT "é"', "'é'")])
def test_what_cannot_be_typed_is_refused_before_any_key_is_pressed(text, message):
    with pytest.raises(UsageError, match=message):
        basic_chords(text)


@pytest.mark.slow
def test_a_program_with_a_long_line_is_typed_whole_through_the_bench(calibrated):
    with rig.open_bench() as bench:
        bench.start_basic()
        bench.type(f'10 LET a$="{"ab11" * 40}"\n20 IF LEN a$>=160 THEN PRINT "All ";LEN a$\nRUN\n')
        assert "0 OK, 20:2" in bench.wait_for("All 160")
