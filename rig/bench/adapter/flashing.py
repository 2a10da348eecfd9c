"""Builds the firmware with avr-gcc, and uploads it with avrdude."""

import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from rig.errors import BenchFault, UsageError
from rig.sources import FIRMWARE

BOOTLOADER_BAUDS = {"uno": 115_200, "nano": 115_200, "nano-old": 57_600}

_CHIP = "atmega328p"
_OPTIONS = (
    *(f"-mmcu={_CHIP}", "-DF_CPU=16000000UL", "-std=gnu11", "-O2", "-flto", "-fshort-enums"),
    *("-Wall", "-Wextra", "-Wshadow", "-Wstrict-prototypes", "-Werror"),
)
_PACKAGES = {"avr-gcc": "gcc-avr avr-libc", "avr-objcopy": "binutils-avr", "avrdude": "avrdude"}
_DEADLINE_S = 90


def build(folder: Path) -> Path:
    """Writes adapter.elf and adapter.hex, and returns the latter."""
    elf, image = folder / "adapter.elf", folder / "adapter.hex"
    for command in (
        ["avr-gcc", *_OPTIONS, "-o", elf, *sorted(FIRMWARE.glob("*.c"))],
        ["avr-objcopy", "-O", "ihex", "-j", ".text", "-j", ".data", elf, image],
    ):
        if (complaint := _run(command)) is not None:
            raise UsageError(
                f"Cannot build the firmware: {complaint}. "
                "It needs avr-gcc 5 or later, with avr-libc."
            )
    return image


def upload(image: Path, port: str, board: str | None = None) -> int:
    """Without a `board`, tries each bootloader. Returns the baud rate of the one that answered."""
    bauds = [BOOTLOADER_BAUDS[board]] if board else dict.fromkeys(BOOTLOADER_BAUDS.values())
    complaint = None
    for baud in bauds:
        command = ["avrdude", "-q", "-q", "-p", _CHIP, "-c", "arduino", "-P", port, "-b", str(baud)]
        # A bootloader erases each page as it goes, and cannot erase the whole chip: hence -D.
        if (complaint := _run([*command, "-D", "-U", f"flash:w:{image}:i"])) is None:
            return baud
    cure = "leave out --board to try each bootloader" if board else "try another USB cable"
    raise BenchFault(
        f"Cannot flash {port}: {complaint}.\nCheck that it is a Nano or Uno with an ATmega328P, "
        f"and {cure}."
    )


def _run(command: Sequence[str | Path]) -> str | None:
    """What went wrong, if anything did."""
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
    errors = [line for line in lines if "error" in line.lower()]
    return (errors or lines or [f"{tool} ended with status {done.returncode}"])[0].rstrip(".")
