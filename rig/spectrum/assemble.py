"""Assembles Z80 source with pyz80."""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from rig.errors import UsageError
from rig.sources import ASM

DEADLINE_S = 60
_CHILD = Path(__file__).with_name("_pyz80_child.py")
_COMPLAINT = re.compile(r"^(.*) (?:error|warning): (.*)\n\t (.*)", re.MULTILINE)


@dataclass(frozen=True)
class Segment:
    address: int
    data: bytes


@dataclass(frozen=True)
class Assembly:
    segments: tuple[Segment, ...]
    """One for each ORG that is followed by any bytes, in the source's order."""
    symbols: Mapping[str, int]
    """Labels and constants, by their names in lower case."""

    @property
    def code(self) -> bytes:
        """The segments end to end, as pyz80 writes them."""
        return b"".join(segment.data for segment in self.segments)

    @property
    def entry(self) -> int:
        """The label `start`, or else the first byte."""
        return self.symbols.get("start", self.segments[0].address)


def assemble(source: Path, defines: Mapping[str, int] | None = None) -> Assembly:
    """Assemble a file. A warning is an error too: pyz80 only warns of `ld a,300`."""
    if not source.is_file():
        raise UsageError(f"There is no source file {source}.")
    with tempfile.TemporaryDirectory() as folder:
        code_file, report_file = Path(folder, "code.bin"), Path(folder, "report.json")
        options = [f"-D{name}={value}" for name, value in (defines or {}).items()]
        _run_pyz80(source, [str(report_file), f"--obj={code_file}", *options])
        if not code_file.exists() or not (code := code_file.read_bytes()):
            raise UsageError(f"{source} assembles to no bytes. Is it the program's main file?")
        report = json.loads(report_file.read_text())
    ends = [offset for offset, _ in report["starts"][1:]] + [len(code)]
    segments = (
        Segment(address, code[offset:end])
        for (offset, address), end in zip(report["starts"], ends, strict=True)
    )
    return Assembly(tuple(segment for segment in segments if segment.data), report["symbols"])


@lru_cache(maxsize=64)
def assemble_own(name: str, **defines: int) -> Assembly:
    """Assemble one of the rig's own sources, named from asm/, once per process."""
    return assemble(ASM / name, defines)


def _run_pyz80(source: Path, arguments: list[str]) -> None:
    # -P keeps this folder off the child's import path, where our modules would hide Python's.
    command = [sys.executable, "-P", str(_CHILD), *arguments, str(source.resolve())]
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=DEADLINE_S
        )
    except subprocess.TimeoutExpired:
        raise UsageError(f"Assembling {source} took over {DEADLINE_S} s.") from None
    output = done.stderr + done.stdout
    if complaint := _COMPLAINT.search(output):
        place, message, line = complaint.groups()
        raise UsageError(f"{place}: {message}\n    {line}")
    if done.returncode:
        last_words = (done.stderr or done.stdout).strip().splitlines()[-1:]
        raise UsageError(f"pyz80 could not assemble {source}: {''.join(last_words)}")
