"""Resets, errors and hangs are told from what only looks like them."""

import pytest

from rig.exploring.faults import CrashDetector, Symptom
from rig.exploring.stalls import ends_on_purpose
from tests.exploring.programs import animated, listing, route, source, target_of
from tests.support.tapes import program, tap

AFTER_Q = route(("Q", 5, 10))
slow = pytest.mark.slow


def fault_in(path, way=AFTER_Q, bench=None):
    setup = target_of(path, bench).setup
    fault = CrashDetector(setup).find(way)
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


FLAG = "wait: halt | ld a,(0x9000) | or a | jr z,wait"
SHOWS_P = "ld a,0xDF | in a,(254) | ld (0x4200),a | ld hl,0x4100 | inc (hl)"
COUNTS = "ld hl,(0x4100) | inc hl | ld (0x4100),hl"


@slow
@pytest.mark.parametrize(
    ("handler", "statements", "is_hang"),
    [
        (animated(), FLAG, True),
        (animated(), "jr $", True),
        (animated(), "ld a,65 | call show | jr $", False),
        (animated(SHOWS_P), FLAG, False),
        (animated(COUNTS), FLAG, True),
        (animated(COUNTS), "jr $", True),
        (animated(f"{COUNTS} | ld a,h | cp 50 | jr c,$+5 | ld (0x9000),a"), FLAG, False),
    ],
)
def test_a_picture_that_only_an_interrupt_moves_hides_no_hang(
    tmp_path, handler, statements, is_hang
):
    fault = fault_in(source(tmp_path, f"{handler} | call await_q | {statements}"))
    assert (fault is not None) == is_hang


@slow
@pytest.mark.parametrize(
    ("statements", "is_in_doubt"),
    [
        ("wait: halt | ld a,(23673) | cp 30 | jr c,wait", False),
        ("ld bc,8000 | more: halt | dec bc | ld a,b | or c | jr nz,more", False),
        ("wait: halt | ld a,(23674) | cp 2 | jr c,wait", True),
    ],
    ids=["by the ROM's clock", "by its own count", "for 44 minutes"],
)
def test_a_wait_of_minutes_is_no_hang(tmp_path, statements, is_in_doubt):
    setup = target_of(source(tmp_path, f"call await_q | {statements}")).setup
    fault = CrashDetector(setup).find(AFTER_Q)
    assert not fault.stall.is_proved if is_in_doubt else fault is None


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
