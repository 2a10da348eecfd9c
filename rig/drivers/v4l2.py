"""The few Video4Linux requests that OpenCV does not make, or whose errors it hides."""

import errno
import fcntl
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from rig.drivers.devices import why_not_open
from rig.drivers.settings import VideoSettings
from rig.errors import BenchFault

# From <linux/videodev2.h>.
_QUERYCAP = 0x80685600
_G_STD = 0x80085617
_S_STD = 0x40085618
_G_INPUT = 0x80045626
_S_INPUT = 0xC0045627
_CAPABILITY = struct.Struct("16s32s32sIII12x")
_CAP_VIDEO_CAPTURE = 0x00000001 | 0x00001000  # Single or multi-planar.
_CAP_DEVICE_CAPS = 0x80000000
_STANDARDS = {"pal": 0x00FF, "ntsc": 0xB000}


@dataclass(frozen=True)
class Capabilities:
    card: str
    captures: bool
    """False for the metadata node that a USB grabber has beside its video node."""


def identify(device: str) -> Capabilities:
    with _opened(device) as descriptor:
        return _identity(device, descriptor)


def prepare(device: str, settings: VideoSettings) -> None:
    """Select the input and the TV standard. They decide the sizes on offer, so they come first."""
    with _opened(device) as descriptor:
        if not _identity(device, descriptor).captures:
            raise BenchFault(
                f"{device} (video.device) gives no pictures. "
                "Use the grabber's other node, the one whose name ends in index0."
            )
        if settings.input is not None:
            with _refusal(device, "input", settings.input, "--list-inputs"):
                if _exchange(descriptor, _S_INPUT, _G_INPUT, "i", settings.input) != settings.input:
                    raise OSError(errno.EINVAL, "ignored")
        if settings.standard is not None:
            wanted = _STANDARDS[settings.standard]
            with _refusal(device, "standard", settings.standard, "--list-standards"):
                if not _exchange(descriptor, _S_STD, _G_STD, "Q", wanted) & wanted:
                    raise OSError(errno.EINVAL, "ignored")


@contextmanager
def _opened(device: str) -> Iterator[int]:
    try:
        descriptor = os.open(device, os.O_RDWR | os.O_NONBLOCK | os.O_NOCTTY)
    except OSError as error:
        reason = why_not_open(device, error.errno) or error.strerror
        raise BenchFault(f"Cannot open {device} (video.device): {reason}.") from None
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _identity(device: str, descriptor: int) -> Capabilities:
    try:
        reply = fcntl.ioctl(descriptor, _QUERYCAP, bytes(_CAPABILITY.size))
    except OSError:
        raise BenchFault(
            f"{device} (video.device) is not a video device. `rig doctor --list` shows those "
            "that are."
        ) from None
    _driver, card, _bus, _version, whole, this_node = _CAPABILITY.unpack(reply)
    abilities = this_node if whole & _CAP_DEVICE_CAPS else whole
    name = card.partition(b"\0")[0].decode(errors="replace")
    return Capabilities(name, captures=bool(abilities & _CAP_VIDEO_CAPTURE))


def _exchange(descriptor: int, setter: int, getter: int, form: str, value: int) -> int:
    """Set a value, and return what the driver then says it is."""
    fcntl.ioctl(descriptor, setter, struct.pack(form, value))
    return int(struct.unpack(form, fcntl.ioctl(descriptor, getter, struct.pack(form, 0)))[0])


@contextmanager
def _refusal(device: str, key: str, value: object, listing: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cure = why_not_open(device, error.errno) or (
            f"it has no such {key}. Remove the key, or see `v4l2-ctl -d {device} {listing}`"
        )
        raise BenchFault(f"Cannot set video.{key} to {value} on {device}: {cure}.") from None
