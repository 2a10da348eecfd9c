"""Writes files whole or not at all, so that a crash or a full disk never costs the old one."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from rig.errors import UsageError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Readers find the old contents or the new, never a part. Raises OSError."""
    draft = path.with_name(f".rig-{threading.get_native_id()}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise


def write_file(path: Path, data: bytes) -> None:
    """For a file that the user named. It keeps its mode, and a link to it stays a link."""
    try:
        with replacing(Path(os.path.realpath(path))) as file:
            file.write(data)
            file.flush()
            # It may be on a card that is about to be pulled out.
            os.fsync(file.fileno())
            with suppress(OSError):
                shutil.copymode(path, file.name)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
