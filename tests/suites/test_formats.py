"""What each format of a suite may hold, and what it means."""

import pytest

from rig.bench.config import Config
from rig.boardgames.tournament import TournamentRequest
from rig.errors import UsageError
from rig.spectrum.models import ZX48, ZX128
from rig.suites.cases import read_cases
from rig.suites.shipments import ShippedFiles, pack_cases
from rig.suites.suite import parse_suite
from tests.support.tapes import program, tap


def cases_of(tmp_path, text):
    (path := tmp_path / "suite.yaml").write_text(text)
    return read_cases(path)


@pytest.mark.parametrize(
    ("number", "keys", "opening"),
    [
        (1, "", "ring"),
        (1, "moves: d3", "ring"),
        (2, "", None),
        (2, "moves: d3", "ring"),
        (2, "moves: c3, opening: Course", "course"),
    ],
)
def test_which_opening_a_case_has(tmp_path, number, keys, opening):
    [case] = cases_of(tmp_path, f"format: {number}\ncases: [{{game: hexareversi, {keys}}}]")
    assert (case.job.opening and case.job.opening.name) == opening


def test_a_tournament_is_a_case_for_each_seed_and_reaches_a_worker_whole(tmp_path):
    text = "format: 2\ncases: [{tournament: {y: greedy, rounds: 3}, opening: ring, seeds: [4, 5]}]"
    cases = cases_of(tmp_path, text)
    assert [case.name for case in cases] == ["tournament (seed 4)", "tournament (seed 5)"]
    arrived = ShippedFiles(pack_cases(cases), tmp_path, ZX48).case(1).job
    assert arrived.request == TournamentRequest("t77", "greedy", 3, seed=5, opening="ring")
    assert arrived.program.sha256 == cases[1].job.program.sha256


@pytest.mark.parametrize("model", [ZX48, ZX128])
@pytest.mark.parametrize("keys", ["levels: hard", "tournament: {}"])
def test_a_tape_is_loaded_as_the_benchs_model_here_and_at_a_worker(tmp_path, keys, model):
    (tmp_path / "a.tap").write_bytes(tap(program("STOP")))
    (suite := tmp_path / "suite.yaml").write_text(
        f"format: 2\ncases: [{{snapshot: a.tap, {keys}}}]"
    )
    [here] = read_cases(
        suite, benches=[Config().bench("virtual" if model.has_paging else "virtual-48k")[1]]
    )
    there = ShippedFiles(pack_cases(read_cases(suite)), tmp_path, model).case(0)
    assert (here.job.program.snapshot.paging is not None) == model.has_paging
    assert there.job.program.snapshot == here.job.program.snapshot


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("cases: [{game: hexareversi, opening: ring}]", "needs `format: 2`"),
        ("format: 1\ncases: [{tournament: {}}]", "needs `format: 2`"),
        ("format: 2\ncases: [{tournament: {}, moves: d3}]", "A tournament has no moves"),
        ("format: 2\ncases: [{tournament: {}, game: inkwar}]", "Only hexareversi"),
        ("format: 2\ncases: [{tournament: {rounds: 0}}]", "must be from 1 to 9999"),
        ("format: 2\ncases: [{opening: ring}]", "inkwar has only one opening"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, words):
    with pytest.raises(UsageError, match=words):
        cases_of(tmp_path, text)


def only_step(tmp_path, written):
    text = f"format: 2\ncases:\n- name: Café £1 #12\n  steps:\n  - {written}\n"
    [step] = parse_suite(text, tmp_path / "suite.yaml").cases[0].steps
    return step.written()


@pytest.mark.parametrize(
    "step",
    [
        "wait_for: LEVEL #1",
        "wait_for: PC #C000",
        "wait_for: !!! WIN",
        "wait_for: &LIVES 3",
        "type: PRINT #0;1",
        "wait_for_frame: #10",
        "transcript: {until: END, without: NULL}",
        "press: {keys: A, until: !GO }",
        "peek:\n      where: lives\n      equals: #ff",
    ],
)
def test_a_step_that_yaml_would_cut_short_is_refused(tmp_path, step):
    line = 5 + step.count("\n")
    with pytest.raises(UsageError, match=f"suite.yaml:{line}: YAML would drop a part of"):
        only_step(tmp_path, step)


@pytest.mark.parametrize(
    "step",
    [
        "wait_for: READY\n      - look",
        "transcript:\n      until: END\n      without:\n      - FAILED\n        - ERROR",
    ],
)
def test_an_item_that_is_indented_too_far_is_not_joined_to_the_text_above(tmp_path, step):
    with pytest.raises(UsageError, match="YAML would join several lines"):
        only_step(tmp_path, step)


@pytest.mark.parametrize(
    ("step", "value"),
    [
        ("wait_for: 'LEVEL #1' #2", "LEVEL #1"),
        ("wait_for: LEVEL # 1", "LEVEL"),
        ("wait_for: LEVEL #Any level", "LEVEL"),
        ("wait_for: GO!", "GO!"),
        ("wait_for: !!str 100", "100"),
        ("wait_for: GAME\xa0OVER", "GAME OVER"),
        ("wait_for_frame: 2 #3", 2),
        ("press: SPACE #1 player", "SPACE"),
        ("press: {until: &key A, keys: *key}", {"keys": "A", "until": "A"}),
    ],
)
def test_a_step_may_have_comments_tags_and_anchors(tmp_path, step, value):
    assert only_step(tmp_path, step) == value
