"""Resets, errors and hangs are told from what only looks like them."""

import pytest

from rig.exploring.faults import CrashCheck, Symptom
from rig.exploring.stalls import ends_on_purpose
from tests.exploring.programs import listing, route, source, subject_of
from tests.support.tapes import program, tap

AFTER_Q = route(("Q", 5, 10))
slow = pytest.mark.slow


def fault_in(path, way=AFTER_Q, bench=None):
    setup = subject_of(path, bench).setup
    fault = CrashCheck(setup).find(way)
    if fault and fault.stall:
        is_none = not fault.stall.is_proved or ends_on_purpose(setup, fault.route, fault.stall)
        return None if is_none else fault
    return fault


@pytest.mark.parametrize(
    ("statements", "symptom", "culprit"),
    [
        ("jp 0", Symptom.RESET, "JP $0000"),
        ("ld hl,0 | push hl | ret", Symptom.RESET, "RET"),
        ("di | jp 0xFFF0", Symptom.RESET, "JP $FFF0"),
        ("rst 8 | defb 10", Symptom.ERROR, "RST $08"),
        ("di | halt", Symptom.HANG, "HALT"),
        ("ld a,65 | call show | di | ld b,2 | halt", Symptom.HANG, "HALT"),
        ("more: halt | xor a | jr z,more", Symptom.HANG, "JR Z,$8003"),
        ("jr $", Symptom.HANG, "JR $8003"),
        ("ld a,1 | more: add a,2 | jr nz,more", Symptom.HANG, "JR NZ,$8005"),
        pytest.param(
            "wait: halt | ld a,(0x9000) | or a | jr z,wait", Symptom.HANG, "JR Z,$8003", marks=slow
        ),
    ],
)
def test_a_fault_names_its_instruction(tmp_path, statements, symptom, culprit):
    fault = fault_in(source(tmp_path, f"call await_q | {statements}"))
    assert (fault.symptom, fault.culprit.text) == (symptom, culprit)
    assert fault.route.frames <= 8


@pytest.mark.parametrize(
    "statements",
    [
        "call await_q | call await_q",
        "call await_q | ret",
        "ld a,65 | call show | jr $",
        "call await_q | ld a,65 | call show | jr $",
        "call await_q | ld a,65 | call show | di | halt",
        "call await_q | ld a,2 | out (254),a | stop: halt | jr stop",
        # The ROM reads the keys for it.
        "call await_q | wait: halt | ld a,(23560) | cp 'Y' | jr nz,wait",
        # It is busy for 10 s; it waits for 20 s by the ROM's clock; it counts frames; it sounds.
        "call await_q | ld d,20 | more: dec bc | ld a,b | or c | jr nz,more | dec d | jr nz,more",
        "call await_q | wait: halt | ld a,(23673) | cp 4 | jr nz,wait",
        "call await_q | ld b,250 | more: halt | djnz more",
        "call await_q | more: halt | xor 16 | out (254),a | jr more",
        pytest.param("call await_q | more: halt | dec bc | ld a,b | or c | jr nz,more", marks=slow),
    ],
)
def test_waiting_working_and_ending_are_no_faults(tmp_path, statements):
    assert fault_in(source(tmp_path, statements)) is None


@pytest.mark.parametrize("bench", ["emulator", "emulator-48k"])
def test_an_error_in_basic_names_its_line(tmp_path, bench):
    fault = fault_in(listing(tmp_path, "10 PAUSE 0", "20 PRINT 1/0"), route(("Q", 20, 25)), bench)
    assert "`6 Number too big, 20:1`, from line 20 of BASIC" in fault.message({})


@pytest.mark.parametrize(
    "lines",
    [
        ["10 STOP"],
        ["10 PAUSE 0: PAUSE 0: PAUSE 0"],
        ['10 IF INKEY$<>"z" THEN GO TO 10'],
        ["10 INPUT a"],
        ['10 LOAD ""'],
    ],
)
def test_basic_that_stops_waits_or_is_given_nonsense_has_no_fault(tmp_path, lines):
    typed = route(("X", 30, 35), ("ENTER", 50, 55), frames=70)
    assert fault_in(listing(tmp_path, *lines), typed) is None


@pytest.mark.parametrize(("line", "is_fault"), [("PAUSE 0: PRINT 1/0", True), ("INPUT a", False)])
def test_128_basic_is_understood_too(tmp_path, line, is_fault):
    (tape := tmp_path / "program.tap").write_bytes(tap(program(line)))
    fault = fault_in(tape, route(("X", 60, 65), ("ENTER", 80, 85), frames=100))
    assert (fault is not None) == is_fault


@slow
def test_a_loop_of_basic_that_only_break_ends_is_a_hang(tmp_path):
    lines = "10 PAUSE 0", "20 LET a=1", "30 IF a=2 THEN STOP", "40 GO TO 20"
    assert fault_in(listing(tmp_path, *lines), route(("Q", 20, 25))).symptom is Symptom.HANG


@slow
def test_basic_that_prints_its_last_words_and_loops_has_ended(tmp_path):
    lines = "10 PAUSE 0", '20 PRINT "THE END"', "30 GO TO 30"
    assert fault_in(listing(tmp_path, *lines), route(("Q", 20, 25))) is None
