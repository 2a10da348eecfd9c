"""Writes a run's files so that each is whole or absent, even if the process or the disk fails."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from rig.evidence.manifest import MANIFEST, list_new_file
from rig.userfiles.files import append_whole, replace_file

_RESERVE_NAME = ".rig-reserve"
_RESERVE_BYTES = 256 * 1024
_LEAST_RESERVE_BYTES = 4096


class Disk:
    """Writes files into one run's folder, and lists each in the folder's manifest.

    It replaces no file that it did not write itself. After the first failure it writes no more
    evidence, and frees the room that it set aside at the start, so that the result still fits.
    With no folder, it writes nothing.
    """

    def __init__(self, folder: Path | None) -> None:
        self.failure: OSError | None = None
        self._folder = folder
        self._written: set[Path] = set()
        self.reserve()

    @property
    def takes_evidence(self) -> bool:
        return self._folder is not None and self.failure is None

    def write(self, path: Path, data: bytes) -> None:
        # A folder that is copied from a worker gets a manifest of the files that really arrive.
        if self.takes_evidence and (path.parent, path.name) != (self._folder, MANIFEST):
            self._try(replace_file, path, data)

    def append(self, path: Path, text: str) -> None:
        if self.takes_evidence:
            self._try(append_whole, path, text.encode(errors="backslashreplace"))

    def write_vital(self, path: Path, data: bytes) -> bool:
        """Write even after a failure, and say whether that worked."""
        return self._folder is not None and any(
            self._try(replace_file, path, data) for _ in range(2)
        )

    def reserve(self, size: int = _RESERVE_BYTES) -> None:
        """Set room aside: as much of `size` as there is."""
        while self._folder is not None and size >= _LEAST_RESERVE_BYTES:
            try:
                # Random, because a file system that compresses would set nothing aside for zeros.
                replace_file(self._folder / _RESERVE_NAME, os.urandom(size))
                break
            except OSError:
                size //= 2

    def fail(self, error: OSError) -> None:
        self.failure = self.failure or error
        self.release()

    def release(self) -> None:
        if self._folder is not None:
            with suppress(OSError):
                (self._folder / _RESERVE_NAME).unlink()

    def _try(self, write: Callable[[Path, bytes], None], path: Path, data: bytes) -> bool:
        try:
            if self._folder is not None and path not in self._written:
                list_new_file(self._folder, path)
                self._written.add(path)
            write(path, data)
        except OSError as error:
            self.fail(error)
            return False
        return True
