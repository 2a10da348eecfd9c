"""What a DivMMC's or a Next's card must hold for the `dot` boot, and putting it there."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from rig.errors import UsageError
from rig.loading.card_settings import esxdos_warnings, next_warnings
from rig.loading.machine_kinds import MachineKind
from rig.loading.receiver import Receiver
from rig.loading.settings import LoaderSettings
from rig.userfiles import write_file
from rig.userfiles.files import in_any_case

_SIGNATURE = b"spectrum-rig"
_SIGNED_WITHIN_BYTES = 32


def card_files(settings: LoaderSettings, machine: MachineKind) -> dict[str, bytes]:
    """The files that the card needs, by path. The link and its speed are built into the command."""
    command = Receiver.for_bench(settings, machine.model).piece("command")
    return {f"{machine.command_folder}/RIG": command}


def card_warnings(root: Path, machine: MachineKind, over_ps2: bool) -> list[str]:
    """What on a mounted card would stop the boot, each with its cure."""
    runs_esxdos = machine.startups["dot"].runs_esxdos
    return list(esxdos_warnings(root) if runs_esxdos else next_warnings(root, over_ps2))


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
