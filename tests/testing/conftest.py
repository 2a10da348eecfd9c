from contextlib import ExitStack, contextmanager

import pytest

from rig.bench.opening import BenchChoice
from rig.evidence.log import EvidenceLog, describe_run
from rig.evidence.result import RunResult
from rig.testing.tester import Tester
from rig.workbench import Workbench
from tests.support.tampering import tampered_bench


@contextmanager
def judged(tester):
    """End the test with the block, as `open_bench` does."""
    try:
        yield
    except Exception as failure:
        tester.settle(failure)
        raise
    tester.confirm()


@pytest.fixture
def opened():
    """Opens a bench that loads quickly: its Workbench, its Tester and its tampered camera."""
    with ExitStack() as stack:

        def open_one(blaming=True, name="virtual-divmmc", **options):
            bench, camera = stack.enter_context(tampered_bench(name=name, **options))
            choice, result = BenchChoice(name), RunResult(bench=name, command="")
            log = EvidenceLog(result, describe_run("script", {}, choice))
            tester = Tester(bench, log, blaming)
            return Workbench(tester, choice), tester, camera

        yield open_one
