"""The pytest plugin that makes a suite's cases into tests, wherever there is a bench.

It collects no files. Its orders come from the controller: in the same process, or through xdist.
"""

import tempfile
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest
from pydantic import TypeAdapter

from rig.bench.opening import BenchChoice
from rig.errors import ProgramFault
from rig.report.suite_result import CaseResult
from rig.runs.pytest_reports import count_as_error
from rig.runs.regress.attempts import run_case
from rig.runs.regress.parcels import Parcel, pack_folder, unpack_case
from rig.runs.standby import Standby

ORDERS = pytest.StashKey[Parcel]()
"""The packed cases, `suite`, `folders`, `choice`, `shown_out` and `out` (None on another host)."""
_STANDBY = pytest.StashKey[Standby]()


class CaseItem(pytest.Item):
    def __init__(self, *, number: int, orders: Parcel, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._number = number
        self._orders = orders
        self.outcome: CaseResult | None = None
        self.evidence: bytes | None = None

    def runtest(self) -> None:
        orders, name = self._orders, self._orders["folders"][self._number]
        with tempfile.TemporaryDirectory(prefix="rig-") as scratch:
            folder = Path(orders["out"] or scratch, name)
            case = unpack_case(orders, self._number, Path(scratch))
            outcome = run_case(case, self.config.stash[_STANDBY], folder)
            if orders["out"] is None and folder.exists():
                self.evidence = pack_folder(folder)
        self.outcome = outcome = outcome.kept_in(Path(orders["shown_out"], name))
        if outcome.cause == "interrupted":
            raise KeyboardInterrupt
        self.user_properties += outcome.properties()
        if outcome.verdict != "pass":
            raise ProgramFault(outcome.explanation())

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        return str(excinfo.value) if self.outcome else super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[str, None, str]:
        return self._orders["suite"], None, self.name


def pytest_make_collect_report(collector: pytest.Collector) -> pytest.CollectReport:
    config = collector.config
    orders = config.stash.get(ORDERS, None) or config.workerinput["rig"]  # type: ignore[attr-defined]
    standby = Standby(TypeAdapter(BenchChoice).validate_python(orders["choice"]))
    config.stash[_STANDBY] = standby
    config.add_cleanup(standby.close)
    items: list[pytest.Item | pytest.Collector] = [
        CaseItem.from_parent(
            collector,
            name=case["name"],
            nodeid=f"{orders['suite']}::{case['name']}",
            number=number,
            orders=orders,
        )
        for number, case in enumerate(orders["cases"])
    ]
    return pytest.CollectReport(collector.nodeid, "passed", None, items)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: CaseItem, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if call.when == "call":
        if item.outcome is not None:
            vars(report).update(rig_case=item.outcome.model_dump_json(), rig_evidence=item.evidence)
        if item.outcome is None or item.outcome.verdict == "error":
            count_as_error(report)
        item.evidence = None
    return report
