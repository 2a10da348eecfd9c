"""The Z80 receiver, assembled for one bench, and the pieces that the host cuts out of it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from rig.loading.settings import LoaderSettings
from rig.programs.assemble import Assembly, assemble_own
from rig.spectrum.models import Model

HOMES = (0xBF00, 0x9F00)
"""Where a tape boot's receiver can live. Both are in bank 2, which is never contended."""


@dataclass(frozen=True)
class Receiver:
    """The receiver's code for one boot, link and speed. Index it by a label for its address."""

    _source: str
    _defines: Mapping[str, int]

    @classmethod
    def for_bench(cls, settings: LoaderSettings, model: Model, home: int = HOMES[0]) -> "Receiver":
        defines = {
            "LINK": settings.link_kind.number,
            "BAUD": settings.line_baud,
            "CLOCK_HZ": model.clock_hz,
        }
        if not settings.boot_kind.from_card:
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
