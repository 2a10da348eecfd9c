"""The ways in which a test's own calls fail, each with the picture that it ended on."""

from rig.errors import ProgramFault
from rig.screen.screen import Screen
from rig.wires.boundary import Image


class _WrongScreen(ProgramFault):
    def __init__(self, message: str, screen: Screen, frame: Image) -> None:
        super().__init__(message)
        self.screen = screen
        """What was last read."""
        self.frame = frame
        """The picture that it was read from: height x width x (blue, green, red)."""


class WaitTimeout(_WrongScreen):
    """What was waited for did not show."""


class ScreenMismatch(_WrongScreen):
    """A golden screen did not show."""
