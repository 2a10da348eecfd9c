import sys

import pytest

from rig.errors import UsageError
from rig.programs.external import assemble_externally
from rig.programs.formats import read_snapshot
from rig.programs.program import open_program
from rig.sources import ASM
from rig.spectrum.models import ZX48
from tests.support.builds import inkwar, save
from tests.support.machine import Spectrum
from tests.support.tapes import code, program, tap

CODE = "start\tld a,COLOUR\n\tout ($FE),a\n\tjr $\n"
DATA = "data\tdi\n\thalt\n"


def pasmo(*options):
    return ("pasmo", *options, "{source}", "{output}")


def script(text):
    return (sys.executable, "-c", text, "{source}", "{output}")


def border_of(built):
    zx = Spectrum(built.snapshot)
    zx.run_frames(10)
    return zx.border


@pytest.fixture
def write(tmp_path):
    """The source's name would trip up a shell, and it includes a file from beside it."""

    def write(body):
        (tmp_path / "colour.inc").write_text("COLOUR\tequ %100\n")
        path = tmp_path / "my $game; {output}.asm"
        path.write_text(f'\tinclude "colour.inc"\n{body}')
        return path

    return write


@pytest.mark.needs("pasmo")
@pytest.mark.parametrize(
    ("option", "body"),
    [
        ("--tapbas", f"\torg $9000\n{DATA}{CODE}\tend start\n"),
        ("--tapbas", f"\torg $9000\n{DATA}{CODE}"),
        ("--tzxbas", f"\torg $9000\n{DATA}{CODE}\tend start\n"),
        ("--tap", f"\torg $9000\n{CODE}"),
        ("--tap", f"\torg $9000\n{DATA}go\n{CODE[5:]}start\tdi\n\tend go\n"),
        ("--bin", f"\torg $9000\n{DATA}{CODE}\tend start\n"),
        ("--bin", f"\tORG 9000h ; not org 0\n\n{CODE}\tend start\n"),
        ("--bin", f"\torg 36864\n{DATA}{CODE}\tend $9002\n"),
    ],
)
def test_what_pasmo_writes_runs(write, option, body):
    assert border_of(open_program(write(body), assembler=pasmo(option))) == 4


@pytest.mark.needs("pasmo")
def test_a_tape_that_the_user_asks_for_is_loaded_and_is_the_same_each_time(write):
    source = write(f"\torg $9000\n{CODE}\tend start\n")
    first, second = (open_program(source, None, ["pasmo", "--tapbas"]) for _ in range(2))
    assert (first.suffix, first.sha256) == (".tap", second.sha256)


@pytest.mark.needs("pasmo")
def test_pasmo_by_name_takes_options_and_gives_symbols(write):
    source = write(f"\torg $9000\n{DATA}{CODE.replace('COLOUR', 'Shade')}\tend start\n")
    built = open_program(source, {"SHADE": 2}, ["pasmo"])
    assert (border_of(built), built.symbols["start"], built.snapshot.registers.pc) == (
        2,
        0x9002,
        0x9002,
    )
    assert border_of(open_program(source, {"Shade": 2}, ["pasmo"], pokes={"start+1": 6})) == 6
    with pytest.raises(UsageError, match="has no option SHADY"):
        open_program(source, {"SHADY": 2}, ["pasmo"])


@pytest.mark.needs("pasmo")
@pytest.mark.parametrize(
    ("option", "body", "message"),
    [
        ("--tap", f"\torg $9000\n{DATA}{CODE}\tend start+0\n", "END label.*\n.*--tapbas"),
        ("--bin", f"\torg $9000+COLOUR\n{CODE}", "no single ORG.*\n.*--tapbas"),
        ("--hex", f"\torg $9000\n{CODE}", "wrote Intel HEX"),
        ("--plus3dos", f"\torg $9000\n{CODE}", r"wrote a \+3DOS"),
        ("--bin", "\torg $9000\n\tld a,nothing\n", "line 3 .*'nothing' is undefined"),
        ("--sna", CODE, "(?i)invalid option"),
    ],
)
def test_what_pasmo_refuses_or_leaves_in_doubt_is_explained(write, option, body, message):
    with pytest.raises(UsageError, match=message):
        assemble_externally(write(body), pasmo(option))


@pytest.mark.parametrize("output", ["sys.argv[2]", "sys.argv[2] + 'named-in-the-source.sna'"])
def test_a_snapshot_is_taken_as_it_is(tmp_path, output):
    made = save(inkwar(), tmp_path / "made.sna")
    copy = script(f"import shutil, sys; shutil.copy(sys.argv[1], {output})")
    assert assemble_externally(made, copy).content == read_snapshot(made)


@pytest.mark.parametrize(
    ("assembler", "message"),
    [
        (("no-such-assembler", "{source}", "{output}"), "Cannot find the assembler"),
        (script("pass"), "wrote nothing"),
        (script("raise SystemExit(4)"), "exit status 4"),
    ],
)
def test_an_assembler_that_fails_is_named(write, assembler, message):
    with pytest.raises(UsageError, match=message):
        assemble_externally(write(CODE), assembler)


def test_an_assembler_has_a_deadline(write):
    with pytest.raises(UsageError, match=r"took over 0\.2 s"):
        assemble_externally(write(CODE), script("import time; time.sleep(60)"), deadline_s=0.2)


def test_build_options_are_not_dropped_in_silence(write):
    with pytest.raises(UsageError, match="does not know how to give"):
        open_program(write(CODE), {"COLOUR": 1}, script("pass"))


def test_our_own_sources_never_go_to_the_users_assembler():
    built = open_program(ASM / "inkwar" / "main.asm", assembler=script("pass"))
    assert built.snapshot == inkwar().snapshot


SJASMPLUS = r"""
import re, sys
from pathlib import Path
options = dict(word.partition("=")[::2] for word in sys.argv[1:-1])
source = Path(sys.argv[-1])
for name in re.findall(r'save... "(.*)"', source.read_text()):
    path = Path(options["--outprefix"], name)
    try:
        path.write_bytes(Path(source.parent, "made-" + path.name).read_bytes())
    except OSError:
        sys.exit(f"{source.name}(1): error: opening file for write: {path}")
Path(options["--sym"]).write_text(f"lives: EQU 0x{int(options.get('-DLIVES', 0)):08X}")
"""
"""Treats its options and its paths as sjasmplus 1.23 does, but only copies files."""


@pytest.fixture
def sjasmplus(tmp_path):
    path = tmp_path / "sjasmplus"
    path.write_text(f"#!{sys.executable} -S{SJASMPLUS}")
    path.chmod(0o755)
    for name in ("made-a.sna", "made-b.sna"):
        save(inkwar(), tmp_path / name)
    loader = program('CLEAR 32767: LOAD ""CODE : RANDOMIZE USR VAL "32770"')
    tape = tap([*loader, *code(32768, bytes.fromhex("f376 3e04 d3fe 18fe"))])
    (tmp_path / "made-a.tap").write_bytes(tape)
    return str(path)


@pytest.mark.parametrize("words", [[], ["--outprefix={output}", "{source}"]])
@pytest.mark.parametrize("name", ["a.sna", "build/48/a.sna", "../../out/a.sna", "{}/a.sna"])
def test_sjasmplus_may_save_to_any_path(tmp_path, write, sjasmplus, words, name):
    source = write(f' db LIVES\n savesna "{name.format(tmp_path)}"\n')
    built = open_program(source, {"LIVES": 9}, [sjasmplus, *words])
    assert (built.snapshot, built.symbols) == (read_snapshot(tmp_path / "made-a.sna"), {"lives": 9})
    assert not (tmp_path / "build").exists()


def test_a_tape_starts_where_its_loader_says(write, sjasmplus):
    assert border_of(open_program(write(' savetap "a.tap"'), None, [sjasmplus], model=ZX48)) == 4


def test_of_two_different_snapshots_neither_is_chosen(tmp_path, write, sjasmplus):
    save(inkwar(FAST=1), tmp_path / "made-b.sna")
    with pytest.raises(UsageError, match=r"wrote a\.sna and b\.sna"):
        open_program(write(' savesna "a.sna"\n savesna "b.sna"'), None, [sjasmplus])
