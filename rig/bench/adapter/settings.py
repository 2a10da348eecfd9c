"""What a bench's config says about its adapter."""

from rig.userfiles import StrictModel
from rig.wires.adapter.protocol import Interface


class KeyboardSettings(StrictModel):
    interface: Interface = Interface.MT8808
    relay: bool = False
    """Whether a relay can cut the machine's power."""
