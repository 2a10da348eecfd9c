"""The program under test, ready to load."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from rig.bench.config import load_config
from rig.errors import UsageError
from rig.games.game import Game
from rig.spectrum.building import is_source, open_program
from rig.spectrum.formats import sna_bytes
from rig.spectrum.snapshot import Snapshot


@dataclass(frozen=True)
class Subject:
    name: str
    snapshot: Snapshot
    file: bytes
    """The user's snapshot file as it was, or the .sna that a source was assembled into."""
    suffix: str = ".sna"

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.file).hexdigest()


def open_subject(
    game: Game,
    path: Path | None,
    defines: Mapping[str, int],
    patches: Mapping[str, bytes] | None = None,
    config: Path | None = None,
) -> Subject:
    """A snapshot or a source; with no path, the game's own build. `config` names the assembler."""
    if path is None or is_source(path):
        assembler = load_config(config).assembler if path else None
        program = open_program(path or game.source, defines, assembler).patched(patches or {})
        return Subject(
            path.name if path else game.name, program.snapshot, sna_bytes(program.snapshot)
        )
    snapshot = open_program(path).snapshot
    if defines or patches:
        raise UsageError(f"{path} is a snapshot, but -D and a preset position need a source.")
    suffix = path.suffix.lower() if path.suffix[1:].isalnum() else ".sna"
    return Subject(path.name, snapshot, path.read_bytes(), suffix)
