"""Files as release 0.2 stored them must open whole in every later one. Never edit these samples.

The run folders hold only the files that the rig reads back. They are as the commands wrote them,
but for the name of the folder that they were run in.
"""

import json
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from rig.bench.config import load_config
from rig.bench.opening import BenchChoice, SharedBench
from rig.boardgames.replay import replay
from rig.boardgames.report.game_folder import GamesFolder
from rig.drivers.adapter import encoding
from rig.evidence.film.film import Film
from rig.evidence.folder import LogEvent, RunRecord, parse_record
from rig.evidence.manifest import files_of_run
from rig.evidence.settled import SettledScreen
from rig.programs.presses_file import as_written, read_presses
from rig.programs.program import open_program
from rig.recording.replaying import Replayed
from rig.spectrum.models import ZX128
from rig.suites.cases import read_cases
from rig.suites.diff.diffing import diff_runs
from rig.suites.diff.result import DiffResult
from rig.suites.suite import read_suite
from rig.suites.worker import CaseRunner
from rig.wires.adapter import AdapterState, Count, Counting, Deframer, Identity, Status
from tests.stored.test_format_2 import holds

STORED = Path(__file__).with_name("release-0.2")
CASE = STORED / "suite-run/001-stops"


def stored(name):
    return (json.loads if name.endswith(".json") else yaml.safe_load)((STORED / name).read_text())


def test_a_config_with_every_new_key():
    config = load_config(STORED / "config.yaml")
    assert (config.bench()[0], config.assembler[0]) == ("early", "sjasmplus")
    for name, written in stored("config.yaml")["benches"].items():
        assert holds(config.bench(name)[1].model_dump(mode="json"), written)


def test_a_suite_with_every_new_key():
    [case] = read_suite(STORED / "every-key.yaml").cases
    [written] = json.loads(json.dumps(stored("every-key.yaml")["cases"]))
    assert case.written() == written


def test_a_recorded_case_still_passes(tmp_path):
    [case] = read_cases(STORED / "recorded.yaml")
    with closing(SharedBench(BenchChoice("emulator-48k"))) as bench:
        assert CaseRunner(bench).run(case, tmp_path).verdict == "pass"


@pytest.mark.parametrize("name", ["saved.z80", "saved.szx"])
def test_a_saved_snapshot(name):
    snapshot = open_program(STORED / name).snapshot
    assert (snapshot.registers.pc, snapshot.registers.hl, snapshot.border) == (0x800C, 0x588F, 7)
    assert snapshot.ram[0x1800] == 0xB9
    assert snapshot.ram[0x4000:0x4004] == bytes.fromhex("3e0fd3fe")


@pytest.mark.parametrize(
    ("name", "record"),
    [
        ("recorded.json", Replayed),
        ("diff/result.json", DiffResult),
        ("suite-run/001-stops/run.json", RunRecord),
        ("suite-run/001-stops/events.jsonl", LogEvent),
        ("suite-run/001-stops/film.json", Film),
        ("game-run/run.json", RunRecord),
        ("game-run/events.jsonl", LogEvent),
    ],
)
def test_every_record(name, record):
    text = (STORED / name).read_text()
    for each in text.splitlines() if name.endswith(".jsonl") else [text]:
        assert holds(parse_record(record, each, name).model_dump(mode="json"), json.loads(each))


def test_a_diff_by_frame_has_its_frame_and_its_cause():
    diff = parse_record(DiffResult, (STORED / "diff/result.json").read_text(), "the diff")
    assert [(each.frame, each.causes) for each in diff.differences] == [(30, ("issue-2",))]


def test_the_manifests_list_every_file_of_a_suites_run():
    run = STORED / "suite-run"
    assert set(files_of_run(run)) == {path for path in run.rglob("*") if path.is_file()}


def test_a_cases_presses_flashing_screen_and_failure():
    assert as_written(read_presses(CASE / "loaded.presses")) == (("P", 10, 40), ("SPACE", 30, 34))
    flashing = SettledScreen.read(CASE / "screens/002-settled.png").flashing_cells()
    assert flashing.nonzero()[0].tolist() == [0]
    assert open_program(CASE / "failure.z80").snapshot.registers.hl == 0x588F


def test_a_suites_run_does_not_differ_from_itself(tmp_path):
    diff = diff_runs(STORED / "suite-run", STORED / "suite-run", tmp_path)
    assert (diff.verdict, diff.compared) == ("pass", 1)


def test_a_game_on_an_emulator_is_judged_again():
    result = GamesFolder.open(STORED / "game-run").result()
    assert holds(json.loads(result.to_json()), stored("game-run/result.json"))
    assert replay(STORED / "game-run").games == result.games


def test_an_adapter_that_was_flashed_with_protocol_4_is_understood():
    sample = {name: bytes.fromhex(text) for name, text in stored("adapter.json").items()}
    said = Deframer().feed(sample["identity"] + sample["status"] + sample["count"])
    assert Identity.parse(said[0]) == ("spectrum-rig adapter", 4)
    assert Status.parse(said[1]) == (7, 300, 258, AdapterState.NO_FRAMES)
    assert Count.parse(said[2]) == (7, 192, 70000, 1234, Counting.IN_STEP, 219, 16, 3, 4466)
    assert encoding.on_edge(ZX128).data == sample["on_edge"]
    assert encoding.count_frames(ZX128).data == sample["count_frames"]
