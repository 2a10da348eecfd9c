"""Writes a run's files so that each is whole or absent, even if the process or the disk fails."""

import os
from contextlib import suppress
from pathlib import Path

from rig.userfiles import replacing

_RESERVE_NAME = ".reserve"
_RESERVE_BYTES = 256 * 1024


def replace_file(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


def append_whole(path: Path, data: bytes) -> None:
    """If not all of `data` fits, the file is left as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        try:
            while data:
                data = data[file.write(data) :]
        except BaseException:
            file.truncate(size)
            raise


class Disk:
    """Evidence gives way to the verdict: at the first failure no more of it is written, and room
    that was set aside at the start is freed, so that the result still fits."""

    def __init__(self, folder: Path) -> None:
        self.failure: OSError | None = None
        self._reserve = folder / _RESERVE_NAME
        # Random, because a file system that compresses would set nothing aside for zeros.
        with suppress(OSError):
            replace_file(self._reserve, os.urandom(_RESERVE_BYTES))

    def write(self, path: Path, data: bytes) -> None:
        if self.failure is None:
            try:
                replace_file(path, data)
            except OSError as error:
                self.fail(error)

    def append(self, path: Path, text: str) -> None:
        if self.failure is None:
            try:
                append_whole(path, text.encode(errors="backslashreplace"))
            except OSError as error:
                self.fail(error)

    def write_vital(self, path: Path, data: bytes) -> bool:
        """Tried even after a failure. False if it could not be written."""
        for _ in range(2):
            try:
                replace_file(path, data)
            except OSError as error:
                self.fail(error)
            else:
                return True
        return False

    def fail(self, error: OSError) -> None:
        self.failure = self.failure or error
        self.release()

    def release(self) -> None:
        with suppress(OSError):
            self._reserve.unlink()
