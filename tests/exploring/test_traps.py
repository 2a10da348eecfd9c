"""Each trap finds the program that falls into it, and spares those that are careful or lucky."""

import pytest

from rig.exploring.traps.memory import ContendedI, InterruptByte, UnclearedRam
from rig.exploring.traps.paging import On128
from rig.exploring.traps.plus2a import OnPlus2A
from rig.exploring.traps.ports import Issue2, NoFloatingBus, NoKempston
from tests.exploring.programs import explored, route, source, target_of

MIC = "ld a,15 | out (254),a"
STICK = "more: halt | in a,(31) | {} | and 16 | ld (0x5800),a | jr more"
VECTOR = "ld hl,0x38 | ld (0x90FF),hl | ld a,0x90 | ld i,a | im 2"
TABLE = (
    "ld hl,0x9000 | ld de,0x9001 | ld bc,256 | ld (hl),0x92 | ldir | ld a,0xC3 | ld (0x9292),a"
    " | ld hl,0x38 | ld (0x9293),hl | ld a,0x90 | ld i,a | im 2"
)
SCATTER = "ld b,8 | ld h,0x59 | dots: ld l,a | ld (hl),16 | add a,a | add a,l | inc a | djnz dots"
"""Draws at places that A seeds."""
SHORT, FULL = "ld bc,0x3FFD | out (c),a", "ld bc,0x7FFD | out (c),a"


def banked(page, then):
    """Statements that fill the top of memory with RETs, fill bank 1 with RSTs, and go back."""
    fill = "ld hl,0xC000 | ld de,0xC001 | ld bc,99 | ld (hl),{} | ldir"
    return (
        f"di | ld sp,0xBF00 | {fill.format(0xC9)} | ld a,0x11 | {page} | {fill.format(0xC7)}"
        f" | ld a,0x10 | {page} | ei | {then}"
    )


HAS_BANKS = (
    f"di | ld sp,0xBF00 | ld a,0x11 | {SHORT} | ld (0xC000),a | dec a | {SHORT} | ld a,(0xC000)"
    " | ei | or a | jp nz,idle"
)
"""Goes on only if it can page."""


def found(trap, path):
    target = target_of(path)
    extra = {"on_48k": target.on_48k} if trap is On128 else {}
    return trap(target.setup, **extra).find(route(("Q", 5, 10), frames=30))


@pytest.mark.parametrize(
    ("trap", "statements", "culprit", "said"),
    [
        (
            Issue2,
            f"{MIC} | more: halt | ld a,0xFB | in a,(254) | cp 0xBE | jr nz,more | ld (0x5800),a",
            "IN A,($FE)",
            "Q does nothing",
        ),
        (
            NoKempston,
            f"call await_q | halt | {STICK.format('nop')}",
            "IN A,($1F)",
            "seems to move by itself",
        ),
        (NoFloatingBus, "beam: in a,(255) | inc a | jr z,beam", "IN A,($FF)", "hangs"),
        (InterruptByte, VECTOR, "IM 2", "resets"),
        (UnclearedRam, "ld a,(0xA123) | or a | jp nz,0", "LD A,($A123)", "resets"),
        (UnclearedRam, "ld hl,0xA000 | ld de,0x4000 | ld bc,64 | ldir", "LDIR", "wrong picture"),
        (ContendedI, "ld a,0x61 | ld i,a", "LD I,A", "snow"),
        (
            On128,
            "ld sp,0 | call page | jr $+7 | page: ld a,0x11 | out (0xFD),a | ret",
            "OUT ($FD),A",
            "resets",
        ),
        (On128, "ld a,0x58 | out (0xFD),a", "OUT ($FD),A", "the 128, +2, +2A and +3"),
        (OnPlus2A, "ld bc,0x1FFD | ld a,0x10 | out (c),a", "OUT (C),A", "changes ROMs"),
        (OnPlus2A, banked(SHORT, "call 0xC000"), "OUT (C),A", "then it resets"),
        (OnPlus2A, banked(SHORT, "ld a,(0xC000) | ld (0x4000),a"), "OUT (C),A", "wrong picture"),
        (OnPlus2A, "di | ld bc,0x1FFD | ld a,0x13 | out (c),a | jr $", "OUT (C),A", "empty"),
    ],
)
def test_a_trap_names_the_instruction(tmp_path, trap, statements, culprit, said):
    fault = found(trap, source(tmp_path, statements))
    assert fault.culprit.text == culprit
    assert said in fault.message({})


@pytest.mark.parametrize(
    ("trap", "statements"),
    [
        (Issue2, f"{MIC} | in a,(254) | {SCATTER}"),
        (NoKempston, f"in a,(31) | {SCATTER}"),
        (NoKempston, STICK.format("cp 32 | jp nc,idle")),
        (NoKempston, "in a,(31) | or a | jr z,$+7 | ld a,78 | call show"),
        (
            NoFloatingBus,
            f"ld bc,2000 | sum: in a,(255) | add a,e | ld e,a | cpi | jp pe,sum | {SCATTER}",
        ),
        (InterruptByte, TABLE),
        (UnclearedRam, f"ld a,(0xA123) | {SCATTER}"),
        (ContendedI, "ld a,0x61 | ld i,a | halt | halt | ld a,0x81 | ld i,a"),
        # It only looks to see whether it is on a 128.
        (
            On128,
            "di | ld bc,0x7FFD | ld a,0x11 | out (c),a | ld (0xC000),a | dec a | out (c),a | ei",
        ),
        # It writes to 1FFD only if it has found a floating bus.
        (
            OnPlus2A,
            "ld b,0 | halt | test: ex (sp),hl | ex (sp),hl | ex (sp),hl | ex (sp),hl | in a,(255)"
            " | inc a | jr nz,old | djnz test | jp idle"
            " | old: ld bc,0x1FFD | ld a,0x10 | out (c),a",
        ),
        (OnPlus2A, "ld bc,0x1FFD | ld a,0x14 | out (c),a | ld b,0x7F | ld a,0x10 | out (c),a"),
        # It writes to both ports; never reads what it stored; or does without the banks.
        (OnPlus2A, banked(f"{SHORT} | {FULL}", "call 0xC000")),
        (OnPlus2A, banked(SHORT, "nop")),
        (OnPlus2A, f"{HAS_BANKS} | {banked(FULL, 'ld a,66 | call show')}"),
        (OnPlus2A, f"{HAS_BANKS} | {banked(SHORT, 'call 0xC000')}"),
        # The paging is locked; or its own code stays where it is, and needs no ROM.
        (OnPlus2A, f"ld a,0x30 | {FULL} | ld b,0x1F | ld a,0x10 | out (c),a"),
        (OnPlus2A, "di | ld bc,0x1FFD | ld a,0x11 | out (c),a | jr $"),
    ],
)
def test_a_trap_spares_care_and_random_numbers(tmp_path, trap, statements):
    assert found(trap, source(tmp_path, statements)) is None


def with_menu(otherwise):
    """A game in which 1 chooses the joystick, and 2 the routine named."""
    return (
        "menu: halt | ld a,0xF7 | in a,(254) | ld hl,stick | rra | jr nc,chosen"
        f" | ld hl,{otherwise} | rra | jr c,menu | chosen: ld (game+2),hl"
        " | game: halt | call 0 | and 16 | ld (0x5800),a | jr game"
        " | stick: in a,(31) | ret | keys: ld a,0x7F | in a,(254) | cpl | ret"
    )


@pytest.mark.slow
@pytest.mark.parametrize(("otherwise", "findings"), [("keys", 0), ("stick", 1)])
def test_a_joystick_that_the_player_chose_is_no_fault(tmp_path, otherwise, findings):
    assert len(explored(target_of(source(tmp_path, with_menu(otherwise))), 60).faults) == findings


def test_nor_is_it_if_play_never_made_the_other_choice(tmp_path):
    trap = NoKempston(target_of(source(tmp_path, with_menu("keys"))).setup)
    assert trap.is_meant(trap.find(route(("1", 5, 10), frames=60)))
