"""`rig flash` with the real avr-gcc and avrdude, against a model of the Arduino's bootloader."""

import json
import os
import select
import subprocess
import termios
import threading
import tty
from contextlib import contextmanager

import pytest

from rig.wires.adapter import END, NAME, VERSION, Identity, framed
from tests.support.command import rig

ATMEGA328P = b"\x1e\x95\x0f"
# STK500, version 1: the bytes between each command and its closing space.
ARGUMENT_BYTES = {b"A": 1, b"B": 20, b"E": 5, b"U": 2, b"V": 4, b"d": 3, b"t": 3}


class Arduino:
    """At the far end of a pty. Once programmed it answers a greeting, unless it is `mute`."""

    def __init__(self, speed=termios.B115200, signature=ATMEGA328P, mute=False):
        self.flash = bytearray(b"\xff" * 32768)
        self.stopping = False
        self.far, self.near = os.openpty()
        tty.setraw(self.near)
        self.port = os.ttyname(self.near)
        self._speed, self._signature, self._mute = speed, signature, mute
        self._address = 0

    def run(self):
        try:
            while True:
                command = self._read(1)
                if termios.tcgetattr(self.near)[5] == self._speed:
                    os.write(self.far, b"\x14" + self._obey(command) + b"\x10")
                elif command == END and self.flash[0] != 0xFF and not self._mute:
                    os.write(self.far, framed(Identity(NAME, VERSION).packed()))
        except EOFError:
            return

    def _obey(self, command):
        arguments = self._read(ARGUMENT_BYTES.get(command, 0))
        page = slice(self._address, self._address + int.from_bytes(arguments[:2]))
        if command == b"U":
            self._address = 2 * int.from_bytes(arguments, "little")
        elif command == b"d":
            self.flash[page] = self._read(page.stop - page.start)
        assert self._read(1) == b" "
        replies = {b"A": b"\x04", b"V": b"\x00", b"u": self._signature, b"t": self.flash[page]}
        return bytes(replies.get(command, b""))

    def _read(self, count):
        data = b""
        while len(data) < count:
            if self.stopping:
                raise EOFError
            if select.select([self.far], [], [], 0.02)[0]:
                data += os.read(self.far, count - len(data))
        return data


@contextmanager
def plugged_in(**options):
    arduino = Arduino(**options)
    thread = threading.Thread(target=arduino.run)
    thread.start()
    try:
        yield arduino
    finally:
        arduino.stopping = True
        thread.join()
        os.close(arduino.far)
        os.close(arduino.near)


@pytest.fixture(autouse=True)
def _own_locks(tmp_path, monkeypatch):
    monkeypatch.setenv("RIG_LOCK_DIR", str(tmp_path))


@pytest.mark.needs("avr-gcc", "avrdude")
def test_the_benchs_board_gets_the_image_that_output_writes(tmp_path):
    assert rig("flash", "-o", "adapter.hex", cwd=tmp_path).stdout == "Wrote adapter.hex.\n"
    command = ["avr-objcopy", "-I", "ihex", "-O", "binary", "adapter.hex", "adapter.bin"]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=60)
    image = (tmp_path / "adapter.bin").read_bytes()
    with plugged_in() as arduino:
        (tmp_path / "config.yaml").write_text(
            f"benches:\n  lab:\n    machine: 48k\n    keyboard: {{port: {arduino.port}}}\n"
            "    loader: {link: keys}\n    video: {device: none.avi}\n"
        )
        done = rig("flash", "--json", cwd=tmp_path)
    assert json.loads(done.stdout) == {
        "format": 1,
        "port": arduino.port,
        "name": NAME,
        "protocol": VERSION,
    }
    assert len(image) > 4000
    assert arduino.flash.startswith(image)


@pytest.mark.needs("avr-gcc", "avrdude")
@pytest.mark.parametrize(
    "options", [["--board", "Nano-Old"], pytest.param([], marks=pytest.mark.slow)], ids=str
)
def test_the_old_bootloader_is_used_if_named_and_found_if_not(tmp_path, options):
    with plugged_in(speed=termios.B57600) as arduino:
        done = rig("flash", "--port", arduino.port, *options, cwd=tmp_path)
    assert done.stdout == f"Flashed {arduino.port}. It answers as {NAME}, protocol {VERSION}.\n"


@pytest.mark.needs("avr-gcc", "avrdude")
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"signature": b"\x1e\x94\x06"}, "signature"),
        pytest.param({"speed": termios.B57600}, "not responding", marks=pytest.mark.slow),
        pytest.param({"mute": True}, "16 MHz", marks=pytest.mark.slow),
    ],
)
def test_a_board_that_will_not_do_is_a_bench_fault(tmp_path, fault, words):
    with plugged_in(**fault) as arduino:
        done = rig("flash", "--port", arduino.port, "--board", "uno", cwd=tmp_path)
    assert done.returncode == 3
    assert words in done.stderr
    assert len(done.stderr.splitlines()) <= 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ([], 2, "nothing to flash"),
        (["--board", "nanno"], 2, "Did you mean nano?"),
        (["--port", "loop://"], 2, "plugged into"),
        (["--port", "absent"], 3, "not there"),
        (["--port", "absent", "-o", "a.hex"], 2, "only one"),
        (["-o", "config.yaml"], 2, "must end in .hex"),
        (["-o", "a.hex"], 2, "apt install gcc-avr"),
    ],
)
def test_mistakes_are_explained_in_a_line(tmp_path, options, status, words):
    done = rig("flash", *options, cwd=tmp_path, env={**os.environ, "PATH": str(tmp_path)})
    assert (done.returncode, done.stdout) == (status, "")
    assert words in done.stderr
    assert len(done.stderr.splitlines()) == 1
