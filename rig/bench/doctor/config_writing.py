"""Writes the config of a bench that has been worked out from its devices."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import yaml

from rig.bench.config import FORMAT, check_bench_name
from rig.bench.doctor.detection import detect_bench
from rig.bench.lock import lock_devices
from rig.bench.wiring import real_devices
from rig.drivers.devices import identity, is_url
from rig.drivers.settings import VideoSettings
from rig.errors import UsageError
from rig.userfiles import write_file

_HEADING = "# Written by `rig doctor --write-config`. See docs/reference/configuration.md.\n"


def write_config(
    path: Path,
    name: str,
    ports: Sequence[str],
    videos: Sequence[str],
    wait_s: float,
    tell: Callable[[str], None],
) -> None:
    """Try the named devices, and write a new file that describes them as the bench `name`."""
    if not ports or not videos:
        raise UsageError(
            "--write-config needs the devices to try: --port for each serial port, and "
            "--video-device. `rig doctor --list` shows them."
        )
    if os.path.lexists(path):
        raise UsageError(f"{path} exists. Name a new file, or remove it.")
    if not os.access(path.absolute().parent, os.W_OK):
        raise UsageError(f"Cannot write in {path.absolute().parent}. Name another folder.")
    check_bench_name(name)
    ports = _distinct(ports)
    videos = _distinct([VideoSettings(device=video).device or "" for video in videos])
    with lock_devices(name, _distinct([*ports, *videos]), wait_s):
        bench = detect_bench(real_devices(), ports, videos, tell)
    config = {"format": FORMAT, "benches": {name: bench}}
    text = yaml.safe_dump(config, sort_keys=False, allow_unicode=True)
    write_file(path, (_HEADING + text).encode())


def _distinct(devices: Sequence[str]) -> list[str]:
    """Each device once, by a name that means the same from any folder."""
    names = (device if is_url(device) else str(Path(device).absolute()) for device in devices)
    return list({identity(name): name for name in names}.values())
