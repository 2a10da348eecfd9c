"""The manual's links lead somewhere, its commands' options exist, and the README's test passes."""

import re

import typer

from rig.cli.app import app
from tests.support.docs import ROOT, examples, run_example

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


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


def test_links_lead_somewhere():
    for page, name, anchor in found_in_pages(r"\]\((?!http)([^)#]*)#?([^)]*)\)"):
        target = page.parent / name if name else page
        assert target.exists(), page
        assert not anchor or anchor in anchors(target), page


def test_commands_have_the_options_that_are_shown():
    commands = typer.main.get_command(app).commands
    for page, name, rest in found_in_pages(r"(?:^|`)rig ([a-z]+)([^`#\n]*)"):
        known = {option for parameter in commands[name].params for option in parameter.opts}
        assert set(re.findall(r"(?<= )--?[A-Za-z][\w-]*", rest)) <= known, page


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []


def test_the_pages_that_the_code_names_exist():
    files = [ROOT / "config.yaml"]
    for folder in ("rig", "asm", "firmware", "tests", "benchmarks", "docs/examples", ".github"):
        files += [path for path in (ROOT / folder).rglob("*.*") if path.suffix != ".pyc"]
    texts = (path.read_text(errors="ignore") for path in files if path.is_file())
    named = {name for text in texts for name in re.findall(r"docs/[\w/-]+\.md", text)}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_the_readmes_five_line_test_passes(tmp_path):
    [test] = examples("../README.md", "python")
    assert len(test.splitlines()) == 5
    (tmp_path / "test_game.py").write_text(test)
    assert "1 passed" in run_example(examples("../README.md", "sh")[1], tmp_path)
