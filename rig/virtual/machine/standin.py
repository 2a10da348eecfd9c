"""The EEPROM of the virtual DivMMC: asm/standin/firmware.asm, with the card's commands in it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from rig.spectrum.assemble import assemble_own

_COMMAND_FOLDERS = ("BIN", "DOT")
_LARGEST_COMMAND_BYTES = 7 * 1024
_EXITS = 0x1FF8


@dataclass(frozen=True)
class StandIn:
    """The things in which real firmwares differ."""

    ret_at: int | None = 0x1FFA
    jp_hl_at: int | None = 0x1FFB
    command_bank: int = 2
    conmem: bool = False
    """Whether a command runs with CONMEM set, and not by automapping alone."""

    def eeprom(self, card: Mapping[str, bytes]) -> bytes:
        assembly = assemble_own(
            "standin/firmware.asm",
            RET_AT=self.ret_at or 0,
            JP_HL_AT=self.jp_hl_at or 0,
            SELECT=self.conmem << 7 | self.command_bank,
        )
        commands = b""
        for name, data in card.items():
            path = PurePosixPath(name.upper())
            if str(path.parent) in _COMMAND_FOLDERS and len(data) <= _LARGEST_COMMAND_BYTES:
                commands += path.name.encode() + b"\0" + len(data).to_bytes(2, "little") + data
        start = assembly.symbols["commands"]
        if start + len(commands) >= _EXITS:
            raise ValueError("The card's commands do not fit in the stand-in's EEPROM.")
        return assembly.code[:start] + commands + assembly.code[start + len(commands) :]
