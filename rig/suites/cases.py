"""Turns a suite into cases that are ready to run, so that every mistake is found first."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rig.bench.config import AnyBenchSettings
from rig.errors import UsageError, as_rig_error
from rig.suites.entry import Entry, Job
from rig.suites.suite import LIMIT_BYTES, ListedCase, parse_suite
from rig.testing.files import CachedFiles
from rig.testing.run import option_words
from rig.testing.step import PlacedMistake, Preflight
from rig.userfiles import line_of, read_text


@dataclass(frozen=True)
class Case:
    name: str
    """No other case of the suite has it."""
    entry: Entry
    job: Job
    files: CachedFiles
    """Those of the whole suite."""
    command: str


@dataclass(frozen=True)
class Selection:
    """The options of `rig regress` that say what is run, and what it keeps."""

    text: str = ""
    """Only cases whose names hold it, in any case."""
    program: Path | None = None
    """In place of the cases' own."""
    updating: bool = False
    film_passes: bool = False


def read_cases(
    path: Path,
    config: Path | None = None,
    benches: Sequence[AnyBenchSettings] = (),
    selection: Selection = Selection(),
) -> list[Case]:
    """Read, check and assemble every case that is selected. Any may go to any of the `benches`."""
    text = read_text(path, LIMIT_BYTES)
    least_model = min((each.model for each in benches), key=lambda m: m.has_paging, default=None)
    files = CachedFiles(config, least_model, path.parent)
    preflight, cases = Preflight(files, benches, selection.updating), []
    words = ["rig", "regress", str(path), *option_words({"program": selection.program})]
    for number, name, entry in _selected(
        list(parse_suite(text, path).listed(path.parent)), selection
    ):
        command = shlex.join([*words, "-k", name])
        try:
            cases.append(Case(name, entry, entry.open(preflight, command), files, command))
        except (UsageError, OSError) as error:
            known = as_rig_error(error)
            place = error.place if isinstance(error, PlacedMistake) else ()
            line = line_of(text, ["cases", number, *place])
            kind = UsageError if isinstance(known, UsageError) else type(known)
            raise kind(f"{path}:{line}: case {name!r}: {known}") from None
    return cases


def _selected(listed: Sequence[ListedCase], selection: Selection) -> list[ListedCase]:
    wanted = selection.text.casefold()
    if not (chosen := [each for each in listed if wanted in each.name.casefold()]):
        raise UsageError(f"No case has {selection.text!r} in its name, so -k leaves none to run.")
    if selection.program is None:
        return chosen
    if len(programs := sorted({each.entry.program_name() for each in chosen} - {""})) > 1:
        raise UsageError(
            f"--program would stand for both {programs[0]} and {programs[1]}. "
            "Pick one's cases with -k."
        )
    return [each._replace(entry=each.entry.with_program(selection.program)) for each in chosen]
