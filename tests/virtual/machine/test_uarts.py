"""The Next's and the ZX-Uno's UARTs are as limited as the real ones."""

import random

import pytest

from rig.virtual.connectors import Burst
from rig.virtual.machine.line import SerialLine
from rig.virtual.machine.next_core import NextRegisters
from rig.virtual.machine.uarts import NextUart, UnoUart

CLOCK_HZ = 3_500_000
STATUS, DATA, SELECT, FRAME = 0x133B, 0x143B, 0x153B, 0x163B
WAITING, SEND_FULL, OVERFLOW, NEARLY_FULL, ALL_SENT = 1, 2, 4, 8, 16
UNO_DATA, UNO_STATUS = 0xC6, 0xC7
NOISE = random.Random(1).randbytes(600)


class Wired:
    """A UART and its host. Time is counted in the host's bits."""

    def __init__(self, make, baud=115_200, *options):
        self.line = SerialLine(CLOCK_HZ, baud, seed=0)
        self.uart = make(self.line, CLOCK_HZ, *options)
        self.baud = baud

    def wait(self, bits):
        self.line.now_t += round(bits * CLOCK_HZ / self.baud)

    def host_sends(self, data):
        self.line.hear(Burst(self.line.now_t / CLOCK_HZ, self.baud, 1, data))

    def host_hears(self):
        return bytes(byte for _, byte in self.line.take_sent())

    def read(self, port):
        return self.uart.read(port, self.line.now_t)

    def write(self, port, *values):
        for value in values:
            self.uart.write(port, value, self.line.now_t)


class Next(Wired):
    def __init__(self, baud=115_200, timing=0, joystick_mode=0xB0):
        registers = NextRegisters(timing)
        super().__init__(NextUart, baud, registers)
        registers.write(0x243B, 0x0B, 0)
        registers.write(0x253B, joystick_mode, 0)

    def receives(self, data):
        self.host_sends(data)
        self.wait(10 * len(data) + 1)

    def drain(self):
        data = bytearray()
        while self.read(STATUS) & WAITING:
            data.append(self.read(DATA))
        return data


class Uno(Wired):
    def __init__(self):
        super().__init__(UnoUart)

    def register(self, number):
        self.write(0xFC3B, number)
        return self.read(0xFD3B)


@pytest.mark.parametrize(
    ("count", "flags"),
    [(383, 0), (384, NEARLY_FULL), (512, NEARLY_FULL), (513, NEARLY_FULL | OVERFLOW)],
)
def test_the_next_holds_512_bytes(count, flags):
    next_ = Next()
    next_.receives(NOISE[:count])
    assert next_.read(STATUS) == WAITING | ALL_SENT | flags
    assert not next_.read(STATUS) & OVERFLOW, "reading clears it"
    assert next_.drain() == NOISE[: min(count, 512)]
    assert next_.read(DATA) == 0


def test_the_next_queues_64_bytes_behind_the_one_that_it_is_sending():
    next_ = Next()
    next_.write(STATUS, *range(70))
    assert next_.read(STATUS) == SEND_FULL
    next_.wait(720)
    assert (next_.host_hears(), next_.read(STATUS)) == (bytes(range(65)), ALL_SENT)


@pytest.mark.parametrize(
    ("timing", "prescaler"), list(enumerate([243, 248, 256, 260, 269, 278, 286, 234]))
)
def test_the_nexts_baud_rate_follows_its_video_timing(timing, prescaler):
    for value, is_right in [(prescaler, True), (round(prescaler * 1.08), False)]:
        next_ = Next(timing=timing)
        next_.write(DATA, value & 0x7F, 0x80 | value >> 7)
        next_.receives(NOISE[:50])
        assert (next_.drain() == NOISE[:50]) == is_right


@pytest.mark.parametrize(
    ("joystick_mode", "port", "value"),
    [(0x00, SELECT, 0), (0xB1, SELECT, 0), (0xB0, SELECT, 0x40), (0xB0, FRAME, 0x1C)],
    ids=["not routed", "the Pi's is routed", "the Pi's is selected", "with parity"],
)
def test_the_next_hears_nothing_unless_it_is_set_up(joystick_mode, port, value):
    next_ = Next(joystick_mode=joystick_mode)
    next_.write(port, value)
    next_.write(STATUS, 0x55)
    next_.receives(b"abc")
    assert (next_.drain(), next_.host_hears()) == (b"", b"")


def test_the_uno_has_a_byte_from_the_middle_of_its_stop_bit_until_it_is_read():
    uno = Uno()
    uno.host_sends(b"a")
    uno.wait(9.4)
    assert uno.register(UNO_STATUS) == 0
    uno.wait(0.2)
    assert [uno.register(n) for n in (UNO_STATUS, UNO_DATA, UNO_STATUS)] == [0x80, ord("a"), 0]


@pytest.mark.parametrize(
    ("read_at_bit", "second"),
    [(9.9, 0x0F), (10.1, 0xF8), (15.1, None)],
    ids=["in time", "a later edge passes for the start", "lost"],
)
def test_the_uno_is_deaf_until_then(read_at_bit, second):
    uno = Uno()
    uno.host_sends(b"a\x0f")
    uno.wait(read_at_bit)
    assert uno.register(UNO_DATA) == ord("a")
    uno.wait(30)
    assert (uno.register(UNO_DATA) if uno.register(UNO_STATUS) else None) == second


def test_the_uno_drops_a_byte_that_is_written_while_it_is_sending():
    uno = Uno()
    uno.write(0xFC3B, UNO_DATA)
    uno.write(0xFD3B, 1, 2)
    assert uno.register(UNO_STATUS) == 0x40
    uno.wait(30)
    assert (uno.host_hears(), uno.register(UNO_STATUS)) == (b"\x01", 0)


def test_a_reset_leaves_stray_bytes_on_the_line():
    uno = Uno()
    uno.line.glitch(0)
    uno.wait(200)
    assert uno.host_hears()
