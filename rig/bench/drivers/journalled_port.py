"""Copies a port's traffic to the journal."""

from rig.bench.journal import Journal
from rig.wires.ends import Port


class JournalledPort:
    """A Port that notes, in hex, what is sent as `CHANNEL>` and what is read as `CHANNEL<`."""

    def __init__(self, port: Port, journal: Journal, channel: str) -> None:
        self._port = port
        self._journal = journal
        self._channel = channel

    @property
    def timeout(self) -> float | None:
        return self._port.timeout

    @timeout.setter
    def timeout(self, seconds: float | None) -> None:
        self._port.timeout = seconds

    @property
    def in_waiting(self) -> int:
        return self._port.in_waiting

    def read(self, size: int = 1, /) -> bytes:
        if data := self._port.read(size):
            self._journal.note(f"{self._channel}<", data.hex())
        return data

    def write(self, data: bytes, /) -> int | None:
        self._journal.note(f"{self._channel}>", data.hex())
        return self._port.write(data)

    def reset_input_buffer(self) -> None:
        self._port.reset_input_buffer()

    def close(self) -> None:
        self._port.close()
