"""What travels between the controller and a worker, whose host may have none of the files."""

import hashlib
import io
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from rig.boardgames.request import Match, PlayRequest, prepare
from rig.boardgames.result import Result
from rig.boardgames.tournament import PreparedTournament, TournamentRequest, prepare_tournament
from rig.evidence.disk import Disk
from rig.evidence.suite_result import CaseResult
from rig.programs.program import Program, open_program, program_of
from rig.spectrum.models import Model
from rig.suites.cases import Case
from rig.suites.suite import is_profile_file
from rig.testing.scripts.running import ScriptResult
from rig.testing.scripts.script import Script, ScriptRequest
from rig.userfiles import write_file

Shipment: TypeAlias = dict[str, Any]
"""A message to or from a worker. It holds only the plain values that execnet can send."""
_LISTING = ""
"""The name under which a BASIC listing travels. No file of a script has it."""


def pack_cases(cases: Sequence[Case]) -> Shipment:
    """Pack the cases with their files. A file that many share is sent once."""
    subjects = {case.job.program.sha256: case.job.program for case in cases}
    paths = {path for case in cases for path in _files_of(case.job).values()}
    return {
        "programs": {sha256: program.file for sha256, program in subjects.items()},
        "symbols": {sha256: dict(program.symbols) for sha256, program in subjects.items()},
        "files": {str(path.resolve()): path.read_bytes() for path in paths if path.exists()},
        "cases": [_pack_case(case) for case in cases],
    }


def unpack_case(shipment: Shipment, number: int, scratch: Path, model: Model) -> Case:
    """The case, with a tape loaded as `model` would load it. Raises UsageError."""
    packed = shipment["cases"][number]
    files = {name: _copy_of(path, scratch) for name, path in packed["files"].items()}
    program = _program(shipment, packed, files, model)
    if packed["kind"] == Script.__name__:
        return Case(packed["name"], _script(packed, program, files))
    if packed["kind"] == Match.__name__:
        return Case(packed["name"], _match(packed, program, files))
    request = TypeAdapter(TournamentRequest).validate_python(packed["request"])
    return Case(packed["name"], prepare_tournament(request, program=program))


def _files_of(job: Match | PreparedTournament | Script) -> dict[str, Path]:
    """What it reads besides its Program, by the names that it has for them."""
    if isinstance(job, Script):
        return {**job.files, **({_LISTING: job.listing} if job.listing else {})}
    profile = job.request.profile if isinstance(job, Match) else None
    return {profile: Path(profile)} if profile and is_profile_file(profile) else {}


def _pack_case(case: Case) -> Shipment:
    job, program = case.job, case.job.program
    packed = {
        "name": case.name,
        "kind": type(job).__name__,
        "program": (program.name, program.suffix, program.commit, bool(program.to_play)),
        "sha256": program.sha256,
        "files": {name: str(path.resolve()) for name, path in _files_of(job).items()},
    }
    if isinstance(job, Script):
        how = (str(job.folder), job.command, job.updating)
        return packed | {"request": job.request.written(), "how": how}
    return packed | {"request": to_jsonable_python(job.request)}


def unpack_files(shipment: Shipment, scratch: Path) -> None:
    """Write the shipped files. A golden screen that has yet to be made is not among them."""
    for path, data in shipment["files"].items():
        write_file(_copy_of(path, scratch), data)


def _copy_of(path: str, scratch: Path) -> Path:
    return scratch / hashlib.sha256(path.encode()).hexdigest() / Path(path).name


def _program(shipment: Shipment, packed: Shipment, files: dict[str, Path], model: Model) -> Program:
    (name, suffix, commit, real_tape), sha256 = packed["program"], packed["sha256"]
    if listing := files.pop(_LISTING, None):
        program = open_program(listing, model=model, real_tape=real_tape)
    else:
        program = program_of(
            Path(f"program{suffix}"), shipment["programs"][sha256], model, real_tape
        )
    return replace(program, name=name, symbols=shipment["symbols"][sha256], commit=commit)


def _match(packed: Shipment, program: Program, files: dict[str, Path]) -> Match:
    request = TypeAdapter(PlayRequest).validate_python(packed["request"])
    here = (
        replace(request, profile=str(files[request.profile]))
        if request.profile in files
        else request
    )
    return replace(prepare(here, program=program), request=request)


def _script(packed: Shipment, program: Program, files: dict[str, Path]) -> Script:
    folder, command, updating = packed["how"]
    request = ScriptRequest.model_validate(packed["request"])
    return Script(request, program, files, Path(folder), command, updating)


def pack_folder(folder: Path) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path in sorted(folder.rglob("*")):
            archive.write(path, path.relative_to(folder))
    return packed.getvalue()


def unpack_folder(data: bytes, folder: Path) -> str | None:
    """Unpack a worker's evidence. Returns a note of why, if it could not all be kept."""
    disk = Disk(folder)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for member in archive.infolist():
            if not member.is_dir() and ".." not in Path(member.filename).parts:
                disk.write(folder / member.filename.lstrip("/"), archive.read(member))
    disk.release()
    return f"The run folder is incomplete: {disk.failure.strerror}." if disk.failure else None


def pack_result(result: CaseResult, case: Case | None) -> Shipment:
    """Pack a result, with any golden screens that its run wrote."""
    run, files = result.run, _files_of(case.job) if case else {}
    updating = case is not None and isinstance(case.job, Script) and case.job.updating
    return {
        "case": result.model_dump_json(exclude={"run"}),
        "run": run and run.to_json(),
        "updated": {name: _bytes_of(path) for name, path in files.items() if updating},
    }


def _bytes_of(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def unpack_result(packed: Shipment, case: Case, folder: Path, note: str | None) -> CaseResult:
    """A worker's result, as that of a run that is kept in `folder` on this host."""
    job, run = case.job, None
    if isinstance(job, Script) and job.updating:
        for name in packed["updated"].keys() & job.files.keys():
            if (data := packed["updated"][name]) is None:
                job.files[name].unlink(missing_ok=True)
            elif data != _bytes_of(job.files[name]):
                write_file(job.files[name], data)
    if packed["run"]:
        run = (ScriptResult if isinstance(job, Script) else Result).model_validate_json(
            packed["run"]
        )
        notes = (*run.notes, note) if note else run.notes
        run = run.model_copy(update={"folder": run.folder and str(folder), "notes": notes})
    return CaseResult.model_validate_json(packed["case"]).model_copy(update={"run": run})
