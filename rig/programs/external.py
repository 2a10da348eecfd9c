"""Runs the assembler that a user's config names, and reads whatever it writes."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from rig.errors import UsageError
from rig.programs.assemble import DEADLINE_S, Assembly, parse_number, snapshot_of
from rig.programs.formats import read_snapshot
from rig.programs.formats.decoding import Unusable
from rig.programs.formats.sna import SIZES as SNA_SIZES
from rig.programs.formats.tapes import read_tape, tape_format
from rig.spectrum.snapshot import Segment, Snapshot
from rig.spectrum.tape import FileKind, files_on
from rig.userfiles import path_beside, read_bytes, read_text
from rig.userfiles.files import decode_text

_OUTPUT_LIMIT_BYTES = 1024 * 1024
_LONGEST_COMPLAINT = 300
_USR = re.compile(rb"\xc0[0-9]+\x0e\0\0(..)\0", re.DOTALL)
"""The keyword, a number's digits, and then the value that BASIC really uses."""
_OTHER_FORMATS = {
    "a .tzx": rb"ZXTape!",
    "a +3DOS file": rb"PLUS3DOS",
    "Intel HEX": rb":[0-9A-F]{10}",
}
_ORG = re.compile(r"^(?:\w+:?)?[ \t]*\.?org[ \t]+(.*)\s*(\w*)", re.IGNORECASE | re.MULTILINE)
"""Its operand, and the word after it, which may be the first byte's label."""
_END = re.compile(r"^[ \t]*\.?end[ \t]+(\S+)", re.IGNORECASE | re.MULTILINE)
_USE_ANOTHER_FORMAT = "Have the assembler write a .sna, or a .tap (pasmo: --tapbas)."


def assemble_externally(
    source: Path, assembler: Sequence[str], deadline_s: float = DEADLINE_S
) -> Snapshot:
    """Run an assembler's argument list, in which {source} and {output} stand for two paths."""
    if not source.is_file():
        raise UsageError(f"There is no file {source}. Check the path.")
    with tempfile.TemporaryDirectory() as folder:
        _run(assembler, source, Path(folder, "program.sna"), deadline_s)
        # Accept any file name: sjasmplus treats ours as a prefix to the name in the source.
        written = sorted(Path(folder).iterdir(), key=lambda path: (path.suffix != ".sna", path))
        if not written or not (data := read_bytes(written[0], _OUTPUT_LIMIT_BYTES)):
            raise UsageError(
                f"{assembler[0]} wrote nothing for {source}. "
                "Check where {output} stands in the config's `assembler`."
            )
        if len(data) in SNA_SIZES:
            return read_snapshot(written[0])
    for name, signature in _OTHER_FORMATS.items():
        if re.match(signature, data):
            raise UsageError(f"{assembler[0]} wrote {name}. {_USE_ANOTHER_FORMAT}")
    segments, entry = _code_on_tape(data) or ((Segment(_origin(source), data),), None)
    entry = entry or _entry(source, segments[0].address)
    return snapshot_of(Assembly(segments, {"start": entry}))


def _run(assembler: Sequence[str], source: Path, output: Path, deadline_s: float) -> None:
    name = assembler[0]
    if (
        program := shutil.which(path_beside(Path(), name) if name.startswith("~") else name)
    ) is None:
        raise UsageError(f"Cannot find the assembler {name}. Install it, or give its whole path.")
    paths = {"{source}": str(source.absolute()), "{output}": str(output)}
    arguments = [re.sub(r"\{source}|\{output}", lambda m: paths[m[0]], a) for a in assembler[1:]]
    # Output goes to a file, because a killed script's children could hold a pipe open.
    with tempfile.TemporaryFile() as log:
        try:
            status = subprocess.run(
                [Path(program).absolute(), *arguments],
                cwd=source.parent,  # Where pasmo looks for included files.
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                timeout=deadline_s,
            ).returncode
        except subprocess.TimeoutExpired:
            raise UsageError(f"{name} took over {deadline_s:g} s on {source}.") from None
        except OSError as error:
            raise UsageError(f"Cannot run the assembler {name}: {error.strerror}.") from None
        if status:
            log.seek(0)
            said = decode_text(log.read(_OUTPUT_LIMIT_BYTES))
            complaint = _complaint(said) or f"exit status {status}"
            raise UsageError(f"{name} could not assemble {source}:\n{complaint}")


def _complaint(output: str) -> str:
    """The assembler's output from its first error on, as one line."""
    error = re.search(r"^.*\berror\b", output, re.IGNORECASE | re.MULTILINE)
    return " ".join(output[error.start() if error else 0 :].split())[:_LONGEST_COMPLAINT]


def _code_on_tape(data: bytes) -> tuple[tuple[Segment, ...], int | None] | None:
    """The CODE files of a .tap, and what its BASIC loader calls. None for any other file."""
    if tape_format(data) != "tap":
        return None
    try:
        files = list(files_on(read_tape(data, "tap")))
    except Unusable:
        return None
    segments, entry = [], None
    for file in files:
        if file.kind == FileKind.CODE:
            segments.append(Segment(file.start, file.data))
        elif file.kind == FileKind.PROGRAM and (call := _USR.search(file.data)):
            entry = int.from_bytes(call[1], "little")
    return (tuple(segments), entry) if segments else None


def _origin(source: Path) -> int:
    """The address of bare code, from the source's single ORG."""
    origins = _ORG.findall(_statements(source))
    if len(origins) != 1 or (address := parse_number(origins[0][0])) is None:
        raise UsageError(
            f"The assembler wrote bare code, and {source} has no single ORG with a plain number "
            f"to say where it goes.\n{_USE_ANOTHER_FORMAT}"
        )
    return address


def _entry(source: Path, first_byte: int) -> int:
    text = _statements(source)
    if (end := _END.search(text)) is None or [end[1]] == [word for _, word in _ORG.findall(text)]:
        return first_byte
    if (address := parse_number(end[1])) is None:
        raise UsageError(
            f"What the assembler wrote does not say where the END label of {source} is.\n"
            f"{_USE_ANOTHER_FORMAT}"
        )
    return address


def _statements(source: Path) -> str:
    return re.sub(r";.*", "", read_text(source))
