"""Reads users' files within a size limit, and writes them whole or not at all."""

import logging
import os
import re
import select
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from rig.errors import UsageError, write_error

if TYPE_CHECKING:
    from bs4 import UnicodeDammit

PIPE_DEADLINE_S = 3.0
_KB = 1024
_MB = 1024 * _KB

# Otherwise a file that holds only a byte order mark would get a warning that it cannot be decoded.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())

_DOS_END_OF_FILE = "\x1a"
_LINE_ENDING = re.compile(r"\r\n?|\n")


def read_bytes(path: Path, limit_bytes: int) -> bytes:
    """Read a file, or a pipe that ends within PIPE_DEADLINE_S. Raises UsageError."""
    try:
        # Without this flag, opening a named pipe waits for a writer for ever.
        with FileIO(path, opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
            data = _read_in_time(file, limit_bytes + 1)
    except FileNotFoundError:
        raise UsageError(f"There is no file {path}. Check the path.") from None
    except IsADirectoryError:
        raise UsageError(f"{path} is a folder. Name a file.") from None
    except TimeoutError:
        raise UsageError(
            f"{path} is a pipe or a device, and did not end in {PIPE_DEADLINE_S:g} s. Name a file."
        ) from None
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > limit_bytes:
        limit = f"{limit_bytes / _MB:g} MB" if limit_bytes >= _MB else f"{limit_bytes / _KB:g} KB"
        raise UsageError(f"{path} is over the limit of {limit}. Is it the right file?")
    return data


def _read_in_time(file: FileIO, most_bytes: int) -> bytes:
    data, deadline_s, waiting = bytearray(), time.monotonic() + PIPE_DEADLINE_S, select.poll()
    waiting.register(file, select.POLLIN)
    while len(data) < most_bytes:
        if not waiting.poll(1000 * max(deadline_s - time.monotonic(), 0)):
            raise TimeoutError
        if not (piece := file.read(min(most_bytes - len(data), _MB))):
            break
        data += piece
    return bytes(data)


def read_text(path: Path, limit_bytes: int = _MB) -> str:
    """Read a text file within a size limit. Raises UsageError."""
    text = decode_text(read_bytes(path, limit_bytes))
    if "\0" in text:
        raise UsageError(f"{path} is not a text file. Check the path, or save it as UTF-8.")
    return text.removesuffix(_DOS_END_OF_FILE)


def decode_text(data: bytes) -> str:
    """The text that some bytes hold, with no byte order mark, and with plain newlines."""
    return _LINE_ENDING.sub("\n", _decoded(data).unicode_markup or "").lstrip("\ufeff")


def encode_like(original: bytes, text: str) -> bytes:
    """Encode text with the encoding, byte order mark and line endings of an existing file."""
    decoded = _decoded(original)
    if ending := _LINE_ENDING.search(decoded.unicode_markup or ""):
        text = text.replace("\n", ending[0])
    mark = original.removesuffix(decoded.markup)
    return mark + text.encode(decoded.original_encoding or "utf-8")


def _decoded(data: bytes) -> "UnicodeDammit":
    from bs4 import UnicodeDammit  # It is slow to import, and many runs read no text.

    # The encodings to try are given, because detectors that go by statistics misread short files.
    return UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"])


def path_beside(folder: Path, name: str | Path) -> Path:
    """The path that a user's file in `folder` means by `name`, which may begin with `~`."""
    return folder / os.path.expanduser(name)  # noqa: PTH111 - Path's raises on `~nobody-here`


def portable_path(folder: Path, name: str) -> Path:
    """As `path_beside`, for a name that may have been written on Windows."""
    return path_beside(folder, name.replace("\\", "/"))


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a file to replace another whole, so that no reader finds a part. Raises OSError."""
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


def replace_file(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


def append_whole(path: Path, data: bytes) -> None:
    """Append all of `data`, or leave the file as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        try:
            while data:
                data = data[file.write(data) :]
        except BaseException:
            file.truncate(size)
            raise


def write_file(path: Path, data: bytes) -> None:
    """Write a file that the user named. It keeps its mode, and a link to it stays a link."""
    try:
        with replacing(Path(os.path.realpath(path))) as file:
            file.write(data)
            file.flush()
            # It may be on a card that is about to be pulled out.
            os.fsync(file.fileno())
            with suppress(OSError):
                shutil.copymode(path, file.name)
    except OSError as error:
        raise write_error(error, f"Cannot write {path}: {error.strerror}.") from None


def in_any_case(root: Path, name: str) -> Path:
    """The path `name` under `root`, with each part that exists spelt as it is. Raises OSError."""
    path = root
    for part in name.split("/"):
        known = {child.name.upper(): child for child in path.iterdir()} if path.is_dir() else {}
        path = known.get(part.upper(), path / part)
    return path
