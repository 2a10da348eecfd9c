"""A reset fails a test, unless the test waited for the start-up screen."""

import json
from dataclasses import replace

import pytest

import rig
from rig.programs.formats import sna_bytes
from rig.programs.program import open_program
from rig.screen.font import compose
from rig.screen.layers import screen_of
from rig.screen.rom_screens import ResetCounter
from rig.testing.golden_updates import GoldenUpdates
from tests.support.command import rig as command
from tests.testing.conftest import judged

CRASHES = """
start:  ld a,2
        call 0x1601
        ld de,text
        ld bc,5
        call 0x203C
key:    ld a,0x7F
        in a,(0xFE)
        rra
        jr c,key
        rst 0
text:   defm "READY"
"""


def test_a_message_that_is_half_printed_may_be_a_reset():
    counter = ResetCounter(GAME)
    counter.add(shown("© 1982 Sin"), 5.0)
    assert (counter.resets, counter.may_be_resetting) == (0, True)


def shown(bottom="", top="", attribute=0x38, border=rig.Colour.WHITE):
    return screen_of(compose([top, *[""] * 22, bottom], attribute), border)


GAME, BLACK = shown(top="SCORE 10"), shown(attribute=0)
COPYRIGHT = shown("© 1982 Sinclair Research Ltd")
SMUDGED = replace(
    COPYRIGHT, text=(*COPYRIGHT.text[:-1], "\ufffd 1\ufffd82 S\ufffdnclair Re\ufffdearch Ltd    ")
)
BLURRED = replace(COPYRIGHT, text=(*COPYRIGHT.text[:-1], "\ufffd" * 32))
LOADER = shown("To cancel - press BREAK twice")
MENU = shown("Calculator", "Tape Loader 128 BASIC")


@pytest.mark.parametrize(
    ("screens", "resets"),
    [
        ([GAME, BLACK, COPYRIGHT, COPYRIGHT], 1),
        ([GAME, SMUDGED, BLURRED, COPYRIGHT], 1),
        ([GAME, BLACK, shown(), shown("PRINT L")], 1),
        ([GAME, BLACK, shown("0 OK, 20:1")], 0),
        ([GAME, BLACK, shown("Name? L")], 0),
        ([GAME, MENU, GAME, MENU], 1),
        ([COPYRIGHT, COPYRIGHT, shown("PRINT L"), BLACK, COPYRIGHT], 1),
        ([GAME, COPYRIGHT, GAME, COPYRIGHT], 2),
        ([COPYRIGHT, BLURRED, COPYRIGHT], 0),
        ([GAME, LOADER], 1),
        ([LOADER, LOADER, MENU, MENU], 1),
        ([LOADER, GAME, shown("0 OK, 20:1"), MENU], 0),
        ([LOADER, LOADER, GAME, MENU], 1),
        ([MENU, LOADER, GAME, MENU], 0),
        ([GAME, BLACK, GAME, shown("Name? L")], 0),
        ([GAME, shown("© 1982 Sinclair Research Ltd", "HORACE")], 0),
        ([GAME, shown("© 1984 Ultimate Play The Game")], 0),
    ],
)
def test_which_screens_mean_a_reset(screens, resets):
    counter = ResetCounter(screens[0])
    for number, screen in enumerate(screens):
        counter.add(screen, number / 4)
    assert counter.resets == resets


@pytest.fixture
def crashes(tmp_path):
    (tmp_path / "crashes.asm").write_text(CRASHES)
    return tmp_path / "crashes.asm"


@pytest.fixture
def crashing(opened, crashes):
    bench, session, _ = opened(name="virtual-next", blame=False)
    bench.load(crashes)
    bench.wait_for("READY")
    return bench, session


def hold_space(bench, call="wait"):
    with bench.hold("SPACE"):
        getattr(bench, call)(3)


@pytest.mark.parametrize(
    "test",
    [
        lambda bench: bench.press("SPACE"),
        lambda bench: bench.press("SPACE" + " P" * 15),
        hold_space,
        lambda bench: hold_space(bench, "record"),
        lambda bench: bench.press("SPACE", until=lambda screen: "READY" not in str(screen)),
        lambda bench: (bench.press("SPACE"), bench.wait(3), bench.wait_for("L")),
        lambda bench: (bench.press("SPACE"), bench.start_basic()),
    ],
    ids=["last", "more keys", "held", "recorded", "gone", "by chance", "another load"],
)
def test_a_reset_fails_a_test_that_would_pass(crashing, test):
    bench, session = crashing
    with pytest.raises(rig.ProgramFault, match=r"^The machine reset"), judged(session):
        test(bench)


@pytest.mark.parametrize("wanted", ["1982", lambda screen: "Sinclair" in screen])
def test_unless_it_waits_for_the_start_up_screen(crashing, wanted):
    bench, session = crashing
    with judged(session):
        bench.press("SPACE")
        bench.wait(3)
        assert "1982" in bench.wait_for(wanted)


def test_a_failure_says_what_else_was_noticed(crashing, tmp_path):
    bench, session = crashing
    with pytest.raises(rig.WaitTimeout, match=r"'GO'\. The screen has not changed since the last"):
        bench.press("P", until="GO", timeout_s=0.1)
    (tmp_path / "slip.bas").write_text("10 PRINT nothing")
    bench.load(tmp_path / "slip.bas")
    with pytest.raises(rig.WaitTimeout, match="with the report '2 Variable not found, 10:1'"):
        bench.wait_for("GO", 0.3)
    session.assign_blame(failure := AssertionError("no score"))
    assert "2 Variable not found" in failure.__notes__[0]


def test_a_wait_that_a_reset_spoilt_says_so(crashing):
    with pytest.raises(rig.WaitTimeout, match=r"'GO'\. The machine reset"):
        crashing[0].press("SPACE", until="GO", timeout_s=2.5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("video", "steps"), [("composite", "press: SPACE, wait: 4"), ("camera", "press: SPACE")]
)
def test_a_script_that_resets_fails_on_noisy_video_too(crashes, tmp_path, calibrated, video, steps):
    (tmp_path / "suite.yaml").write_text(
        f"format: 2\ncases: [{{program: crashes.asm, steps: [wait_for: READY, {steps}]}}]"
    )
    run = command("regress", "suite.yaml", "--bench=virtual-next", "--video", video, cwd=tmp_path)
    assert run.returncode == 1
    assert "The machine reset" in run.stdout


@pytest.mark.slow
def test_rig_load_says_that_a_program_reset(tmp_path, calibrated):
    (tmp_path / "zero.asm").write_text(" rst 0\n")
    run = command("load", "zero.asm", "--json", cwd=tmp_path)
    assert (run.returncode, json.loads(run.stdout)["failure"][:17]) == (1, "The machine reset")


@pytest.mark.slow
def test_rig_compare_says_that_a_program_reset_on_both_benches(tmp_path, calibrated):
    (tmp_path / "zero.asm").write_text(" rst 0\n")
    benches = ("--bench", "virtual-next") * 2
    run = command("compare", "zero.asm", *benches, "--video", "clean", "--json", cwd=tmp_path)
    assert json.loads(run.stdout)["notes"][0].startswith("On virtual-next: The machine reset")


def test_no_golden_is_made_of_a_crash(opened, crashes, tmp_path):
    bench, session, _ = opened(name="virtual-next", blame=False, updates=GoldenUpdates())
    bench.load(crashes)
    bench.wait_for("READY")
    bench.press("SPACE")
    bench.expect_screen(tmp_path / "game.png", timeout_s=2.5)
    with pytest.raises(rig.ProgramFault, match="reset"):
        session.assign_blame()
    assert not (tmp_path / "game.png").exists()


@pytest.mark.slow
@pytest.mark.parametrize("then", ["", " ENTER" * 12], ids=["menu", "past the menu"])
def test_a_128_that_resets_to_its_menu(opened, tmp_path, then):
    (source := tmp_path / "crashes.asm").write_text(
        CRASHES.replace("rst 0", "di\n ld bc,0x7FFD\n xor a\n out (c),a\n rst 0")
    )
    small = open_program(source).snapshot
    banks = {number: small.banks.get(number, bytes(0x4000)) for number in range(8)}
    (tmp_path / "big.sna").write_bytes(sna_bytes(replace(small, banks=banks, paging=0x10)))
    bench, session, _ = opened(name="virtual", blame=False)
    bench.load(tmp_path / "big.sna")
    bench.wait_for("READY")
    with pytest.raises(rig.ProgramFault, match="reset"), judged(session):
        bench.press(f"SPACE{then}")
