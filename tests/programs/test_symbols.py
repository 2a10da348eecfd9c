"""Label files, pokes into banks, and sources that page."""

import pytest

from rig.errors import UsageError
from rig.programs.build import Build, poked
from rig.programs.emulating import HostEmulator
from rig.programs.program import open_program
from rig.programs.symbols import in_bank, read_symbols
from rig.spectrum.models import ZX48, ZX128
from tests.support.snapshots import random_snapshot

SLD = """|SLD.data.version|1
a.asm|1||0|-1|-1|Z|pages.size:16384,pages.count:8,slots.count:4,slots.adr:0,16384,32768,49152
a.asm|3||0|2|32768|L|,Start,,+used
a.asm|3||0|2|32768|T|
a.asm|6||0|-1|32770|L|m,,,+module
a.asm|9||0|3|49153|L|,lives,
"""
IN_BANK_3 = in_bank(3, 0xC001)


def read(tmp_path, text, name="a.map"):
    (tmp_path / name).write_text(text)
    return read_symbols(tmp_path / name)


@pytest.mark.parametrize(
    ("text", "lives"),
    [
        ("Start: EQU 0x00008000\nlives: EQU 0x0000C001\n", 0xC001),
        ("Start\t\tEQU 08000H\r\nlives\t\tEQU 0C001H\r\n", 0xC001),
        ("0000C001 0000C001 00 LIVES\n00008000 00008000 00 START\n", 0xC001),
        ("02:0000 Start\n03:0001 lives\n", IN_BANK_3),
        (SLD, IN_BANK_3),
        (
            "Start   = $8000 ; addr, public, , main, code, a.asm:1\n"
            "lives   = $3C001 ; addr, local, , main, BANK_3, a.asm:9\n",
            IN_BANK_3,
        ),
    ],
    ids=["sjasmplus", "pasmo", "cspectmap", "labelslist", "sld", "z88dk"],
)
def test_each_tools_file_is_read(tmp_path, text, lives):
    assert read(tmp_path, text) == {"start": 0x8000, "lives": lives}


def test_names_that_are_alike_are_kept_apart(tmp_path):
    text = "n = $8000 ; addr, local, , one,\nn = $8001 ; addr, local, , two,\n"
    text += "Up = $8002\nUP = $8003\n"
    program = Build(random_snapshot(1), read(tmp_path, text))
    patched = program.patched({"one.n": b"a", "TWO.N": b"b", "Up": b"c", "UP": b"d"})
    assert patched.snapshot.banks[2][:4] == b"abcd"
    for name in ("n", "up"):
        with pytest.raises(UsageError, match="no symbol"):
            program.patched({name: b"a"})


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("", "a.sym", "holds no symbols"),
        ("a EQU 1\n ld a,1\n", "a.sym", "line 2: `ld a,1` is not a symbol"),
        ("a EQU 1\na EQU 2\n", "a.sym", "line 2: a has two values"),
        ("a = $0002 ; addr, local, , , , a.asm:3\n", "a.sym", "before linking"),
    ],
)
def test_another_file_is_refused(tmp_path, text, name, message):
    with pytest.raises(UsageError, match=message):
        read(tmp_path, text, name)


@pytest.mark.parametrize("place", ["3:0xC001", "3:1", "3:top+1", "lives"])
def test_a_poke_can_name_a_bank(place):
    before = random_snapshot(2, paged=True)
    after = poked(Build(before, {"top": 0xC000, "lives": IN_BANK_3}), {place: b"hi"}).snapshot
    assert after.banks == {**before.banks, 3: before.banks[3][:1] + b"hi" + before.banks[3][3:]}


@pytest.mark.parametrize(
    ("place", "message"), [("3:0", "no bank 3"), ("8:0", "0 to 7"), ("0:0x8000", "from 0xC000")]
)
def test_a_place_that_is_not_in_that_bank_is_refused(place, message):
    with pytest.raises(UsageError, match=message):
        poked(Build(random_snapshot(1), {}), {place: 1})


PAGES = " ld a,(23388)\n or 3\n out (c),a\n ld a,7\n ld ($c000),a\n jr $\n"


@pytest.mark.parametrize(
    "port", [" ld bc,$7ffd\n", " ld bc,$7eff\n inc b\n dec c\n dec c\n" + " halt\n" * 70]
)
def test_a_source_that_pages_is_free_to_on_a_128(tmp_path, port):
    (tmp_path / "a.asm").write_text(port + PAGES)
    zx = HostEmulator(ZX128, open_program(tmp_path / "a.asm", model=ZX128).snapshot)
    zx.run(80 * ZX128.frame_t)
    after = zx.snapshot()
    assert (after.paging, after.banks[3][0], after.banks[0][0]) == (0x13, 7, 0)
    assert open_program(tmp_path / "a.asm", model=ZX48).snapshot.paging is None


@pytest.mark.parametrize(
    "code",
    ["ld a,(23388)|out (253),a", "pop af|out (253),a", "ld bc,253|out (c),a", "ld c,253|outi"],
)
def test_so_is_one_that_pages_only_after_a_key(tmp_path, code):
    lines = ["wait: xor a|in a,(254)|cpl|and 31|jr z,wait", code, "ret\n"]
    (tmp_path / "a.asm").write_text("|".join(lines).replace("|", "\n "))
    assert open_program(tmp_path / "a.asm", model=ZX128).snapshot.paging == 0x10


def test_a_source_that_does_not_page_stays_a_48k_program(tmp_path):
    (tmp_path / "a.asm").write_text(" ld bc,$fffd\n out (c),a\n ret\n")
    assert open_program(tmp_path / "a.asm", model=ZX128).snapshot.paging is None
