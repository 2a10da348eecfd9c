"""All that stands at the far end of a virtual bench's wires."""

from dataclasses import dataclass

from rig.virtual.machine import Machine
from rig.virtual.parts import AdapterDevice
from rig.virtual.port import VirtualPort
from rig.virtual.video import VirtualCamera
from rig.virtual.world import World


@dataclass(frozen=True)
class FarEnd:
    """The host is handed the ports, the camera and the world's clock. The rest is for tests."""

    world: World
    machine: Machine
    adapter: AdapterDevice
    camera: VirtualCamera
    adapter_port: VirtualPort
    link_port: VirtualPort | None
