"""What `rig explore` stored must open whole in every later release. Never edit the samples."""

from pathlib import Path

from rig.exploring.result import ExploreResult
from rig.suites.suite import read_suite

FOLDER = Path(__file__).with_name("explore-1")


def test_a_result():
    result = ExploreResult.model_validate_json((FOLDER / "result.json").read_text())
    [finding] = result.findings
    assert (finding.kind, finding.address) == ("hang", 0x80BF)
    assert finding.presses == (("SPACE", 22, 32), ("O", 129, 147))
    assert (result.reach.instructions_run, result.reach.instructions_known) == (173, 179)


def test_a_case():
    [case] = read_suite(FOLDER / "suite.yaml").entries()
    assert [step.name for step in case.steps] == ["load", "wait_for_frame", "expect_response"]
