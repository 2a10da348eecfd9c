"""Captures from a Video4Linux device.

OpenCV hands on frames that the driver has marked as damaged, and FFmpeg waits for a frame with no
deadline. Both hide why a device refused. So the rig makes the requests itself.
"""

import errno
import fcntl
import mmap
import os
import select
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ctypes import Structure, addressof, c_char, c_int, c_long, c_uint32, c_uint64, c_ulong, sizeof
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from rig.drivers.devices import why_not_open
from rig.drivers.pixel_formats import BEST_FIRST, Bytes, PixelFormat
from rig.drivers.settings import VideoSettings
from rig.errors import BenchFault
from rig.wires.boundary import Image

_PAL_SIZE = (720, 576)
"""Asked for when the config names no size."""
_FPS_TOLERANCE = 0.05
"""Drivers call 29.97 frames a second 30."""
_BUFFERS = 4

# The rest of these, and the structures, are from <linux/videodev2.h>.
_WRITE, _READ = 1 << 30, 2 << 30
_QUERYCAP, _G_STD, _G_INPUT = (_READ | number for number in (0, 23, 38))
_STREAMON, _S_STD = (_WRITE | number for number in (18, 24))
_S_FMT, _REQBUFS, _QUERYBUF, _QBUF, _DQBUF, _G_PARM, _S_PARM, _S_INPUT = (
    _READ | _WRITE | number for number in (5, 8, 9, 15, 17, 21, 22, 39)
)
_CAP_CAPTURE, _CAP_CAPTURE_MPLANE, _CAP_DEVICE_CAPS = 0x1, 0x1000, 0x80000000
_TYPE_CAPTURE, _TYPE_CAPTURE_MPLANE = 1, 9
_MEMORY_MMAP = 1
_FIELD_INTERLACED = 4
_FLAG_ERROR = 0x40
_STANDARDS = {"pal": 0x00FF, "ntsc": 0xB000}


def _words(names: str) -> list[tuple[str, type[c_uint32]]]:
    return [(name, c_uint32) for name in names.split()]


class _Capability(Structure):
    _fields_ = (
        *(("driver", c_char * 16), ("card", c_char * 32), ("bus_info", c_char * 32)),
        *_words("version capabilities device_caps"),
        ("reserved", c_uint32 * 3),
    )


class _Format(Structure):
    """Only the multi-planar form has `plane_bytesperline`, and only the other `bytesperline`."""

    _fields_ = (
        ("type", c_uint32),
        ("alignment", c_ulong * 0),
        *_words("width height pixelformat field bytesperline sizeimage plane_bytesperline"),
        ("rest", c_uint32 * 43),
    )


class _StreamParameters(Structure):
    _fields_ = (*_words("type capability mode numerator denominator"), ("rest", c_uint32 * 46))


class _RequestBuffers(Structure):
    _fields_ = _words("count type memory capabilities reserved")


class _Plane(Structure):
    _fields_ = (*_words("bytesused length"), ("m", c_ulong), ("rest", c_uint32 * 12))


class _Buffer(Structure):
    _fields_ = (
        *_words("index type bytesused flags field"),
        *(("seconds", c_long), ("microseconds", c_long), ("timecode", c_uint32 * 4)),
        *_words("sequence memory"),
        ("m", c_ulong),
        *_words("length reserved request_fd"),
    )


_Argument = TypeVar("_Argument", bound=Structure | c_int | c_uint64)


@dataclass(frozen=True)
class Capabilities:
    card: str
    captures: bool
    """False for the metadata node that a USB grabber has beside its video node."""
    multi_planar: bool = False


class Capture(NamedTuple):
    image: Image
    stamp_s: float
    """The driver's time for it: nearly always by the monotonic clock, but 0 from a few."""


def capabilities_of(device: str) -> Capabilities:
    descriptor = _open(device)
    try:
        return _capabilities(device, descriptor)
    finally:
        os.close(descriptor)


class Grabber:
    """A device that is streaming, in the mode that the settings ask for."""

    def __init__(self, device: str, settings: VideoSettings) -> None:
        self._device = device
        self._name = f"{device} (video.device)"
        self._buffers: list[Bytes] = []
        self._descriptor = _open(device)
        try:
            capabilities = _capabilities(device, self._descriptor)
            if not capabilities.captures:
                raise BenchFault(
                    f"{self._name} gives no pictures. "
                    "Use the grabber's other node, the one whose name ends in index0."
                )
            self._type = _TYPE_CAPTURE_MPLANE if capabilities.multi_planar else _TYPE_CAPTURE
            self._select_signal(settings)
            with self._capturing():
                self._format = self._choose_mode(settings)
                self._start()
        except BaseException:
            self.close()
            raise

    def capture(self, deadline_s: float) -> Capture:
        """Wait for the next frame that is whole."""
        end_s, any_came = time.monotonic() + deadline_s, False
        with self._capturing():
            while filled := self._dequeue(end_s):
                (buffer, plane), image, any_came = filled, None, True
                if not buffer.flags & _FLAG_ERROR:
                    image = self._format.decode(self._buffers[buffer.index][: plane.bytesused])
                self._enqueue(buffer.index)
                if image is not None:
                    return Capture(image, buffer.seconds + buffer.microseconds / 1e6)
                if time.monotonic() > end_s:
                    break
        if any_came:
            raise BenchFault(
                f"{self._name} sends only damaged frames. Give it a USB port of its own, not a "
                "hub's, or ask for fewer or smaller frames."
            )
        raise BenchFault(
            f"{self._name} sends no frames. Check its USB lead and the video cable; "
            "some grabbers cannot lock to a Spectrum's signal."
        )

    def close(self) -> None:
        """Let go of the device. The driver stops once its buffers are unmapped too."""
        self._buffers.clear()
        os.close(self._descriptor)

    def _select_signal(self, settings: VideoSettings) -> None:
        """Select the input and the TV standard, which decide the sizes on offer."""
        if settings.input is not None:
            with self._setting("input", settings.input, "--list-inputs"):
                self._ask(_S_INPUT, c_int(settings.input))
                if self._ask(_G_INPUT, c_int()).value != settings.input:
                    raise OSError(errno.EINVAL, "ignored")
        if settings.standard is not None:
            wanted = _STANDARDS[settings.standard]
            with self._setting("standard", settings.standard, "--list-standards"):
                self._ask(_S_STD, c_uint64(wanted))
                if not self._ask(_G_STD, c_uint64()).value & wanted:
                    raise OSError(errno.EINVAL, "ignored")

    def _choose_mode(self, settings: VideoSettings) -> PixelFormat:
        """Set the best format that has the size and rate wanted. Drivers round silently."""
        size = (settings.width or _PAL_SIZE[0], settings.height or _PAL_SIZE[1])
        complaints, gives = [], ""
        for fourcc in [settings.pixel_format.upper()] if settings.pixel_format else BEST_FIRST:
            if (got := self._set_format(fourcc, *size)) is None:
                continue
            fps = self._set_rate(settings.fps)
            gives = f" and gives {got.fourcc} {got.width}x{got.height} at {fps:.3g} fps"
            if got.fourcc != fourcc:
                continue
            if settings.width and (got.width, got.height) != size:
                complaints.append(f"{size[0]}x{size[1]} (video.width, height and standard){gives}")
            elif settings.fps and abs(fps / settings.fps - 1) > _FPS_TOLERANCE:
                complaints.append(f"video.fps {settings.fps}{gives}")
            else:
                return got
        if settings.pixel_format:
            complaints.append(f"video.pixel_format {settings.pixel_format}{gives}")
        else:
            complaints.append(f"every pixel format that the rig can read{gives}")
        raise BenchFault(
            f"{self._device} refused {complaints[0]}. "
            f"`v4l2-ctl -d {self._device} --list-formats-ext` lists its modes."
        )

    def _set_format(self, fourcc: str, width: int, height: int) -> PixelFormat | None:
        """Most drivers answer a format that they lack with another, but some refuse: None."""
        code = int.from_bytes(fourcc.encode(), "little")
        try:
            got = self._ask(
                _S_FMT, _Format(self._type, width=width, height=height, pixelformat=code)
            )
        except OSError as error:
            if error.errno != errno.EINVAL:
                raise
            return None
        return PixelFormat(
            got.pixelformat.to_bytes(4, "little").decode("ascii", "replace"),
            got.width,
            got.height,
            got.bytesperline if self._type == _TYPE_CAPTURE else got.plane_bytesperline,
            woven=got.field == _FIELD_INTERLACED,
        )

    def _set_rate(self, fps: int | None) -> float:
        """Ask for a rate, if one is wanted, and return the device's: 0 if it will not say."""
        if fps:
            with suppress(OSError):  # A composite grabber's rate is its standard's.
                self._ask(_S_PARM, _StreamParameters(self._type, numerator=1, denominator=fps))
        with suppress(OSError, ZeroDivisionError):
            period = self._ask(_G_PARM, _StreamParameters(self._type))
            return float(period.denominator / period.numerator)
        return 0.0

    def _start(self) -> None:
        granted = self._ask(_REQBUFS, _RequestBuffers(_BUFFERS, self._type, _MEMORY_MMAP))
        for index in range(granted.count):
            _, plane = self._ask_of_buffer(_QUERYBUF, index)
            offset = plane.m & 0xFFFFFFFF
            self._buffers.append(
                np.frombuffer(mmap.mmap(self._descriptor, plane.length, offset=offset), np.uint8)
            )
            self._enqueue(index)
        self._ask(_STREAMON, c_int(self._type))

    def _enqueue(self, index: int) -> None:
        self._format.mark(self._buffers[index])
        self._ask_of_buffer(_QBUF, index)

    def _dequeue(self, end_s: float) -> tuple[_Buffer, _Buffer | _Plane] | None:
        """The next buffer that the driver fills, or None if none is by that monotonic time."""
        ready = select.poll()
        ready.register(self._descriptor, select.POLLIN)
        while True:
            with suppress(BlockingIOError):
                return self._ask_of_buffer(_DQBUF)
            if (left_s := end_s - time.monotonic()) <= 0:
                return None
            ready.poll(1000 * left_s)

    def _ask_of_buffer(self, request: int, index: int = 0) -> tuple[_Buffer, _Buffer | _Plane]:
        """The driver's answer, and the part of it that gives the memory's place and size."""
        buffer = _Buffer(index, self._type, memory=_MEMORY_MMAP)
        if self._type == _TYPE_CAPTURE:
            return self._ask(request, buffer), buffer
        plane = _Plane()
        buffer.m, buffer.length = addressof(plane), 1
        return self._ask(request, buffer), plane

    def _ask(self, request: int, argument: _Argument) -> _Argument:
        return _ask(self._descriptor, request, argument)

    @contextmanager
    def _setting(self, key: str, value: object, listing: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            device = self._device
            cure = why_not_open(device, error.errno) or (
                f"it has no such {key}. Remove the key, or see `v4l2-ctl -d {device} {listing}`"
            )
            raise BenchFault(f"Cannot set video.{key} to {value} on {device}: {cure}.") from None

    @contextmanager
    def _capturing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno == errno.ENODEV:
                raise BenchFault(f"{self._name} was unplugged.") from None
            reason = why_not_open(self._device, error.errno) or error.strerror
            if error.errno == errno.ENOSPC:
                reason = "its USB bus has too little bandwidth left. Move it to another port"
            raise BenchFault(f"Cannot capture from {self._name}: {reason}.") from None


def _open(device: str) -> int:
    try:
        return os.open(device, os.O_RDWR | os.O_NONBLOCK | os.O_NOCTTY)
    except OSError as error:
        reason = why_not_open(device, error.errno) or error.strerror
        raise BenchFault(f"Cannot open {device} (video.device): {reason}.") from None


def _capabilities(device: str, descriptor: int) -> Capabilities:
    try:
        reply = _ask(descriptor, _QUERYCAP, _Capability())
    except OSError:
        raise BenchFault(
            f"{device} (video.device) is not a video device. `rig doctor --list` shows those "
            "that are."
        ) from None
    abilities = reply.device_caps if reply.capabilities & _CAP_DEVICE_CAPS else reply.capabilities
    return Capabilities(
        reply.card.decode(errors="replace"),
        captures=bool(abilities & (_CAP_CAPTURE | _CAP_CAPTURE_MPLANE)),
        multi_planar=not abilities & _CAP_CAPTURE,
    )


def _ask(descriptor: int, request: int, argument: _Argument) -> _Argument:
    """Make a request, and return its argument, which now holds the driver's answer."""
    fcntl.ioctl(descriptor, request | sizeof(argument) << 16 | ord("V") << 8, argument)
    return argument
