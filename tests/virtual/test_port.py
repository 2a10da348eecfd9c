import pytest

from rig.errors import BenchFault
from rig.virtual.port import VirtualPort


class Echo:
    """A clock, and a device that sends back each byte as it ends."""

    def __init__(self):
        self.time_s = 0.0
        self.due = []

    def now_s(self):
        return self.time_s

    def sleep(self, seconds):
        self.time_s += seconds

    def hear(self, burst):
        self.due += [(burst.start_s + n * burst.byte_s, b) for n, b in enumerate(burst.data, 1)]

    def take_sent(self):
        sent = [item for item in self.due if item[0] <= self.time_s]
        del self.due[: len(sent)]
        return sent


def echoing(**options):
    echo = Echo()
    port = VirtualPort(echo, echo, baud=57600, stop_bits=2, **options)
    port.timeout = 5.0
    return port, echo


def test_bytes_take_their_time_on_the_line():
    port, clock = echoing()
    port.write(bytes(500))
    port.write(bytes(500))
    assert port.read(1000) == bytes(1000)
    assert 0.001 < clock.now_s() - 1000 * 11 / 57600 < 0.019


def test_replies_are_late_by_1_to_16_ms():
    port, clock = echoing()
    trips_s = []
    for _ in range(200):
        asked_s = clock.now_s()
        port.write(b"?")
        assert port.read() == b"?"
        trips_s.append(clock.now_s() - asked_s)
    assert 0.002 < min(trips_s) < 0.005
    assert 0.015 < max(trips_s) < 0.019


def test_a_read_returns_short_at_its_timeout():
    port, clock = echoing()
    port.write(b"a")
    assert (port.read(2), clock.now_s()) == (b"a", pytest.approx(5))


def test_a_flush_misses_what_the_usb_chip_still_holds():
    port, clock = echoing(latency_s=(0.016, 0.016))
    port.write(b"a")
    clock.sleep(0.005)
    port.reset_input_buffer()
    assert port.read() == b"a"


def test_noise_is_seeded_and_strikes_both_ways():
    def echoed(seed):
        port, _ = echoing(seed=seed, corruption=0.05)
        port.write(bytes(2000))
        return port.read(2000)

    assert echoed(1) == echoed(1) != echoed(2)
    assert 150 < 2000 - echoed(1).count(0) < 250


def test_a_closed_port_is_a_fault():
    port, _ = echoing()
    port.close()
    with pytest.raises(BenchFault, match="closed"):
        port.write(b"a")
