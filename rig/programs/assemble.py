"""Assembles Z80 source with pyz80, and puts the code into a snapshot."""

import json
import re
import signal
import sys
import tempfile
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from subprocess import PIPE, STDOUT, Popen

from rig.errors import UsageError
from rig.sources import ASM
from rig.spectrum import system_variables
from rig.spectrum.snapshot import RAM_END, RAM_START, Registers, Segment, Snapshot
from rig.userfiles.files import decode_text, read_text

DEADLINE_S = 60
_CHILD = Path(__file__).with_name("_pyz80_child.py")
_SOURCE_LIMIT_BYTES = 4 * 1024 * 1024
_LONGEST_LINE = 80
_ATTRIBUTES = Segment(0x5800, b"\x38" * 768)
_USUAL_STACK_TOP = 0xFF58
_STACK_BYTES = 128
_DEFINE = re.compile(r"([A-Za-z_][A-Za-z0-9_]*)(?:\s*=\s*(.*))?")
_NUMBER = re.compile(r"(?:0x|[$&#])([0-9a-f]+)|([0-9][0-9a-f]*)h|(?:0b|%)([01]+)|(-?[0-9]+)", re.I)
_OTHER_DIALECT = re.compile(r"[$#][0-9a-f]|\b[0-9][0-9a-f]*h\b|'.'|^\.|^\w|^\s*end\b", re.I)
_DIALECT_ADVICE = (
    'pyz80 wants 0x10, "A" and a colon after each label. '
    "For another dialect, name its `assembler` in config.yaml."
)


@dataclass(frozen=True)
class Assembly:
    """The code and the symbols that a source assembled to."""

    segments: tuple[Segment, ...]
    """One for each ORG that is followed by any bytes, in the source's order."""
    symbols: Mapping[str, int]
    """Labels and constants, by their names in lower case."""
    words: frozenset[str] = frozenset()
    """Every word of the sources that were read, in lower case."""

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
    with tempfile.TemporaryDirectory() as folder:
        code_file, report_file = Path(folder, "code.bin"), Path(folder, "report.json")
        options = [f"-D{name}={value}" for name, value in (defines or {}).items()]
        _run_pyz80(source, [str(report_file), f"--obj={code_file}", *options])
        report = json.loads(report_file.read_bytes())
        if "complaint" in report:
            raise UsageError(_explain(*report["complaint"]))
        if not code_file.exists() or not (code := code_file.read_bytes()):
            raise UsageError(f"{source} assembles to no bytes. Is it the program's main file?")
    ends = [offset for offset, _ in report["starts"][1:]] + [len(code)]
    segments = (
        Segment(address, code[offset:end])
        for (offset, address), end in zip(report["starts"], ends, strict=True)
    )
    filled = tuple(segment for segment in segments if segment.data)
    return Assembly(filled, report["symbols"], frozenset(report["words"]))


@lru_cache(maxsize=64)
def assemble_own(name: str, /, **defines: int) -> Assembly:
    """Assemble one of the rig's own sources, named from asm/, once per process."""
    return assemble(ASM / name, defines)


def parse_number(text: str) -> int | None:
    """A number as any Z80 assembler writes it: 32768, 0x8000, $8000, &8000, 8000h, %101."""
    if len(text) > _LONGEST_LINE or not (match := _NUMBER.fullmatch(text.strip())):
        return None
    bases = zip(match.groups(), (16, 16, 2, 10), strict=True)
    return next(int(digits, base) for digits, base in bases if digits)


def parse_defines(texts: Iterable[str]) -> dict[str, int]:
    """Read -D options. A name alone stands for NAME=1."""
    defines = {}
    for text in texts:
        match = _DEFINE.fullmatch(text.strip())
        value = parse_number("1" if match[2] is None else match[2]) if match else None
        if match is None or value is None:
            raise UsageError(f"Cannot read -D {text!r}. Write NAME, NAME=1 or NAME=0x8000.")
        defines[match[1].upper()] = value
    return defines


def _run_pyz80(source: Path, arguments: list[str]) -> None:
    """Run the child, and give it the text of each source that it asks for."""
    # -P keeps this folder off the child's import path, where our modules would hide Python's.
    command = [sys.executable, "-P", str(_CHILD), *arguments, "--", str(source)]
    last_words = ""
    with Popen(command, stdin=PIPE, stdout=PIPE, stderr=STDOUT) as child:
        assert child.stdin
        assert child.stdout
        deadline = threading.Timer(DEADLINE_S, child.kill)
        deadline.start()
        try:
            for line in child.stdout:
                if line.startswith(b"\0"):
                    child.stdin.write(_source_reply(Path(json.loads(line[1:]))))
                    child.stdin.flush()
                elif line.strip():
                    last_words = decode_text(line).strip()
        except BaseException:
            child.kill()
            raise
        finally:
            deadline.cancel()
    if child.returncode == -signal.SIGKILL:
        raise UsageError(f"Assembling {source} took over {DEADLINE_S} s.")
    if child.returncode:
        raise UsageError(f"pyz80 could not assemble {source}: {last_words}")


def _source_reply(path: Path) -> bytes:
    try:
        reply = {"text": read_text(path, _SOURCE_LIMIT_BYTES)}
    except UsageError as error:
        reply = {"error": str(error)}
    return json.dumps(reply).encode() + b"\n"


def _explain(place: str, message: str, line: str) -> str:
    text = f"{place}: {message}" if place else message
    if statement := " ".join(line.split())[:_LONGEST_LINE]:
        text += f", in `{statement}`"
    unlabelled = re.sub(r"^\w+:", " ", line.partition(";")[0])
    return f"{text}\n{_DIALECT_ADVICE}" if _OTHER_DIALECT.search(unlabelled) else text


def snapshot_of(assembly: Assembly) -> Snapshot:
    """Put code into a 48K, set up as for RANDOMIZE USR, so that it may call the ROM."""
    segments = sorted(assembly.segments, key=lambda segment: segment.address)
    _check_places(segments)
    basic, sp = system_variables.after_start_up(_stack_top(segments))
    memory = bytearray(RAM_END)
    for segment in (_ATTRIBUTES, *basic, *segments):
        memory[segment.address : _end(segment)] = segment.data
    registers = Registers(
        pc=assembly.entry, sp=sp, iy=system_variables.ERR_NR, i=0x3F, interrupts_on=True
    )
    return Snapshot.of_48k(registers, bytes(memory[RAM_START:]))


def _end(segment: Segment) -> int:
    return segment.address + len(segment.data)


def _check_places(segments: Sequence[Segment]) -> None:
    if (first := segments[0].address) < RAM_START:
        raise UsageError(
            f"There is code at {first:#06x}, in the ROM. Use an ORG of 0x4000 or more."
        )
    for lower, upper in pairwise(segments):
        if _end(lower) > upper.address:
            raise UsageError(
                f"The code at {lower.address:#06x} runs into that at {upper.address:#06x}. "
                "Move one ORG."
            )
    if (excess := _end(segments[-1]) - RAM_END) > 0:
        raise UsageError(f"The code runs {excess} bytes past the end of memory. Lower its ORG.")


def _stack_top(segments: Sequence[Segment]) -> int:
    """Choose where the stack goes. Just below code is safest, as variables often follow code."""
    for top in (_USUAL_STACK_TOP, *(segment.address for segment in segments), RAM_END):
        bottom = top - _STACK_BYTES
        clear = all(_end(segment) <= bottom or segment.address >= top for segment in segments)
        if clear and bottom >= system_variables.END:
            return top
    raise UsageError(
        f"The code leaves no room for a stack. Keep {_STACK_BYTES} bytes free, "
        f"above {system_variables.END:#06x}."
    )
