"""Finds which commit a program comes from."""

import subprocess
from pathlib import Path

_DEADLINE_S = 10
_DESCRIBE = ("git", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*")


def commit_of(program: Path) -> str | None:
    """The commit of the git work tree that holds a file, with `-dirty` if that has changes."""
    try:
        done = subprocess.run(
            _DESCRIBE,
            cwd=program.parent,
            capture_output=True,
            text=True,
            timeout=_DEADLINE_S,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.strip()
