from rig.programs.build import build_program
from rig.spectrum.models import ZX128
from rig.virtual.machine.machine import Machine
from tests.support.builds import PROGRAMS


def test_rasters_that_are_put_off_are_those_that_would_have_been_drawn():
    machine = Machine(ZX128)
    machine.start(build_program(PROGRAMS / "busy.asm").snapshot)
    machine.run_until(0.25)
    machine.poke(0x4000, bytes(range(256)))
    machine.run_until(0.4)
    times_s = [-0.1, 0.01, *(0.1 + 0.017 * n for n in range(18))]
    later, at_once = machine.rasters_later(times_s), list(map(machine.raster_at, times_s))
    machine.run_until(3)
    assert later() == at_once
    assert len(set(at_once)) > 10
