"""A USB serial port in virtual time: paced by its baud rate, late with replies, and noisy."""

import random
from collections import deque
from collections.abc import Callable

from rig.errors import BenchFault
from rig.virtual.connectors import Burst, SerialDevice
from rig.wires.boundary import Clock

_USB_FRAME_S = 0.001
USB_LATENCY_S = (0.001, 0.016)
"""How late a reply may be: an FTDI chip holds short ones back for up to 16 ms."""


class VirtualPort:
    """A Port in virtual time. `corruption` is the chance that a byte has a bit flipped.

    `on_new_baud` tells a device whose answers are levels in time how the host now reads them.
    """

    def __init__(
        self,
        device: SerialDevice,
        clock: Clock,
        *,
        baud: float,
        stop_bits: int = 1,
        seed: int = 0,
        corruption: float = 0.0,
        latency_s: tuple[float, float] = USB_LATENCY_S,
        on_new_baud: Callable[[float], None] = lambda _: None,
    ) -> None:
        self.timeout: float | None = 0.0
        self._device = device
        self._clock = clock
        self._baud = baud
        self._on_new_baud = on_new_baud
        self._stop_bits = stop_bits
        self._seed = seed
        self._random = random.Random(seed)
        self._corruption = corruption
        self._latency_s = latency_s
        self._line_free_s = 0.0
        self._packet_due_s = 0.0
        self._in_flight: deque[tuple[float, int]] = deque()
        self._arrived = bytearray()
        self._closed = False

    @property
    def baudrate(self) -> int:
        return round(self._baud)

    @baudrate.setter
    def baudrate(self, baud: int) -> None:
        self._collect()
        self._baud = baud
        self._on_new_baud(baud)

    @property
    def in_waiting(self) -> int:
        self._collect()
        return len(self._arrived)

    def read(self, size: int = 1, /) -> bytes:
        if self.timeout is None:
            raise ValueError("A read with no timeout could wait for ever.")
        deadline_s = self._clock.now_s() + self.timeout
        while self.in_waiting < size and (left_s := deadline_s - self._clock.now_s()) > 1e-9:
            self._clock.sleep(min(_USB_FRAME_S, left_s))
        data = bytes(self._arrived[:size])
        del self._arrived[:size]
        return data

    def write(self, data: bytes, /) -> int:
        self._check_open()
        start_s = max(self._clock.now_s() + _USB_FRAME_S, self._line_free_s)
        burst = Burst(start_s, self._baud, self._stop_bits, bytes(map(self._on_the_line, data)))
        self._line_free_s = burst.end_s
        self._device.hear(burst)
        return len(data)

    def reset_input_buffer(self) -> None:
        """Discard what has arrived, but not what the USB chip still holds, as on a real port."""
        self._collect()
        self._arrived.clear()

    def start_afresh(self) -> None:
        """Empty an idle line, and be as late from now on as at first."""
        self._device.take_sent()
        self._in_flight.clear()
        self._arrived.clear()
        self._packet_due_s = 0.0
        self._random.seed(self._seed)

    def close(self) -> None:
        self._closed = True

    def _check_open(self) -> None:
        if self._closed:
            raise BenchFault("The serial port is closed.")

    def _collect(self) -> None:
        self._check_open()
        for time_s, byte in self._device.take_sent():
            if time_s > self._packet_due_s:
                self._packet_due_s = time_s + self._random.uniform(*self._latency_s)
            self._in_flight.append((self._packet_due_s, self._on_the_line(byte)))
        now_s = self._clock.now_s()
        while self._in_flight and self._in_flight[0][0] <= now_s:
            self._arrived.append(self._in_flight.popleft()[1])

    def _on_the_line(self, byte: int) -> int:
        if self._corruption and self._random.random() < self._corruption:
            return byte ^ 1 << self._random.randrange(8)
        return byte
