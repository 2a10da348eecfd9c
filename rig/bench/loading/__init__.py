"""Gets a snapshot into the machine: a boot starts the receiver, and a link carries the rest."""

from rig.bench.loading.card import card_files
from rig.bench.loading.faults import LoadFault
from rig.bench.loading.loader import SnapshotLoader, check_snapshot
from rig.bench.loading.settings import BootStep, LoaderSettings

__all__ = [
    "BootStep",
    "LoadFault",
    "LoaderSettings",
    "SnapshotLoader",
    "card_files",
    "check_snapshot",
]
