"""Builds the firmware with avr-gcc, and uploads it with avrdude."""

import shutil
import subprocess
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from rig.drivers.adapter.line import AdapterLine
from rig.drivers.devices import WallClock, is_url, public_name
from rig.drivers.serial_port import SerialPort
from rig.errors import BenchFault, UsageError
from rig.sources import FIRMWARE
from rig.wires.adapter import BAUD, Identity

BOOTLOADER_BAUDS = {"uno": 115_200, "nano": 115_200, "nano-old": 57_600}

_CHIP = "atmega328p"
_OPTIONS = (
    *(f"-mmcu={_CHIP}", "-DF_CPU=16000000UL", "-std=gnu11", "-O2", "-flto", "-fshort-enums"),
    *("-Wall", "-Wextra", "-Wshadow", "-Wstrict-prototypes", "-Werror"),
)
# A bootloader erases each page as it goes, and cannot erase the whole chip: hence -D. Each attempt
# at the wrong baud rate takes five seconds, and avrdude would make ten.
_AVRDUDE_OPTIONS = ("-q", "-q", "-p", _CHIP, "-c", "arduino", "-D", "-x", "attempts=2")
_PACKAGES = {"avr-gcc": "gcc-avr avr-libc", "avr-objcopy": "binutils-avr", "avrdude": "avrdude"}
_DEADLINE_S = 90


def build(folder: Path) -> Path:
    """Build the firmware as adapter.elf and adapter.hex, and return the latter."""
    elf, image = folder / "adapter.elf", folder / "adapter.hex"
    commands: list[list[str | Path]] = [
        ["avr-gcc", *_OPTIONS, "-o", elf, *sorted(FIRMWARE.glob("*.c"))],
        ["avr-objcopy", "-O", "ihex", "-j", ".text", "-j", ".data", elf, image],
    ]
    for command in commands:
        if (complaint := _run(command)) is not None:
            raise UsageError(
                f"Cannot build the firmware: {complaint}. "
                "It needs avr-gcc 5 or later, with avr-libc."
            )
    return image


def firmware_image() -> bytes:
    """Build the firmware, and return it in Intel's hex format."""
    with TemporaryDirectory(prefix="rig-firmware-") as folder:
        return build(Path(folder)).read_bytes()


def flash(port: str, board: str | None = None) -> Identity:
    """Upload the firmware and return what it calls itself. With no `board`, try each bootloader."""
    if is_url(port):
        raise UsageError(
            f"Cannot flash through {public_name(port)}. Run `rig flash --port DEVICE` on the "
            "computer that the adapter is plugged into."
        )
    # Our messages for a missing, busy or forbidden port are clearer than avrdude's.
    _opened(port).close()
    with TemporaryDirectory(prefix="rig-firmware-") as folder:
        _upload(build(Path(folder)), port, board)
    with closing(_opened(port)) as adapter:
        try:
            return AdapterLine(adapter, WallClock()).greet(frame_wire=True)
        except BenchFault:
            raise BenchFault(
                f"The firmware is on {port}, but does not answer. The board must run at 16 MHz, "
                f"and its USB chip at {BAUD} baud."
            ) from None


def _opened(port: str) -> SerialPort:
    return SerialPort(port, "the adapter's port", baud=BAUD)


def _upload(image: Path, port: str, board: str | None) -> None:
    bauds = [BOOTLOADER_BAUDS[board]] if board else dict.fromkeys(BOOTLOADER_BAUDS.values())
    complaints = []
    for baud in bauds:
        command = ["avrdude", *_AVRDUDE_OPTIONS, "-P", port, "-b", str(baud)]
        if (complaint := _run([*command, "-U", f"flash:w:{image}:i"])) is None:
            return
        complaints.append(complaint)
    cure = "leave out --board to try each bootloader" if board else "try another USB cable"
    raise BenchFault(
        f"Cannot flash {port}: {complaints[0]}.\n"
        f"Check that it is a Nano or Uno with an ATmega328P, and {cure}."
    )


def _run(command: Sequence[str | Path]) -> str | None:
    """Run a tool, and return what went wrong, if anything did."""
    tool = str(command[0])
    if shutil.which(tool) is None:
        raise UsageError(
            f"{tool} is not installed. On Debian or Ubuntu: sudo apt install {_PACKAGES[tool]}"
        )
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_DEADLINE_S,
        )
    except subprocess.TimeoutExpired:
        return f"{tool} did not finish in {_DEADLINE_S} s"
    if done.returncode == 0:
        return None
    lines = [line.strip() for line in done.stderr.splitlines() if line.strip()]
    # avrdude complains of a port without DTR, and then carries on.
    errors = [line for line in lines if "error" in line.lower() and "TIOCM" not in line]
    return (errors or lines or [f"{tool} ended with status {done.returncode}"])[0].rstrip(".")
