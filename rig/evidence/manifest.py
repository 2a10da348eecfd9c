"""The manifest of a run folder, which lists the files and the nested runs that the rig put there.

It is JSON Lines, and only grows. Each file is listed just before it is written, so the manifest
covers everything on the disk even if the rig is killed or the disk fills.
"""

import errno
import fcntl
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from rig.errors import UsageError
from rig.evidence.folder import INDEX, JUNIT, LIMIT_BYTES, REPORT, RESULT, RUN, SUMMARY
from rig.userfiles.files import append_whole, read_bytes, replace_file

MANIFEST = "manifest.jsonl"
_FORMAT = 1
_WRITER = "spectrum-rig"
_HEADER = json.dumps({"format": _FORMAT, "written_by": _WRITER}).encode() + b"\n"

_NAMES_BEFORE_MANIFESTS = re.compile(
    r"result\.json|run\.json|report\.html|events\.jsonl|journal\.log|calibration\.json|crash\.txt"
    r"|last-frame(-\d)?\.png|loaded-\d+\.\w+|screens/\d+(-[\w-]+)?\.(jpg|png)|sounds/\d+\.wav"
    r"|[a-z]+-\d{3,}/(screens\.jsonl|ply-\d+(-read)?\.\w+)"
    r"|[a-z]+-\d{3,}/observation-\d+/[a-z]+(-\w+)?(-read)?\.(jpg|png)"
)


def begin_manifest(folder: Path) -> None:
    """Start a folder's manifest, and list the folder in that of any run going on around it."""
    if os.path.lexists(folder / MANIFEST):
        raise _in_the_way(folder / MANIFEST)
    if is_nested(folder):
        list_run(folder.resolve().parent, folder.resolve())
    replace_file(folder / MANIFEST, _HEADER)


def drop_empty_manifest(folder: Path) -> None:
    """Remove the manifest of a run that wrote nothing."""
    with suppress(OSError):
        if (folder / MANIFEST).stat().st_size == len(_HEADER):
            (folder / MANIFEST).unlink()


def list_new_file(folder: Path, path: Path) -> None:
    """List a file that is about to be made. Raises OSError if there is one of that name already."""
    if os.path.lexists(path):
        raise _in_the_way(path)
    if not _has_manifest(folder):
        begin_manifest(folder)
    list_file(folder, path)


def list_file(folder: Path, path: Path) -> None:
    _add(folder, "file", path)


def list_run(folder: Path, nested: Path) -> None:
    _add(folder, "run", nested)


def is_nested(folder: Path) -> bool:
    """Whether a folder is directly inside that of a run that is going on, as a suite's case is."""
    parent = folder.resolve().parent
    return _has_manifest(parent) and _is_locked(parent)


def files_of_run(folder: Path, nested: bool = False) -> Iterator[Path]:
    """The files that the rig wrote for the run in a folder, and for the runs within that one."""
    if not _has_manifest(folder):
        yield from _files_before_manifests(folder, nested)
        return
    header, *entries = map(_json_object, read_bytes(folder / MANIFEST, LIMIT_BYTES).splitlines())
    if header.get("format") != _FORMAT:
        raise UsageError(
            f"{folder / MANIFEST} has format {header.get('format')}, which this release cannot "
            "read. Upgrade spectrum-rig, or name another folder with --out."
        )
    for entry in entries:
        if (file := _inside(folder, entry.get("file"))) and file.is_file():
            yield file
        elif (run := _inside(folder, entry.get("run"))) and run.is_dir() and not _is_locked(run):
            yield from files_of_run(run, nested=True)
    yield folder / MANIFEST


def _files_before_manifests(folder: Path, nested: bool) -> Iterator[Path]:
    """Release 0.1 wrote no manifest, so its files are known by their names beside its result."""
    result = _json_file(folder / RESULT)
    if not {"format", "verdict", "folder"} <= result.keys():
        return
    cases = result.get("cases", [])
    if (folder / RUN).is_file():
        paths = (path.relative_to(folder).as_posix() for path in folder.rglob("*"))
        names = list(filter(_NAMES_BEFORE_MANIFESTS.fullmatch, paths))
        names.append(_json_file(folder / RUN).get("snapshot", ""))
    elif "cases" not in result:  # It is a diff.
        names = [RESULT, REPORT, SUMMARY]
    elif result.get("job") == "pytest":  # Any JUnit file is pytest's own.
        names = [RESULT, INDEX, SUMMARY]
    else:
        names = [RESULT, INDEX, SUMMARY, JUNIT]
    yield from (file for name in names if (file := _inside(folder, name)) and file.is_file())
    runs = {Path((case.get("run") or {}).get("folder") or "").name for case in cases}
    for entry in folder.iterdir():
        if (nested or entry.name in runs) and entry.is_dir() and not entry.is_symlink():
            yield from files_of_run(entry, nested=True)


def _add(folder: Path, kind: str, path: Path) -> None:
    entry = {kind: path.relative_to(folder).as_posix()}
    append_whole(folder / MANIFEST, json.dumps(entry).encode() + b"\n")


def _in_the_way(path: Path) -> OSError:
    return OSError(errno.EEXIST, f"{path.name} is in the way, and is not the rig's")


def _has_manifest(folder: Path) -> bool:
    """Whether there is a manifest of the rig's, and not just a user's file of that name."""
    path = folder / MANIFEST
    with suppress(OSError):
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                return _json_object(file.readline(1024)).get("written_by") == _WRITER
    return False


def _is_locked(folder: Path) -> bool:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    finally:
        os.close(descriptor)
    return False


def _inside(folder: Path, name: object) -> Path | None:
    """The path that a listed name means. None if it is not below the folder, or involves a link."""
    with suppress(ValueError, OSError):
        root = folder.resolve()
        if isinstance(name, str) and root in (root / name).parents:
            is_direct = os.path.realpath(root / name, strict=True) == str(root / name)
            return folder / (root / name).relative_to(root) if is_direct else None
    return None


def _json_file(path: Path) -> dict[str, Any]:
    with suppress(UsageError):
        if path.is_file():
            return _json_object(read_bytes(path, LIMIT_BYTES))
    return {}


def _json_object(data: bytes) -> dict[str, Any]:
    """The object that some JSON holds. It is empty for anything else, such as half a line."""
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(data), dict):
            return value
    return {}
