"""Text off the grid, in each step that seeks it."""

import json

import pytest

from rig import ProgramFault, UsageError, open_bench
from rig.screen.layers import in_fonts, screen_of
from rig.screen.printed_rows import printed_rows
from rig.screen.printout import Printout, text_of
from tests.support.command import rig
from tests.support.showing import drawn, fzx_font, lettered, showing

FZX = fzx_font()
ACCENT = """\
10 FOR i=0 TO 7: READ b: POKE USR "a"+i,b: NEXT i: PRINT "Est\\a"
20 DATA 8,16,56,4,60,68,60,0
"""
LINES = ["The lamp is lit.", "A troll blocks the way, and one test has FAILED", "badly. THE END"]


def page(lines):
    return drawn(*((1, 3 + 11 * number, lettered(line, FZX)) for number, line in enumerate(lines)))


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.fzx").write_bytes(FZX.data)
    with open_bench("emulator", blame=False) as opened:
        yield opened


def test_waits_and_transcripts_see_a_proportional_font(bench, tmp_path):
    bench.load(showing(tmp_path / "a.sna", page(LINES)))
    bench.use_font("a.fzx")
    assert bench.wait_for("FAILED badly").read((0, 0, 1, 32)) == LINES[0]
    assert list(bench.transcript("THE END", without="ERROR")) == LINES
    assert list(bench.transcript("FAILED badly")) == LINES
    for unwanted in ("troll", "has FAILED badly"):
        with pytest.raises(ProgramFault, match="It printed"):
            bench.transcript("THE END", without=unwanted)


def test_a_transcript_sees_large_letters(bench, tmp_path):
    large = (9, 20, lettered("FAILED", across=2, down=2))
    bench.load(showing(tmp_path / "a.sna", drawn(large, (8, 64, lettered("DONE")))))
    assert bench.transcript("FAILED")[-1] == "FAILED"
    with pytest.raises(ProgramFault, match="It printed"):
        bench.transcript("DONE", without="FAILED")


@pytest.mark.parametrize(("jump", "is_lost"), [(3, False), (20, True)])
def test_tall_lines_are_followed_as_they_scroll_unless_some_go_by_unseen(jump, is_lost):
    lines, printout = [f"Line {number}" for number in range(40)], Printout()
    for frame, end in enumerate((8, 16, 16 + jump)):
        screen = in_fonts(screen_of(page(lines[:end][-16:]), None), (FZX,))
        rows, page_rows, _ = printed_rows(screen)
        for repeat in range(10):
            printout.add(rows, frame * 0.2 + repeat * 0.02, page_rows)
    assert (printout.why_lost is not None) == is_lost
    assert is_lost or [text_of(row) for row in printout.upper] == lines[: 16 + jump]


def test_a_character_that_no_font_has_is_refused_before_any_key_or_wait(bench, tmp_path):
    bench.load(showing(tmp_path / "a.sna", page(LINES)))
    for call in (bench.wait_for, bench.transcript, lambda text: bench.press("A", until=text)):
        with pytest.raises(UsageError, match="no font in use has 'á'"):
            call("Está")


@pytest.mark.slow
def test_a_user_defined_graphic_is_found_saved_named_and_read(tmp_path):
    (tmp_path / "a.bas").write_text(ACCENT)
    found = rig("font", "a.bas", "-o", "a.ch8", cwd=tmp_path)
    assert "--font a.ch8:CODE=CHARACTER" in found.stdout
    options = ("--bench", "emulator", "--json")
    loaded = rig("load", "a.bas", "--font", "a.ch8:144=á", *options, cwd=tmp_path)
    assert json.loads(loaded.stdout)["screen"]["text"][0].strip() == "Está"
    for fonts, status in (("[{file: a.ch8, characters: {144: á}}]", 0), ("[]", 2)):
        suite = f"format: 2\ncases: [{{program: a.bas, fonts: {fonts}, steps: [wait_for: Está]}}]"
        (tmp_path / "suite.yaml").write_text(suite)
        assert rig("regress", "suite.yaml", *options, cwd=tmp_path).returncode == status
