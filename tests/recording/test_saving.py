"""Saving adds to what is there, and replaces nothing that the recorder did not write."""

import subprocess
import sys

import pytest

from rig.errors import UsageError
from tests.recording.driving import driving

SUITE = "# Mine, café\r\nformat: 2\r\ncases:\r\n- {name: Old, program: menu.bas, steps: [look]}\r\n"


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and "captures" not in path.parts)
    return {path: path.read_bytes() for path in files}


def see_apple(page):
    page.run(20)
    page.run(50, "A")
    page.do("check_screen")


def test_the_rest_of_a_suite_and_of_its_folder_stay_as_they_were(folder):
    (folder / "suite.yaml").write_bytes(SUITE.encode("cp1252"))
    (folder / "it-plays").mkdir()
    (folder / "it-plays/screen-1.png").write_text("mine")
    (folder / "unsaved-1-suite.yaml").write_text("mine too")
    before = contents(folder)
    with driving("menu.bas") as page:
        see_apple(page)
        assert "already" in page.refusal("save", name="Old")
        assert page.save().verdict == "pass"
    after = contents(folder)
    assert after.pop(folder / "suite.yaml").startswith(before.pop(folder / "suite.yaml"))
    assert before.items() <= after.items()
    added = {str(path.relative_to(folder)) for path in after.keys() - before.keys()}
    assert added == {"it-plays-2/keys.presses", "it-plays-2/screen-1.png"}


@pytest.mark.slow
def test_saving_again_replaces_its_own_case_unless_that_has_been_edited(folder):
    suite = folder / "tests/suite.yaml"
    with driving("menu.bas", suite) as page:
        see_apple(page)
        page.save()
        page.delete("screen pixels")
        page.do("check_text", text="APPLE")
        assert page.save().verdict == "pass"
        assert (suite.read_text().count("name:"), "expect_screen" in suite.read_text()) == (
            1,
            False,
        )
        assert [path.name for path in suite.parent.glob("*/*")] == ["keys.presses"]
        suite.write_text(edited := suite.read_text() + "# Checked.\n")
        assert "already" in page.refusal("save", name="It plays")
        assert suite.read_text() == edited


@pytest.mark.slow
def test_a_pytest_test_is_added_to_a_file_and_passes_from_any_folder(folder):
    tests = folder / "tests/test_game.py"
    tests.parent.mkdir()
    tests.write_text(mine := "def test_it_plays():\n    assert True")
    with driving("starfall.asm", tests, pokes=("lives_at_start=3",)) as page:
        page.run(20)
        page.run(70, "SPACE")
        page.do("check_text", text="LIVES 3")
        page.do("check_screen", ignore=[[row, 0, 1, 1] for row in range(2, 20)])
        assert "already" in page.refusal("save", name="It plays")
        assert page.save('"""\nraise 💥 £').verdict == "pass"
    assert tests.read_text().startswith(f"{mine}\n\n\ndef test_raise(")
    command = [sys.executable, "-m", "pytest", "--rig-bench", "emulator", tests]
    ran = subprocess.run(command, cwd=folder / "captures", capture_output=True, text=True)
    assert "2 passed" in ran.stdout, ran.stdout


def test_long_names_that_would_make_the_same_test_are_told_apart(folder):
    program = (folder / "menu.bas").rename(folder / f"{'menu ' * 20}.bas")
    with driving(program, "test_menu.py") as page:
        for _ in range(2):
            page.run(2, "A")
            name = page.latest["name"]["name"]
            assert page.save(name).verdict == "pass"
            page.do("restart")
        page.run(2, "A")
        assert "already" in page.refusal("save", name=name.upper())
    assert (folder / "test_menu.py").read_text().count("def test_plays_menu") == 2


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("notes.txt", "", "End its name in .yaml or .py"),
        ("config.yaml", "format: 1\nbenches: {}\n", "benches"),
        ("test_half.py", "def test_half(:\n", "test_half.py:1"),
        ("menu.bas/suite.yaml", None, "menu.bas"),
    ],
)
def test_an_output_that_could_not_be_added_to_is_refused_at_the_start(folder, name, text, said):
    if text is not None:
        (folder / name).write_text(text)
    before = contents(folder)
    with pytest.raises(UsageError, match=said), driving("menu.bas", name):
        pass
    assert contents(folder) == before
