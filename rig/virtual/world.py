"""The far end of a virtual bench, and its time, which passes only while the host waits."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from rig.virtual.audio import VirtualAudio
from rig.virtual.camera import ChargingCamera, VirtualCamera
from rig.virtual.connectors import AdapterDevice, MachineDevice
from rig.virtual.machine.machine import Machine
from rig.virtual.port import VirtualPort

_STEP_S = 0.02
"""Bounds the changes held at once, and how long other threads wait for the Z80 core."""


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

    def hosts_camera(self) -> ChargingCamera:
        return ChargingCamera(self.camera, self.world, self.host_s)
