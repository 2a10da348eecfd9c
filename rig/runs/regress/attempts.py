"""Runs one case on a bench, and once more if the bench failed."""

import time
from pathlib import Path

from rig.errors import BenchFault, UsageError
from rig.report.result import Cause
from rig.report.suite_result import CaseResult
from rig.runs.play import play
from rig.runs.regress.suite import Case
from rig.runs.standby import Standby


def run_case(case: Case, standby: Standby, folder: Path) -> CaseResult:
    began_s = time.monotonic()
    outcome = _attempt(case, standby, folder)
    # A second try might pass, and a fault that shows only sometimes is the one most worth having.
    if outcome.cause == "bench" and not outcome.failures():
        outcome = _attempt(case, standby, folder).model_copy(
            update={"retried_after": outcome.error}
        )
    return outcome.model_copy(update={"wall_seconds": round(time.monotonic() - began_s, 1)})


def _attempt(case: Case, standby: Standby, folder: Path) -> CaseResult:
    try:
        result = play(standby.bench(), case.match, folder, opened_as=standby.choice)
    except (BenchFault, UsageError) as error:
        cause: Cause = "bench" if isinstance(error, BenchFault) else "usage"
        return CaseResult.without_run(case.name, standby.choice.name, cause, str(error))
    if result.cause == "bench":
        standby.close()
    return CaseResult.of(case.name, result)
