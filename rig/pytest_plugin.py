"""The `bench` fixture and its options.

pytest loads this for every project in the environment, so the rig is imported only when it is used.
"""

from __future__ import annotations

import argparse
import os
import re
import time
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from rig.errors import BenchFault, MissingAbility, ProgramFault

if TYPE_CHECKING:
    from rig.bench.opening import SharedBench
    from rig.suites.pytest_runs import BenchTest, PytestIndex
    from rig.suites.stations import Station
    from rig.testing.golden_updates import GoldenUpdates
    from rig.workbench import Workbench

_TEST: pytest.StashKey[BenchTest] = pytest.StashKey()
_EVIDENCE: pytest.StashKey[_Evidence] = pytest.StashKey()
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
        help="Write each golden screen that is missing or differs, instead of failing.",
    )
    add(
        "--rig-no-blame",
        action="store_true",
        help="While you write tests: fail at once, without checking the bench.",
    )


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
            terminalreporter.write_line("No golden screen was updated.")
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


@pytest.fixture(scope="session")
def _rig_bench(pytestconfig: pytest.Config) -> Iterator[SharedBench]:
    from rig.bench.opening import BenchChoice, SharedBench

    option, start = pytestconfig.option, pytestconfig.invocation_params.dir
    name = next((station.bench for station in _stations(pytestconfig)), None)
    name = getattr(pytestconfig, "workerinput", {}).get("rig_bench", name)
    # A test may have changed the working directory by the time that the bench is opened.
    path = start / (option.rig_config or "config.yaml")
    config = path if option.rig_config or path.exists() else None
    shared = SharedBench(BenchChoice(name, config, option.rig_video, option.rig_faults))
    yield shared
    shared.close()


@pytest.fixture(scope="session")
def _rig_updates(pytestconfig: pytest.Config) -> GoldenUpdates | None:
    from rig.testing.golden_updates import GoldenUpdates

    return GoldenUpdates() if pytestconfig.option.rig_update else None


@pytest.fixture
def bench(
    request: pytest.FixtureRequest, _rig_bench: SharedBench, _rig_updates: GoldenUpdates | None
) -> Iterator[Workbench]:
    """A ZX Spectrum to load, press and watch: a `rig.Workbench`."""
    from rig.suites.pytest_runs import BenchTest
    from rig.workbench import Workbench

    item, config = request.node, request.config
    item.stash[_TEST] = test = BenchTest(item.nodeid, _rig_bench, config.stash[_EVIDENCE].folder())
    if test.log.result.folder:
        item.user_properties += [("folder", test.log.result.folder)]
        item.user_properties += [("report", str(test.log.folder.report))]
    tester = test.start(blaming=not config.option.rig_no_blame)
    tester.updates, tester.name = _rig_updates, item.nodeid
    yield Workbench(tester, _rig_bench.choice)
    if _rig_updates:
        _rig_updates.drop_drafts()
    test.leave_bench()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None, None, None]:
    """Let no failure in a fixture stand until the bench is known not to have caused it."""
    __tracebackhide__ = True
    try:
        yield
    except ProgramFault as failure:
        if _TEST in item.stash and (tester := item.stash[_TEST].tester):
            tester.settle(failure)
        raise


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """Let no failure or pass stand until the bench is known not to have caused it."""
    __tracebackhide__ = True
    tester = item.stash[_TEST].tester if _TEST in item.stash else None
    try:
        yield
    except _OUTCOMES_OF_PYTEST:
        raise
    except (Exception, pytest.fail.Exception) as failure:
        if tester:
            tester.settle(failure)
        raise
    if tester:
        tester.confirm()


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    error = call.excinfo and call.excinfo.value
    if isinstance(error, BenchFault | MissingAbility):
        _count_as_error(report)
    if test := item.stash.get(_TEST, None):
        if error:
            is_failure = call.when == "call" and not isinstance(error, _OUTCOMES_OF_PYTEST)
            test.went_wrong(error, is_failure, report.skipped)
        if report.failed and test.log.result.folder:
            report.sections.append(("Evidence", _evidence_of(test)))
        if call.when == "teardown":
            del item.stash[_TEST]
            if test.tester and test.tester.updates:
                vars(report)["rig_updated"] = [*map(str, test.tester.updates.written)]
            vars(report)["rig_case"] = test.finish().model_dump_json()
    return report


def _count_as_error(report: pytest.TestReport) -> None:
    """Make a report an error, which to pytest is a failure outside the test's own call."""
    report.outcome = "failed"
    if report.when == "call":
        report.when = "setup"
    # A test that is expected to fail is not expected to lose its bench.
    vars(report).pop("wasxfail", None)


def _evidence_of(test: BenchTest) -> str:
    frames = [test.log.folder.last_frame()] if test.log.has_frames else []
    return "\n".join(map(str, [test.log.folder.report, *frames]))


def _stations(config: pytest.Config) -> list[Station]:
    from rig.suites.stations import Station

    return [Station(name) for name in config.option.rig_bench]
