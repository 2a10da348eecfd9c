"""Runs a virtual bench in real time, behind ptys and HTTP streams, for `rig serve`."""

import os
import select
import termios
import time
import tty
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from rig.virtual.adapter.wiring import VirtualAdapter
from rig.virtual.machine.unmodelled import Unmodelled
from rig.virtual.streams import MjpegServer
from rig.virtual.world import FarEnd
from rig.wires.boundary import SAMPLE_HZ, Image, Port

_MOST_AT_ONCE = 4096
_BAUDS = {getattr(termios, f"B{baud}"): baud for baud in (9600, 19200, 57600, 115200, 230400)}
"""The rates of the links, by their termios codes. A new pty's 38400 is not among them."""
_OUTPUT_SPEED = 5

_TICK_S = 0.004
_IDLE_TICK_S = 0.02
_SOUND_S = 0.02
_FRAME_S = 0.039
"""The usual time between served frames: about 25 a second, as most grabbers give."""
_QUEUE_S = 0.2
"""When every frame is wanted, they queue for so long before any is dropped."""
_MOST_BEHIND_S = 10.0
"""After a longer stop, such as a suspend, every client has given up and the time is skipped."""


class PtyLine:
    """A pty that stands where a USB serial port would. The host opens it by `path`."""

    def __init__(self) -> None:
        self._far, near = os.openpty()
        tty.setraw(near)
        self.path = os.ttyname(near)
        self._anchor: int | None = None
        # A pty's number is reused at once, so a config that outlives its server would point at
        # somebody's terminal. This name dies with the process, and does not hold the pty open.
        if hasattr(os, "O_PATH") and Path("/proc/self/fd").is_dir():
            self._anchor = os.open(self.path, os.O_PATH)
            self.path = f"/proc/{os.getpid()}/fd/{self._anchor}"
        os.close(near)
        os.set_blocking(self._far, False)
        self._poll = select.poll()
        self._poll.register(self._far, select.POLLHUP)

    @property
    def in_use(self) -> bool:
        """Whether the host has the port open."""
        return not self._poll.poll(0)

    @property
    def baud(self) -> int | None:
        """The rate that the host has set, if it is one that a link runs at."""
        return _BAUDS.get(termios.tcgetattr(self._far)[_OUTPUT_SPEED])

    def take(self) -> bytes:
        try:
            return os.read(self._far, _MOST_AT_ONCE)
        except OSError:  # Nothing has come, or nobody has the port open.
            return b""

    def give(self, data: bytes) -> None:
        """Send bytes to the host. As on a real port, what nobody reads is lost."""
        if data and self.in_use:
            with suppress(OSError):
                os.write(self._far, data)

    def close(self) -> None:
        os.close(self._far)
        if self._anchor is not None:
            os.close(self._anchor)


class Server:
    """Runs a far end in real time, behind two ptys and an HTTP port.

    `tell` is given the reason when a program uses something that is not modelled.
    """

    def __init__(
        self,
        far: FarEnd,
        http_port: int = 0,
        every_frame: bool = False,
        tell: Callable[[str], None] = lambda _: None,
    ) -> None:
        self._far = far
        self._tell = tell
        self._told = ""
        self._size = far.camera.frame(float("-inf")).image.shape[:2]
        self._every_frame = every_frame
        self._adapter_open = False
        self._shown_s = float("-inf")
        self._played_s = far.world.now_s()
        with ExitStack() as opened:
            self.video = opened.enter_context(
                closing(MjpegServer(http_port, _QUEUE_S if every_frame else 0.0))
            )
            self.adapter_line = opened.enter_context(closing(PtyLine()))
            self.link_line = opened.enter_context(closing(PtyLine())) if far.link_port else None
            self._opened = opened.pop_all()
        self._origin_s = time.monotonic() - far.world.now_s()

    def run(self) -> None:
        """Serve until interrupted."""
        while True:
            self.tick()
            time.sleep(_TICK_S if self._adapter_open else _IDLE_TICK_S)

    def tick(self) -> None:
        # On a busy host the machine hurries to make up lost time, and is not seen or heard until
        # it has. If it ran slow instead, the rig would blame the program for being late.
        world = self._far.world
        behind_s = time.monotonic() - self._origin_s - world.now_s()
        self._origin_s += max(0.0, behind_s - _MOST_BEHIND_S)
        world.sleep(min(behind_s, _MOST_BEHIND_S))
        self._restart_adapter_on_open()
        _carry(self.adapter_line, self._far.adapter_port)
        if self.link_line and self._far.link_port:
            if (baud := self.link_line.baud) and baud != self._far.link_port.baudrate:
                self._far.link_port.baudrate = baud
            _carry(self.link_line, self._far.link_port)
        try:
            self._show_frames()
            self._play_sound()
        except Unmodelled as fault:
            self._fail(fault)

    def close(self) -> None:
        self._opened.close()

    def _fail(self, fault: Unmodelled) -> None:
        """Give colour bars and silence, as a grabber does that has lost its machine."""
        now_s = self._far.world.now_s()
        if now_s >= self._shown_s + _FRAME_S:
            self.video.show(_bars(self._size, fault.what), self._origin_s + now_s)
            self._shown_s = now_s
        silence = np.zeros(round(now_s * SAMPLE_HZ) - round(self._played_s * SAMPLE_HZ), np.float32)
        self.video.sound.play(silence)
        self._played_s = now_s
        if fault.what != self._told:
            self._told = fault.what
            self._tell(str(fault))

    def _restart_adapter_on_open(self) -> None:
        """Reset the adapter when its port is opened, as DTR does to an Arduino."""
        was_open, self._adapter_open = self._adapter_open, self.adapter_line.in_use
        if self._adapter_open and not was_open and isinstance(self._far.adapter, VirtualAdapter):
            self._far.adapter.restart()

    def _show_frames(self) -> None:
        now_s = self._far.world.now_s()
        if self.video.viewers and self._every_frame:
            for frame in self._far.camera.frames(max(self._shown_s, now_s - _QUEUE_S), now_s):
                self.video.show(frame.image, self._origin_s + frame.arrived_s)
            self._shown_s = now_s
        elif self.video.viewers and now_s >= self._shown_s + _FRAME_S:
            frame = self._far.camera.frame(float("-inf"))
            if frame.arrived_s >= self._shown_s + _FRAME_S:
                self._shown_s = frame.arrived_s
                self.video.show(frame.image, self._origin_s + frame.arrived_s)

    def _play_sound(self) -> None:
        now_s, audio = self._far.world.now_s(), self._far.audio
        if now_s >= self._played_s + _SOUND_S:
            if audio and self.video.sound.listeners:
                self.video.sound.play(audio.samples(self._played_s, now_s))
            self._played_s = now_s


@lru_cache(maxsize=1)
def _bars(size: tuple[int, int], what: str) -> Image:
    """Colour bars, with the reason under them, so that it is in the evidence of the host's run."""
    height, width = size
    colours = 7 - np.arange(width) * 8 // width
    line = (colours[:, None] >> [0, 2, 1] & 1) * 191
    image: Image = np.tile(line.astype(np.uint8), (height, 1, 1))
    image[height * 3 // 4 :] = 0
    for eighths, text in ((6.7, "This virtual bench does not model"), (7.4, what)):
        place = (width // 32, round(height * eighths / 8))
        cv2.putText(image, text, place, cv2.FONT_HERSHEY_SIMPLEX, 0.7, (255, 255, 255))
    return image


def _carry(line: PtyLine, port: Port) -> None:
    if sent := line.take():
        port.write(sent)
    line.give(port.read(port.in_waiting))
