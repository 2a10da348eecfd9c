"""Keys by frame in a test: `load(presses=)` and `wait_for_frame`, in Python and in scripts."""

import json
import shutil
from pathlib import Path

import pytest

from rig import BenchFault, UsageError, WaitTimeout, open_bench
from rig.bench.choice import BenchChoice
from rig.bench.config import Config
from rig.bench.emulator.timeline import Timeline
from rig.bench.opening import acquire_bench
from rig.errors import MissingAbility
from rig.spectrum.models import ZX128
from rig.suites.cases import read_cases
from rig.suites.diff.diffing import diff_runs
from rig.suites.shipments import ShippedFiles, pack_cases
from rig.suites.shrinking import find_failure, shrink_script
from rig.testing.load import LoadRequest, PreparedLoad
from rig.testing.run import RunOptions
from tests.support.builds import PROGRAMS

FRAMES = PROGRAMS / "frames.asm"
SPACE = [("SPACE", 50, 75)]
EMULATOR = BenchChoice("emulator")


@pytest.fixture
def bench():
    with open_bench("emulator") as bench:
        yield bench


def presses_file(folder, lines="SPACE 50 75"):
    (path := folder / "keys.presses").write_text(f"format: 1\n{lines}\n")
    return path


def test_presses_come_from_a_list_or_a_file_and_go_on_while_the_test_watches(bench, tmp_path):
    for presses in (SPACE, iter(SPACE), presses_file(tmp_path), str(presses_file(tmp_path))):
        bench.load(FRAMES, presses=presses)
        bench.wait_for_frame(60)
        assert "!" not in bench.look()
        bench.wait_for("50 25 !")


def test_a_frame_has_just_begun_when_the_wait_returns(bench):
    bench.load(FRAMES, presses=SPACE)
    for frame, reached in ((0, 0), (1, 1), (20, 20), (None, 75), (5, 75), (900, 900)):
        bench.wait_for_frame(frame)
        assert bench._session.bench.frames.current == reached


@pytest.mark.parametrize(
    ("presses", "said"),
    [
        (5, "Give a file, or a list"),
        ({"SPACE": (1, 2)}, "Give a file, or a list"),
        (("SPACE", 50, 75), r"A press is \(keys, down_frame, up_frame\)"),
        ([("SPACE", 50)], "A press is"),
        ([("SPACE", 0.5, 2)], "A press is"),
        ([("SPACE", True, 2)], "A press is"),
        ([("SPACE", 75, 75)], "cannot be down from frame 75 to frame 75"),
        ([("", 1, 2)], "Name the keys"),
        ([("JOY_UP", 1, 2)], "no joystick for JOY_UP"),
        ("lost.presses", "There is no file lost.presses"),
    ],
)
def test_bad_presses_are_refused(bench, presses, said):
    with pytest.raises(UsageError, match=said):
        bench.load(FRAMES, presses=presses)


def test_frames_need_a_program_and_an_end_needs_presses(bench):
    with pytest.raises(UsageError, match="Load"):
        bench.wait_for_frame(1)
    bench.load(FRAMES)
    with pytest.raises(UsageError, match="Say which frame"):
        bench.wait_for_frame()


def test_a_real_tape_takes_no_presses(bench, tmp_path):
    (listing := tmp_path / "a.bas").write_text("10 PAUSE 0\n")
    with pytest.raises(UsageError, match="cannot take presses"):
        bench.load(listing, real_tape=True, presses=SPACE)


def test_other_keys_are_added_to_the_presses(bench):
    bench.load(FRAMES, presses=[("P", 0, 500)])
    bench.press("SPACE", hold_ms=200)
    bench.wait_for(" 10 !")


def test_a_key_that_the_presses_need_is_waited_for_if_that_is_soon_and_else_refused(bench):
    bench.load(FRAMES, presses=SPACE)
    for keys in (lambda: bench.press("P SPACE"), lambda: bench.hold("SPACE", 1)):
        with pytest.raises(UsageError, match="need SPACE until frame 75, and this is frame 0"):
            keys()
    bench.wait_for_frame(40)
    bench.press("SPACE")
    bench.wait_for("50 25 !")


def miss_a_frame(_):
    raise BenchFault("A frame was missed.")


@pytest.mark.parametrize(
    "then",
    [
        lambda bench: bench.wait_for("50 25 !"),
        lambda bench: bench.wait_for("NEVER", timeout_s=0),
        lambda bench: bench.load(FRAMES),
    ],
    ids=["pass", "failure", "next load"],
)
def test_a_missed_frame_is_the_benchs_fault(monkeypatch, then):
    monkeypatch.setattr(Timeline, "check", miss_a_frame)
    with (  # noqa: PT012
        pytest.raises(BenchFault, match="A frame was missed"),
        open_bench("emulator", blame=False) as bench,
    ):
        bench.load(FRAMES, presses=SPACE)
        then(bench)


def test_a_missed_frame_is_nothing_to_a_test_that_counts_none(monkeypatch, bench):
    monkeypatch.setattr(Timeline, "check", miss_a_frame)
    bench.load(FRAMES)
    bench.press("SPACE")
    bench.wait_for("!")
    bench._session.assign_blame()


def test_a_check_that_comes_late_to_its_frame_does_not_blame_the_program(bench):
    bench.load(FRAMES)
    bench.wait(1)
    bench.wait_for_frame(20)
    with pytest.raises(BenchFault, match="took until frame 50, so what frame 20 showed"):
        bench.wait_for("NEVER", timeout_s=0)
    bench.wait_for_frame(10)
    with pytest.raises(WaitTimeout):
        bench.wait_for("NEVER", timeout_s=0)


def test_a_bench_with_no_frames_is_told_what_to_add(tmp_path):
    (config := tmp_path / "config.yaml").write_text(
        "format: 1\nbenches: {bare: {virtual: {like: virtual}, keyboard: {frame_wire: false}}}"
    )
    with pytest.raises(MissingAbility, match="fit the frame wire"):
        PreparedLoad(
            LoadRequest(FRAMES, presses=presses_file(tmp_path)), BenchChoice("bare", config)
        )


def test_rig_load_waits_for_the_presses_keeps_them_and_says_how_to_repeat(tmp_path):
    request = LoadRequest(FRAMES, presses=(path := presses_file(tmp_path, "SPACE 200 275")))
    result, seen = PreparedLoad(request, EMULATOR).run(tmp_path / "run", print)
    assert "200 75 !" in seen.screen
    assert f"--presses {path}" in result.command
    assert (tmp_path / "run/loaded.presses").read_text().split()[-3:] == ["SPACE", "200", "275"]


def case_in(folder, body):
    shutil.copy(FRAMES, folder)
    (suite := folder / "suite.yaml").write_text(f"format: 2\ncases:\n  - {body}\n")
    [case] = read_cases(suite, benches=[Config().bench("emulator")[1]])
    return case


def run_case(case, out):
    with acquire_bench(EMULATOR) as bench:
        return case.entry.run(case.job, bench, out, RunOptions(EMULATOR))


@pytest.mark.parametrize(
    "body",
    [
        "{program: frames.asm, presses: keys.presses, steps: [wait_for: 50 25 !]}",
        "{program: frames.asm, presses: [[SPACE, 50, 75]], steps: [wait_for: 50 25 !]}",
        "{program: frames.asm, steps: [load: {presses: keys.presses}, wait_for: 50 25 !]}",
    ],
)
def test_a_scripts_presses_reach_a_worker(tmp_path, body):
    presses_file(folder := Path(shutil.copytree(tmp_path, tmp_path / "suite")))
    shipment = json.loads(json.dumps((packed := pack_cases([case_in(folder, body)]))["cases"]))
    shutil.rmtree(folder)
    worker = ShippedFiles(packed | {"cases": shipment}, tmp_path / "worker", ZX128)
    assert run_case(worker.case(0), tmp_path / "run").verdict == "pass"


def test_settling_makes_no_step_late_for_its_frame(tmp_path):
    steps = "load, wait_for_frame: 10, look, wait_for_frame: 20, look, wait_for_frame: 300, look"
    case = case_in(tmp_path, f"{{program: frames.asm, steps: [{steps}]}}")
    assert run_case(case, tmp_path / "run").verdict == "pass"
    events = [json.loads(line) for line in (tmp_path / "run/events.jsonl").read_text().splitlines()]
    assert sum(each["text"].startswith("Waited for frame") for each in events) == 3
    assert [each["step"]["number"] for each in events if "settled" in each] == [5, 7]


@pytest.mark.slow
def test_changed_presses_are_no_flake_and_shrinking_uses_the_runs_own(tmp_path):
    steps = "[wait_for_frame: 20, wait_for_frame, wait_for: {text: 50 25, timeout_s: 1}]"
    for name, lines in (("good", "SPACE 50 75"), ("bad", "SPACE 50 76")):
        presses_file(tmp_path, lines)
        case = case_in(tmp_path, f"{{program: frames.asm, presses: keys.presses, steps: {steps}}}")
        run_case(case, tmp_path / name)
    found = diff_runs(tmp_path / "good", tmp_path / "bad", tmp_path / "diff").differences
    assert found[0].kind == "newly-failing"
    presses_file(tmp_path)
    shrunk = shrink_script(find_failure(tmp_path / "bad", BenchChoice()), 9, lambda *_: None)
    assert (shrunk.verdict, shrunk.kept) == ("fail", (2, 3))


def test_nothing_is_said_of_a_key_if_the_screen_before_it_was_not_seen(tmp_path):
    (listing := tmp_path / "answer.bas").write_text('10 PAUSE 0: PRINT "YES": PAUSE 0')
    with open_bench("emulator") as bench:
        bench.load(listing, presses=[("Y", 20, 25)])
        bench.wait_for_frame(50)
        with pytest.raises(WaitTimeout, match=r"'NO'\.\n"):
            bench.wait_for("NO", timeout_s=0.1)


def test_a_test_for_the_other_model_has_no_verdict():
    with open_bench("emulator-48k") as bench:
        bench.require_model("48k")
        with pytest.raises(BenchFault, match="timed for a 128K Spectrum"):
            bench.require_model("128k")
