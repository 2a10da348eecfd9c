"""Runs a suite's cases on one bench: in this process, or as a worker at the end of a channel."""

import tempfile
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

import execnet
from pydantic import TypeAdapter

from rig.bench.choice import BenchChoice
from rig.bench.opening import SharedBench, chosen_settings
from rig.errors import UsageError
from rig.evidence.result import cause_of
from rig.evidence.suite_result import CaseResult
from rig.suites.cases import Case
from rig.suites.shipments import ShippedFiles, pack_folder, pack_result
from rig.testing.golden_updates import GoldenUpdates
from rig.testing.run import RunOptions

HEARTBEAT_S = 10


class CaseRunner:
    """Runs one case after another on a bench, which is opened afresh after a fault."""

    def __init__(
        self, shared: SharedBench, updating: bool = False, film_passes: bool = False
    ) -> None:
        self._film_passes = film_passes
        self._shared = shared
        self._updates = GoldenUpdates() if updating else None

    def run(self, case: Case, folder: Path) -> CaseResult:
        """Run a case, and once more if the bench failed."""
        began_s = time.monotonic()
        result = self._attempt(case, folder)
        # A failure is never tried again: a fault that shows only sometimes is well worth having.
        if result.cause == "bench" and result.verdict != "fail":
            result = self._attempt(case, folder).model_copy(update={"retried_after": result.error})
        return result.model_copy(update={"wall_seconds": round(time.monotonic() - began_s, 1)})

    def _attempt(self, case: Case, folder: Path) -> CaseResult:
        choice, name = self._shared.choice, f"the case {case.name!r}"
        options = RunOptions(
            choice,
            updates=self._updates,
            test_name=name,
            require_folder=False,
            film_passes=self._film_passes,
        )
        try:
            run = case.entry.run(case.job, self._shared.bench(), folder, options)
        except Exception as error:  # noqa: BLE001 - it becomes the case's result, and the suite goes on
            return CaseResult.without_run(case.name, choice.name, *cause_of(error))
        if run.cause in ("bench", "crash"):
            self._shared.close()
        return CaseResult.of(case.name, run, case.job.program.commit if case.job.program else None)


def serve(channel: execnet.Channel) -> None:
    """Take a shipment and a bench, and then run each case that is asked for.

    A request is the case's number and name, and its folder; or None for that on another host, where
    the evidence goes back with the result. In between, None is sent to show that the worker lives.
    """
    shipment, written_choice = channel.receive()
    choice, done = TypeAdapter(BenchChoice).validate_python(written_choice), threading.Event()
    threading.Thread(target=_send_heartbeats, args=[channel, done], daemon=True).start()
    try:
        with closing(SharedBench(choice)) as shared, _scratch() as copies:
            files = ShippedFiles(shipment, Path(copies), chosen_settings(choice)[1].model)
            runner = CaseRunner(shared, shipment["updating"], shipment["film_passes"])
            channel.send("ready")
            while request := channel.receive():
                number, name, out = request
                with _scratch() as scratch:
                    folder = Path(out or Path(scratch, "run"))
                    try:
                        result = runner.run(files.case(number), folder)
                    except UsageError as error:
                        result = CaseResult.without_run(name, choice.name, *cause_of(error))
                    channel.send((pack_result(result, files), None if out else pack_folder(folder)))
    finally:
        done.set()


def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="rig-")


def _send_heartbeats(channel: execnet.Channel, done: threading.Event) -> None:
    with suppress(OSError):
        while not done.wait(HEARTBEAT_S):
            channel.send(None)
