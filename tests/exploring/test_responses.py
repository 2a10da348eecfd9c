"""`expect_response` tells a program that has hung from one that waits, in any picture."""

import pytest

import rig
from tests.exploring.programs import source

slow = pytest.mark.slow
COUNTS = "ld hl,0x4100 | more: halt | inc (hl)"
TWO_KEYS = (
    "more: halt | ld a,0xFB | in a,(254) | ld b,a | ld a,0xDF | in a,(254) | or b | rra"
    " | jr c,more | ld a,65 | call show"
)


def with_interrupt(handler, main):
    return (
        "ld hl,0xFD00 | ld de,0xFD01 | ld bc,256 | ld (hl),0xFC | ldir | ld a,0xC3"
        " | ld (0xFCFC),a | ld hl,handler | ld (0xFCFD),hl | ld a,0xFD | ld i,a | im 2 | ei"
        f" | jr main | handler: push af | push hl | {handler} | pop hl | pop af | ei | ret"
        f" | main: {main}"
    )


def expect_response(folder, bench_name, statements):
    with rig.open_bench(bench_name, blame=False) as bench:
        bench.load(source(folder, statements))
        bench.expect_response(timeout_s=1)


@pytest.mark.parametrize(
    "statements",
    [
        f"{COUNTS} | jr more",
        pytest.param(with_interrupt("ld hl,0x4000 | inc (hl)", "halt | jr main"), marks=slow),
    ],
)
def test_a_hang_with_a_moving_picture_fails(tmp_path, statements):
    with pytest.raises(rig.ProgramFault, match="It has hung"):
        expect_response(tmp_path, "emulator", statements)


@pytest.mark.parametrize(
    ("bench_name", "statements"),
    [
        ("emulator", f"{COUNTS} | ld a,(23560) | cp 'y' | jr nz,more"),
        ("emulator", f"ld b,150 | {COUNTS} | djnz more"),
        (
            "emulator",
            with_interrupt(
                "ld hl,0x4000 | inc (hl) | ld a,0xDF | in a,(254) | ld (0x5900),a", "halt | jr main"
            ),
        ),
        pytest.param("virtual", TWO_KEYS, marks=slow),
    ],
    ids=["polls the ROM's last key", "after a cutscene", "in its interrupt", "two keys together"],
)
def test_a_program_that_answers_passes(tmp_path, bench_name, statements):
    expect_response(tmp_path, bench_name, statements)
