"""Our stand-ins for the firmware that cannot be shipped. Their sources are in asm/standin/."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from rig.programs.assemble import assemble_own
from rig.spectrum.models import ZX128, roms_of
from rig.spectrum.snapshot import BANK_BYTES

_LARGEST_COMMAND_BYTES = 7 * 1024
_EXITS = 0x1FF8
_RET = 0xC9
_CONMEM = 0x80
_FONT = 0x3D00
_DI_HALT = b"\xf3\x76"


@dataclass(frozen=True)
class EsxdosStandIn:
    """A Firmware that starts and runs a command as esxDOS does. The defaults are 0.8.9's."""

    exits: bytes = bytes.fromhex("c9 fb c9 e9 3e 14 37 c9")
    """What is at 1FF8-1FFF. If that holds no RET, it must begin with RET Z and RET NZ."""
    command_port_e3: int = 0x02
    """The command's bank, and perhaps CONMEM."""

    def eeprom(self, card: Mapping[str, bytes]) -> bytes:
        return _eeprom("esxdos", self.exits, self.command_port_e3, _commands(card, "BIN"))

    def card_image(self, card: Mapping[str, bytes]) -> bytearray:
        return bytearray()


@dataclass(frozen=True)
class NextStandIn:
    """A Firmware that starts and runs a command as NextZXOS 2.07k does."""

    welcome: bool = False
    """Whether the welcome screen comes before the menu, as it does from a fresh card."""

    def eeprom(self, card: Mapping[str, bytes]) -> bytes:
        exits = bytes.fromhex("f1 c9 c9 e7 e1 f1 fb c9")
        return _eeprom("next", exits, _CONMEM | 0x02, _commands(card, "DOT"))

    def card_image(self, card: Mapping[str, bytes]) -> bytearray:
        return bytearray()

    def roms(self) -> tuple[bytes, ...]:
        """The menu's ROM, two that hang any program, and a 48 BASIC that is not Sinclair's."""
        assembly = assemble_own("standin/next_rom.asm", WELCOME=int(self.welcome))
        menu, patch = assembly.segments
        basic = bytearray(roms_of(ZX128)[1])
        basic[patch.address : patch.address + len(patch.data)] = patch.data
        other = _DI_HALT * (BANK_BYTES // len(_DI_HALT))
        return menu.data.ljust(_FONT, b"\x76") + basic[_FONT:], other, other, bytes(basic)


def _commands(card: Mapping[str, bytes], folder: str) -> bytes:
    """The table of the commands that are in one folder of the card."""
    paths = {PurePosixPath(name.upper()): data for name, data in card.items()}
    return b"".join(
        path.name.encode() + b"\0" + len(data).to_bytes(2, "little") + data
        for path, data in paths.items()
        if str(path.parent) == folder and len(data) <= _LARGEST_COMMAND_BYTES
    )


def _eeprom(name: str, exits: bytes, command_port_e3: int, commands: bytes) -> bytes:
    ret_at = _EXITS + exits.index(_RET) if _RET in exits else 0
    code = assemble_own(f"standin/{name}.asm", RET_AT=ret_at, SELECT=command_port_e3).code
    if len(code) + len(commands) >= _EXITS:
        raise ValueError("The card's commands do not fit in the stand-in's EEPROM.")
    return (code + commands).ljust(_EXITS, b"\0") + exits
