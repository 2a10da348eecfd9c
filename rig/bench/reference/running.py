"""Runs a program with its presses on the reference machine, and gives its pictures by frame."""

from dataclasses import replace
from typing import NamedTuple

from rig.bench.emulator.machine import MachineEngine
from rig.bench.emulator.timeline import Timeline
from rig.bench.reference.machines import Reference
from rig.programs.program import Program
from rig.spectrum.cells import CELL, COLUMNS, ROWS, Flags
from rig.spectrum.display import Shades
from rig.spectrum.keys import Joystick, as_wired
from rig.spectrum.presses import Presses


class Drawn(NamedTuple):
    """One frame's picture, border and all. Frames that look the same are one object."""

    phases: tuple[Shades, ...]
    """One, or if anything flashes, one for each phase of FLASH."""
    striped: Flags
    """The cells whose colours change from line to line."""


class ReferenceRun:
    """One run of a program. It goes only as far as it is asked, and draws only what is asked."""

    def __init__(self, machine: Reference, program: Program) -> None:
        settings = machine.settings
        self._engine = MachineEngine(settings.model, settings.emulator, settings.kempston)
        self._timeline = Timeline(self._engine, settings.model)
        wiring = settings.keyboard.joystick or Joystick.KEMPSTON
        wired = (each._replace(key=as_wired(each.key, wiring)) for each in program.presses)
        self._timeline.start(program.snapshot, Presses.of(wired))
        self._drawn: dict[int, Drawn] = {}
        self._last: tuple[object, Drawn] | None = None

    @property
    def reset_frame(self) -> int | None:
        """The frame in which the program reset the machine, if it has so far."""
        crash = self._engine.machine.crash
        return crash.frame if crash and crash.is_reset else None

    def has_reset_by(self, frame: int) -> bool:
        """Run on to the end of a frame. Ask for any pictures until then first."""
        self._timeline.wait_for(frame + 1)
        return self.reset_frame is not None and self.reset_frame <= frame

    def pictures(self, first: int, last: int) -> list[Drawn]:
        """The pictures of some frames, which begin no earlier than those last asked for."""
        self._drawn = {
            frame: self._drawn.get(frame) or self._draw(frame)
            for frame in range(first, max([last, *self._drawn]) + 1)
        }
        return [self._drawn[frame] for frame in range(first, last + 1)]

    def _draw(self, frame: int) -> Drawn:
        self._timeline.wait_for(frame + 1)
        raster = self._engine.machine.raster_at(self._engine.machine.now_s)
        assert raster is not None
        # A real machine's FLASH does not start with the program.
        raster = replace(raster, flash_swapped=False)
        if self._last is None or self._last[0] != raster:
            flashed = (raster.flashed(),) if raster.flashing.any() else ()
            lines = raster.attributes.reshape(ROWS, CELL, COLUMNS)
            striped = (lines != lines[:, :1]).any(axis=1)
            self._last = raster, Drawn((raster.shades(), *flashed), striped)
        return self._last[1]
