"""The built-in assembler, held to pasmo on every instruction and on seeded random expressions."""

import random
import subprocess
from contextlib import suppress
from itertools import product

import pytest

from rig.errors import UsageError
from rig.programs.assemble import assemble

pytestmark = pytest.mark.needs("pasmo")

HEAD = " org $8000\nsmall equ 3\nbig equ 40000\n"
VALUES = ("0", "1", "2", "8", "13", "255", "$100", "#8000", "%1010", "0FFh", "'A'", "small", "big")
BINARY = "+ - * / + - * / % << >> & | < > <= >= = != && || mod shl shr and or xor"
BYTES = "a b c d e h l (hl) (ix+5) (iy-128)"
HALVES = "ixh ixl iyh iyl"
FLAGS = "nz z nc c po pe p m"
FORMS = [
    ("nop rlca rrca rla rra daa cpl scf ccf halt exx di ei neg ret retn reti rrd rld",),
    ("ldi cpi ini outi ldd cpd ind outd ldir cpir inir otir lddr cpdr indr otdr",),
    ("ld", "a b c d e h l", f"{BYTES} 200 -1"),
    ("ld", "(hl) (ix-3) (iy+127)", "a b c d e h l 7"),
    ("ld", "a b c d e", HALVES),
    ("ld", HALVES, "a e 9"),
    ("ld", "a", "(bc) (de) (big) i r"),
    ("ld", "(bc) (de) (big) i r", "a"),
    ("ld", "bc de hl sp ix iy", "big (big) -2"),
    ("ld", "(big)", "bc de hl sp ix iy"),
    ("ld", "sp", "hl ix iy"),
    ("add adc sbc", "a", f"{BYTES} {HALVES} 5"),
    ("sub and xor or cp", f"{BYTES} {HALVES} 0 (5)"),
    ("add adc sbc", "hl", "bc de hl sp"),
    ("add", "ix iy", "bc de sp"),
    ("inc dec", f"{BYTES} {HALVES} bc de hl sp ix iy"),
    ("rlc rrc rl rr sla sra sll srl", BYTES),
    ("bit res set", "0 1 2 small 4 5 6 7", BYTES),
    ("push pop", "af bc de hl ix iy"),
    ("jp call", FLAGS, "big"),
    ("jp", "big (hl) (ix) (iy)"),
    ("ret", FLAGS),
    ("jr", "nz z nc c", "$-126 $+129"),
    ("jr djnz call", "$"),
    ("rst", "0 8 16 24 32 40 48 38h"),
    ("im", "0 1 2"),
    ("ex", "(sp)", "hl ix iy"),
    ("ex", "de", "hl"),
    ("ex", "af", "af'"),
    ("in", "a b c d e h l", "(c)"),
    ("out", "(c)", "a b c d e h l"),
    ("in", "a", "(254)"),
    ("out", "(254)", "a"),
]


def ours(folder, lines):
    (folder / "a.asm").write_text(HEAD + "\n".join(lines) + "\n")
    return assemble(folder / "a.asm").code


def pasmos(folder, lines):
    """None if pasmo refuses them."""
    (folder / "b.asm").write_text(HEAD + "\n".join(lines) + "\n")
    done = subprocess.run(["pasmo", "b.asm", "b.bin"], cwd=folder, capture_output=True, timeout=30)
    return None if done.returncode else (folder / "b.bin").read_bytes()


def expression(chance, depth):
    kind = chance.random()
    if not depth or kind < 0.15:
        return chance.choice(VALUES)
    inner = expression(chance, depth - 1)
    if kind < 0.4:
        return f"({inner})"
    if kind < 0.5:
        return chance.choice(["-", "~", "!", "not ", "high ", "low "]) + inner
    return f"{inner} {chance.choice(BINARY.split())} {expression(chance, depth - 1)}"


def test_every_instruction_has_pasmos_bytes(tmp_path):
    lines = [
        f" {mnemonic} {','.join(operands)}"
        for form in FORMS
        for mnemonic, *operands in product(*map(str.split, form))
    ]
    random.Random(1).shuffle(lines)
    assert ours(tmp_path, lines) == pasmos(tmp_path, lines)


@pytest.mark.parametrize("statement", ["dw {}", "db {}", "ld hl,{}", "ld b,(ix-{})"])
def test_an_expression_has_pasmos_value_or_is_refused(tmp_path, statement):
    chance, compared = random.Random(statement), 0
    for _ in range(120):
        lines = [" " + statement.format(expression(chance, 3))]
        with suppress(UsageError):
            code = ours(tmp_path, lines)
            if (theirs := pasmos(tmp_path, lines)) is not None:
                assert code == theirs, lines
                compared += 1
    assert compared > 30
