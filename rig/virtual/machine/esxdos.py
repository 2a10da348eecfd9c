"""A user's own esxDOS for the virtual DivMMC: its EEPROM, and a FAT16 card with its files."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from nobodd.fat import BIOSParameterBlock, ExtendedBIOSParameterBlock
from nobodd.fs import FatFileSystem
from nobodd.mbr import MBRPartition

from rig.errors import UsageError
from rig.userfiles import read_bytes
from rig.userfiles.files import in_any_case
from rig.virtual.machine.sd_card import SECTOR_BYTES

_EEPROM_BYTES = 0x2000
_MOST_FILES = 1000
_MOST_BYTES = 8 << 20
_CURE = "virtual.esxdos must name a folder that holds esxDOS's ESXMMC.BIN and SYS."

_FIRST_SECTOR = 2048
_SECTORS = 32768
"""16 MB."""
_FAT_SECTORS = 32
_FAT16 = 0x06
_FIXED_DISK = 0xF8
_PARTITION_TABLE = 446
_SIGNATURE = b"\x55\xaa"


@dataclass(frozen=True)
class Esxdos:
    """The real esxDOS, as a Firmware."""

    rom: bytes
    files: Mapping[str, bytes]
    """The card's files, by their paths in capitals."""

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
        """Make the card. The user's files win over `card`'s, so a stale command fails here too."""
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


def fat_image(files: Mapping[str, bytes], folders: tuple[str, ...] = ()) -> bytearray:
    """Make the image of a card with these files and empty folders. nobodd writes the files."""
    image = bytearray((_FIRST_SECTOR + _SECTORS) * SECTOR_BYTES)
    partition = MBRPartition(0, bytes(3), _FAT16, bytes(3), _FIRST_SECTOR, _SECTORS)
    image[:SECTOR_BYTES] = _signed(bytes(_PARTITION_TABLE) + bytes(partition))
    volume = memoryview(image)[_FIRST_SECTOR * SECTOR_BYTES :]
    _format(volume)
    with FatFileSystem(volume) as file_system:
        for name in folders:
            (file_system.root / name).mkdir()
        for name, data in files.items():
            path = file_system.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    return image


def _format(volume: memoryview) -> None:
    parameters = BIOSParameterBlock(
        jump_instruction=b"\xeb\x3c\x90",
        oem_name=b"MSWIN4.1",
        bytes_per_sector=SECTOR_BYTES,
        sectors_per_cluster=4,
        reserved_sectors=1,
        fat_count=2,
        max_root_entries=512,
        fat16_total_sectors=_SECTORS,
        media_descriptor=_FIXED_DISK,
        sectors_per_fat=_FAT_SECTORS,
        sectors_per_track=32,
        heads_per_disk=8,
        hidden_sectors=_FIRST_SECTOR,
        fat32_total_sectors=0,
    )
    names = ExtendedBIOSParameterBlock(0x80, 0x29, bytes(4), b"NO NAME    ", b"FAT16   ")
    volume[:SECTOR_BYTES] = _signed(bytes(parameters) + bytes(names))
    for copy in range(parameters.fat_count):
        start = (parameters.reserved_sectors + copy * _FAT_SECTORS) * SECTOR_BYTES
        volume[start : start + 4] = bytes([_FIXED_DISK, 0xFF, 0xFF, 0xFF])


def _signed(start: bytes) -> bytes:
    return start.ljust(SECTOR_BYTES - len(_SIGNATURE), b"\0") + _SIGNATURE
