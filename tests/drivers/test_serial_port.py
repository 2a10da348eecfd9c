import os
import socket
import termios
import threading
import time
from contextlib import closing, suppress

import pytest
import serial
import serial.rfc2217

from rig.drivers.serial_port import SerialPort
from rig.errors import BenchFault, UsageError
from rig.virtual.server import PtyLine

EVERY_BYTE = bytes(range(256))


@pytest.fixture
def line():
    line = PtyLine()
    yield line
    with suppress(OSError):
        line.close()


def opened(device, **options):
    port = SerialPort(str(device), "keyboard.port", **{"baud": 500_000} | options)
    port.timeout = 10
    return closing(port)


def taken(line, size):
    data, deadline_s = b"", time.monotonic() + 10
    while len(data) < size and time.monotonic() < deadline_s:
        data += line.take()
    return data


def test_every_byte_passes_both_ways_unchanged(line):
    with opened(line.path) as port:
        port.write(EVERY_BYTE * 4)
        assert taken(line, 1024) == EVERY_BYTE * 4
        line.give(EVERY_BYTE)
        assert port.read(100) + port.read(156) == EVERY_BYTE


def test_the_rate_and_stop_bits_reach_the_device(line):
    with opened(line.path, baud=57600, stop_bits=2):
        descriptor = os.open(line.path, os.O_RDWR | os.O_NOCTTY)
        _, _, control, _, _, speed, _ = termios.tcgetattr(descriptor)
        os.close(descriptor)
    assert speed == termios.B57600
    assert control & termios.CSTOPB


def test_a_read_returns_short_at_its_timeout(line):
    with opened(line.path) as port:
        line.give(b"abc")
        assert port.read(1) == b"a"
        port.timeout = 0.05
        assert port.read(5) == b"bc"
        assert port.read(1) == b""


def test_waiting_input_can_be_discarded(line):
    with opened(line.path) as port:
        line.give(b"stale")
        port.read(1)
        port.reset_input_buffer()
        line.give(b"new")
        assert port.read(3) == b"new"


@pytest.mark.parametrize(
    "use",
    [
        lambda port: port.read(1),
        lambda port: port.write(b"x"),
        lambda port: port.in_waiting,
        lambda port: port.reset_input_buffer(),
    ],
)
def test_an_unplugged_port_is_a_bench_fault(line, use):
    with opened(line.path) as port:
        line.close()
        with pytest.raises(BenchFault, match=r"Lost .*\(keyboard.port\)"):
            use(port)


def test_a_port_that_takes_nothing_does_not_hang_the_rig(line, monkeypatch):
    monkeypatch.setattr("rig.drivers.serial_port._WRITE_DEADLINE_S", 0.2)
    with opened(line.path) as port, pytest.raises(BenchFault, match="took no data"):
        port.write(bytes(1 << 20))


def test_a_port_in_use_is_refused(line):
    with opened(line.path), pytest.raises(BenchFault, match="another program"):
        opened(line.path)


def test_a_missing_port_and_a_plain_file_are_told_apart(tmp_path):
    with pytest.raises(BenchFault, match="not there"):
        opened(tmp_path / "ttyUSB0")
    (tmp_path / "notes").write_text("keep")
    with pytest.raises(BenchFault, match="not a serial port"):
        opened(tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "keep"


def test_no_permission_names_the_group(tmp_path, monkeypatch):
    node = tmp_path / "ttyUSB0"
    node.touch()

    def refuse(*_arguments):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", refuse)
        with pytest.raises(BenchFault, match=f"Add yourself to the group `{node.group()}`"):
            opened(node)


def test_an_unknown_kind_of_url_is_a_usage_error():
    with pytest.raises(UsageError, match="rfc2217://"):
        opened("serial://somewhere")


def test_a_server_that_is_down_is_named_without_the_password():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(BenchFault, match="Connection refused") as caught:
            opened(f"socket://me:secret@127.0.0.1:{unheard.getsockname()[1]}")
    assert "secret" not in str(caught.value)


def echo(listener, scheme):
    """Echoes one pass of every byte, and hangs up when one more comes."""
    with listener.accept()[0] as peer, peer.makefile("wb", buffering=0) as out:
        telnet = scheme == "rfc2217" and serial.rfc2217.PortManager(
            serial.serial_for_url("loop://"), out
        )
        count = 0
        while data := peer.recv(1024):
            data = b"".join(telnet.filter(data)) if telnet else data
            if (count := count + len(data)) > len(EVERY_BYTE):
                return
            out.write(b"".join(telnet.escape(data)) if telnet else data)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("scheme", ["socket", "rfc2217"])
def test_urls_carry_bytes_and_notice_a_hang_up(scheme):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=echo, args=[listener, scheme], daemon=True).start()
        with opened(f"{scheme}://127.0.0.1:{listener.getsockname()[1]}") as port:
            port.write(EVERY_BYTE)
            assert port.read(256) == EVERY_BYTE
            port.write(b"!")
            with pytest.raises(BenchFault, match="Lost"):
                port.read(1)
