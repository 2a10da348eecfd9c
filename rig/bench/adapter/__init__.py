"""The host's driver for the adapter: keys, reset, power, tape and the nibble stream."""

from rig.bench.adapter.driver import Adapter
from rig.bench.adapter.encoding import NibbleRun, NibbleTiming
from rig.bench.adapter.settings import KeyboardSettings

__all__ = ["Adapter", "KeyboardSettings", "NibbleRun", "NibbleTiming"]
