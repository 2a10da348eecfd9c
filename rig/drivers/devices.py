"""What real devices have in common: the wall clock, their names, and why one will not open."""

import errno
import os
import re
import stat
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PASSWORD = re.compile(r"(?<=://)[^/\s]*@|(?:(?<=password=)|(?<=pwd=)|(?<=token=))[^&\s]*", re.I)
_SERVED_PORT = re.compile(r"/proc/\d+/fd/\d+")
_CHARACTER_DEVICES = Path("/sys/dev/char")


def is_url(device: str) -> bool:
    return "://" in device


def is_served(device: str) -> bool:
    """Whether it is a port that `rig serve` made."""
    return bool(_SERVED_PORT.fullmatch(device))


def public_name(device: str) -> str:
    """A device's name without any password in its URL, as messages and run folders get shared."""
    return _PASSWORD.sub("", device)


def canonical_name(device: str) -> str:
    """A name that is the same for every way of naming one device."""
    if device.lower().startswith(("socket://", "rfc2217://")):
        return device.partition("?")[0]  # What follows is pyserial's options.
    return public_name(device) if is_url(device) else os.path.realpath(device)


def is_physical(device: str) -> bool:
    """Whether the kernel ties it to a chip. Not so a pty, a loopback grabber, a file or a URL."""
    try:
        status = Path(device).stat()
    except OSError:
        return False
    number = f"{os.major(status.st_rdev)}:{os.minor(status.st_rdev)}"
    return stat.S_ISCHR(status.st_mode) and (_CHARACTER_DEVICES / number / "device").exists()


def why_not_open(device: str, error_number: int | None) -> str | None:
    """The cause and the cure, for the errors that people usually meet."""
    if error_number == errno.ENOENT and is_served(device):
        return "the `rig serve` that made it has ended. Start it again"
    if error_number in (errno.ENOENT, errno.ENODEV, errno.ENXIO):
        return "it is not there. Plug it in, or run `rig doctor --list` to see what is"
    if error_number in (errno.EBUSY, errno.EAGAIN):
        return f"another program is using it. `fuser -v {device}` names it"
    if error_number in (errno.EACCES, errno.EPERM):
        group = "its group"
        with suppress(OSError, KeyError):
            group = f"the group `{Path(device).group()}`"
        return f"permission denied. Add yourself to {group} (usermod -aG) and log in again"
    return None


class WallClock:
    """A Clock that counts from when it was made, and that setting the date does not disturb."""

    def __init__(self) -> None:
        self._origin_s = time.monotonic()

    def now_s(self) -> float:
        return time.monotonic() - self._origin_s

    def sleep(self, seconds: float) -> None:
        time.sleep(max(0.0, seconds))

    @contextmanager
    def repeating(self, period_s: float, chore: Callable[[], None]) -> Iterator[None]:
        over = threading.Event()

        def repeat() -> None:
            while not over.wait(period_s):
                chore()

        thread = threading.Thread(target=repeat, daemon=True)
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join(period_s)
