from dataclasses import replace

import pytest

from rig.boardgames.cases import GameEntry
from rig.boardgames.request import PlayRequest
from rig.errors import UsageError
from rig.suites import adding
from tests.support.suites import named_requests

REQUEST = PlayRequest(difficulty="easy", moves=("a1", "h8"), player="stop", defines={"FAST": 1})


def add_case(path, name, request):
    return adding.add_case(path, GameEntry.of(name, request, path.parent))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "# Café\ncases:\n  - name: old  # keep\n",
        "# Café\r\nCases:\r\n- name: old  # keep\r\n\r\nformat: 1",
        "# Café\ncases: [{name: old}]  # keep\n",
    ],
)
def test_all_that_the_user_wrote_is_kept_as_it_was_saved(tmp_path, text, encoding):
    (path := tmp_path / "suite.yaml").write_bytes(text.encode(encoding))
    assert add_case(path, "new: <x>", REQUEST)
    assert named_requests(path) == {"old": PlayRequest(), "new: <x>": REQUEST}
    now = path.read_bytes().decode(encoding)
    assert "# Café" in now
    assert "# keep" in now
    assert now.count("\r\n") == (now.count("\n") if "\r" in text else 0)


def test_a_suite_is_made_if_need_be_and_gets_a_case_only_once(tmp_path):
    path = tmp_path / "new" / "suite.yaml"
    assert [add_case(path, "new", REQUEST) for _ in range(2)] == [True, False]
    assert named_requests(path) == {"new": REQUEST}


def test_a_file_that_is_no_suite_is_left_alone(tmp_path):
    (path := tmp_path / "config.yaml").write_text("benches: {}")
    with pytest.raises(UsageError):
        add_case(path, "new", REQUEST)
    assert path.read_text() == "benches: {}"


RING = PlayRequest("hexareversi", opening="ring", moves=("d3",), player="stop")
COURSE = replace(RING, opening="course", moves=("c3",), seed=12)


def test_a_new_suite_is_in_format_2(tmp_path):
    add_case(path := tmp_path / "suite.yaml", "ring", RING)
    add_case(path, "course", COURSE)
    assert path.read_text().startswith("format: 2\n")
    assert named_requests(path) == {"ring": RING, "course": COURSE}


def test_a_suite_that_names_no_format_is_given_one(tmp_path):
    (path := tmp_path / "suite.yaml").write_text("cases: [{name: old}]")
    add_case(path, "new", COURSE)
    assert named_requests(path) == {"old": PlayRequest(), "new": COURSE}


@pytest.mark.parametrize(
    "text",
    [
        "cases: [{game: hexareversi}, {game: inkwar}]",
        "format: 1\ncases:\n  - game: hexareversi  # keep\n    seeds: [1]\n  - {game: hexareversi}",
    ],
)
def test_the_cases_of_format_1_keep_their_opening_when_the_suite_is_raised(tmp_path, text):
    (path := tmp_path / "suite.yaml").write_text(text)
    before = named_requests(path)
    assert before["hexareversi"].opening == "ring"
    add_case(path, "new", COURSE)
    assert "format: 2" in path.read_text()
    assert named_requests(path) == before | {"new": COURSE}
