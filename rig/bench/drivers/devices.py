"""What is common to serial and video devices: their names, and why one will not open."""

import errno
import re
from contextlib import suppress
from pathlib import Path

_PASSWORD = re.compile(r"(?<=://)[^/\s]*@")


def is_url(device: str) -> bool:
    return "://" in device


def public_name(device: str) -> str:
    """Without the password that a URL may hold, since messages and run folders get shared."""
    return _PASSWORD.sub("", device)


def why_not_open(device: str, error_number: int | None) -> str | None:
    """The cause and the cure, for the errors that people usually meet."""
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
