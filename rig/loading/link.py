"""What the loader asks of a link, and the ways in which a load fails."""

from collections.abc import Callable
from typing import Literal, Protocol, TypeAlias

from rig.drivers.progress import Progress
from rig.errors import BenchFault
from rig.loading.packets import Packet
from rig.loading.plan import Plan
from rig.loading.settings import LoaderSettings
from rig.screen.screen import Colour

STAGE = "Sending the snapshot"

BorderAfter: TypeAlias = Callable[[float], Colour | None]
"""The border's colour in a frame that was drawn after a time, or None if it is not plain."""
SetBorder: TypeAlias = Callable[[Colour], float]
"""Has the receiver colour the border, and returns the time by which it has."""


class Link(Protocol):
    """Carries a plan to the receiver. Each method may raise LoadFault."""

    bytes_sent: int
    settings: LoaderSettings
    """The settings in force, which `connect` may make slower than the config's."""

    def connect(self, plan: Plan) -> None:
        """Wait until the receiver, which has just been started, is listening."""
        ...

    def send_one(self, packet: Packet) -> None:
        """Send a packet ahead of the plan, and return when the receiver has run it."""
        ...

    def send(self, plan: Plan, progress: Progress) -> None:
        """Return when the receiver has everything, and has been told to start the program."""
        ...


Stage = Literal["boot", "link", "memory"]


class LoadFault(BenchFault):
    """A load failed.

    `stage` is `boot` if the receiver never listened, `link` if its packets did not get through, and
    `memory` if they did but read back wrong.
    """

    def __init__(self, stage: Stage, message: str) -> None:
        super().__init__(message)
        self.stage = stage


class Refused(LoadFault):
    """The dot command ran and would not go on, so trying again is no use."""

    def __init__(self) -> None:
        super().__init__(
            "boot",
            "The dot command refused: it found no way to page this DivMMC's firmware out "
            "(no RET at 1FF8-1FFF). Use another firmware, or set loader.boot to tape.",
        )


def no_receiver(settings: LoaderSettings) -> LoadFault:
    suspects = settings.boot_kind.suspects
    return LoadFault(
        "boot", f"The receiver did not start. Check {suspects}; `rig doctor` tests each."
    )


def bad_memory() -> LoadFault:
    return LoadFault(
        "memory",
        "The snapshot arrived whole but read back wrong. The machine's RAM is faulty, "
        "or it is not the model that the config says, or its paging is locked.",
    )
