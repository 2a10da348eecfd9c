"""The `bench` fixture and its options.

pytest loads this for every project in the environment, so the rig is imported only when it is used.
"""

from __future__ import annotations

import argparse
import copy
import os
import re
import sys
import time
from collections.abc import Generator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from rig.errors import BenchFault, MissingAbility, ProgramFault

if TYPE_CHECKING:
    from rig.bench.opening import SharedBench
    from rig.suites.pytest_runs import BenchTest, PytestIndex
    from rig.suites.stations import Station
    from rig.testing.run import RunOptions
    from rig.workbench import Workbench

_TEST: pytest.StashKey[BenchTest] = pytest.StashKey()
_SUBTEST_FAULTS: pytest.StashKey[list[Exception]] = pytest.StashKey()
_EVIDENCE: pytest.StashKey[_Evidence] = pytest.StashKey()
_SHARED: pytest.StashKey[tuple[SharedBench, RunOptions]] = pytest.StashKey()
_OUTCOMES_OF_PYTEST = (pytest.skip.Exception, pytest.xfail.Exception, pytest.exit.Exception)


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("rig", "ZX Spectrum bench").addoption
    add(
        "--rig-bench",
        action="append",
        default=[],
        metavar="NAME",
        help="The bench for the `bench` fixture. Repeat it to spread the tests over several.",
    )
    add("--rig-config", type=Path, metavar="FILE", help="Default: ./config.yaml, else built-ins.")
    add("--rig-video", metavar="KIND", help="On a virtual bench: as `rig play --video`.")
    add("--rig-faults", metavar="KIND=P,...", help="On a virtual bench: as `rig play --faults`.")
    add(
        "--rig-out",
        type=Path,
        metavar="DIR",
        help="Where evidence goes. Default: a new folder in captures/runs.",
    )
    add(
        "--rig-update",
        action="store_true",
        help="Write each golden screen or sound that is missing or differs, instead of failing.",
    )
    add("--rig-film", action="store_true", help="Keep a film of tests that pass too.")
    add(
        "--rig-no-blame",
        action="store_true",
        help="While you write tests: fail at once, without checking the bench.",
    )


class _PlainImports:
    """Imports the rig's modules as Python would.

    pytest rewrites the asserts in all of a plugin's package. The rig's are not tests, and
    rewriting them takes a second, in every run where pytest may not keep the result.
    """

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path) if name.startswith("rig.") else None


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    sys.meta_path.insert(0, finder := _PlainImports())
    early_config.add_cleanup(lambda: sys.meta_path.remove(finder))


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, Any, Any]:
    """Start one pytest-xdist worker for each bench, unless the user has asked for others."""
    if config.option.rig_update and not hasattr(config, "workerinput"):
        _keep_to_one_process(config.option)
    if config.option.rig_bench and not hasattr(config, "workerinput"):
        from rig.suites.stations import worker_specs

        if specs := worker_specs(_stations(config)):
            if not hasattr(config.option, "tx"):
                raise pytest.UsageError("Several benches need pytest-xdist, which is turned off.")
            if config.option.numprocesses is None and not config.option.tx:
                config.option.tx = specs
                config.option.dist = "load" if config.option.dist == "no" else config.option.dist
    return (yield)


def _keep_to_one_process(option: argparse.Namespace) -> None:
    """Run the tests in order on one bench, so that no two can write one golden screen unawares."""
    option.rig_bench = option.rig_bench[:1]
    if hasattr(option, "tx"):
        option.numprocesses = None
        option.tx = [re.sub(r"^\d+\*", "", spec) for spec in option.tx[:1]]


def pytest_configure(config: pytest.Config) -> None:
    config.stash[_EVIDENCE] = evidence = _Evidence(config)
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(evidence)


class _Evidence:
    """The folder of the whole run's evidence. Outside a worker, also the plugin to index it."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._index: PytestIndex | None = None
        self._lines: list[str] = []
        self._updated: list[str] = []
        new = Path("captures", "runs", f"{time.strftime('%Y%m%d-%H%M%S')}-pytest-{os.getpid()}")
        self._out = config.invocation_params.dir / (config.option.rig_out or new)

    def folder(self) -> Path:
        """Where the tests' folders go. One that the user named is claimed before any is made."""
        if hasattr(self._config, "workerinput"):
            return Path(self._config.workerinput["rig_out"])
        return self._claimed().folder if self._config.option.rig_out else self._out

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if case_json := getattr(report, "rig_case", None):
            self._claimed().add(case_json)
        self._updated = getattr(report, "rig_updated", self._updated)

    def pytest_sessionfinish(self) -> None:
        if self._index and (result := self._index.finish()):
            self._lines = [*result.notes, f"Evidence: {Path(result.folder, 'index.html')}"]

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for path in self._updated:
            terminalreporter.write_line(f"Updated {os.path.relpath(path)}")
        if self._config.option.rig_update and not self._updated:
            terminalreporter.write_line("No golden screen or sound was updated.")
        for line in self._lines:
            terminalreporter.write_line(line)

    def _claimed(self) -> PytestIndex:
        from rig.suites.pytest_runs import PytestIndex

        self._index = self._index or PytestIndex(self._out, self._config.rootpath.name)
        return self._index


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    node.workerinput["rig_out"] = str(node.config.stash[_EVIDENCE].folder())
    if node.config.option.rig_bench:
        from rig.suites.stations import station_of

        station = station_of(node.gateway.spec, node.gateway.id, _stations(node.config))
        node.workerinput["rig_bench"] = station.bench


@pytest.fixture
def bench(request: pytest.FixtureRequest) -> Workbench:
    """A ZX Spectrum to load, press and watch: a `rig.Workbench`."""
    from rig.suites.pytest_runs import BenchTest
    from rig.workbench import Workbench

    item, (shared, options) = request.node, _shared_bench(request.config)
    out = request.config.stash[_EVIDENCE].folder()
    item.stash[_TEST] = test = BenchTest(item.nodeid, shared, out, options)
    if folder := test.run.log.result.folder:
        item.user_properties += [("folder", folder), ("report", str(test.run.log.folder.report))]
    return Workbench(test.start())


def _shared_bench(config: pytest.Config) -> tuple[SharedBench, RunOptions]:
    """The bench that all of this process's tests use. It outlives their fixtures."""
    from rig.bench.choice import BenchChoice
    from rig.bench.opening import SharedBench
    from rig.testing.golden_updates import GoldenUpdates
    from rig.testing.run import RunOptions

    if _SHARED not in config.stash:
        option = config.option
        name = next((station.bench for station in _stations(config)), None)
        name = getattr(config, "workerinput", {}).get("rig_bench", name)
        # A test may have changed the working directory by the time that the bench is opened.
        path = config.invocation_params.dir / (option.rig_config or "config.yaml")
        file = path if option.rig_config or path.exists() else None
        choice = BenchChoice(name, file, option.rig_video, option.rig_faults)
        updates = GoldenUpdates() if option.rig_update else None
        options = RunOptions(
            choice,
            not option.rig_no_blame,
            updates,
            require_folder=False,
            film_passes=option.rig_film,
        )
        config.stash[_SHARED] = SharedBench(choice), options
    return config.stash[_SHARED]


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish(session: pytest.Session) -> None:
    """Close the bench, once pytest has torn down the fixtures of any test that was interrupted."""
    if _SHARED in session.config.stash:
        for item in session.items:
            if test := item.stash.get(_TEST, None):
                test.went_wrong(KeyboardInterrupt(), is_failure=False, skipped=False)
                test.finish()
        session.config.stash[_SHARED][0].close()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None, None, None]:
    __tracebackhide__ = True
    yield from _with_blame(item, "setup")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    __tracebackhide__ = True
    faults: list[Exception] = []
    item.stash[_SUBTEST_FAULTS] = faults
    try:
        yield from _with_blame(item, "call")
    finally:
        del item.stash[_SUBTEST_FAULTS]
    if faults:  # pytest would make the test a failure, as it "contains a failed subtest".
        raise faults[0]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item: pytest.Item) -> Generator[None, None, None]:
    __tracebackhide__ = True
    yield from _with_blame(item, "teardown")


def _with_blame(item: pytest.Item, phase: str) -> Generator[None, None, None]:
    """Let no failure or pass stand until the bench is known not to have caused it."""
    __tracebackhide__ = True
    try:
        yield
    except (Exception, pytest.fail.Exception) as error:
        test = item.stash.get(_TEST, None)
        if test and test.session and _is_failure(error, phase):
            test.session.assign_blame(error)
        raise
    test = item.stash.get(_TEST, None)
    if test and test.session and phase != "setup" and not test.has_gone_wrong:
        test.session.assign_blame()


def _blame_subtest(
    item: pytest.Item, error: BaseException, report: pytest.TestReport
) -> BaseException:
    """Check the bench for a subtest's failure, which pytest reports at once. Returns what stands.

    If the test goes on, its session first brings the program back.
    """
    test = item.stash.get(_TEST, None)
    try:
        if test and test.session:
            test.session.assign_blame(error)
    except BenchFault as fault:
        report.longrepr = f"{report.longreprtext}\n\n{type(fault).__name__}: {fault}"
        return fault
    return error


def _is_failure(error: BaseException, phase: str) -> bool:
    """Whether an error is held against the program. In a fixture, only a failed check is."""
    if isinstance(error, _OUTCOMES_OF_PYTEST):
        return False
    return phase == "call" or isinstance(
        error, ProgramFault | AssertionError | pytest.fail.Exception
    )


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    error = call.excinfo and call.excinfo.value
    if error and report.failed and _SUBTEST_FAULTS in item.stash:
        error = _blame_subtest(item, error, report)
    if isinstance(error, BenchFault | MissingAbility):
        _count_as_error(report)
        item.stash.get(_SUBTEST_FAULTS, []).append(error)
    if (test := item.stash.get(_TEST, None)) is None:
        return report
    if report.failed and test.run.log.result.folder:
        report.sections.append(("Evidence", _evidence_of(test)))
    if error:
        is_failure = _is_failure(error, call.when)
        test.went_wrong(error, is_failure, report.skipped)
        if is_failure and report.failed and call.when != "call":
            _count_as_failure(report, item)
    if call.when == "teardown":
        del item.stash[_TEST]
        vars(report)["rig_case"] = test.finish().model_dump_json()
        if updates := item.config.stash[_SHARED][1].updates:
            vars(report)["rig_updated"] = [*map(str, updates.written)]
    return report


def pytest_assertrepr_compare(op: str, left: object, right: object) -> list[str] | None:
    """Explain a failed `"text" in screen` with the screen's text."""
    screens = sys.modules.get("rig.screen.screen")
    if op not in ("in", "not in") or not (screens and isinstance(right, screens.Screen)):
        return None
    return [f"{left!r} {op} the screen, which read:", *screens.described(right).splitlines()]


def _count_as_failure(report: pytest.TestReport, item: pytest.Item) -> None:
    """Make a fixture's report a failure, which to pytest is one in the test's own call."""
    if report.when == "setup":
        report.when = "call"
        return
    # Other plugins need each test to end with a report of its teardown, so this is one more.
    failure = copy.copy(report)
    failure.when = "call"
    item.ihook.pytest_runtest_logreport(report=failure)
    report.outcome, report.longrepr = "passed", None


def _count_as_error(report: pytest.TestReport) -> None:
    """Make a report an error, which to pytest is a failure outside the test's own call."""
    report.outcome = "failed"
    if report.when == "call":
        report.when = "setup"
    # A test that is expected to fail is not expected to lose its bench.
    vars(report).pop("wasxfail", None)


def _evidence_of(test: BenchTest) -> str:
    log = test.run.log
    frames = [log.folder.last_frame()] if log.has_frames else []
    return "\n".join(map(str, [log.folder.report, *frames]))


def _stations(config: pytest.Config) -> list[Station]:
    from rig.suites.stations import Station

    return [Station(name) for name in config.option.rig_bench]
