"""report.html, in a real browser."""

import re
import shutil
from html import escape
from pathlib import Path

import pytest

from tests.support.browser import dom_of

pytestmark = pytest.mark.needs("chromium")


@pytest.fixture
def shown(failed, tmp_path):
    """The page's elements once its script has run. It is moved away from its folder first."""
    page = Path(shutil.copy(Path(failed.folder, "report.html"), tmp_path))

    return lambda place="": dom_of(page, tmp_path, place)


def board(dom, name):
    return re.search(rf'<svg id="{name}".*?</svg>', dom, re.DOTALL)[0]


@pytest.mark.slow
def test_it_opens_at_the_first_error_and_explains_it(shown):
    dom = shown()
    assert "Ply 2: blue plays a1 (1-1)" in dom
    assert re.findall(r'data-ring="(\w+)"', board(dom, "expected")) == ["a1", "h1"]
    assert 'fill="var(--blue)" data-cell="h1"' in board(dom, "expected")
    assert re.search(r'data-cell="h1"></polygon><text [^>]*>3<', board(dom, "heat"))
    assert dom.count("of the clip") >= 5
    assert {source[:11] for source in re.findall(r'<img[^>]* src="([^"]*)', dom)} == {"data:image/"}


def test_it_steps_to_any_ply_and_names_stay_text(shown, failed):
    dom = shown("#game=1&step=3")
    assert "Ply 3: red plays d4 (2-1)" in dom
    assert escape("<img src=x", quote=False) in dom
    assert "<title>FAIL: inkwar on virtual</title>" in dom
