"""What travels between the controller and a worker, whose host may have none of the files."""

import hashlib
import io
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from rig.evidence.disk import Disk
from rig.evidence.suite_result import CaseResult
from rig.programs.build import is_source
from rig.programs.program import Program, paged_if_need_be, program_of
from rig.spectrum.models import Model
from rig.suites.cases import Case, Selection
from rig.suites.suite import entry_kinds
from rig.testing.files import CachedFiles, FileName, ProgramRequest
from rig.testing.step import Preflight
from rig.userfiles import write_file

Shipment: TypeAlias = dict[str, Any]
"""A message to or from a worker. It holds only the plain values that execnet can send."""


def pack_cases(cases: Sequence[Case], selection: Selection = Selection()) -> Shipment:
    """Pack a suite's cases with all that they opened. A file that many share is sent once."""
    files, kinds = cases[0].files, {kind: name for name, kind in entry_kinds().items()}
    paths = {name: str(path.resolve()) for name, path in files.paths.items()}
    return {
        "cases": [
            (case.name, kinds[type(case.entry)], case.entry.written(), case.command)
            for case in cases
        ],
        "folder": str(files.absolute_folder),
        "updating": selection.updating,
        "film_passes": selection.film_passes,
        "paths": paths,
        "data": {path: _bytes_of(Path(path)) for path in paths.values()},
        "programs": {
            key: (each.sha256, each.name, each.suffix, each.commit, dict(each.symbols))
            for key, each in files.programs.items()
        },
        "program_files": {each.sha256: each.file for each in files.programs.values()},
    }


class ShippedFiles(CachedFiles):
    """A worker's copies of a suite's files, in a scratch folder. `model` is to load its tapes."""

    def __init__(self, shipment: Shipment, scratch: Path, model: Model) -> None:
        super().__init__(None, model, Path(shipment["folder"]))
        self._shipment = shipment
        self._scratch = scratch
        for path, data in shipment["data"].items():
            if data is not None:
                write_file(self._copy_of(path), data)

    def case(self, number: int) -> Case:
        """Open one of the shipment's cases. Raises UsageError."""
        name, kind, written, command = self._shipment["cases"][number]
        entry = entry_kinds()[kind].model_validate(written)
        self.outputs.clear()
        job = entry.open(Preflight(self, updating=self._shipment["updating"]), command)
        return Case(name, entry, job, self, command)

    def path(self, name: FileName) -> Path:
        return self._copy_of(self._shipment["paths"][self.key_of(name)])

    def _open(self, request: ProgramRequest) -> Program:
        sha256, name, suffix, commit, symbols = self._shipment["programs"][request.key]
        data, path = self._shipment["program_files"][sha256], Path(f"program{suffix}")
        if request.is_listing:
            program = super()._open(request)
        elif is_source(Path(request.file)) and suffix == ".sna":
            # It was built for the least of the benches, which may not be able to page.
            built = program_of(path, data, self._model)
            program = paged_if_need_be(Path(name), built, self._model, request.usr0)
        else:
            program = program_of(path, data, self._model, request.real_tape, request.usr0)
        return replace(program, name=name, symbols=symbols, commit=commit)

    def _copy_of(self, path: str) -> Path:
        return self._scratch / hashlib.sha256(path.encode()).hexdigest() / Path(path).name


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


def pack_result(result: CaseResult, files: CachedFiles) -> Shipment:
    """Pack a result, with the files that its case may have written, such as golden screens."""
    return {
        "case": result.model_dump_json(exclude={"run"}),
        "run": result.run and result.run.to_json(),
        "outputs": {key: _bytes_of(path) for key, path in files.outputs.items()},
    }


def unpack_result(packed: Shipment, case: Case, folder: Path, note: str | None) -> CaseResult:
    """A worker's result, as that of a run that is kept in `folder` on this host."""
    for key in packed["outputs"].keys() & case.files.outputs.keys():
        path, data = case.files.outputs[key], packed["outputs"][key]
        if data is None:
            path.unlink(missing_ok=True)
        elif data != _bytes_of(path):
            write_file(path, data)
    run = None
    if packed["run"]:
        run = case.entry.result_type.model_validate_json(packed["run"])
        notes = (*run.notes, note) if note else run.notes
        run = run.model_copy(update={"folder": run.folder and str(folder), "notes": notes})
    return CaseResult.model_validate_json(packed["case"]).model_copy(update={"run": run})


def _bytes_of(path: Path) -> bytes | None:
    """A file's bytes. A golden screen that has yet to be made has none."""
    return path.read_bytes() if path.exists() else None
