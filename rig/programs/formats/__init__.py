"""Files: snapshots and tapes in, alone or in an archive, and snapshots out."""

from rig.programs.formats.reading import read_snapshot
from rig.programs.formats.sna import sna_bytes
from rig.programs.formats.writing import SNAPSHOT_SUFFIXES, snapshot_file

__all__ = ["SNAPSHOT_SUFFIXES", "read_snapshot", "sna_bytes", "snapshot_file"]
