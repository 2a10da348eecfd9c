"""The Z80 receiver, assembled for one bench: its pieces of code, and the tape that carries it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from rig.loading.settings import LoaderSettings
from rig.programs.assemble import Assembly, assemble_own
from rig.spectrum.models import Model
from rig.spectrum.tape import DATA_FLAG, HEADER, HEADER_FLAG, FileKind, PlainBlock

HOMES = (0xBF00, 0x9F00)
"""Where a tape boot's receiver can live. Both are in bank 2, which is never contended."""

_QUICK_LEADER_S = 1.6
"""The ROM needs 1.3 s."""
_RUN_BASIC_MS = 60

_RANDOMIZE_USR_VAL, _PEEK, _REM = b"\xf9\xc0\xb0", b"\xbe", b"\xea"
_CALL_NEXT_LINE = _RANDOMIZE_USR_VAL + b'"5+' + _PEEK + b"23637+256*" + _PEEK + b'23638"'
"""Calls the code in the next line's REM, through NXTLIN, since peripherals can move BASIC."""


@dataclass(frozen=True)
class Receiver:
    """The receiver's code for one boot, link and speed. Index it by a label for its address."""

    _source: str
    _defines: Mapping[str, int]

    @classmethod
    def for_bench(
        cls, settings: LoaderSettings, model: Model, home: int = HOMES[0], in_step: bool = False
    ) -> "Receiver":
        defines = {
            "LINK": settings.link_kind.number,
            "BAUD": settings.line_baud,
            "CLOCK_HZ": model.clock_hz,
            "FRAME_T": model.frame_t,
        }
        if settings.boot_kind.from_card:
            defines["IN_STEP"] = int(in_step)
        else:
            defines["HOME"] = home
        return cls(f"receiver/{settings.boot}.asm", defines)

    def at_baud(self, baud: int) -> "Receiver":
        return replace(self, _defines={**self._defines, "BAUD": baud})

    @property
    def _assembly(self) -> Assembly:
        return assemble_own(self._source, **self._defines)

    @property
    def listener(self) -> bytes:
        """The listener's code, without the variables that come before it."""
        start, end = self["stored"], self["listener_end"]
        segment = next(
            segment
            for segment in self._assembly.segments
            if segment.address <= start and end <= segment.address + len(segment.data)
        )
        return segment.data[start - segment.address : end - segment.address]

    def __getitem__(self, label: str) -> int:
        return self._assembly.symbols[label]

    def piece(self, label: str, **operands: bytes) -> bytes:
        """The code from `label` to `label_end`, with each of `operands` written at `label_NAME`."""
        start, end = self[label], self[f"{label}_end"]
        # Some pieces take each other's place in memory, so a start alone does not tell them apart.
        code = next(
            bytearray(segment.data)
            for segment in self._assembly.segments
            if (segment.address, len(segment.data)) == (start, end - start)
        )
        for name, value in operands.items():
            offset = self[f"{label}_{name}"] - start
            code[offset : offset + len(value)] = value
        return bytes(code)


def byte(value: int) -> bytes:
    return bytes([value])


def words(*values: int) -> bytes:
    return b"".join(value.to_bytes(2, "little") for value in values)


def receiver_tape(receiver: Receiver, settings: LoaderSettings) -> Sequence[PlainBlock]:
    """Make a tape of one BASIC program that runs itself, with the receiver in a REM."""
    code = receiver.piece("starter") + receiver.piece("resident")
    program = _basic_line(1, _CALL_NEXT_LINE) + _basic_line(2, _REM + code)
    header = HEADER.pack(FileKind.PROGRAM, b"rig".ljust(10), len(program), 1, len(program))
    leader_s, pause_ms = (_QUICK_LEADER_S, 100) if settings.tape == "quick" else (None, 1000)
    return (
        PlainBlock.of(HEADER_FLAG, header, leader_s=leader_s, pause_ms=pause_ms),
        PlainBlock.of(DATA_FLAG, program, leader_s=leader_s, pause_ms=_RUN_BASIC_MS),
    )


def _basic_line(number: int, text: bytes) -> bytes:
    return number.to_bytes(2, "big") + (len(text) + 1).to_bytes(2, "little") + text + b"\r"
