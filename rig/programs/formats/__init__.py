"""Files: snapshots and tapes in, alone or in an archive, and .sna out."""

from rig.programs.formats.reading import read_snapshot
from rig.programs.formats.sna import sna_bytes

__all__ = ["read_snapshot", "sna_bytes"]
