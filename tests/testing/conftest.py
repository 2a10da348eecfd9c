from contextlib import ExitStack, contextmanager

import pytest

from rig.evidence.result import RunResult
from rig.testing.run import Run, RunOptions
from rig.workbench import Workbench
from tests.support.tampering import tampered_bench


@contextmanager
def judged(session):
    """End the test with the block, as `open_bench` does."""
    try:
        yield
    except Exception as failure:
        session.assign_blame(failure)
        raise
    session.assign_blame()


def session_on(bench, **options):
    result = RunResult(bench=bench.name, command="")
    return Run("script", {}, result, None, RunOptions(keep_folder=False, **options)).start(bench)


@pytest.fixture
def opened():
    """Opens a bench that loads quickly: its Workbench, its Session and its tampered camera."""
    with ExitStack() as stack:

        def open_one(
            blame=True, updates=None, leave_running=False, name="virtual-divmmc", **options
        ):
            bench, camera = stack.enter_context(tampered_bench(name=name, **options))
            session = session_on(bench, blame=blame, updates=updates, leave_running=leave_running)
            return Workbench(session), session, camera

        yield open_one
