"""Programs for the tests of the ULA, and random ones that race the beam in every way."""

import random

from skoolkit.z80 import Assembler

from rig.spectrum.models import ZX48
from rig.spectrum.snapshot import BANK_BYTES, BANKS_48K, Registers, Snapshot
from rig.virtual.machine.timing import ATTRIBUTES_OF_LINE, PIXELS_OF_LINE, timing_of
from tests.support.crowded import assembled
from tests.support.machine import Spectrum

_STORES = (
    "ld a,{byte}|ld ({at}),a",
    "ld hl,{at}|ld (hl),{byte}",
    "ld hl,{at}|inc (hl)|dec (hl)",
    "ld hl,{at}|rrc (hl)",
    "ld hl,{at}|rld",
    "ld ix,{at}|ld (ix+0),{byte}",
    "ld ix,{at}|rlc (ix+1)",
    "ld hl,{word}|ld ({at}),hl",
    "ld de,{word}|ld ({at}),de",
    "ld ix,{word}|ld ({at}),ix",
    "ld sp,{at}|ld de,{word}|push de|push hl",
    "ld sp,{at}|ld iy,{word}|push iy",
    "ld sp,{at}|call {here}+6",
    "ld sp,{at}|ld hl,{word}|ex (sp),hl",
    "ld sp,{at}|ld ix,{word}|ex (sp),ix",
    "ld hl,{source}|ld de,{at}|ldi|ldd",
    "ld hl,{source}|ld de,{at}|ld bc,3|ldir",
    "ld hl,{at}|ld bc,{byte}*256+255|ini",
    "ld hl,{at}|ld bc,2*256+255|inir",
    "ld a,{byte}|in a,(255)|ld ({at}),a",
    "ld bc,{byte}*256+255|in a,(c)|ld ({at}),a",
    "nop",
)
_BORDER = (
    "ld a,{byte}|out (254),a",
    "ld bc,{byte}*256+254|out (c),b",
    "ld hl,{source}|ld c,254|outi",
)
_SCREEN = ("ld bc,32765|ld a,{paging}|out (c),a", "ld a,{paging}|out (253),a")


def racer(model, seed, origin=0x8000):
    """A program that runs straight through frame 0, and aims at the line that is being drawn."""
    chance, timing = random.Random(seed), timing_of(model)
    numbers = range(8) if model.has_paging else BANKS_48K
    banks = {number: chance.randbytes(BANK_BYTES) for number in numbers}
    registers = Registers(pc=origin, sp=0xBF00)
    blank = Snapshot(registers, banks, paging=0x10 if model.has_paging else None)
    kinds = _STORES + _BORDER + (_SCREEN if model.has_paging else ())
    zx, code = Spectrum(blank), b""
    while (now_t := zx.machine.core.now_t) < timing.paper_end_t + 1000:
        here, line = origin + len(code), (now_t + 40 - timing.paper_t) // timing.line_t
        text = chance.choice(kinds if line >= 0 else _BORDER).format(
            at=0x4000
            + chance.choice((PIXELS_OF_LINE, ATTRIBUTES_OF_LINE))[min(max(line, 0), 191)]
            + chance.randrange(1, 31),
            byte=chance.randrange(256),
            word=chance.randrange(0x10000),
            source=chance.choice((0x1000, 0x5000)) + chance.randrange(256),
            paging=0x10 | chance.choice((0, 8)) | chance.choice((0, 1)),
            here=here,
        )
        piece = b"".join(bytes(Assembler().assemble(each, here)) for each in text.split("|"))
        zx.poke(here, piece)
        zx.run_to(here + len(piece), max_frames=1)
        code += piece
    zx = Spectrum(blank)
    zx.poke(origin, code + b"\x18\xfe")
    return zx.machine.snapshot()


def running(code, model=ZX48, origin=0x8000, **registers):
    """A snapshot of code with bars between its lines, under a blank white screen."""
    banks = dict.fromkeys(range(8) if model.has_paging else BANKS_48K, bytes(BANK_BYTES))
    chosen = Registers(**{"pc": origin, "sp": 0xBF00, "iy": 0x5C3A} | registers)
    zx = Spectrum(Snapshot(chosen, banks, paging=0x10 if model.has_paging else None))
    zx.poke(0x5800, b"\x38" * 768)
    zx.poke(origin, assembled(code))
    return zx.machine.snapshot()
