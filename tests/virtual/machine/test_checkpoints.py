"""A start, or a return to a checkpoint, leaves nothing of what ran before."""

import pickle

import numpy as np
import pytest

from rig.spectrum.models import ZX48, ZX128
from rig.virtual.connectors import Change, Signal
from rig.virtual.machine.machine import Machine
from tests.support.snapshots import random_snapshot
from tests.virtual.machine.programs import running

AY = "ld bc,65533|ld a,{}|out (c),a|ld b,191|ld a,{}|out (c),a"
RESTLESS = "|".join(
    [
        "bit 0,(hl)|push af",  # Two of the flags come from MEMPTR.
        *(AY.format(*write) for write in [(0, 99), (7, 54), (8, 16), (11, 40), (13, 14)]),
        "ld hl,22528|xor a|in a,(254)|ld b,a|in a,(31)|xor b|ld b,a|ld a,r|xor b|ld (hl),a",
        "out (254),a|inc l|jr $-16",
    ]
)
on_both_models = pytest.mark.parametrize("model", [ZX48, ZX128], ids=["48k", "128k"])


def press(machine, matrix, switches):
    now_s = machine.now_s
    changes = [Change(now_s, Signal.MATRIX, matrix), Change(now_s, Signal.JOYSTICK, switches)]
    machine.run_until(now_s, changes)


def future(machine):
    """All that can be seen or heard of the next 18 frames, and the last picture before them."""
    began_s = machine.now_s
    rasters = [machine.raster_at(began_s)]
    for sixth in range(1, 7):
        machine.run_until(began_s + sixth * 3 * machine.model.frame_s)
        rasters.append(machine.raster_at(machine.now_s))
    sound = machine.sound(np.linspace(began_s, machine.now_s, 2000)).round(6).tolist()
    return rasters, sound, machine.snapshot(), machine.core.now_t, machine.crash


def used(model):
    machine = Machine(model, kempston=True, seed=5)
    machine.start(random_snapshot(2, paged=model.has_paging))
    machine.run_until(0.1)
    machine.restore(running(RESTLESS, model))
    press(machine, 0b1011, 3)
    machine.run_until(0.4567, [Change(0.45, Signal.EAR, 1)])
    return machine


@on_both_models
@pytest.mark.parametrize("start_t", [0, 30_000, 69_000])
def test_a_start_is_the_same_whatever_ran_before(model, start_t):
    new, old = Machine(model, kempston=True), used(model)
    for machine in (new, old):
        machine.start(running(RESTLESS), start_t)
        assert machine.core.now_t == start_t
    assert future(old) == future(new)


@on_both_models
@pytest.mark.parametrize("frames", [0.1, 2, 2.5, 3.99])
def test_what_follows_a_checkpoint_is_the_same_each_time_and_on_another_machine(model, frames):
    machine, other = Machine(model, kempston=True), used(model)
    machine.start(running(RESTLESS, model))
    press(machine, 0b100, 16)
    machine.run_until(frames * model.frame_s)
    checkpoint = machine.checkpoint()
    first = future(machine)
    press(machine, 0, 0)
    machine.poke(0x8000, b"\xc7" * 200)
    machine.run_until(machine.now_s + 0.1)
    assert machine.crash
    machine.go_back(checkpoint)
    other.go_back(pickle.loads(pickle.dumps(checkpoint)))
    assert future(machine) == future(other) == first
