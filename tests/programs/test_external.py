import sys

import pytest

from rig.errors import UsageError
from rig.programs.build import build_program
from rig.programs.external import assemble_externally
from rig.programs.formats import read_snapshot
from rig.sources import ASM
from tests.support.builds import inkwar, save
from tests.support.machine import Spectrum

CODE = "start\tld a,COLOUR\n\tout ($FE),a\n\tjr $\n"
DATA = "data\tdi\n\thalt\n"


def pasmo(*options):
    return ("pasmo", *options, "{source}", "{output}")


def script(text):
    return (sys.executable, "-c", text, "{source}", "{output}")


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
        ("--tap", f"\torg $9000\n{CODE}"),
        ("--bin", f"\tORG 9000h ; not org 0\n\n{CODE}\tend start\n"),
        ("--bin", f"\torg 36864\n{DATA}{CODE}\tend $9002\n"),
    ],
)
def test_what_pasmo_writes_runs(write, option, body):
    zx = Spectrum(build_program(write(body), assembler=pasmo(option)).snapshot)
    zx.run_frames(1)
    assert zx.border == 4


@pytest.mark.needs("pasmo")
@pytest.mark.parametrize(
    ("option", "body", "message"),
    [
        ("--bin", f"\torg $9000\n{DATA}{CODE}\tend start\n", "END label.*\n.*--tapbas"),
        ("--tap", f"\torg $9000\n{DATA}{CODE}\tend start\n", "END label.*\n.*--tapbas"),
        ("--bin", f"\torg $9000+COLOUR\n{CODE}", "no single ORG.*\n.*--tapbas"),
        ("--tzx", f"\torg $9000\n{CODE}", "wrote a .tzx"),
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
    assert assemble_externally(made, copy) == read_snapshot(made)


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
    with pytest.raises(UsageError, match="only to pyz80"):
        build_program(write(CODE), {"FAST": 1}, pasmo())


def test_our_own_sources_never_go_to_the_users_assembler():
    assert build_program(ASM / "inkwar" / "main.asm", assembler=script("pass")) == inkwar()
