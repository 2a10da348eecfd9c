"""Makes a .bas file ready to run on a bench, from its first line."""

import struct
from pathlib import Path

from rig.errors import UsageError
from rig.programs.basic.listing import MOST_PROGRAM_BYTES, read_listing
from rig.programs.formats.reading import read_file
from rig.programs.tapes.files import FileKind, program_tape
from rig.programs.tapes.loading import TapeLoad, load_whole
from rig.programs.tapes.signal import Tape
from rig.programs.tapes.starting import waiting_for
from rig.spectrum.models import ZX48, ZX128, Model

_PLUS3DOS = struct.Struct("<8s7xBHHH106x")
"""A signature, and then as on tape: the kind, the length, the first line, the program's length."""
_NO_FIRST_LINE = 0x8000


def load_basic(path: Path, model: Model | None, real_tape: bool) -> TapeLoad:
    """A program runs in 48 BASIC, which is what a test can type at, unless it needs the 128's."""
    data, basic = read_file(path), ZX48
    if data.startswith(b"PLUS3DOS"):
        tape = _saved_program(path, data)
    else:
        listing = read_listing(path)
        tape = program_tape(listing.program, first_line=0)
        basic = ZX128 if listing.needs_128_basic else ZX48
    if basic.has_paging and model is not None and not model.has_paging:
        raise UsageError(
            f"{path} uses PLAY or SPECTRUM, so it needs a 128K, and the bench's machine is a 48K. "
            "Choose a 128K bench."
        )
    if real_tape:
        return TapeLoad(waiting_for(tape, basic), tape.blocks)
    return TapeLoad(load_whole(tape, basic))


def _saved_program(path: Path, data: bytes) -> Tape:
    """A program as esxDOS or a +3 saves it, which is tokenised already."""
    _, kind, length, line, program_bytes = _PLUS3DOS.unpack_from(data.ljust(_PLUS3DOS.size))
    body = data[_PLUS3DOS.size :][:length]
    if kind != FileKind.PROGRAM or not program_bytes <= length == len(body) <= MOST_PROGRAM_BYTES:
        raise UsageError(
            f"{path} is a +3DOS file, but not a whole BASIC program of up to "
            f"{MOST_PROGRAM_BYTES:,} bytes. Save it again."
        )
    first_line = 0 if line >= _NO_FIRST_LINE else line
    return program_tape(body[:program_bytes], first_line, body[program_bytes:])
