"""The rig's errors. The type says who is at fault, and the message names cause and cure."""

import errno
from typing import ClassVar

INTERRUPTED_STATUS = 130
"""The exit status after Ctrl-C, as a shell gives it."""


class RigError(Exception):
    """The root of every error that the rig raises on purpose."""

    exit_status: ClassVar[int]


class ProgramFault(RigError):
    """The program under test misbehaved."""

    exit_status = 1


class UsageError(RigError):
    """A file, option or argument that the user gave cannot be used."""

    exit_status = 2


class MissingAbility(UsageError):
    """A test asked for what this bench cannot sense, so it came to no verdict on the program."""


class BenchFault(RigError):
    """The bench failed: a port, the adapter, the video. It says nothing about the program."""

    exit_status = 3


class RigFault(BenchFault):
    """The rig itself failed, or its disk did. This too says nothing about the program."""


_BAD_PATHS = (errno.ENAMETOOLONG, errno.ELOOP, errno.ENOTDIR)
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EFBIG)


def write_error(error: OSError, message: str, cure: str = "") -> RigError:
    """The error for a file that cannot be written: the disk's fault, or else the user's."""
    if error.errno in _DISK_FAULTS:
        return RigFault(message)
    return UsageError(f"{message} {cure}".strip())


def as_rig_error(error: Exception) -> RigError:
    """Say who is at fault for anything that the rig's own work raised."""
    if isinstance(error, RigError):
        return error
    if not isinstance(error, OSError) or not error.strerror:
        return RigFault(f"The rig itself failed: {error!r}. This is a bug in spectrum-rig.")
    where = f"{str(error.filename)[:200]}: " if error.filename else ""
    if error.errno in _BAD_PATHS:
        return UsageError(f"{where}{error.strerror}. Check the path.")
    return RigFault(f"The rig cannot go on: {where}{error.strerror}.")
