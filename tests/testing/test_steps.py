"""A step is one class, whether a test calls it or a script names it, and on any kind of bench."""

import os
import re
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

import rig
from rig.bench.bench import BenchDescription, Sighting
from rig.bench.health import Health
from rig.drivers.journal import Journal
from rig.errors import MissingAbility
from rig.screen.font import compose
from rig.screen.layers import screen_of
from rig.spectrum.models import ZX48
from rig.suites.scripts import ScriptEntry
from rig.testing.outcome import Answer
from rig.testing.steps import steps_by_name
from rig.testing.steps.watching import WaitFor
from rig.wires.boundary import Frame
from rig.workbench import Workbench
from tests.support.docs import ROOT
from tests.support.showing import showing
from tests.testing.conftest import judged, session_on


class NoWires:
    """A bench with no wires and no abilities, which shows its program's screen and its last key."""

    name, model, abilities, description = "no-wires", ZX48, frozenset(), BenchDescription()
    calibration, noisy, can_freeze_unseen = None, False, False

    def __init__(self):
        self.clock = self.video = self
        self.journal, self.time_s, self.rows = Journal(self), 0.0, []

    def now_s(self):
        return self.time_s

    def sleep(self, seconds):
        self.time_s += seconds

    def load(self, snapshot, progress, tape, presses):
        self.rows = [*[""] * 20, "TITLE"]
        return rig.LoadReport(0, 0, ())

    def press(self, strokes, on_edge):
        self.rows = [*self.rows[:21], "", f"KEY {strokes[-1].chord[0]}"]
        return self.time_s

    def look(self, after_s=None):
        self.sleep(0.02)
        screen = screen_of(compose(self.rows, 0x38), rig.Colour.WHITE)
        return Sighting(Frame(np.zeros((8, 8, 3), np.uint8), self.time_s), screen, self.time_s)

    def require_program(self, to_look=False):
        assert self.rows

    def check(self, use):
        return Health({}, 0)


@pytest.fixture
def session():
    return session_on(NoWires())


@pytest.fixture
def bench(session, tmp_path):
    bench = Workbench(session)
    bench.load(showing(tmp_path / "any.sna", bytes(6912)))
    return bench


def test_a_bench_needs_no_wires(bench, session):
    assert "TITLE" in bench.press("Q", until="KEY Q")
    with pytest.raises(rig.WaitTimeout), judged(session):
        bench.wait_for("KEY P", 0.1)


@pytest.mark.parametrize(
    "call", [lambda bench: bench.listen(1), lambda bench: bench.hold("JOY_FIRE")]
)
def test_a_missing_ability_gives_no_verdict(bench, call):
    with pytest.raises(MissingAbility, match="in its config"):
        call(bench)


@pytest.mark.usefixtures("bench")
def test_an_outcome_is_a_value_whose_message_has_only_the_rows_with_text(session):
    outcome = session.do(WaitFor(text="LOAD", timeout_s=0.1))
    assert (outcome.answer, "TITLE" in outcome.sighting.screen) == (Answer.NOT_MET, True)
    assert outcome.message() == "Waited 0.1 s for 'LOAD'.\nThe screen read:\n20 | TITLE"
    assert repr(outcome.sighting.screen) == "<Screen 'TITLE', border white>"


def is_over(screen):
    return "OVER" in screen


def test_a_timeout_names_its_condition(bench):
    first, second = lambda s: "A" in s.text, lambda s: any(map(lambda r: "Z" in r, s.text))  # noqa: C417
    for condition, name in [
        (first, "`lambda s: 'A' in s.text`"),
        (second, "`lambda s: any(map(lambda r: 'Z' in r, s.text))`"),
        (lambda _: False, "`lambda _: False`"),
        (is_over, "the condition is_over"),
        (partial(is_over), "the condition"),
        (eval("lambda screen: 0"), "the condition"),
    ]:
        with pytest.raises(rig.WaitTimeout, match=re.escape(f"Waited 0 s for {name}.\n")):
            bench.wait_for(condition, 0)


def test_every_call_in_the_manual_is_a_step_and_every_step_a_call():
    table = (ROOT / "docs/reference/python.md").read_text().split("## Calls")[1].split("\n## ")[0]
    calls = set(re.findall(r"`(\w+)\(", "".join(re.findall(r"^\| `.*?` \|", table, re.MULTILINE))))
    assert calls == set(steps_by_name()) == {n for n in vars(Workbench) if n[0] != "_"} - {"name"}


def test_the_calls_that_scripts_once_lacked_are_written_as_they_are_read():
    steps = [
        {"start_basic": {}},
        {"look": {}},
        {"press_timed": [["P", 0, 50]]},
        {"shot": "now.png"},
        {"load": "other.tap"},
        {"play": {"moves": ["a1"], "player": "stop"}},
    ]
    assert ScriptEntry.model_validate({"steps": steps}).written() == {"steps": steps}


USE_OF_A_NEW_STEP = """
import sys
from rig.testing import steps
steps.__path__.append(sys.argv[1])
from rig.suites.scripts import ScriptEntry
from tests.testing.test_steps import NoWires, Workbench, session_on
bench = Workbench(session_on(NoWires()))
bench.load("any.sna")
print(*ScriptEntry.model_validate({"steps": [{"expect_border": "white"}]}).steps)
print(bench.expect_border("white"))
bench.expect_border("red")
"""


@pytest.mark.slow
def test_the_manuals_new_step_is_one_file(tmp_path):
    [source] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.S)
    (tmp_path / "border.py").write_text(source)
    showing(tmp_path / "any.sna", bytes(6912))
    run = subprocess.run(
        [sys.executable, "-c", USE_OF_A_NEW_STEP, tmp_path],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert run.stdout == "expect_border white\nNone\n"
    assert "ProgramFault: The border is white, not red." in run.stderr
