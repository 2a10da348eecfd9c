"""The manual is short, its links lead somewhere, it names every option, and its examples work."""

import re
import shutil

import pytest
import typer

import rig
from rig.cli.app import app
from tests.support import starfall
from tests.support.docs import ROOT, examples, run_example

README = ROOT / "README.md"
DOCS = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [README, ROOT / "CHANGELOG.md", *DOCS]
WORD_LIMIT = 27_000
COMMANDS = typer.main.get_command(app).commands


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def found_in_pages(pattern):
    """Each match in the manual, with its page. A pattern that finds nothing has gone stale."""
    found = [
        (page, *match)
        for page in PAGES
        for match in re.findall(pattern, page.read_text(), re.MULTILINE)
    ]
    assert found
    return found


def test_the_manual_keeps_within_its_word_limit():
    assert sum(len(page.read_text().split()) for page in PAGES) < WORD_LIMIT


def test_links_lead_somewhere():
    for page, name, anchor in found_in_pages(r"\]\((?!http)([^)#]*)#?([^)]*)\)"):
        target = page.parent / name if name else page
        assert target.exists(), (page, name)
        assert not anchor or anchor in anchors(target), (page, name, anchor)


def test_commands_have_the_options_that_are_shown():
    for page, name, rest in found_in_pages(r"(?:^|`)rig ([a-z]+)([^`#\n]*)"):
        known = {option for parameter in COMMANDS[name].params for option in parameter.opts}
        assert set(re.findall(r"(?<= )--?[A-Za-z][\w-]*", rest)) <= known, page


@pytest.mark.parametrize("name", COMMANDS)
def test_the_index_of_commands_has_every_option(name):
    table, common = (ROOT / "docs/reference/commands.md").read_text().split("Most commands")
    [row] = [line for line in table.splitlines() if f"`rig {name}`" in line]
    own, shared = (set(re.findall(r"`(-[\w-]+)`", text)) for text in (row, common))
    options = [set(each.opts) for each in COMMANDS[name].params if each.opts[0].startswith("-")]
    assert [spellings for spellings in options if not spellings & (own | shared)] == []
    assert own <= set().union(*options)


def test_the_manual_has_every_public_name():
    words = {word for page in DOCS for word in re.findall(r"\w+", page.read_text())}
    assert set(rig.__all__) - words == set()


def test_the_readme_lists_every_page():
    readme = README.read_text()
    assert [page for page in DOCS if f"({page.relative_to(ROOT)})" not in readme] == []


def test_the_pages_that_the_code_names_exist():
    files = [ROOT / "config.yaml"]
    for folder in ("rig", "asm", "firmware", "tests", "benchmarks", "docs/examples", ".github"):
        files += [path for path in (ROOT / folder).rglob("*.*") if path.suffix != ".pyc"]
    texts = (path.read_text(errors="ignore") for path in files if path.is_file())
    named = {name for text in texts for name in re.findall(r"docs/[\w/-]+\.md", text)}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_the_readmes_test_passes(tmp_path):
    [test] = examples("../README.md", "python")
    shutil.copytree(starfall.FOLDER, tmp_path, dirs_exist_ok=True)
    (tmp_path / "test_game.py").write_text(test)
    assert "1 passed" in run_example("pytest test_game.py --rig-bench emulator", tmp_path)


@pytest.mark.slow
def test_the_guide_to_exploring_finds_its_hang_and_passes_the_mended_game(tmp_path):
    shutil.copytree(starfall.FOLDER, tmp_path, dirs_exist_ok=True)
    explore, regress = examples("explore.md", "sh")
    assert "HANG" in run_example(f"{explore.rstrip()} || test $? = 1", tmp_path)
    assert "1 passed" in run_example(regress, tmp_path)
