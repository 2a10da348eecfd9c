import json
import shlex
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from rig.bench.choice import BenchChoice
from rig.bench.opening import SharedBench
from rig.boardgames.cases import SHIPPED
from rig.errors import BenchFault, UsageError
from rig.suites import worker_pool
from rig.suites.cases import read_cases
from rig.suites.running import run_suite
from rig.suites.worker import CaseRunner
from tests.support.builds import save
from tests.support.command import rig
from tests.support.docs import examples
from tests.support.published import published
from tests.support.suites import named_requests

pytestmark = pytest.mark.usefixtures("calibrated")
ON_EMULATOR = ("--bench", "emulator")
MIXED = """
cases:
  - {name: "<b>bold</b> & | [x]", snapshot: builds/course.sna, moves: g1, player: stop}
  - {name: ours, profile: mine.yaml, levels: "easy, hard", moves: [a1], player: stop}
"""


@pytest.fixture
def suite(tmp_path):
    (tmp_path / "lab" / "builds").mkdir(parents=True)
    save(published(13), tmp_path / "lab" / "builds" / "course.sna")
    (tmp_path / "lab" / "mine.yaml").write_text("timings: {answer_s: 3}")
    (path := tmp_path / "lab" / "suite.yaml").write_text(MIXED)
    return path


def outcomes(junit):
    cases = ElementTree.parse(junit).iter("testcase")
    return {c.get("name"): [e.tag for e in c if e.tag in ("failure", "error")] for c in cases}


@pytest.mark.slow
def test_the_manuals_suite_passes_whatever_pytest_settings_are_about(tmp_path):
    (tmp_path / "nightly.yaml").write_text(examples("check-inkwar.md", "yaml")[0])
    (tmp_path / "conftest.py").write_text("raise SystemExit(9)")
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = --nonsense")
    options = (*ON_EMULATOR, "--out", "reports", "--junit", "j.xml")
    run = rig("regress", "nightly.yaml", *options, cwd=tmp_path)
    assert (run.returncode, run.stderr) == (0, "")
    assert "6 passed" in run.stdout
    assert list(outcomes(tmp_path / "j.xml").values()) == [[]] * 6
    assert len(list(tmp_path.glob("reports/*/report.html"))) == 6


def check_mixed(run, out):
    result = json.loads(run.stdout)
    assert (run.returncode, result["verdict"]) == (1, "fail")
    assert outcomes(out / "junit.xml") == {
        "<b>bold</b> & | [x]": ["failure"],
        "ours (easy)": [],
        "ours (hard)": [],
    }
    index = (out / "index.html").read_text()
    assert "&lt;b&gt;bold&lt;/b&gt; &amp;" in index
    assert r"\<b\>bold" in (out / "summary.md").read_text()
    for case in result["cases"]:
        link = f"{Path(case['run']['folder']).name}/report.html"
        assert f'href="{link}"' in index
        assert (out / link).exists()
    return {case["bench"] for case in result["cases"]}


@pytest.mark.slow
def test_cases_are_spread_over_two_benches_into_one_report(tmp_path, suite):
    benches = ("--bench", "virtual", *ON_EMULATOR)
    run = rig("regress", suite, *benches, "--out", "out", "--json", cwd=tmp_path)
    assert check_mixed(run, tmp_path / "out") == {"virtual", "emulator"}


@contextmanager
def second_host(folder):
    """xdist's own socket server, on loopback, in a folder with nothing but a config."""
    folder.mkdir()
    (folder / "config.yaml").write_text("benches: {far: {emulator: {like: emulator}}}")
    serve = (
        "import execnet; from execnet.script import socketserver as s\n"
        "s.execmodel = execnet.gateway_base.get_execmodel('thread')\n"
        "listening = s.bind_and_listen('127.0.0.1:0', s.execmodel)\n"
        "print(listening.getsockname()[1], flush=True); s.startserver(listening)"
    )
    command = [sys.executable, "-c", serve]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield int(server.stdout.readline())
        finally:
            server.kill()


@pytest.mark.slow
def test_a_worker_on_another_host_is_sent_its_files_and_sends_back_evidence(tmp_path, suite):
    with second_host(tmp_path / "far") as port:
        bench = f"far@socket=127.0.0.1:{port}"
        run = rig(
            "regress", "lab/suite.yaml", "--bench", bench, "--out", "out", "--json", cwd=tmp_path
        )
    assert check_mixed(run, tmp_path / "out") == {"far"}
    assert [path.name for path in (tmp_path / "far").iterdir()] == ["config.yaml"]


def test_a_host_that_cannot_be_reached_is_a_bench_fault(tmp_path, suite):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        bench = f"far@socket=127.0.0.1:{deaf.getsockname()[1]}"
        run = rig("regress", suite, "--bench", bench, cwd=tmp_path)
    assert run.returncode == 3
    assert "127.0.0.1" in run.stderr
    assert "Traceback" not in run.stderr


def test_a_dead_bench_gives_errors_and_no_failures(tmp_path, suite):
    config = f"""benches:
      lab:
        machine: 48k
        loader: {{link: keys}}
        keyboard: {{port: {tmp_path}/no-port}}
        video: {{device: {tmp_path}/no-video}}"""
    (tmp_path / "config.yaml").write_text(config)
    run = rig("regress", suite, "--out", "out", cwd=tmp_path)
    assert run.returncode == 3
    assert list(outcomes(tmp_path / "out" / "junit.xml").values()) == [["error"]] * 3
    assert run.stdout.count("Tried again after a bench fault") == 3


def case_of(folder, keys):
    (folder / "one.yaml").write_text(f"cases: [{{player: stop, {keys}}}]")
    return read_cases(folder / "one.yaml")[0]


class FailsOnce(SharedBench):
    """Its adapter dies at the given press, until the bench is opened afresh."""

    def __init__(self, presses):
        super().__init__(BenchChoice("virtual"))
        self.presses, self.benches = presses, []

    def bench(self):
        bench = super().bench()
        if not self.benches:
            bench.journal._listeners.append(self._count)
        self.benches.append(bench)
        return bench

    def _count(self, _time_s, channel, text):
        self.presses -= channel == "keys" and text == "SPACE"
        if channel == "keys" and self.presses <= 0:
            raise BenchFault("The adapter has gone.")


@pytest.mark.slow
def test_a_bench_that_faults_is_reset_and_its_case_tried_once_more(tmp_path):
    shared = FailsOnce(presses=2)
    outcome = CaseRunner(shared).run(case_of(tmp_path, "moves: a1 d4"), tmp_path)
    assert (outcome.verdict, outcome.retried_after) == ("pass", "The adapter has gone.")
    assert shared.benches[0] is not shared.benches[1]
    assert json.loads((tmp_path / "earlier" / "result.json").read_text())["cause"] == "bench"


@pytest.mark.slow
def test_a_finding_is_never_retried_away(tmp_path):
    shared = FailsOnce(presses=2)
    save(published(13), tmp_path / "course.sna")
    case = case_of(tmp_path, "snapshot: course.sna, moves: g1 d4")
    outcome = CaseRunner(shared).run(case, tmp_path / "run")
    assert (outcome.verdict, outcome.cause, len(shared.benches)) == ("fail", "bench", 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cases: []", "cases"),
        ("cases: [{level: hard}]", "Did you mean levels"),
        ("cases: [{name: x, levels: [hrad]}]", "case 'x'.*Did you mean hard"),
        ("cases: [{snapshot: gone.sna}]", "gone.sna"),
        ("cases: [{snapshot: a.sna, source: a.asm}]", "not both"),
        ("cases: [{player: human}]", "unattended"),
        ("cases: [{position: 11 1}]", "is not a position"),
        (f"cases: [{{seeds: {list(range(2001))}}}]", "the limit is 2,000"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_in_a_suite_is_found_before_any_case_runs(tmp_path, text, message):
    (path := tmp_path / "suite.yaml").write_text(text)
    with pytest.raises(UsageError, match=f"suite.yaml.*{message}"):
        read_cases(path)


def test_cases_with_one_name_are_told_apart(tmp_path):
    (path := tmp_path / "suite.yaml").write_text(
        "cases: [{name: a}, {name: a}, {name: 'a #2'}, {}]"
    )
    assert list(named_requests(path)) == ["a", "a #2", "a #2 #2", "inkwar"]


@pytest.mark.slow
def test_the_shipped_suites_probes_presets_and_tournament_pass(tmp_path):
    """Its plain games are each played by another test, and `make soak` runs the whole of it."""
    entries = yaml.safe_load(SHIPPED.read_text())["cases"]
    special = [entry for entry in entries if {"probes", "position", "tournament"} & entry.keys()]
    (tmp_path / "part.yaml").write_text(yaml.safe_dump({"format": 2, "cases": special}))
    run = rig("regress", "part.yaml", *ON_EMULATOR, "--json", cwd=tmp_path, timeout_s=800)
    cases = json.loads(run.stdout)["cases"]
    assert [case["name"] for case in cases if case["verdict"] != "pass"] == []
    games = [(case["run"]["game"], game) for case in cases for game in case["run"]["games"]]
    ends = {(name, game["winner"]) for name, game in games if game["finished"]}
    assert ends >= {("inkwar", 0), ("inkwar", 1), ("hexareversi", 1), ("hexareversi", None)}
    [rounds] = (case["run"]["games"] for case in cases if case["run"]["tournament"])
    assert {move for game in rounds for move in game["moves"]} >= {
        "a1",
        "e1",
        "a5",
        "i5",
        "e9",
        "i9",
    }


@pytest.mark.slow
def test_shrinking_finds_one_move_and_adds_it_to_a_suite(tmp_path, suite):
    save(published(13), tmp_path / "course.sna")
    # The published Hard happens to answer the first two rightly.
    script = ("--moves", "d4,e5,b8", "--player", "stop")
    rig("play", "--snapshot", "course.sna", *script, *ON_EMULATOR, "--out", "run", cwd=tmp_path)
    (tmp_path / "course.sna").write_bytes(b"rebuilt since")
    run = rig("shrink", "run", "--add-to", suite, "--json", cwd=tmp_path)
    shrunk = json.loads(run.stdout)
    assert (run.returncode, shrunk["kind"], len(shrunk["moves"])) == (0, "wrong-move", 1)
    assert len(shrunk["original_moves"]) == 3
    assert rig(*shlex.split(shrunk["command"])[1:], cwd=tmp_path).returncode == 1
    assert suite.read_text().startswith(MIXED)
    assert read_cases(suite)[-1].job.moves == tuple(shrunk["moves"])


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ('snapshot: "~old.sna"', "There is no file ~old.sna"),
        ('snapshot: "a\\0b.sna"', "Remove the NUL"),
        ('name: "\\U99999999"', "backslash"),
        (f"profile: {'a' * 300}", "There is no profile"),
        (f"source: {'a' * 300}.asm", "too long"),
    ],
    ids=["tilde", "nul", "escape", "long profile", "long source"],
)
def test_a_name_that_no_file_can_have_is_bad_input(tmp_path, case, cause):
    (tmp_path / "s.yaml").write_text(f"cases:\n- {case}")
    run = rig("regress", "s.yaml", cwd=tmp_path)
    assert (run.returncode, len(run.stderr.splitlines())) == (2, 1)
    assert cause in run.stderr


def test_junit_never_overwrites_another_kind_of_file(tmp_path, suite):
    run = rig("regress", suite, "--junit", suite, cwd=tmp_path)
    assert (run.returncode, suite.read_text()) == (2, MIXED)


def test_a_host_that_says_nothing_is_given_up_on(tmp_path, suite, monkeypatch):
    monkeypatch.setattr(worker_pool, "_SILENCE_S", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        bench = f"far@socket=127.0.0.1:{mute.getsockname()[1]}"
        result = run_suite(suite, [bench], BenchChoice(), tmp_path / "out")
    assert (result.exit_status, "no answer within 0.2 s" in result.error) == (3, True)
