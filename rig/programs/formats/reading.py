"""Opens a snapshot, a tape or a recording, alone or in an archive, or says what is wrong."""

import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from rig.errors import UsageError
from rig.programs.formats import rzx, sna, szx, z80
from rig.programs.formats.decoding import LIMIT_BYTES, Unusable, damaged
from rig.programs.formats.tapes import read_tape, tape_format
from rig.spectrum.snapshot import Snapshot
from rig.spectrum.tape import Tape
from rig.userfiles import read_bytes

ZIP, GZIP = b"PK\x03\x04", b"\x1f\x8b\x08"
_SUFFIXES = (".tzx", ".pzx", ".tap", ".szx", ".z80", ".sna", ".rzx")
"""If an archive holds one program in several formats, the earliest in this list is taken."""
_NAMES_SHOWN = 6
_ORG_LINE = re.compile(rb"(?i)\borg\s")


class Member(NamedTuple):
    data: bytes
    suffix: str


def unpack(data: bytes, name: str) -> Member:
    """The one tape or snapshot in an archive of that name. Raises Unusable."""
    try:
        if data.startswith(GZIP):
            with gzip.open(io.BytesIO(data)) as packed:
                member = Member(packed.read(LIMIT_BYTES + 1), _suffix(PurePosixPath(name).stem))
        else:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                chosen = _choose(archive.namelist())
                with archive.open(chosen) as file:
                    member = Member(file.read(LIMIT_BYTES + 1), _suffix(chosen))
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, OSError, EOFError, ValueError):
        raise Unusable("is a damaged archive. Copy it again.") from None
    except RuntimeError:
        raise Unusable("has a password, or is packed in an unusual way. Unpack it first.") from None
    if len(member.data) > LIMIT_BYTES:
        raise Unusable(f"unpacks to over the limit of {LIMIT_BYTES >> 20} MB.")
    return member


def _choose(names: list[str]) -> str:
    # A Mac adds a hidden twin of each file.
    shown = [name for name in names if not PurePosixPath(name).name.startswith(".")]
    programs = [name for name in shown if _suffix(name) in _SUFFIXES]
    if not programs:
        raise Unusable(f"holds no tape or snapshot: nothing in it ends in {', '.join(_SUFFIXES)}.")
    stems = {PurePosixPath(name).stem.lower() for name in programs}
    if len(stems) > 1 or len(set(map(_suffix, programs))) < len(programs):
        listed = ", ".join(f"{name!r:.60}" for name in programs[:_NAMES_SHOWN])
        raise Unusable(f"holds {len(programs)} programs, such as {listed}. Unpack the one to load.")
    return min(programs, key=lambda name: _SUFFIXES.index(_suffix(name)))


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


_LOADS = "The rig loads .sna, .z80, .szx, .tap, .tzx, .pzx, .rzx and .bas files, and sources."
_AMSTRAD = "is an Amstrad CPC's"
_FOREIGN = {
    b"NextV1.": "is a .nex, the Next's own format, which needs that machine's memory and video "
    "modes. The rig loads only programs for a 48K or a 128K: build a .tap or a .sna.",
    b"MV - SNA": f"{_AMSTRAD} snapshot, and not a Spectrum's. Use the program's Spectrum version.",
    b"Compressed Square Wave": "is a .csw tape, which the rig does not read. Convert it to .pzx.",
    b"RIFF": "is a recording of sound. Convert it to .tzx or .pzx.",
    b"MV - CPC": f"is a disk image. {_LOADS}",
    b"EXTENDED CPC DSK": f"is a disk image. {_LOADS}",
    b"SINCLAIR": f"is a TR-DOS disk image. {_LOADS}",
    ZIP: "is an archive within an archive. Unpack it first.",
    GZIP: "is an archive within an archive. Unpack it first.",
}


class Opened(NamedTuple):
    content: Snapshot | Tape | rzx.Rzx
    data: bytes
    """The file that it was read from, out of any archive."""
    suffix: str


def read_snapshot(path: Path) -> Snapshot:
    """Read a .sna, .z80 or .szx file, whatever it is called. Raises UsageError."""
    content = parse_file(read_file(path), path).content
    if not isinstance(content, Snapshot):
        kind = "tape" if isinstance(content, Tape) else "recording"
        raise UsageError(f"{path} is a {kind}, not a snapshot.")
    return content


def snapshot_in(embedded: rzx.RzxSnapshot) -> Snapshot:
    """Decode a snapshot that a recording holds. Raises Unusable."""
    try:
        content = _content(*embedded)
    except Unusable as reason:
        raise Unusable(f"holds a file that {reason}") from None
    if not isinstance(content, Snapshot):
        raise rzx.damaged("what should be a snapshot is not one")
    return content


def read_file(path: Path) -> bytes:
    return read_bytes(path, LIMIT_BYTES)


def parse_file(data: bytes, path: Path) -> Opened:
    """Decode a program's file, alone or in an archive, that `path` names. Raises UsageError."""
    suffix = path.suffix.lower()
    with naming(path):
        if data.startswith((ZIP, GZIP)) and not _is_named_sna(data, suffix):
            data, suffix = unpack(data, path.name)
        is_recording = data.startswith(rzx.SIGNATURE) and not _is_named_sna(data, suffix)
        content = rzx.read_rzx(data) if is_recording else _content(data, suffix)
    if isinstance(content, Tape):
        suffix = f".{tape_format(data, suffix)}"
    elif isinstance(content, rzx.Rzx):
        suffix = ".rzx"
    return Opened(content, data, suffix if suffix[1:].isalnum() else ".sna")


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Turn Unusable into a UsageError that names the file."""
    try:
        yield
    except Unusable as reason:
        raise UsageError(f"{path} {reason}") from None


def _content(data: bytes, suffix: str) -> Snapshot | Tape:
    readers: list[Callable[[bytes], Snapshot]] = []
    if data.startswith(szx.SIGNATURE):
        readers.append(szx.read_szx)
    if z80.has_later_header(data) or z80.is_whole_version_1(data):
        readers.append(z80.read_z80)
    refusals = []
    for read in readers:
        try:
            return read(data)
        except Unusable as refusal:
            refusals.append(refusal)
    # A .sna may begin with any bytes, and any file may have its size. So it is taken only if its
    # name says so, or if it is nothing else.
    if _is_named_sna(data, suffix):
        return sna.read_sna(data)
    for signature, reason in _FOREIGN.items():
        if data.startswith(signature):
            raise Unusable(reason)
    if kind := tape_format(data, "" if len(data) in sna.SIZES else suffix):
        return read_tape(data, kind)
    if len(data) in sna.SIZES and not refusals:
        return sna.read_sna(data)
    raise refusals[0] if refusals else _unrecognised(data, suffix)


def _is_named_sna(data: bytes, suffix: str) -> bool:
    return suffix == ".sna" and len(data) in sna.SIZES


def _unrecognised(data: bytes, suffix: str) -> Unusable:
    if not data:
        return Unusable("is empty. Build or save it again.")
    if suffix == ".sna":
        sizes = f"{sna.SIZES[0]:,}, {sna.SIZES[1]:,} or {sna.SIZES[2]:,}"
        return Unusable(
            f"is {_misfit(data)}: it has {len(data):,} bytes, and a .sna has {sizes}. "
            "Save or copy it again."
        )
    if suffix == ".z80" and _ORG_LINE.search(data) and 0 not in data:
        return Unusable("is a source, and a .z80 must be a snapshot. Rename it to end in .asm.")
    if suffix == ".z80":
        return damaged("z80", "it is truncated, or not a snapshot at all")
    if suffix == ".rzx":
        return rzx.damaged("it does not begin as one does")
    if suffix in (".tzx", ".pzx"):
        return Unusable(f"does not begin as a {suffix} tape does. Build or copy it again.")
    return Unusable(f"is not a snapshot or a tape. {_LOADS}")


def _misfit(data: bytes) -> str:
    """Say whether a .sna of the wrong size is too long or truncated."""
    if len(data) > sna.SIZES[0] and (
        len(data) > sna.size_by_paging(data) or len(data) <= sna.SIZES[0] + sna.MOST_PADDING_BYTES
    ):
        if len(data) < sna.SIZES[1]:
            return "too long, or a 128K one that is truncated"
        return "too long"
    return "truncated, or not a snapshot"
