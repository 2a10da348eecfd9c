"""What passes between the recorder and its page.

The page sends commands, as JSON. The recorder sends JSON objects that each have a `kind`, and media
as bytes. page/link.js is the other end.
"""

from enum import IntEnum
from typing import Annotated, Literal, TypeAlias

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from rig.errors import UsageError
from rig.hearing.sound import Sound
from rig.spectrum.cells import HEIGHT, WIDTH, Region
from rig.testing.step import LONGEST_WAIT_S
from rig.vision.geometry import Floats
from rig.vision.golden.discrepancies import Detail
from rig.wires.boundary import Image

_BORDER_PX = 48
_PAPER = np.array([(0, 0), (WIDTH, 0), (WIDTH, HEIGHT), (0, HEIGHT)], np.float32) + _BORDER_PX
_SIZE = np.array([WIDTH, HEIGHT]) + 2 * _BORDER_PX
_VIDEO_ZOOM = 2


class _Command(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Plain(_Command):
    """A command with no values. The server adds `opened` and `closed`, as a page comes and goes."""

    command: Literal["opened", "closed", "drawn", "pause", "resume", "examine", "restart", "finish"]


class KeysDown(_Command):
    command: Literal["keys"]
    down: tuple[str, ...]


class Speed(_Command):
    command: Literal["speed"]
    speed: float = Field(ge=0.1, le=1)


class Seek(_Command):
    command: Literal["seek"]
    frame: int


class MoveByFrames(_Command):
    """Go some frames on or back. With keys down, or past the end, one new frame is played."""

    command: Literal["move"]
    frames: int


class CheckText(_Command):
    command: Literal["check_text"]
    text: str


class CheckScreen(_Command):
    command: Literal["check_screen"]
    ignore: tuple[Region, ...] = ()
    detail: Detail = "pixels"


class CheckSound(_Command):
    command: Literal["check_sound"]
    start_s: float = Field(ge=0, le=LONGEST_WAIT_S)
    end_s: float = Field(ge=0, le=LONGEST_WAIT_S)


class SaveSprite(_Command):
    command: Literal["save_sprite"]
    name: str = Field(max_length=100)
    left: int = Field(ge=0)
    top: int = Field(ge=0)
    width: int = Field(ge=1)
    height: int = Field(ge=1)


class Delete(_Command):
    command: Literal["delete"]
    key: str


class SaveCase(_Command):
    command: Literal["save"]
    name: str = Field(max_length=190)


AtMoment: TypeAlias = CheckText | CheckScreen | CheckSound | SaveSprite
"""A command about the paused frame."""
Command: TypeAlias = Plain | KeysDown | Speed | Seek | MoveByFrames | AtMoment | Delete | SaveCase
_READER: TypeAdapter[Command] = TypeAdapter(Annotated[Command, Field(discriminator="command")])


def read_command(text: str) -> Command:
    try:
        return _READER.validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "command"
        raise UsageError(f"{place}: {first['msg']}.") from None


class Medium(IntEnum):
    """The first byte of a binary message. The next three are the number of its frame."""

    PICTURE, SOUND, CLIP = range(3)

    def message(self, frame: int, data: bytes) -> bytes:
        return bytes([self]) + frame.to_bytes(3, "big") + data


def picture_file(image: Image, corners: Floats) -> bytes:
    """A frame of video as the page shows it, with the paper square and in the middle."""
    if np.array_equal(corners, _PAPER):
        return cv2.imencode(".png", image)[1].tobytes()
    # Corners lie between pixels, and OpenCV counts from a pixel's centre.
    wanted = _PAPER * _VIDEO_ZOOM - 0.5
    matrix = cv2.getPerspectiveTransform(np.asarray(corners - 0.5, np.float32), wanted)
    size = (_SIZE * _VIDEO_ZOOM).tolist()
    squared = cv2.warpPerspective(image, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    return cv2.imencode(".jpg", squared)[1].tobytes()


def sound_samples(sound: Sound) -> bytes:
    return bytes(np.round(sound.samples.clip(-1, 1) * 32767).astype("<i2"))
