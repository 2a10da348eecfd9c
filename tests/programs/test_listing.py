"""BASIC listings."""

import subprocess

import pytest

from rig.errors import UsageError
from rig.programs.basic import read_listing

NUMBERED = r"""# a comment
10 print "a";1.5;a1;1e3;.5;65535;65536;bin 101;bin 0x1f;0.1
20 goto 10: GO SUB 20: randomise : if a<=b or a<>b then \
   let toast=pi*2

30 rem  hello print 12
40 print "\a\*\::\ .\'.\{0x41}\\`\@";inkey$;chr$(3);a$(1 to2)
"""
LABELLED = 'goto @end\nprint "no"\n@end: print "yes"\n'


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "a.bas").write_bytes(text.encode(encoding))
    return read_listing(tmp_path / "a.bas").program


@pytest.mark.needs("zmakebas")
@pytest.mark.parametrize(("text", "options"), [(NUMBERED, []), (LABELLED, ["-l"])])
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
