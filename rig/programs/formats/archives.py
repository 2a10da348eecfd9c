"""Takes the program out of a .zip or a .gz."""

import gzip
import io
import lzma
import zipfile
import zlib
from pathlib import PurePosixPath
from typing import NamedTuple

from rig.programs.formats.decoding import LIMIT_BYTES, Unusable

ZIP, GZIP = b"PK\x03\x04", b"\x1f\x8b\x08"
_SUFFIXES = (".tzx", ".pzx", ".tap", ".szx", ".z80", ".sna")
"""Of one program in several formats, the first is taken."""
_NAMES_SHOWN = 6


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
