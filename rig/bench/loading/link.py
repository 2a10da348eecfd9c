"""What the loader asks of a link."""

from collections.abc import Callable
from typing import Protocol, TypeAlias

from rig.bench.loading.plan import Plan
from rig.bench.parts import Progress
from rig.spectrum.screen import Colour

STAGE = "Sending the snapshot"

BorderAfter: TypeAlias = Callable[[float], Colour | None]
"""The border's colour in a frame that was drawn after a time, or None if it is not plain."""


class Link(Protocol):
    """Both methods raise LoadFault."""

    bytes_sent: int

    def meet(self, plan: Plan) -> None:
        """Wait until the receiver, which has just been started, is listening."""
        ...

    def send(self, plan: Plan, progress: Progress) -> None:
        """Return when the receiver has everything, and has been told to start the program."""
        ...
