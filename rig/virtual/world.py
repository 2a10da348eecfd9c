"""The far end of a virtual bench, and its time, which passes only while the host waits."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from rig.virtual.audio import VirtualAudio
from rig.virtual.camera import ChargingCamera, VirtualCamera
from rig.virtual.connectors import AdapterDevice, MachineDevice
from rig.virtual.machine.beam import FLASH_FRAMES
from rig.virtual.machine.machine import Machine
from rig.virtual.port import VirtualPort

_STEP_S = 0.02
"""Bounds the changes held at once, and how long other threads wait for the Z80 core."""
_DRAINING_S = 0.05
"""Long enough for all that is on the serial lines to arrive."""


class World:
    """A Clock whose `sleep` runs the adapter and the machine."""

    def __init__(self, adapter: AdapterDevice, machine: MachineDevice) -> None:
        self.adapter = adapter
        self.machine = machine
        self._now_s = 0.0
        self._chores: list[Callable[[], None]] = []

    def now_s(self) -> float:
        return self._now_s

    def sleep(self, seconds: float) -> None:
        end_s = self._now_s + seconds
        while self._now_s < end_s:
            step_end_s = min(end_s, self._now_s + _STEP_S)
            self.machine.run_until(step_end_s, self.adapter.run_until(step_end_s))
            self._now_s = step_end_s
            for chore in self._chores:
                chore()

    @contextmanager
    def repeating(self, period_s: float, chore: Callable[[], None]) -> Iterator[None]:
        due_s = self._now_s + period_s

        def when_due() -> None:
            nonlocal due_s
            if self._now_s >= due_s:
                due_s += period_s
                chore()

        self._chores.append(when_due)
        try:
            yield
        finally:
            self._chores.remove(when_due)


@dataclass(frozen=True)
class FarEnd:
    """The host is handed the ports, the camera, the sound and the world's clock. Tests see all."""

    world: World
    machine: Machine
    adapter: AdapterDevice
    camera: VirtualCamera
    adapter_port: VirtualPort
    link_port: VirtualPort | None
    audio: VirtualAudio | None
    host_s: float = 0.0
    """What the host is charged for reading a frame. Behind `rig serve` it pays in real time."""
    is_faultless: bool = False

    def start_afresh(self) -> None:
        """Wait until FLASH begins its cycle, and make every phase and chance as it was at time 0.

        From here on, what the host does next has the same result whatever it did before.
        """
        cycle_s = 2 * FLASH_FRAMES * self.machine.model.frame_s
        now_s = self.world.now_s()
        self.world.sleep(math.ceil((now_s + _DRAINING_S) / cycle_s) * cycle_s - now_s)
        for part in (self.camera, self.adapter_port, self.link_port, self.machine.serial):
            if part is not None:
                part.start_afresh()

    def hosts_camera(self) -> ChargingCamera:
        return ChargingCamera(self.camera, self.world, self.host_s)
