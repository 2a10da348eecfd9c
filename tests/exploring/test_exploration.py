"""The search gets past menus and sequences, repeats itself, and shrinks what it finds."""

from dataclasses import replace

import pytest

from rig.exploring.account import reach_of
from rig.exploring.faults import CrashCheck
from rig.exploring.routes import Route
from rig.exploring.shrinking import shrink
from rig.programs.presses_file import as_written
from tests.exploring.programs import explored, route, source, subject_of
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
    subject = subject_of(source(tmp_path, PASSWORD))
    alone, together = (explored(subject, 200, cores=cores) for cores in (1, 2))
    assert keys_of(alone.faults[0]) == ["Y", "Z", "Z", "F"]
    assert [each.route for each in together.faults] == [each.route for each in alone.faults]
    assert together.coverage.discoveries == alone.coverage.discoveries
    assert reach_of(together, {}) == reach_of(alone, {})


def test_it_starts_after_the_users_presses(tmp_path):
    # Q must be down in just one frame, and then P resets.
    lock = "ld b,30 | pause: halt | djnz pause | ld a,0xFB | in a,(254) | rra | jp c,idle | halt"
    lock += " | ld a,0xFB | in a,(254) | rra | jp nc,idle"
    game = f"{lock} | more: halt | ld a,0xDF | in a,(254) | rra | jr c,more | rst 0"
    subject = replace(subject_of(source(tmp_path, game)), lead=route(("Q", 30, 31), frames=31))
    [fault] = explored(subject, 10).faults
    assert keys_of(fault) == ["Q", "P"]


def test_shrinking_drops_presses_and_pauses(tmp_path):
    check = CrashCheck(subject_of(source(tmp_path, "call await_q | rst 0")).setup)
    long = route(("A", 10, 30), ("P", 50, 90), ("Q", 300, 340), ("O", 290, 310), frames=400)
    assert as_written(shrink(check, check.find(long), Route(), ()).route.presses) == (
        ("Q", 10, 11),
    )


def test_it_says_which_keys_were_answered_and_what_code_never_ran(tmp_path):
    game = "xor a | jp z,idle | never: inc a | inc b | inc c"
    reach = reach_of(explored(subject_of(source(tmp_path, game)), 15), {"never": 0x8004})
    assert reach.keys == ("P",)
    assert [(part.where[-7:], part.instructions) for part in reach.unreached] == [("(never)", 4)]
    assert (reach.instructions_run, reach.instructions_known) == (9, 13)


def test_no_key_breaks_into_the_end_of_a_tapes_load(tmp_path):
    (tape := tmp_path / "program.tap").write_bytes(tap(program("PAUSE 0: GO TO 10")))
    assert not explored(subject_of(tape), 12).coverage.endings
