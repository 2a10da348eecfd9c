"""The plugin, in a pytest of its own."""

import json
import os
import re
import shutil
import subprocess
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path
from xml.etree import ElementTree

import pytest

from rig.evidence.film.film import Film
from rig.screen.font import compose
from rig.vision.golden.files import Golden, read_golden
from tests.support.builds import PROGRAMS, inkwar, save
from tests.support.command import rig as command
from tests.support.docs import examples
from tests.support.published import published
from tests.support.showing import showing

pytestmark = pytest.mark.usefixtures("calibrated")


def run_pytest(tmp_path, source, *options):
    save(inkwar(), tmp_path / "inkwar.sna")
    (tmp_path / "test_mine.py").write_text(source)
    command = [sys.executable, "-m", "pytest", "--junit-xml=junit.xml", *options]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    cases = ElementTree.parse(tmp_path / "junit.xml").iter("testcase")
    return run, {case.get("name"): [e.tag for e in case if e.tag != "properties"] for case in cases}


@pytest.mark.slow
def test_the_manuals_tests_pass(tmp_path):
    run, outcomes = run_pytest(tmp_path, examples("reference/python.md", "python")[0])
    assert list(outcomes.values()) == [[]] * 2, run.stdout


def test_pytest_spends_no_time_on_rewriting_the_rigs_asserts():
    assert isinstance(sys.modules[Film.__module__].__loader__, SourceFileLoader)


@pytest.mark.slow
def test_the_manuals_script_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(examples("reference/python.md", "python")[1])
    assert "© 1982" in capsys.readouterr().out


GOLDENS = """
import pytest

@pytest.mark.parametrize("name", ["same.scr", "stale.scr", "missing.png"])
def test_title(bench, name):
    bench.load("title.sna")
    bench.expect_screen(name, timeout_s=0.5)
"""


@pytest.mark.slow
def test_update_writes_only_the_golden_screens_that_differ_and_lists_them(tmp_path):
    title = compose(["Title"], 0x38)
    showing(tmp_path / "title.sna", title)
    (tmp_path / "same.scr").write_bytes(title)
    (tmp_path / "stale.scr").write_bytes(compose(["Tithe"], 0x38))
    os.utime(tmp_path / "same.scr", (0, 0))
    options = ("--rig-bench=emulator", "--rig-out=out")

    run, outcomes = run_pytest(tmp_path, GOLDENS, *options)
    assert list(outcomes.values()) == [[], ["failure"], ["failure"]], run.stdout
    assert "no golden screen missing.png. Run the test with --rig-update" in run.stdout
    page = next(tmp_path.glob("out/*stale*/report.html")).read_text()
    for caption in ("Captured", "Expected", "Seen", "Difference"):
        assert f"<figcaption>{caption}<" in page

    run, outcomes = run_pytest(tmp_path, GOLDENS, *options, "--rig-update")
    listed = [line for line in run.stdout.splitlines() if line.startswith("Updated")]
    assert (run.returncode, listed) == (0, ["Updated stale.scr", "Updated missing.png"])
    assert (tmp_path / "same.scr").stat().st_mtime == 0
    for name in ("stale.scr", "missing.png"):
        assert (read_golden(tmp_path / name).colours == Golden.of_display(title).colours).all()


FAULTS = """
import pytest, rig

def unplug(bench):
    def look(*_):
        raise rig.BenchFault("The video has stopped.")
    bench._session.bench.video.look = look

def test_timeout(bench):
    bench.load("inkwar.sna")
    bench.wait_for("NEVER", timeout_s=1)

def test_finding(bench):
    bench.play(snapshot="course.sna", moves="g1", player="stop")

def test_bench_fault(bench):
    bench.load("inkwar.sna")
    unplug(bench)
    bench.look()

@pytest.mark.xfail
def test_bench_fault_where_a_failure_is_expected(bench):
    unplug(bench)
    bench.play()

def test_the_next_gets_a_fresh_bench(bench):
    bench.load("inkwar.sna")
    assert "INK WAR" in bench.wait_for("4 - AI HARD")

def test_beyond_the_bench(bench):
    object.__setattr__(bench._session.bench, "sound_input", None)
    bench.listen(0.1)
"""


@pytest.mark.slow
def test_the_programs_faults_are_failures_and_the_benchs_are_errors(tmp_path):
    save(published(13), tmp_path / "course.sna")
    run, outcomes = run_pytest(tmp_path, FAULTS, "--rig-out=evidence")
    assert list(outcomes.values()) == [*[["failure"]] * 2, *[["error"]] * 2, [], ["error"]]
    assert "2 failed, 1 passed, 3 errors" in run.stdout
    assert "Waited 1 s for 'NEVER'" in run.stdout
    assert "4 - AI HARD" in run.stdout
    assert "wrong-move, ply 2" in run.stdout
    [frame] = tmp_path.glob("evidence/*timeout/last-frame.png")
    assert str(frame) in run.stdout


WHERE = """
import os, pytest

@pytest.mark.parametrize("number", range(4))
def test_where(bench, number):
    open(f"{os.getpid()} {bench.name}.seen", "w").close()
"""


@pytest.mark.slow
def test_each_bench_gets_one_worker(tmp_path):
    (tmp_path / "lab.yaml").write_text(
        "benches: {one: {emulator: {like: emulator}}, two: {emulator: {like: emulator}}}"
    )
    run_pytest(tmp_path, WHERE, "--rig-config=lab.yaml", "--rig-bench=one", "--rig-bench=two")
    seen = [path.stem.split() for path in tmp_path.glob("*.seen")]
    assert sorted(name for _, name in seen) == ["one", "two"]
    assert seen[0][0] != seen[1][0]


def test_neither_the_plugin_nor_the_command_line_imports_anything_heavy():
    code = "import sys, rig.pytest_plugin, rig.cli.app; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "rig.cli.app" in modules.split()
    assert not {"cv2", "numpy", "pydantic", "skoolkit", "rich"} & set(modules.split())


ASSERTS = """
import pytest, rig

def test_passes(bench):
    bench.load("key-border.asm")
    bench.press("2")
    assert bench.look().border == rig.Colour.RED

def test_fails(bench):
    bench.load("key-border.asm")
    bench.press("2")
    bench.wait(0.25)
    assert not "<b>right</b>"

def test_skips(bench):
    pytest.skip("no joystick")

def test_needs_no_bench():
    assert True
"""


@pytest.mark.slow
@pytest.mark.parametrize("workers", [[], ["-n2"]])
def test_each_test_has_its_evidence_which_junit_and_an_index_name(tmp_path, workers):
    shutil.copy(PROGRAMS / "key-border.asm", tmp_path)
    run, _ = run_pytest(tmp_path, ASSERTS, "--rig-bench=virtual-next", "--rig-no-blame", *workers)
    [index] = tmp_path.glob("captures/runs/*/index.html")
    assert f"Evidence: {index}" in run.stdout
    assert "3 tests in" in index.read_text()
    reports = ElementTree.parse(tmp_path / "junit.xml").iterfind(".//property[@name='report']")
    folders = {Path(report.get("value")).parent for report in reports}
    verdicts = {f.name: json.loads((f / "result.json").read_text())["verdict"] for f in folders}
    assert verdicts == {"test-passes": "pass", "test-fails": "fail", "test-skips": "error"}
    assert all(f'href="{name}/report.html"' in index.read_text() for name in verdicts)

    failed = index.with_name("test-fails")
    events = map(json.loads, (failed / "events.jsonl").read_text().splitlines())
    assert [event["kind"] for event in events] == ["load", "keys", "wait", "failure"]
    page = (failed / "report.html").read_text()
    assert "&lt;b&gt;right" in page
    assert [part.count("data:image/jpeg") for part in page.rsplit("</header>", 1)] == [1, 1]
    seen = command("look", "last-frame.png", "--calibration", "calibration.json", cwd=failed)
    assert "border red" in seen.stdout


@pytest.mark.slow
def test_a_folder_that_is_the_users_costs_neither_their_files_nor_the_tests(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "index.html").write_text("mine")
    run, _ = run_pytest(tmp_path, "def test_it(bench): assert bench.name", "--rig-out=site")
    assert (run.returncode, (tmp_path / "site" / "index.html").read_text()) == (0, "mine")
    assert (tmp_path / "site" / "pytest" / "test-it" / "report.html").exists()


UNTOUCHED = """
import os, signal, cv2, numpy

def state():
    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    return dict(os.environ), handlers, cv2.getNumThreads(), cv2.utils.logging.getLogLevel()

cv2.setNumThreads(3)
before = state()
import rig
[getattr(rig, name) for name in rig.__all__]
with rig.open_bench("virtual-next") as bench:
    bench.play(moves="a1", player="stop")
try:
    rig.open_bench("lab").__enter__()
except rig.BenchFault as fault:
    assert "video.device" in str(fault)
assert state() == before
"""


@pytest.mark.slow
def test_the_api_leaves_the_users_process_alone(tmp_path):
    (tmp_path / "config.yaml").write_text(
        "benches: {lab: {machine: 48k, loader: {link: keys}, keyboard: {port: 'loop://'}, "
        "video: {device: no-video}}}"
    )
    bare = {name: value for name, value in os.environ.items() if not name.startswith("OPEN")}
    done = subprocess.run(
        [sys.executable, "-c", UNTOUCHED], cwd=tmp_path, env=bare, capture_output=True, timeout=300
    )
    assert done.returncode == 0, done.stderr.decode()


FIXTURES = """
import pytest

@pytest.fixture
def started(bench):
    bench.load("inkwar.sna")
    bench.wait_for("NO SUCH TITLE", timeout_s=0.1)

@pytest.fixture
def checked_after(bench):
    bench.load("inkwar.sna")
    yield
    assert "LOAD" in bench.wait_for("4 - AI HARD")

@pytest.fixture
def broken(bench):
    raise KeyError("a slip in the fixture")

def test_setup(started): pass
def test_teardown(checked_after): pass
def test_slip(broken): pass
"""


@pytest.mark.slow
def test_a_programs_failure_in_a_fixture_is_a_failure(tmp_path):
    run, outcomes = run_pytest(tmp_path, FIXTURES, "--rig-bench=virtual-next", "--rig-out=out")
    assert list(outcomes.values()) == [["failure"], ["failure"], ["error"]], run.stdout
    assert re.search(r"assert 'LOAD' in the screen, which read:\nE +\d+ \| +INK WAR", run.stdout)
    assert run.stdout.count("The bench then passed a strict check") >= 2
    cases = json.loads((tmp_path / "out/result.json").read_text())["cases"]
    assert [case["verdict"] for case in cases] == ["fail", "fail", "error"]


SUBTESTS = """
import rig

def test_lost(subtests):
    for lost in (True, False):
        with subtests.test(lost=lost):
            if lost:
                raise rig.BenchFault("The video is frozen.")

def test_wrong(subtests):
    with subtests.test():
        assert False
"""


@pytest.mark.skipif(not hasattr(pytest, "Subtests"), reason="This pytest has no subtests")
def test_a_bench_fault_in_a_subtest_is_no_failure_of_its_test(tmp_path):
    run, outcomes = run_pytest(tmp_path, SUBTESTS)
    kinds = {name: set(tags) for name, tags in outcomes.items()}
    assert kinds == {"test_lost": {"error"}, "test_wrong": {"failure"}}
    assert "FAILED test_mine.py::test_lost" not in run.stdout


BLAMED_SUBTESTS = """
import rig

def test_wrong(bench, subtests):
    bench.load("inkwar.sna")
    with subtests.test():
        assert "LOAD" in bench.wait_for("INK WAR")
    assert "INK WAR" in bench.look()

def test_ailing(bench, subtests):
    def check(_keys):
        raise rig.BenchFault("The video is late.")

    bench.load("inkwar.sna")
    bench._session.bench.video.check = check
    with subtests.test():
        assert "LOAD" in bench.wait_for("INK WAR")
"""


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(pytest, "Subtests"), reason="This pytest has no subtests")
def test_a_failure_in_a_subtest_waits_for_the_check_of_the_bench(tmp_path):
    run, outcomes = run_pytest(tmp_path, BLAMED_SUBTESTS, "--rig-bench=virtual-next")
    kinds = {name: set(tags) for name, tags in outcomes.items()}
    assert kinds == {"test_wrong": {"failure"}, "test_ailing": {"error"}}, run.stdout
    assert "No program is running" not in run.stdout


INTERRUPTED = """
import pytest

@pytest.fixture
def holding(bench):
    bench.load("title.sna")
    with bench.hold("P"):
        yield

def test_it(holding):
    raise KeyboardInterrupt
"""


@pytest.mark.slow
def test_ctrl_c_leaves_the_bench_open_for_fixtures_and_writes_the_run_up(tmp_path):
    showing(tmp_path / "title.sna", compose(["Title"], 0x38))
    run, _ = run_pytest(tmp_path, INTERRUPTED, "--rig-bench=virtual", "--rig-out=out")
    assert run.returncode == pytest.ExitCode.INTERRUPTED, run.stderr
    assert json.loads((tmp_path / "out/test-it/result.json").read_text())["cause"] == "interrupted"


FILMED = f"""
import pytest

@pytest.fixture
def game(bench):
    bench.load({str(PROGRAMS / "key-border.asm")!r})
    yield bench
    bench.press("2")

def test_passes(game):
    game.press("1")

def test_fails(game):
    game.press("1")
    assert game.look().border == 5
"""


@pytest.mark.slow
def test_a_film_ends_at_the_failure_and_a_pass_can_keep_one(tmp_path):
    run_pytest(tmp_path, FILMED, "--rig-bench=emulator", "--rig-out=out", "--rig-film")
    passed, failed = (
        Film.of_run(tmp_path / "out" / name) for name in ("test-passes", "test-fails")
    )
    assert [press.key for press in passed.presses] == ["1", "2"]
    assert [press.key for press in failed.presses] == ["1"]
    assert (failed.steps[-1].said[:6], list(failed.steps[-1].stills)) == ("assert", ["Seen"])
