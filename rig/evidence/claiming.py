"""Takes a folder for one run: locks it, and moves aside what an earlier run wrote there.

The earlier run's manifest says which files those are. No other file is ever moved or replaced.
"""

import fcntl
import itertools
import os
import re
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from rig.errors import RigError, UsageError, write_error
from rig.evidence.folder import RESULT, RUN, RUNS
from rig.evidence.manifest import (
    MANIFEST,
    begin_manifest,
    drop_empty_manifest,
    files_of_run,
    is_nested,
    list_run,
)


class FolderClaim:
    """A folder that no other run can take until it is released, or this process ends."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._descriptor: int | None = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(self._descriptor)
            raise UsageError(
                f"Another run is writing to {path}. Wait for it, or name another folder with --out."
            ) from None
        except OSError:
            pass  # Some network file systems have no locks, and are still worth writing to.

    def release(self) -> None:
        if self._descriptor is not None:
            drop_empty_manifest(self.path)
            os.close(self._descriptor)
            self._descriptor = None


def claim_folder(path: Path | None, name: str, needed: Collection[str]) -> FolderClaim:
    """Claim `path`, or else a new folder. Raises UsageError if a `needed` name is the user's."""
    try:
        folder = path or new_folder(RUNS, stamped(name))
        folder.mkdir(parents=True, exist_ok=True)
        claim = FolderClaim(folder)
        try:
            earlier = _set_aside(folder, needed)
            begin_manifest(folder)
            if earlier and is_nested(folder):
                # The first try of a suite's case belongs to that suite's run, and moves with it.
                list_run(folder, earlier)
        except BaseException:
            claim.release()
            raise
    except OSError as error:
        raise cannot_write(path or RUNS, error) from None
    return claim


def cannot_write(path: Path, error: OSError) -> RigError:
    reason = "it is a file" if isinstance(error, FileExistsError) else error.strerror
    return write_error(
        error, f"Cannot write to the folder {path}: {reason}.", "Name another with --out."
    )


def stamped(name: str) -> str:
    return f"{datetime.now():%Y%m%d-%H%M%S}-{slug(name)}"


def slug(name: str) -> str:
    """A form of a name that is safe as a file's and in a link, on any system."""
    return re.sub(r"[^a-z0-9]+", "-", name.lower())[:60].strip("-") or "unnamed"


def new_folder(parent: Path, name: str) -> Path:
    """Make a folder that did not exist, numbered if need be, so that no two runs share it."""
    parent.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        path = parent / (name if number == 1 else f"{name}-{number}")
        with suppress(FileExistsError):
            path.mkdir()
            break
    return path


def _set_aside(folder: Path, needed: Collection[str]) -> Path | None:
    """Move an earlier run's files into a new folder within this one, and return that folder."""
    ours = set(files_of_run(folder))
    for name in (*needed, MANIFEST):
        if os.path.lexists(folder / name) and folder / name not in ours:
            raise UsageError(
                f"{folder / name} is in the way, and the rig did not write it. "
                "Name another folder with --out."
            )
    if not ours:
        return None
    earlier = new_folder(folder, "earlier")
    # What identifies the other files goes last, so that the next run can finish a move cut short.
    rank = {RUN: 1, RESULT: 2, MANIFEST: 3}
    for path in sorted(ours, key=lambda path: (-len(path.parts), rank.get(path.name, 0))):
        os.renames(path, earlier / path.relative_to(folder))
    return earlier
