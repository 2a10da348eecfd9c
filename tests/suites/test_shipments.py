"""What a worker makes of a suite's programs, on a host that has none of the files."""

import shutil
from pathlib import Path

from rig.bench.config import Config
from rig.spectrum.models import ZX128
from rig.suites.cases import read_cases
from rig.suites.shipments import ShippedFiles, pack_cases
from rig.testing.steps.loading import Load
from tests.support.builds import inkwar, save
from tests.support.tapes import code, program, tap

PAGES = " ld bc,$7ffd\n out (c),a\n ret\n"


def shipped(tmp_path, files, case, bench):
    """The worker's files, on a 128, for a suite that was read with that bench in mind."""
    (folder := tmp_path / "suite").mkdir()
    for name, data in files.items():
        (folder / name).write_bytes(data)
    (folder / "suite.yaml").write_text(f"format: 2\ncases:\n  - {{{case}, steps: [look]}}\n")
    shipment = pack_cases(read_cases(folder / "suite.yaml", benches=[Config().bench(bench)[1]]))
    shutil.rmtree(folder)
    return ShippedFiles(shipment, tmp_path / "worker", ZX128)


def test_symbols_and_usr0_reach_a_worker(tmp_path):
    tape = tap([*program('LOAD ""CODE'), *code(32768, b"\1")])
    files = {"a.tap": tape, "a.sym": b"lives EQU 08000H\n"}
    case = "program: a.tap, symbols: a.sym, usr0: true, pokes: {lives: 9}"
    worker = shipped(tmp_path, files, case, "virtual")
    assert worker.case(0).job.program.snapshot.banks[2][0] == 9
    assert Load(file="a.tap", usr0=True).program(worker).snapshot.paging == 0x10


def test_a_source_that_was_built_for_a_48k_pages_on_a_workers_128(tmp_path):
    worker = shipped(tmp_path, {"a.asm": PAGES.encode()}, "program: a.asm", "virtual-48k")
    assert worker.case(0).job.program.snapshot.paging == 0x10


def test_the_files_of_a_play_step_reach_a_worker_from_a_relative_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    case = "steps: [{play: {snapshot: a.sna}}]"
    (suite := Path("suite.yaml")).write_text(f"format: 2\ncases:\n  - {case}\n")
    save(inkwar(), tmp_path / "a.sna")
    [here] = cases = read_cases(suite)
    worker = ShippedFiles(pack_cases(cases), tmp_path / "worker", ZX128)
    assert worker.case(0).job.program.sha256 == here.job.program.sha256
    assert here.entry.with_files(str.upper).written()["steps"] == [{"play": {"snapshot": "A.SNA"}}]
