"""Prepares an SD card for the `dot` boot: writes our command, and finds what would stop it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from rig.errors import UsageError
from rig.loading.machine_kinds import MachineKind
from rig.loading.receiver import Receiver
from rig.loading.settings import LoaderSettings
from rig.userfiles import read_bytes, write_file
from rig.userfiles.files import in_any_case

_SIGNATURE = b"spectrum-rig"
_SIGNED_WITHIN_BYTES = 32

_LARGEST_SETTINGS_BYTES = 64 * 1024
_NEXT_CONFIG = "machines/next/config.ini"
_NO_VIDEO_MODE = 8


def card_files(settings: LoaderSettings, machine: MachineKind) -> dict[str, bytes]:
    """The files that the card needs, by path. The link and its speed are built into the command."""
    command = Receiver.for_bench(settings, machine.model).piece("command")
    return {f"{machine.command_folder}/RIG": command}


def write_card(root: Path, files: Mapping[str, bytes]) -> list[Path]:
    """Write files to a card, replacing only those that the rig wrote."""
    if not root.is_dir():
        raise UsageError(f"There is no folder {root}. Mount the card, and name its top folder.")
    written = []
    for name, data in files.items():
        try:
            path = in_any_case(root, name)
            _check_ours(path)
        except OSError as error:
            raise UsageError(f"Cannot write {root / name}: {error.strerror}.") from None
        write_file(path, data)
        written.append(path)
    return written


def _check_ours(path: Path) -> None:
    with suppress(FileNotFoundError), path.open("rb") as file:
        start = file.read(_SIGNED_WITHIN_BYTES)
        if start and _SIGNATURE not in start:
            raise UsageError(f"{path} is some other command. Rename or remove it first.")


def card_warnings(root: Path, machine: MachineKind, over_ps2: bool) -> list[str]:
    """What on a mounted card would stop the boot, each with its cure."""
    runs_esxdos = machine.startups["dot"].runs_esxdos
    return list(_esxdos_warnings(root) if runs_esxdos else _next_warnings(root, over_ps2))


def _esxdos_warnings(root: Path) -> Iterator[str]:
    if not _has(root, "SYS/ESXDOS.SYS"):
        yield "The card has no SYS/ESXDOS.SYS. Copy on the SYS folder of the DivMMC's esxDOS."
    config = "SYS/CONFIG/ESXDOS.CFG"
    if mode := _setting(_text(root, config), "(?i:AutoBoot)", 0):
        yield (
            f"{config} has AutoBoot={mode}, so a program may be running when the rig types its "
            "command. Set AutoBoot=0."
        )


def _next_warnings(root: Path, over_ps2: bool) -> Iterator[str]:
    if not _has(root, "machines/next"):
        yield "The card has no machines/next. Copy the Next's system files on, or name its top."
    elif not _has(root, _NEXT_CONFIG):
        yield (
            f"The card has no {_NEXT_CONFIG}, so the Next will stop at its video test screen. "
            "Start it once and choose a mode" + (", then set ps2=0 there." if over_ps2 else ".")
        )
    else:
        yield from _config_warnings(root, over_ps2)
    if _has(root, "nextzxos/autoexec.1st"):
        yield (
            "nextzxos/autoexec.1st shows the welcome screen at every start, in place of the menu. "
            "Delete or rename it, or press D on that screen."
        )
    if _has(root, "nextzxos/autoexec.bas"):
        yield (
            "nextzxos/autoexec.bas runs at every start. Unless it ends at once in the menu, "
            "rename it, or give the bench loader.steps."
        )


def _config_warnings(root: Path, over_ps2: bool) -> Iterator[str]:
    """Check config.ini. A setting that it lacks has the default of the Next's firmware."""
    config = _text(root, _NEXT_CONFIG)
    if over_ps2 and _setting(config, "ps2", 1):
        yield (
            f"{_NEXT_CONFIG} gives the PS/2 socket to the mouse (ps2=1, which is also the "
            "default), so no key would arrive. Set ps2=0."
        )
    if _setting(config, "timing", 0) >= _NO_VIDEO_MODE:
        yield (
            f"{_NEXT_CONFIG} has no video mode (timing=8), so the Next will stop at its test "
            "screen. Start it once and choose a mode."
        )
    menu = _text(root, "machines/next/menu.ini") or _text(root, "machines/next/menu.def")
    entries = re.findall(r"^menu=([^,\n]*)(.*)", menu, re.MULTILINE)
    number = _setting(config, "default", 0)
    if number < len(entries) and "next" not in entries[number][1].lower():
        yield (
            f"{_NEXT_CONFIG} has default={number}, which starts {entries[number][0]!r} and not "
            "NextZXOS. Set it to the Next's own entry, which is usually 0."
        )


def _setting(text: str, name: str, default: int) -> int:
    """Read as the Next's firmware does: from the start of a line, and the last one wins."""
    values = re.findall(rf"^{name}=[ \t]*(\d{{0,9}})", text, re.MULTILINE)
    return int(values[-1] or 0) if values else default


def _has(root: Path, name: str) -> bool:
    return _path(root, name).exists()


def _text(root: Path, name: str) -> str:
    """Read a file byte for byte, since the firmware knows no byte order mark or UTF-16."""
    path = _path(root, name)
    return read_bytes(path, _LARGEST_SETTINGS_BYTES).decode("latin-1") if path.is_file() else ""


def _path(root: Path, name: str) -> Path:
    try:
        return in_any_case(root, name)
    except OSError as error:
        raise UsageError(f"Cannot read {root / name}: {error.strerror}.") from None
