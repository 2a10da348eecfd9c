from contextlib import closing
from xml.etree import ElementTree

from rig.errors import BenchFault, ProgramFault
from rig.evidence.index import Index
from rig.evidence.suite_result import CaseResult
from tests.evidence.test_claiming import begun

# Each element's children and attributes: those that we use of what Jenkins' junit-10.xsd allows.
ALLOWED = {
    "testsuites": ({"testsuite"}, set()),
    "testsuite": ({"testcase"}, {"name", "tests", "failures", "errors", "skipped", "time"}),
    "testcase": ({"failure", "error", "system-out"}, {"name", "classname", "time"}),
    "failure": (set(), {"message"}),
    "error": (set(), {"message"}),
    "system-out": (set(), set()),
}


def test_junit_keeps_to_jenkins_schema_and_says_where_each_case_ran(tmp_path):
    errors = {"good": None, "bad": ProgramFault("No."), "lost": BenchFault("No video.")}
    with closing(Index(tmp_path, "suite", "regress")) as index:
        runs = {name: begun(tmp_path / name).finish(error) for name, error in errors.items()}
        index.publish([CaseResult.of(name, run) for name, run in runs.items()], last=True)
    junit = ElementTree.parse(tmp_path / "junit.xml")
    assert {element.tag for element in junit.iter()} == set(ALLOWED)
    for element in junit.iter():
        children, attributes = ALLOWED[element.tag]
        assert {child.tag for child in element} <= children
        assert set(element.keys()) <= attributes
    said = junit.findtext(".//testcase[@name='bad']/system-out").splitlines()
    assert {"bench: b", "command: c", f"folder: {tmp_path / 'bad'}"} <= set(said)
