"""Runs a suite, here or on a worker for each bench, and keeps its index up to date."""

from collections import Counter
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from rig.bench.choice import BenchChoice
from rig.bench.config import AnyBenchSettings
from rig.bench.opening import SharedBench, chosen_settings
from rig.errors import UsageError
from rig.evidence.claiming import slug
from rig.evidence.index import Index
from rig.evidence.result import Cause, cause_of
from rig.evidence.suite_result import CaseResult, SuiteResult
from rig.suites.cases import Case, Selection, read_cases
from rig.suites.stations import Station, need_workers
from rig.suites.worker import CaseRunner
from rig.suites.worker_pool import WorkerPool

_RUNNING = "The suite is still running, or the rig was killed."


def run_suite(
    suite: Path,
    benches: Sequence[str],
    choice: BenchChoice,
    out: Path | None = None,
    junit: Path | None = None,
    on_case: Callable[[CaseResult], None] = lambda _: None,
    selection: Selection = Selection(),
) -> SuiteResult:
    """Run every case. Mistakes in the suite or the options are raised before a bench is touched."""
    stations = _stations(benches, choice)
    if selection.updating:
        # One bench makes them all, in order, so that no two cases can write one file unawares.
        stations = stations[:1]
    cases = read_cases(suite, choice.config, _settings_here(stations, choice), selection)
    results: dict[str, CaseResult] = {}
    notes: list[str] = []

    def listed(cause: Cause, why_not_run: str) -> list[CaseResult]:
        error = f"Not run. {why_not_run}"
        return [
            results.get(case.name) or CaseResult.without_run(case.name, None, cause, error)
            for case in cases
        ]

    with closing(Index(out, suite.stem, "regress", junit)) as index:
        index.begin(listed("crash", _RUNNING))
        folders = [index.folder / f"{n:03}-{slug(case.name)}" for n, case in enumerate(cases, 1)]
        if need_workers(stations):
            pool = WorkerPool(stations, choice, cases, folders, selection, notes.append)
            coming = pool.results()
        else:
            coming = _run_here(cases, folders, replace(choice, name=stations[0].bench), selection)
        try:
            with closing(coming):
                for result in coming:
                    results[result.name] = result
                    index.publish(listed("crash", _RUNNING), notes)
                    on_case(result)
                    if result.cause == "interrupted":
                        raise KeyboardInterrupt
            left = listed("bench", " ".join(notes))
        except (Exception, KeyboardInterrupt) as error:  # noqa: BLE001 - it becomes the result
            left = listed(*cause_of(error))
        return index.publish(left, notes, last=True)


def _run_here(
    cases: Sequence[Case], folders: Sequence[Path], choice: BenchChoice, selection: Selection
) -> Generator[CaseResult, None, None]:
    with closing(SharedBench(choice)) as shared:
        yield from map(
            CaseRunner(shared, selection.updating, selection.film_passes).run, cases, folders
        )


def _settings_here(stations: Sequence[Station], choice: BenchChoice) -> list[AnyBenchSettings]:
    """The settings of the benches on this host. Those of the others are known only there."""
    here = (replace(choice, name=each.bench) for each in stations if each.gateway is None)
    return [chosen_settings(each)[1] for each in here]


def _stations(benches: Sequence[str], choice: BenchChoice) -> list[Station]:
    stations, with_devices = [], []
    for station in list(map(Station.parse, benches)) or [Station(None)]:
        if station.gateway is None:
            name, settings = chosen_settings(replace(choice, name=station.bench))
            station = Station(name)
            if settings.devices:
                with_devices.append(name)
        stations.append(station)
    if twice := [name for name, uses in Counter(with_devices).items() if uses > 1]:
        raise UsageError(f"--bench names {twice[0]} twice, but a bench runs one case at a time.")
    return stations
