"""A user's choice of bench. It imports nothing of the rig, so the command line starts quickly."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class BenchChoice:
    """The options of every command that opens a bench."""

    name: str | None = None
    config: Path | None = None
    video: str | None = None
    faults: str | None = None
    wait_s: float = 0
    seed: int = 0
