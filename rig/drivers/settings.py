"""The config's sections that describe a bench's devices: `keyboard`, `video` and `audio`."""

from collections.abc import Collection
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from rig.drivers.devices import is_url
from rig.errors import UsageError
from rig.spectrum.keys import Control, Joy, Joystick, as_wired
from rig.userfiles import StrictModel, mistake_at
from rig.wires.adapter import Interface
from rig.wires.ps2 import LETTERS_AND_DIGITS

_Pixels = Annotated[int, Field(ge=192, le=4096)]


class KeyboardSettings(StrictModel):
    """How the adapter is wired to the machine's keyboard, joystick and power."""

    interface: Interface = Interface.MT8808
    relay: bool = False
    """Whether a relay can cut the machine's power."""
    joystick: Joystick | None = None
    frame_wire: bool = False
    """Whether the adapter is wired to /INT, to count the machine's frames."""

    def wired(self, key: Control) -> Control:
        """The key or Kempston switch that the Spectrum sees when this one is pressed."""
        return as_wired(key, self.joystick)

    def check_can_change(self, key: Control, down: Collection[Control]) -> None:
        """Raise UsageError if the machine would not see this key move while others are down."""
        if self.interface is Interface.PS2_UNO and Joy.FIRE in down and key in LETTERS_AND_DIGITS:
            raise UsageError(
                f"A ZX-Uno cannot see {key} go down or come up while JOY_FIRE is held: its fire "
                "is Alt, which hides the letters and digits. Hold the key first, and for longer."
            )

    @model_validator(mode="after")
    def _has_switches_for_its_joystick(self) -> Self:
        if self.joystick is Joystick.KEMPSTON and self.interface is Interface.MT8808:
            raise mistake_at(
                "joystick",
                "An MT8808 has no switches to spare for a Kempston joystick. Fit an MT8816 and set "
                "`interface: mt8816`, or choose a joystick that is keys.",
            )
        return self

    @model_validator(mode="after")
    def _can_move_keys_by_frame(self) -> Self:
        if self.frame_wire and self.interface.is_ps2:
            raise mistake_at(
                "frame_wire",
                "The frame wire needs a crosspoint switch: over PS/2 a key takes too long to land "
                "on its frame. Set this to false.",
            )
        return self


class VideoSettings(StrictModel):
    """A bench's `video` section."""

    device: str | None = None
    """A V4L2 device, a stream's URL or a video file. The other keys are for V4L2 devices."""
    input: Annotated[int, Field(ge=0, le=255)] | None = None
    standard: Literal["pal", "ntsc"] | None = None
    pixel_format: Literal["yuyv", "uyvy", "mjpg", "nv12", "yu12", "bgr3", "rgb3"] | None = None
    width: _Pixels | None = None
    height: _Pixels | None = None
    fps: Annotated[int, Field(ge=5, le=120)] | None = None

    @field_validator("device")
    @classmethod
    def _number_to_path(cls, device: str | None) -> str | None:
        """Read OpenCV's `device: 0` as /dev/video0."""
        return f"/dev/video{device}" if device and device.isdecimal() else device

    @model_validator(mode="after")
    def _consistent(self) -> "VideoSettings":
        if (self.width is None) != (self.height is None):
            given = "width" if self.height is None else "height"
            raise mistake_at(given, "Give both `width` and `height`, or neither.")
        if self.device and is_url(self.device) and (keys := self.v4l2_keys):
            raise mistake_at(keys[0], "Only a V4L2 device takes this. Set it at the stream's end.")
        return self

    @property
    def v4l2_keys(self) -> list[str]:
        return [key for key, value in self if key != "device" and value is not None]


class AudioSettings(StrictModel):
    """A bench's `audio` section."""

    device: str | None = None
    """An ALSA device, a stream's URL, or the path of a sound file."""
    delay_ms: Annotated[int, Field(ge=0, le=1000)] = 100
    """The most that sound may take to reach the host."""


def is_sound_file(device: str) -> bool:
    """Whether `audio.device` names a file, and not an ALSA device or a stream."""
    return not is_url(device) and ("/" in device or device.lower().endswith(".wav"))
