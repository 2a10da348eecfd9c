"""The hardware UARTs of the ZX Spectrum Next and the ZX-Uno, with their real limits."""

from collections import deque

from rig.virtual.machine.line import SerialLine
from rig.virtual.machine.next_core import JOYSTICK_MODE, VIDEO_TIMING, NextRegisters

NEXT_CLOCKS_HZ = (
    28_000_000,
    28_571_429,
    29_464_286,
    30_000_000,
    31_000_000,
    32_000_000,
    33_000_000,
    27_000_000,
)
"""The Next's system clock under each video timing, as NextReg 11 numbers them."""


class NextUart:
    """The ESP UART, which reaches the host only while NextReg 0B routes it to a joystick port."""

    _STATUS, _DATA, _SELECT, _FRAME = 0x133B, 0x143B, 0x153B, 0x163B
    _RECEIVE_FIFO, _SEND_FIFO = 512, 64
    _EIGHT_BITS_NO_PARITY = 0x18

    def __init__(self, line: SerialLine, clock_hz: int, registers: NextRegisters) -> None:
        self._line = line
        self._clock_hz = clock_hz
        self._registers = registers
        self._prescaler = 243  # This and the frame outlive a reset.
        self._frame = self._EIGHT_BITS_NO_PARITY
        self._coming: deque[tuple[float, int]] = deque()
        self._fifo: deque[int] = deque()
        self._sent_by_t = 0.0
        self.reset()

    def reset(self) -> None:
        self._pi_selected = False
        self._overflowed = False
        self._fifo.clear()

    def read(self, port: int, now_t: int) -> int | None:
        if port == self._STATUS:
            self._receive(now_t)
            return self._status(now_t)
        if port == self._DATA:
            self._receive(now_t)
            return self._fifo.popleft() if self._fifo else 0
        return None

    def write(self, port: int, value: int, now_t: int) -> None:
        self._receive(now_t)
        if port == self._STATUS:
            self._send(value, now_t)
        elif port == self._DATA:
            self._set_prescaler(7 if value & 0x80 else 0, 0x7F, value)
        elif port == self._SELECT:
            self._pi_selected = bool(value & 0x40)
            if value & 0x10:
                self._set_prescaler(14, 0x07, value)
        elif port == self._FRAME:
            self._frame = value & 0x7F
            if value & 0x80:
                self._fifo.clear()

    @property
    def _baud(self) -> float:
        return NEXT_CLOCKS_HZ[self._registers[VIDEO_TIMING]] / max(1, self._prescaler)

    @property
    def _connected(self) -> bool:
        routed = self._registers[JOYSTICK_MODE] & 0xE1 == 0xA0
        framed = self._frame & 0x5C == self._EIGHT_BITS_NO_PARITY
        return routed and framed and not self._pi_selected

    def _set_prescaler(self, shift: int, mask: int, value: int) -> None:
        self._prescaler = self._prescaler & ~(mask << shift) | (value & mask) << shift

    def _receive(self, now_t: int) -> None:
        coming = self._coming
        if not coming and self._line.has_input:
            coming.extend(self._line.take_heard(self._baud))
        if not coming:
            return
        started_by_t = now_t - 9.5 * self._clock_hz / self._baud
        while coming and coming[0][0] <= started_by_t:
            byte = coming.popleft()[1]
            if len(self._fifo) == self._RECEIVE_FIFO:
                self._overflowed = True
            elif self._connected:
                self._fifo.append(byte)
            if not coming:
                coming.extend(self._line.take_heard(self._baud))

    def _status(self, now_t: int) -> int:
        status = bool(self._fifo) | self._overflowed << 2
        self._overflowed = False
        if 4 * len(self._fifo) >= 3 * self._RECEIVE_FIFO:
            status |= 0x08
        if self._sent_by_t <= now_t:
            return status | 0x10
        return status | self._cannot_send(now_t) << 1

    def _cannot_send(self, now_t: int) -> bool:
        return self._sent_by_t - now_t > self._SEND_FIFO * 10 * self._clock_hz / self._baud

    def _send(self, byte: int, now_t: int) -> None:
        if self._connected and not self._cannot_send(now_t):
            start_t, bit_t = max(now_t, self._sent_by_t), self._clock_hz / self._baud
            self._line.send(start_t, byte, bit_t)
            self._sent_by_t = start_t + 10 * bit_t


class UnoUart:
    """The ZX-Uno's UART. It has no FIFO, and is deaf from a stop bit until that byte is read."""

    _REGISTER_NUMBER, _REGISTER_VALUE = 0xFC3B, 0xFD3B
    _DATA, _STATUS = 0xC6, 0xC7
    _BAUD = 115200

    def __init__(self, line: SerialLine, clock_hz: int) -> None:
        self._line = line
        self._bit_t = clock_hz / self._BAUD
        self._coming: deque[tuple[float, int]] = deque()
        self._listening_since_t = 0
        self._sent_by_t = 0.0
        self._byte = 0
        self.reset()

    def reset(self) -> None:
        self._register = 0
        self._holding = False

    def read(self, port: int, now_t: int) -> int | None:
        if port != self._REGISTER_VALUE:
            return None
        if not self._holding:
            self._receive(now_t)
        if self._register == self._STATUS:
            return self._holding << 7 | (now_t < self._sent_by_t) << 6
        if self._register != self._DATA:
            return 0xFF
        if self._holding:
            self._holding = False
            self._listening_since_t = now_t
        return self._byte

    def write(self, port: int, value: int, now_t: int) -> None:
        is_data = port == self._REGISTER_VALUE and self._register == self._DATA
        if port == self._REGISTER_NUMBER:
            self._register = value
        elif is_data and now_t >= self._sent_by_t:
            self._line.send(now_t, value, self._bit_t)
            self._sent_by_t = now_t + 10 * self._bit_t

    def _receive(self, now_t: int) -> None:
        coming = self._coming
        if self._line.has_input:
            coming.extend(self._line.take_heard(self._BAUD))
        while coming and coming[0][0] < self._listening_since_t:
            coming.extendleft(self._remains_of(*coming.popleft()))
        if coming and coming[0][0] + 9.5 * self._bit_t <= now_t:
            self._byte = coming.popleft()[1]
            self._holding = True

    def _remains_of(self, start_t: float, byte: int) -> list[tuple[float, int]]:
        """The byte read when a start bit was missed, and a later falling edge is taken for one."""
        levels = byte << 1 | ~0x1FF
        for bit in range(2, 9):
            edge_t = start_t + bit * self._bit_t
            if levels >> bit - 1 & 3 == 0b01 and edge_t >= self._listening_since_t:
                return [(edge_t, levels >> bit + 1 & 0xFF)]
        return []
