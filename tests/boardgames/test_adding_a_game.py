"""The guide's example, as another package would bring it."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.support.command import rig
from tests.support.docs import installed_example

DOCS = Path(__file__).parents[2] / "docs"
EXAMPLE = DOCS / "examples" / "noughts"


@pytest.fixture
def site(tmp_path):
    return installed_example(EXAMPLE, tmp_path)


def run(site, *arguments):
    done = rig(*arguments, "--json", cwd=site.parent, env=os.environ | {"PYTHONPATH": str(site)})
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


@pytest.mark.slow
def test_the_example_is_played_and_replayed(site):
    options = ("--bench", "emulator", "--games", 10, "--seed", 1)
    result = run(site, "play", "--game", "noughts", *options, "--out", "run")
    assert result["verdict"] == "pass"
    assert {game["winner"] for game in result["games"]} == {0, 1, None}
    assert run(site, "replay", "run")["games"] == result["games"]


@pytest.mark.slow
def test_a_fault_in_the_example_is_found(site, calibrated):
    source = site / "rig_noughts" / "noughts.asm"
    source.write_text(source.read_text().replace("ld a,4", "ld a,8"))
    result = run(site, "play", "--game", "noughts", "--moves", "a1", "--player", "stop")
    [finding] = result["games"][0]["findings"]
    assert (finding["kind"], finding["expected"], finding["seen"]) == ("wrong-move", ["b2"], "c3")


def test_the_guide_quotes_the_example_as_it_is():
    guide = (DOCS / "reference/adding-a-game.md").read_text()
    files = [path.read_text() for path in (*EXAMPLE.rglob("*.py"), EXAMPLE / "pyproject.toml")]
    quotes = re.findall(r"```(?:python|toml)\n(.*?)```", guide, re.DOTALL)
    assert len(quotes) == 2
    assert all(any(quote in text for text in files) for quote in quotes)


def test_the_example_uses_only_the_public_api():
    sources = {path.name: path.read_text() for path in EXAMPLE.rglob("*.py")}
    assert {"game.py", "rules.py", "view.py"} <= sources.keys()
    assert not [name for name, text in sources.items() if re.search(r"(from|import) rig\.", text)]
