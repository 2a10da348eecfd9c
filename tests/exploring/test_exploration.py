"""The search gets past menus and sequences, repeats itself, and shrinks what it finds."""

from dataclasses import replace

import pytest

from rig.exploring.cases import expectation_for
from rig.exploring.faults import CrashDetector
from rig.exploring.routes import Route
from rig.exploring.shrinking import shrink
from rig.exploring.summary import doubts_of, reach_of
from rig.programs.presses_file import as_written
from tests.exploring.programs import explored, listing, route, source, target_of
from tests.support.tapes import program, tap

PASSWORD = (
    # Its letters are stored as one more than they are, so that only trying keys can find them.
    "again: ld hl,secret | next: halt | bit 5,(iy+1) | jr z,next | res 5,(iy+1) | ld a,(23560)"
    " | inc a | cp (hl) | jr nz,again | inc hl | ld (0x9000),hl | ld a,(hl) | or a | jr nz,next"
    " | jp 0 | secret: defb 'z','{','{','g',0"
)


def keys_of(fault):
    return [key for key, _, _ in as_written(fault.route.presses)]


@pytest.mark.slow
def test_it_finds_a_password_alike_on_any_number_of_cores(tmp_path):
    target = target_of(source(tmp_path, PASSWORD))
    alone, together = (explored(target, 200, cores=cores) for cores in (1, 2))
    assert keys_of(alone.faults[0]) == ["Y", "Z", "Z", "F"]
    assert [each.route for each in together.faults] == [each.route for each in alone.faults]
    assert together.coverage.discoveries == alone.coverage.discoveries
    assert reach_of(together, {}) == reach_of(alone, {})


def test_it_starts_after_the_users_presses(tmp_path):
    # Q must be down in just one frame, and then P resets.
    lock = "ld b,30 | pause: halt | djnz pause | ld a,0xFB | in a,(254) | rra | jp c,idle | halt"
    lock += " | ld a,0xFB | in a,(254) | rra | jp nc,idle"
    game = f"{lock} | more: halt | ld a,0xDF | in a,(254) | rra | jr c,more | rst 0"
    target = replace(target_of(source(tmp_path, game)), prefix=route(("Q", 30, 31), frames=31))
    [fault] = explored(target, 10).faults
    assert keys_of(fault) == ["Q", "P"]


def test_shrinking_drops_presses_and_pauses(tmp_path):
    detector = CrashDetector(target_of(source(tmp_path, "call await_q | rst 0")).setup)
    long = route(("A", 10, 30), ("P", 50, 90), ("Q", 300, 340), ("O", 290, 310), frames=400)
    assert as_written(shrink(detector, detector.find(long), Route(), ()).route.presses) == (
        ("Q", 10, 11),
    )


def test_it_says_which_keys_were_answered_and_what_code_never_ran(tmp_path):
    game = "xor a | jp z,idle | never: inc a | inc b | inc c"
    reach = reach_of(explored(target_of(source(tmp_path, game)), 15), {"never": 0x8004})
    assert reach.keys == ("P",)
    assert [(part.where[-7:], part.instructions) for part in reach.unreached] == [("(never)", 4)]
    assert (reach.instructions_run, reach.instructions_known) == (9, 13)


LAST_SCREEN = "ld a,65 | call show"
SPIN = "spin: halt | ld hl,0x4100 | inc (hl)"
AWAIT_ANY_KEY = "res 5,(iy+1) | wait: halt | bit 5,(iy+1) | jr z,wait"
KEYS_OFF = "keys: ld a,(0x9000) | or a | ret z | in a,(254) | ret"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("statements", "doubts", "endings"),
    [
        (f"{SPIN} | jr spin", 1, 0),
        (f"{LAST_SCREEN} | {SPIN} | jr spin", 0, 1),
        (f"{LAST_SCREEN} | {SPIN} | ld a,(0x9000) | or a | jr z,spin", 1, 0),
        (f"{LAST_SCREEN} | {SPIN} | call keys | jr spin | {KEYS_OFF}", 1, 0),
        ("spin: ld a,(0x4100) | cpl | ld (0x4100),a | jr spin", 1, 0),
        ("spin: ld hl,0x4100 | inc (hl) | ld a,(23560) | ld (0x4200),a | jr spin", 0, 0),
        (f"ld bc,2500 | {SPIN} | dec bc | ld a,b | or c | jr nz,spin | {AWAIT_ANY_KEY}", 0, 0),
    ],
    ids=[
        "no last screen",
        "an ending",
        "it waits",
        "it skips its keys",
        "no HALT",
        "the ROM's key",
        "a wait for it later",
    ],
)
def test_a_loop_that_draws_and_reads_no_key_is_an_ending_work_or_a_doubt(
    tmp_path, statements, doubts, endings
):
    exploration = explored(target_of(source(tmp_path, f"call await_q | {statements}")), 20)
    assert not exploration.faults
    assert [doubt.presses[-1][0] for doubt in doubts_of(exploration, {})] == ["Q"] * doubts
    assert len(reach_of(exploration, {}).endings) == endings


@pytest.mark.slow
def test_basic_that_prints_its_last_words_and_plays_for_ever_has_ended(tmp_path):
    lines = '10 IF INKEY$<>"q" THEN GO TO 10', '20 PRINT "YOU WIN"', "30 BEEP .5,1", "40 GO TO 30"
    exploration = explored(target_of(listing(tmp_path, *lines)), 20)
    assert not list(doubts_of(exploration, {}))
    assert "for ever at line 30 of BASIC" in reach_of(exploration, {}).endings[0]


@pytest.mark.parametrize(("least", "needs_model"), [(1, False), (1837, True)])
def test_a_case_is_tied_to_its_model_if_the_other_would_miss_it(tmp_path, least, needs_model):
    # A 128 has the longer frame, and so counts further in one.
    count = "halt | ld de,0 | ld a,(iy+62) | count: inc de | cp (iy+62) | jr z,count"
    target = target_of(source(tmp_path, f"{count} | ld hl,-{least} | add hl,de | jp c,0"))
    fault = CrashDetector(target.setup).find(route())
    assert expectation_for(fault, target.on_other_model).needs_model == needs_model


def test_no_key_breaks_into_the_end_of_a_tapes_load(tmp_path):
    (tape := tmp_path / "program.tap").write_bytes(tap(program("PAUSE 0: GO TO 10")))
    assert not explored(target_of(tape), 12).coverage.endings
