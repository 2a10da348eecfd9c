"""A run has its folder to itself, and the user's files there stay as they are."""

import json
import shutil
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import pytest

from rig.bench.choice import BenchChoice
from rig.errors import UsageError
from rig.evidence.claiming import claim_folder
from rig.evidence.index import Index
from rig.evidence.log import EvidenceLog, describe_run
from rig.evidence.result import RunResult
from rig.evidence.suite_result import CaseResult
from rig.evidence.terminal import plain_console, print_case
from rig.programs.program import Program
from rig.suites.shipments import pack_folder, unpack_folder
from tests.support.builds import inkwar

STORED = Path(__file__).parents[1] / "stored" / "format-1"
STORED_2 = STORED.with_name("format-2")


def begun(folder):
    log = EvidenceLog(RunResult(bench="b", command="c"), describe_run("load", {}, BenchChoice()))
    log.keep_in(folder, "name")
    log.keep_program(Program.of("inkwar", inkwar().snapshot))
    log.note("keys", "SPACE")
    return log


def run_suite(folder, name="intro"):
    with closing(Index(folder, "suite", "regress")) as index:
        index.publish([CaseResult.of(name, begun(folder / "001-intro").finish())], last=True)


def files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def write(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("mine")


def test_a_second_run_is_refused_until_the_first_has_ended(tmp_path):
    first = begun(tmp_path)
    with pytest.raises(UsageError, match="Another run is writing to"):
        begun(tmp_path)
    assert first.finish().verdict == "pass"
    assert begun(tmp_path).finish().verdict == "pass"


@pytest.mark.parametrize("name", ["index.html", "result.json", "junit.xml", "summary.md"])
def test_a_users_file_with_a_name_that_is_needed_stops_the_run(tmp_path, name):
    write(tmp_path, name, "001-intro/page.html")
    with pytest.raises(UsageError, match=f"{name} is in the way"):
        run_suite(tmp_path)
    assert files(tmp_path) == {name, "001-intro/page.html"}


def test_only_the_rigs_own_files_are_moved_aside_however_deep_the_users_lie(tmp_path):
    run_suite(tmp_path)
    ours = files(tmp_path)
    mine = {"002-notes/a.txt", "001-intro/notes.txt", "loaded.txt", "001-intro/screens/mine.png"}
    write(tmp_path, *mine)
    run_suite(tmp_path)
    assert files(tmp_path) == ours | mine | {f"earlier/{name}" for name in ours}


def test_a_users_file_where_evidence_would_go_is_not_replaced(tmp_path):
    write(tmp_path, "loaded.sna")
    result = begun(tmp_path).finish()
    assert ((tmp_path / "loaded.sna").read_text(), result.verdict) == ("mine", "pass")
    assert "loaded.sna is in the way" in result.notes[0]


def test_a_run_of_the_first_release_is_known_for_the_rigs_own(tmp_path):
    folder = Path(shutil.copytree(STORED / "inkwar-run", tmp_path / "run"))
    before = files(folder)
    claim_folder(folder, "name", ["result.json", "run.json"]).release()
    assert files(folder) == {f"earlier/{name}" for name in before}


@pytest.mark.parametrize(
    ("name", "shown"),
    [("Bug::12", "Bug::12"), ("open [bracket", "open [bracket"), ("a\x1b[31mb", r"a\x1b[31mb")],
)
def test_names_are_whole_in_junit_and_harmless_on_the_terminal(tmp_path, capsys, name, shown):
    run_suite(tmp_path, name)
    assert ElementTree.parse(tmp_path / "junit.xml").find(".//testcase").get("name") == shown
    print_case(plain_console(), CaseResult(name=name, verdict="pass"))
    assert shown in capsys.readouterr().out


@pytest.mark.parametrize("name", sorted(path.name for path in STORED_2.glob("*/")))
def test_a_folder_from_before_manifests_is_moved_aside_whole(tmp_path, name):
    folder = Path(shutil.copytree(STORED_2 / name, tmp_path / "run"))
    before = files(folder) if (folder / "result.json").exists() else set()
    write(folder, "notes.txt", "screens/mine.png")
    mine = files(folder) - before
    claim_folder(folder, "name", ["result.json"]).release()
    assert files(folder) == mine | {f"earlier/{name}" for name in before}


def test_a_users_file_with_a_name_that_runs_use_stays_unless_it_is_listed(tmp_path):
    begun(tmp_path).finish()
    mine = {"screens/001.png", "last-frame.png", "summary.md"}
    write(tmp_path, *mine)
    claim_folder(tmp_path, "name", []).release()
    assert {name for name in files(tmp_path) if not name.startswith("earlier/")} == mine


def test_a_suite_that_was_killed_is_moved_aside_with_its_cases_and_their_first_tries(tmp_path):
    with closing(Index(tmp_path / "live", "suite", "regress")) as index:
        index.begin([])
        begun(index.folder / "001-intro").finish()
        unfinished = begun(index.folder / "001-intro")
        folder = Path(shutil.copytree(index.folder, tmp_path / "killed"))
        unfinished.finish()
    with (folder / "manifest.jsonl").open("a") as manifest:
        manifest.write('{"file": "half a li')
    before = {name for name in files(folder) if not name.endswith(".rig-reserve")}
    assert "001-intro/earlier/report.html" in before
    claim_folder(folder, "name", []).release()
    assert files(folder / "earlier") == before


def test_a_folder_from_a_worker_is_moved_aside_with_its_suite(tmp_path):
    begun(tmp_path / "worker").finish()
    with closing(Index(tmp_path / "suite", "suite", "regress")) as index:
        index.begin([])
        assert unpack_folder(pack_folder(tmp_path / "worker"), index.folder / "001-intro") is None
    assert files(index.folder / "001-intro") == files(tmp_path / "worker")
    before = files(index.folder)
    claim_folder(index.folder, "name", []).release()
    assert files(index.folder) == {f"earlier/{name}" for name in before}


def test_a_separate_run_inside_an_old_folder_stays(tmp_path):
    begun(tmp_path).finish()
    begun(tmp_path / "other").finish()
    begun(tmp_path).finish()
    assert (tmp_path / "other" / "report.html").exists()


def test_a_junit_file_that_was_named_inside_the_folder_is_the_rigs_own(tmp_path):
    with closing(Index(tmp_path, "suite", "regress", tmp_path / "junit.xml")) as index:
        index.begin([])
    run_suite(tmp_path)
    assert (tmp_path / "earlier" / "junit.xml").exists()


def test_a_manifest_cannot_lead_outside_its_folder(tmp_path):
    folder, outside = tmp_path / "run", tmp_path / "outside"
    begun(folder).finish()
    begun(outside).finish()
    before = files(outside)
    (folder / "link").symlink_to(outside)
    places = ["../outside", str(outside), "link", "link/../outside", ".", "", "\0"]
    with (folder / "manifest.jsonl").open("a") as manifest:
        for place in places:
            for entry in ({"run": place}, {"file": place}, {"file": f"{place}/run.json"}):
                print(json.dumps(entry), file=manifest)
    begun(folder).finish()
    assert (files(outside), (folder / "link").is_symlink()) == (before, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [("mine", "is in the way"), ('{"format": 2, "written_by": "spectrum-rig"}', "Upgrade")],
)
def test_a_manifest_that_is_the_users_or_a_later_releases_stops_the_run(tmp_path, text, message):
    (tmp_path / "manifest.jsonl").write_text(text)
    with pytest.raises(UsageError, match=message):
        begun(tmp_path)
    assert (tmp_path / "manifest.jsonl").read_text() == text
