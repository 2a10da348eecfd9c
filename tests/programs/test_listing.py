"""BASIC listings."""

import subprocess

import pytest

from rig.errors import UsageError
from rig.programs.basic import read_listing
from rig.programs.emulating import HostEmulator
from rig.programs.program import open_program
from rig.screen.layers import screen_of
from rig.spectrum.models import ZX48

NUMBERED = r"""# a comment
10 print "a";a1;65535;65536;bin 101;bin 0x1f
20 goto 10: GO SUB 20: randomise : if a<=b or a<>b then \
   let toast=pi*2

30 rem  hello print 12
40 print "\a\*\::\ .\'.\{0x41}\\`\@";inkey$;chr$(3);a$(1 to2)
"""
TABBED = '10\tif a\tthen\tprint a\tand\tb;"x\ty"\n20 rem\ta\n'
LABELLED = 'goto @end\nprint "no"\n@end: print "yes"\n'


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "a.bas").write_bytes(text.encode(encoding))
    return read_listing(tmp_path / "a.bas").program


@pytest.mark.needs("zmakebas")
@pytest.mark.parametrize(("text", "options"), [(NUMBERED, []), (TABBED, []), (LABELLED, ["-l"])])
def test_the_bytes_are_those_of_zmakebas(tmp_path, text, options):
    ours = read(tmp_path, text)
    command = ["zmakebas", *options, "-r", "-o", "-", tmp_path / "a.bas"]
    assert ours == subprocess.run(command, capture_output=True, check=True, timeout=30).stdout


def test_a_file_from_windows_gives_the_same(tmp_path):
    assert read(tmp_path, NUMBERED.replace("\n", "\r\n"), "utf-16") == read(tmp_path, NUMBERED)


def test_a_function_has_room_for_its_arguments(tmp_path):
    assert read(tmp_path, "1 DEF FN a(x)=x")[4:] == b"\xcea(x\x0e\0\0\0\0\0)=x\r"


@pytest.mark.parametrize(
    "line", ["20 PRNT 1", '20 PRINT "a', "5 CLS", "CLS", "10000 CLS", '20 PRINT "\u00e9"']
)
def test_a_mistake_names_its_line(tmp_path, line):
    with pytest.raises(UsageError, match=r"a\.bas, line 3: "):
        read(tmp_path, f"10 CLS\n\n{line}\n")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('10 PRINT .5=1/2;.25=VAL ".25";1e-3=VAL "1e-3";123456.7=VAL "123456.7"', "1111"),
        ("10 LET play=1: LET spectrum=2: PRINT play;spectrum", "12"),
        ("10 LET line1=3: PRINT line1", "3"),
        ("10 GOTO30\n20 PRINT to2;at1: STOP\n30 READ to2,at1: DATA 4,5: GOTO20", "45"),
        ("10 let ink=0: let step=2: ink ink: for i=ink to step step step: print i;: next i", "02"),
        ("10 LET pi=3: LET abs=5: PRINT pi;INT (PI*10);abs-1;ABS -1", "33141"),
        ("10 LET rem=7: PRINT rem: REM LET a=", "7"),
        ("#program a\n#autostart 20\n10 PRINT 1: STOP\n20 PRINT 2", "2"),
        ("10 PRINT 1: STOP\n#autostart\n20 PRINT 2", "2"),
        ('#define the sprites\n10 PRINT "{xyz}\\{123}A}"', "{xyz}{A}"),
    ],
)
def test_a_listing_does_what_the_typed_lines_would(tmp_path, text, shown):
    (tmp_path / "a.bas").write_text(text)
    emulator = HostEmulator(ZX48, open_program(tmp_path / "a.bas", model=ZX48).snapshot)
    emulator.run(ZX48.clock_hz)
    assert screen_of(emulator.display, None).text[0].strip() == shown


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('20 PRINT "{INK 2}"', "{INK 2} is a code of bas2tap"),
        ('20 PRINT "{A}"', "bas2tap"),
        ('20 PRINT "{7F}"', "bas2tap"),
        ("#autoline 10,10", "#autoline is a directive of txt2bas"),
        ("#define N=1", "txt2bas"),
        ("#autostart 99", "after the last"),
        ("20 let rnd=rnd*6", "the variable or the keyword"),
        ("20 PRINT 1e39", "too big"),
        pytest.param("20 PRINT ." + "1" * 70_000, "all that fits", id="long number"),
    ],
)
def test_what_has_another_meaning_elsewhere_is_refused_by_name(tmp_path, line, message):
    with pytest.raises(UsageError, match=f"line 2: .*{message}"):
        read(tmp_path, f"10 CLS\n{line}\n")
