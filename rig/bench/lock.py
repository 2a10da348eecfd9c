"""Keeps two runs off one bench.

Each device has a lock of its own, so two configs that name one device exclude each other, whatever
they call the bench. The locks are the kernel's, and so die with their process.
"""

import getpass
import hashlib
import os
import stat
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from rig.drivers.devices import canonical_name
from rig.errors import BenchFault

_SHARED_FOLDERS = (Path("/run/lock"), Path("/tmp"))
_ANYONE = 0o666
_LONGEST_NOTE = 200


@contextmanager
def lock_devices(bench: str, devices: Iterable[str], wait_s: float = 0.0) -> Iterator[None]:
    """Keep a bench's devices to this run. Raises BenchFault if they stay busy for `wait_s`."""
    deadline_s = time.monotonic() + wait_s
    with ExitStack() as held:
        # Everyone takes them in one order, or two waiters could each hold what the other wants.
        for path in sorted({_lock_path(device) for device in devices}):
            lock = FileLock(path, mode=_ANYONE, thread_local=False)
            _acquire(lock, bench, deadline_s)
            held.callback(lock.release)
            _note_holder(path)
        yield


def _lock_path(device: str) -> Path:
    digest = hashlib.sha256(os.fsencode(canonical_name(device))).hexdigest()[:16]
    return _folder() / f"spectrum-rig-{digest}.lock"


def _folder() -> Path:
    """The locks' folder. It is chosen by its mode, so that root and other users agree on it."""
    if chosen := os.environ.get("RIG_LOCK_DIR"):
        return Path(chosen)
    shared = (
        path for path in _SHARED_FOLDERS if path.is_dir() and path.stat().st_mode & stat.S_IWOTH
    )
    return next(shared, _SHARED_FOLDERS[-1])


def _acquire(lock: FileLock, bench: str, deadline_s: float) -> None:
    path = Path(lock.lock_file)
    try:
        with suppress(Timeout):
            lock.acquire(timeout=0)
            return
        if (left_s := deadline_s - time.monotonic()) > 0:
            print(f"Waiting for bench {bench}, in use by {_holder(path)}.", file=sys.stderr)
        lock.acquire(timeout=max(left_s, 0))
    except Timeout:
        raise BenchFault(
            f"Bench {bench} is in use by {_holder(path)}. "
            "Try later, or queue for it with --wait-for-bench SECONDS."
        ) from None
    except OSError as error:
        raise BenchFault(
            f"Cannot lock bench {bench} at {path}: {error.strerror}. "
            "Set RIG_LOCK_DIR to a folder that all its users can write."
        ) from None


def _note_holder(path: Path) -> None:
    try:
        user = getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        user = f"user {os.getuid()}"
    note = f"{user} (process {os.getpid()}) since {time.strftime('%Y-%m-%d %H:%M:%S')}"
    # No O_CREAT: in a shared folder, Linux refuses it on a file that another user made.
    flags = os.O_WRONLY | os.O_TRUNC | os.O_NOFOLLOW
    with suppress(OSError), os.fdopen(os.open(path, flags), "w") as file:
        file.write(note)


def _holder(path: Path) -> str:
    note = ""
    with suppress(OSError), path.open(errors="replace") as file:
        note = file.read(_LONGEST_NOTE)
    return note if note and note.isprintable() else "another process"
