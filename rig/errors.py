"""The rig's errors. The type says who is at fault, and the message names cause and cure."""

from typing import ClassVar


class RigError(Exception):
    """The root of every error that the rig raises on purpose."""

    exit_status: ClassVar[int]


class ProgramFault(RigError):
    """The program under test misbehaved."""

    exit_status = 1


class UsageError(RigError):
    """A file, option or argument that the user gave cannot be used."""

    exit_status = 2


class BenchFault(RigError):
    """The bench failed: a port, the adapter, the video. It says nothing about the program."""

    exit_status = 3
