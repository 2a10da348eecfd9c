"""Hands a suite's cases to a worker for each bench, through execnet, and gathers the results."""

import queue
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import execnet
from pydantic_core import to_jsonable_python

from rig.bench.choice import BenchChoice
from rig.evidence.suite_result import CaseResult
from rig.suites.cases import Case, Selection
from rig.suites.shipments import pack_cases, unpack_folder, unpack_result
from rig.suites.stations import Station

_SILENCE_S = 90
"""How long a worker may take to start, or go without a word."""
_LEAVING_S = 10
_STARTS = 2
"""A worker that is lost in a case is started once more."""
_PROGRAM = """
from rig.process import tune_process
tune_process()
from rig.suites.worker import serve
serve(channel)
"""


class WorkerPool:
    """The workers of one run of a suite. `tell` hears of any that is lost."""

    def __init__(
        self,
        stations: Sequence[Station],
        choice: BenchChoice,
        cases: Sequence[Case],
        folders: Sequence[Path],
        selection: Selection,
        tell: Callable[[str], None],
    ) -> None:
        self._stations = stations
        self._choice = choice
        self._cases = cases
        self._folders = folders
        self._tell = tell
        self._shipment = pack_cases(cases, selection)
        self._to_do = list(reversed(range(len(cases))))
        self._results: queue.Queue[CaseResult | None] = queue.Queue()
        self._group = execnet.Group()
        self._stopping = threading.Event()

    def results(self) -> Generator[CaseResult, None, None]:
        """Each case's result as it comes. Cases that no worker was left to run give none."""
        for station in self._stations:
            threading.Thread(target=self._run_worker, args=[station], daemon=True).start()
        try:
            for _ in self._stations:
                yield from iter(self._results.get, None)
        finally:
            self._stopping.set()
            self._group.terminate(_LEAVING_S)

    def _run_worker(self, station: Station) -> None:
        """Keep a worker at a bench for as long as there are cases. None marks the end."""
        try:
            for _ in range(_STARTS):
                if self._work(station, self._start(station)) or self._stopping.is_set():
                    break
        except Exception as error:  # noqa: BLE001 - a host can fail in any way, and the rest go on
            self._tell(f"The worker for {station} could not be run: {_last_line(error)}.")
        finally:
            self._results.put(None)

    def _start(self, station: Station) -> execnet.Channel:
        gateway = Future[execnet.Gateway]()

        def connect() -> None:
            try:
                gateway.set_result(self._group.makegateway(station.spec))
            except Exception as error:  # noqa: BLE001 - raised again in the thread that waits
                gateway.set_exception(error)

        # execnet would wait for ever on a host that accepts the connection and says nothing.
        threading.Thread(target=connect, daemon=True).start()
        channel = gateway.result(_SILENCE_S).remote_exec(_PROGRAM)
        choice = to_jsonable_python(replace(self._choice, name=station.bench))
        # If the worker has failed already, receiving says why.
        with suppress(OSError):
            channel.send((self._shipment, choice))
        _answer(channel)
        return channel

    def _work(self, station: Station, channel: execnet.Channel) -> bool:
        """Give a worker cases until none is left. False if it is lost first."""
        while (number := self._next_case()) is not None:
            name, folder = self._cases[number].name, self._folders[number]
            try:
                channel.send((number, name, None if station.gateway else str(folder)))
                packed, evidence = _answer(channel)
            except (OSError, EOFError, channel.RemoteError) as error:
                lost = f"The worker for {station} was lost: {_last_line(error)}."
                self._tell(lost)
                self._results.put(CaseResult.without_run(name, station.bench, "crash", lost))
                return False
            lost_evidence = unpack_folder(evidence, folder) if evidence else None
            self._results.put(unpack_result(packed, self._cases[number], folder, lost_evidence))
        channel.send(None)
        # It still has its bench to close.
        channel.waitclose(_SILENCE_S)
        return True

    def _next_case(self) -> int | None:
        with suppress(IndexError):
            return None if self._stopping.is_set() else self._to_do.pop()
        return None


def _answer(channel: execnet.Channel) -> Any:
    """Wait for a worker's next message that is not just a sign of life."""
    while (message := channel.receive(_SILENCE_S)) is None:
        pass
    return message


def _last_line(error: Exception) -> str:
    if isinstance(error, TimeoutError | execnet.TimeoutError):
        return f"no answer within {_SILENCE_S} s"
    return (str(error).strip() or type(error).__name__).splitlines()[-1].rstrip(".")
