"""Users' files: read as they really save them, with mistakes explained, and written safely."""

from rig.userfiles.files import (
    path_beside,
    portable_path,
    read_bytes,
    read_text,
    replacing,
    write_file,
)
from rig.userfiles.model import StrictModel, VersionedModel, mistake_at
from rig.userfiles.words import choose, nearest, printable, unknown
from rig.userfiles.yaml_file import from_arguments, line_of, parse_yaml, read_yaml

__all__ = [
    "StrictModel",
    "VersionedModel",
    "choose",
    "from_arguments",
    "line_of",
    "mistake_at",
    "nearest",
    "parse_yaml",
    "path_beside",
    "portable_path",
    "printable",
    "read_bytes",
    "read_text",
    "read_yaml",
    "replacing",
    "unknown",
    "write_file",
]
