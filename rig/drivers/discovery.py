"""Finds the serial and video devices on this computer, without disturbing them."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from serial.tools.list_ports import comports

from rig.drivers import v4l2
from rig.errors import BenchFault

_DEV = Path("/dev")


@dataclass(frozen=True)
class FoundDevice:
    kind: str
    path: str
    """The name to put in the config: where there is one, a link that survives a reboot."""
    description: str
    usable: bool


def find_devices(dev: Path = _DEV) -> list[FoundDevice]:
    return [*_serial_ports(dev), *_grabbers(dev)]


def _serial_ports(dev: Path) -> Iterator[FoundDevice]:
    # Opening a port would restart an Arduino, which may be in the middle of someone's run.
    for port in sorted(comports(), key=lambda port: port.device):
        # Chips with no serial number, such as the CH340, all get the same by-id name.
        folder = dev / "serial" / ("by-id" if port.serial_number else "by-path")
        usb = "" if port.vid is None else f", USB {port.vid:04x}:{port.pid:04x}"
        node = Path(port.device)
        yield _found("serial", node, folder, f"{port.description}{usb}")


def _grabbers(dev: Path) -> Iterator[FoundDevice]:
    for node in sorted(dev.glob("video[0-9]*")):
        try:
            capabilities = v4l2.capabilities_of(str(node))
        except BenchFault:
            capabilities = v4l2.Capabilities("cannot be asked its name", captures=True)
        if capabilities.captures:
            yield _found("video", node, dev / "v4l" / "by-path", capabilities.card)


def _found(kind: str, node: Path, links: Path, description: str) -> FoundDevice:
    lasting = (link for link in sorted(links.glob("*")) if link.resolve() == node.resolve())
    usable = os.access(node, os.R_OK | os.W_OK)
    return FoundDevice(kind, str(next(lasting, node)), f"{node.name}: {description}", usable)
