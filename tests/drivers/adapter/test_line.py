"""The wrong device on the adapter's port."""

import pytest

from rig.errors import BenchFault
from rig.wires.adapter import NAME, Identity, framed
from tests.support.adapter import AdapterBench


class Stranger:
    """Answers each burst in its own way, and chatters at every step of time."""

    def __init__(self, answer=lambda _: b"", chatter=b""):
        self._answer, self._chatter = answer, chatter
        self._sent = []

    def hear(self, burst):
        self._sent += [(burst.end_s, byte) for byte in self._answer(burst.data)]

    def take_sent(self):
        sent, self._sent = self._sent, []
        return sent

    def run_until(self, time_s):
        self._sent += [(time_s, byte) for byte in self._chatter]
        return []


@pytest.mark.parametrize(
    ("device", "words"),
    [
        (Stranger(), "does not answer"),
        (Stranger(chatter=b"$GPGGA,,*66\r\n"), "talks, but not as the adapter"),
        (Stranger(lambda _: b"\r\nERROR\r\n"), "talks, but not as the adapter"),
        (Stranger(lambda data: data), "echoes"),
        (Stranger(lambda _: framed(Identity(NAME, 2).packed())), "protocol 2.*rig flash"),
        (Stranger(lambda _: framed(Identity(NAME, 9).packed())), "protocol 9.*rig flash"),
        (Stranger(lambda _: framed(b"\x81\x01\x1b[2Jtoaster")), r"'\?\[2Jtoaster, protocol 1'"),
    ],
    ids=["silent", "gps", "modem", "loopback", "older", "newer", "other"],
)
def test_the_message_says_what_is_there(device, words):
    bench = AdapterBench(far=device)
    with pytest.raises(BenchFault, match=words):
        bench.connect()
    assert bench.clock.now_s() < 5.2
