"""Runs a suite's cases on one bench: in this process, or as a worker at the end of a channel."""

import tempfile
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

import execnet
from pydantic import TypeAdapter

from rig.bench.opening import BenchChoice, SharedBench, chosen_settings
from rig.boardgames.play import play
from rig.boardgames.request import Match
from rig.boardgames.tournament import PreparedTournament, tournament
from rig.errors import UsageError
from rig.evidence.result import RunResult, cause_of
from rig.evidence.suite_result import CaseResult
from rig.suites.cases import Case
from rig.suites.shipments import Shipment, pack_folder, pack_result, unpack_case, unpack_files
from rig.testing.golden_updates import GoldenUpdates
from rig.testing.scripts.running import run_script
from rig.testing.scripts.script import Script

HEARTBEAT_S = 10


def run_case(case: Case, shared: SharedBench, folder: Path, updates: GoldenUpdates) -> CaseResult:
    """Run a case, and once more if the bench failed."""
    began_s = time.monotonic()
    result = _attempt(case, shared, folder, updates)
    # A second try might pass, and a fault that shows only sometimes is the one most worth having.
    if result.cause == "bench" and result.verdict != "fail":
        result = _attempt(case, shared, folder, updates).model_copy(
            update={"retried_after": result.error}
        )
    return result.model_copy(update={"wall_seconds": round(time.monotonic() - began_s, 1)})


def serve(channel: execnet.Channel) -> None:
    """Take a shipment and a bench, and then run each case that is asked for.

    A request is the case's number, and its folder; or None for that on another host, where the
    evidence goes back with the result. In between, None is sent to show that the worker lives.
    """
    shipment, choice = channel.receive()
    done = threading.Event()
    threading.Thread(target=_beat, args=[channel, done], daemon=True).start()
    try:
        with (
            closing(SharedBench(TypeAdapter(BenchChoice).validate_python(choice))) as shared,
            tempfile.TemporaryDirectory(prefix="rig-") as files,
        ):
            unpack_files(shipment, Path(files))
            updates = GoldenUpdates()
            channel.send("ready")
            while request := channel.receive():
                number, out = request
                with tempfile.TemporaryDirectory(prefix="rig-") as scratch:
                    folder = Path(out or Path(scratch, "run"))
                    packed = _run_shipped(shipment, number, shared, Path(files), folder, updates)
                    channel.send((packed, None if out else pack_folder(folder)))
    finally:
        done.set()


def _run_shipped(
    shipment: Shipment,
    number: int,
    shared: SharedBench,
    scratch: Path,
    folder: Path,
    updates: GoldenUpdates,
) -> Shipment:
    try:
        case = unpack_case(shipment, number, scratch, chosen_settings(shared.choice)[1].model)
    except UsageError as error:
        name = shipment["cases"][number]["name"]
        return pack_result(CaseResult.without_run(name, shared.choice.name, *cause_of(error)), None)
    return pack_result(run_case(case, shared, folder, updates), case)


def _attempt(case: Case, shared: SharedBench, folder: Path, updates: GoldenUpdates) -> CaseResult:
    try:
        run = _run(case.job, shared, folder, updates)
    except Exception as error:  # noqa: BLE001 - it becomes the case's result, and the suite goes on
        return CaseResult.without_run(case.name, shared.choice.name, *cause_of(error))
    if run.cause in ("bench", "crash"):
        shared.close()
    return CaseResult.of(case.name, run, case.job.program.commit)


def _run(
    job: Match | PreparedTournament | Script,
    shared: SharedBench,
    folder: Path,
    updates: GoldenUpdates,
) -> RunResult:
    if isinstance(job, Script):
        return run_script(shared.bench(), job, folder, shared.choice, updates=updates)
    if isinstance(job, PreparedTournament):
        return tournament(shared.bench(), job, folder, None, shared.choice, insist=False)
    return play(shared.bench(), job, folder, opened_as=shared.choice, insist=False)


def _beat(channel: execnet.Channel, done: threading.Event) -> None:
    with suppress(OSError):
        while not done.wait(HEARTBEAT_S):
            channel.send(None)
