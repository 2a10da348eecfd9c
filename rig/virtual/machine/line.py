"""The two wires of the serial link, as levels in time. Times are in T-states."""

import random
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator, Sequence
from math import inf

from rig.virtual.connectors import Burst

_SAME_RATE = 0.03
"""If two rates differ by less than this share, a UART reads every byte right."""


class SerialLine:
    """The machine's end of a serial line.

    The host's UART decodes what it drives, at `host_baud`.
    """

    def __init__(self, clock_hz: int, host_baud: float, seed: int) -> None:
        self.now_t = 0
        self._clock_hz = clock_hz
        self.set_host_baud(host_baud)
        self._seed = seed
        self._random = random.Random(seed)
        self._bursts: deque[Burst] = deque()
        self._start_burst(None)
        self._edges_t: list[float] = []
        """The outgoing wire's edges that are not yet decoded: a fall, a rise, and so on."""
        self._driven = 1

    def start_afresh(self) -> None:
        self._random.seed(self._seed)

    def set_host_baud(self, baud: float) -> None:
        self._host_bit_t = self._clock_hz / baud

    def hear(self, burst: Burst) -> None:
        while self._bursts and self._bursts[0].end_s * self._clock_hz < self.now_t:
            self._bursts.popleft()
        self._bursts.append(burst)
        self._start_burst(self._bursts[0])

    def take_sent(self) -> Sequence[tuple[float, int]]:
        sent = []
        edges_t, bit_t = self._edges_t, self._host_bit_t
        while edges_t and edges_t[0] + 10 * bit_t <= self.now_t:
            stop_t = edges_t[0] + 9.5 * bit_t
            if _next_fall(edges_t, stop_t) > len(edges_t):
                break  # The wire is still low: the UART waits for the break to end.
            sent.append((stop_t / self._clock_hz, _sampled(edges_t, 0, bit_t)))
            del edges_t[: _next_fall(edges_t, stop_t)]
        return sent

    @property
    def has_input(self) -> bool:
        """Whether `take_heard` has anything to give."""
        return bool(self._bursts)

    def level(self, time_t: int) -> int:
        """The incoming wire. Times must not go backwards."""
        while time_t >= self._end_t:
            self._bursts.popleft()
            self._start_burst(self._bursts[0] if self._bursts else None)
        if time_t < self._start_t:
            return 1
        place, bit = divmod(int((time_t - self._start_t) / self._bit_t), self._byte_bits)
        return (self._data[place] << 1 | 0xE00) >> bit & 1

    def take_heard(self, baud: float) -> Iterator[tuple[float, int]]:
        """All that the host has queued, as a UART reads it: each start bit's time, and the byte."""
        while self._bursts:
            burst = self._bursts.popleft()
            start_t, byte_t = burst.start_s * self._clock_hz, burst.byte_s * self._clock_hz
            if abs(burst.baud / baud - 1) <= _SAME_RATE:
                yield from ((start_t + i * byte_t, byte) for i, byte in enumerate(burst.data))
            else:
                yield from _misread(burst, self._clock_hz, self._clock_hz / baud)
        self._start_burst(None)

    def drive(self, time_t: float, level: int) -> None:
        """Set the outgoing wire."""
        if level != self._driven:
            self._driven = level
            self._edges_t.append(max([time_t, *self._edges_t[-1:]]))

    def send(self, start_t: float, byte: int, bit_t: float) -> None:
        for bit in range(10):
            self.drive(start_t + bit * bit_t, (byte << 1 | 0x200) >> bit & 1)

    def glitch(self, time_t: float) -> None:
        """The outgoing wire bounces, as it does at a reset, and the host reads stray bytes."""
        for _ in range(self._random.randint(1, 4)):
            for level in (0, 1):
                self.drive(time_t, level)
                time_t += self._random.uniform(1, 12) * self._host_bit_t

    def _start_burst(self, burst: Burst | None) -> None:
        self._start_t = self._end_t = inf
        if burst is not None:
            self._data = burst.data + b"\xff"  # Rounding may reach one bit past the end.
            self._byte_bits = 9 + burst.stop_bits
            self._bit_t = self._clock_hz / burst.baud
            self._start_t = burst.start_s * self._clock_hz
            self._end_t = burst.end_s * self._clock_hz


def _sampled(edges_t: Sequence[float], fall: int, bit_t: float) -> int:
    """The byte whose start bit begins at that edge, each bit read in its middle."""
    times_t = (edges_t[fall] + (bit + 1.5) * bit_t for bit in range(8))
    return sum((1 - bisect_right(edges_t, t) % 2) << bit for bit, t in enumerate(times_t))


def _next_fall(edges_t: Sequence[float], after_t: float) -> int:
    passed = bisect_right(edges_t, after_t)
    return passed + passed % 2


def _misread(burst: Burst, clock_hz: int, bit_t: float) -> Iterator[tuple[float, int]]:
    """What a UART at another rate makes of a burst."""
    byte_bits = 9 + burst.stop_bits
    levels = [(byte << 1 | 0xE00) >> bit & 1 for byte in burst.data for bit in range(byte_bits)]
    edges_t = [
        (burst.start_s + place / burst.baud) * clock_hz
        for place, (before, level) in enumerate(zip([1, *levels], levels, strict=False))
        if level != before
    ]
    fall = 0
    while fall < len(edges_t):
        yield edges_t[fall], _sampled(edges_t, fall, bit_t)
        fall = _next_fall(edges_t, edges_t[fall] + 9.5 * bit_t)
