"""A user's own esxDOS, for the virtual DivMMC's EEPROM and card."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from rig.errors import UsageError
from rig.userfiles import read_bytes
from rig.userfiles.files import in_any_case
from rig.virtual.machine.fat_image import fat_image

_EEPROM_BYTES = 0x2000
_MOST_FILES = 1000
_MOST_BYTES = 8 << 20
_CURE = "virtual.esxdos must name a folder that holds esxDOS's ESXMMC.BIN and SYS."


@dataclass(frozen=True)
class Esxdos:
    """A Firmware that is the real one."""

    rom: bytes
    files: Mapping[str, bytes]
    """By their paths on the card, in capitals."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Take ESXMMC.BIN, SYS and any BIN/RIG from a folder, which may be a whole card."""
        try:
            rom_path, system, command = (
                in_any_case(folder, name) for name in ("ESXMMC.BIN", "SYS/ESXDOS.SYS", "BIN/RIG")
            )
            for path in (folder, rom_path, system):
                if not path.exists():
                    raise UsageError(f"There is no {path}. {_CURE}")
            if rom_path.stat().st_size != _EEPROM_BYTES:
                raise UsageError(f"{rom_path} is not {_EEPROM_BYTES} bytes long. {_CURE}")
            paths = [*_files_under(system.parent), *([command] if command.is_file() else [])]
        except OSError as error:
            raise UsageError(f"Cannot read {error.filename}: {error.strerror}.") from None
        files = {
            path.relative_to(folder).as_posix().upper(): read_bytes(path, _MOST_BYTES)
            for path in paths
        }
        return cls(read_bytes(rom_path, _EEPROM_BYTES), files)

    def eeprom(self, card: Mapping[str, bytes]) -> bytes:
        return self.rom

    def card_image(self, card: Mapping[str, bytes]) -> bytearray:
        """The user's own files come before those of `card`, so a stale command fails here too."""
        try:
            return fat_image({**card, **self.files}, folders=("TMP",))
        except (ValueError, OSError) as error:
            raise UsageError(f"The files in virtual.esxdos do not suit a card: {error}.") from None


def _files_under(folder: Path) -> list[Path]:
    paths, total_bytes = [], 0
    for path in folder.rglob("*"):
        if path.is_file() and not path.name.startswith("."):
            paths.append(path)
            total_bytes += path.stat().st_size
        if len(paths) > _MOST_FILES or total_bytes > _MOST_BYTES:
            raise UsageError(
                f"{folder} is over the limit of {_MOST_FILES} files and {_MOST_BYTES >> 20} MB. "
                "Copy esxDOS's own files to another folder, and name that."
            )
    return sorted(paths)
