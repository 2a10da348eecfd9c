"""config.yaml: named benches, and what else the user may set once for all commands."""

from rig.bench.config.benches import BenchSettings, KeyboardWiring
from rig.bench.config.file import Config, load_config
from rig.bench.config.virtual import BUILT_IN, Faults, VirtualSettings

__all__ = [
    "BUILT_IN",
    "BenchSettings",
    "Config",
    "Faults",
    "KeyboardWiring",
    "VirtualSettings",
    "load_config",
]
