"""Reads the files that users write, as they really save them, and explains their mistakes."""

from rig.userfiles.model import StrictModel, mistake_at
from rig.userfiles.reading import read_bytes, read_text
from rig.userfiles.words import choose, nearest, unknown
from rig.userfiles.yaml_file import parse_yaml, read_yaml

__all__ = [
    "StrictModel",
    "choose",
    "mistake_at",
    "nearest",
    "parse_yaml",
    "read_bytes",
    "read_text",
    "read_yaml",
    "unknown",
]
