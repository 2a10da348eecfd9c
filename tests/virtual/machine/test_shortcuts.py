"""The quick ways to answer ports and to pass time, against the general ways."""

import random

import numpy as np
import pytest

from rig.spectrum.hardware import Hardware
from rig.spectrum.models import ZX48, ZX128
from rig.virtual.machine import shortcuts
from rig.virtual.machine.ay import Ay
from rig.virtual.machine.machine import Machine
from tests.virtual.machine.programs import running

USES = (
    "ld a,r|out (254),a",
    "ld bc,{byte}*256+254|out (c),e",
    "ld hl,16400|ld bc,65*256+254|outi",
    "ld bc,65533|ld a,{register}|out (c),a|ld b,191|ld a,r|out (c),a",
    "ld bc,65533|in a,(c)",
    "ld bc,32765|ld a,{paging}|out (c),a",
    "xor a|in a,(255)",
    "ld a,{byte}|in a,(255)",
    "ld bc,255|in a,(c)",
    "ld a,{byte}|in a,(254)",
    "xor a|in a,(31)",
)


def busy_with_ports(model, seed, origin):
    """A loop that mixes all that it reads into E, under a screen of noise."""
    chance = random.Random(seed)
    lines = [
        use.format(
            byte=chance.randrange(256),
            register=chance.randrange(17),
            paging=0x10 | chance.choice([0, 1, 7, 0, 1, 9]),
        )
        + "|add a,e|rlca|ld e,a"
        for use in chance.sample(USES * 2, 2 * len(USES))
    ]
    snapshot = running("|".join([*lines, f"jp {origin}"]), model, origin)
    snapshot.banks[5] = chance.randbytes(6912) + snapshot.banks[5][6912:]
    return snapshot


def outcome(snapshot, model, **options):
    machine = Machine(model, **options)
    machine.start(snapshot)
    machine.run_until(3 * model.frame_s)
    sound = machine.sound(np.linspace(0, machine.now_s, 5000))
    return machine.snapshot(), machine.ula.writes.entries, sound.tolist(), machine.core.now_t


@pytest.mark.parametrize(
    ("model", "origin", "options"),
    [
        (ZX48, 0x8000, {}),
        (ZX48, 0x6000, {"kempston": True}),
        (ZX128, 0x8000, {}),
        (ZX128, 0x8000, {"kempston": True, "hardware": Hardware(floating_bus=False)}),
        (ZX128, 0x6000, {"hardware": Hardware(board_issue=2)}),
    ],
)
def test_the_shortcuts_change_nothing(model, origin, options, monkeypatch):
    snapshot = busy_with_ports(model, origin + len(options), origin)
    quick = outcome(snapshot, model, **options)
    for name in ("_purposes_of_reads", "_purposes_of_writes"):
        monkeypatch.setattr(shortcuts, name, lambda *_: (shortcuts._GENERAL,) * 0x10000)
    assert quick == outcome(snapshot, model, **options)


def test_the_ay_sounds_the_same_after_writes_that_nobody_heard():
    chance, chips = random.Random(1), (Ay(None), Ay(None))
    for now_t in range(0, 400_000, 1000):
        register, value = chance.choice([*range(16), *[8, 9, 10] * 5]), chance.randrange(256)
        for chip in chips:
            chip.selected = register
            chip.write(value, now_t)
    chips[0].sound.forget(390_000)
    unheard, heard = (chip.sound.levels(np.arange(390_000.5, 500_000, 20)) for chip in chips)
    assert heard.std() > 0.01
    assert unheard == pytest.approx(heard)


def test_a_long_wait_ends_as_many_short_ones_do():
    crashing = running("ld b,45|ei|halt|ld (22528),bc|djnz $-6|ld a,64|ld i,a|di|halt", ZX48)
    seen = []
    for waits in (1, 150):
        (machine := Machine(ZX48)).start(crashing)
        for wait in range(1, waits + 1):
            machine.run_until(3 * wait / waits)
        seen.append((machine.crash, machine.crash.snapshot, machine.snow, machine.raster_at(2)))
    assert seen[0] == seen[1]
