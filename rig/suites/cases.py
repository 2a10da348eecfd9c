"""Turns a suite into cases that are ready to run, so that no mistake waits for the small hours."""

import shlex
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rig.bench.settings import BenchSettings
from rig.boardgames.request import Match, PlayRequest, prepare
from rig.boardgames.tournament import PreparedTournament, TournamentRequest, prepare_tournament
from rig.errors import UsageError, as_rig_error
from rig.programs.program import Program
from rig.suites.scripted import CaseMistake, ScriptOpener
from rig.suites.suite import LIMIT_BYTES, ListedCase, Request, parse_suite
from rig.testing.run import options
from rig.testing.scripts.script import Script, ScriptRequest
from rig.userfiles import line_of, read_text


@dataclass(frozen=True)
class Case:
    name: str
    """No other case of the suite has it."""
    job: Match | PreparedTournament | Script


@dataclass(frozen=True)
class Selection:
    """The options of `rig regress` that say what is run."""

    text: str = ""
    """Only cases whose names hold it, in any case."""
    program: Path | None = None
    """In place of the cases' own."""
    updating: bool = False


def read_cases(
    path: Path,
    config: Path | None = None,
    benches: Sequence[BenchSettings] = (),
    selection: Selection | None = None,
) -> list[Case]:
    """Read, check and assemble every case that is selected. Any may go to any of the `benches`."""
    text, selection = read_text(path, LIMIT_BYTES), selection or Selection()
    opener = _Opener(path, config, benches, selection)
    cases = []
    for entry, name, request in _selected(
        list(parse_suite(text, path).requests(path.parent)), selection
    ):
        try:
            cases.append(Case(name, opener.open(name, request)))
        except (UsageError, OSError) as error:
            known = as_rig_error(error)
            line = line_of(
                text, ["cases", entry, *(error.place if isinstance(error, CaseMistake) else ())]
            )
            kind = UsageError if isinstance(known, UsageError) else type(known)
            raise kind(f"{path}:{line}: case {name!r}: {known}") from None
    return cases


def _selected(listed: Sequence[ListedCase], selection: Selection) -> list[ListedCase]:
    wanted = selection.text.casefold()
    if not (chosen := [each for each in listed if wanted in each.name.casefold()]):
        raise UsageError(f"No case has {selection.text!r} in its name, so -k leaves none to run.")
    if selection.program is None:
        return chosen
    if len(programs := sorted({_program_of(each.request) for each in chosen} - {""})) > 1:
        raise UsageError(
            f"--program would stand for both {programs[0]} and {programs[1]}. "
            "Pick one's cases with -k."
        )
    return [
        each._replace(request=_with_program(each.request, selection.program)) for each in chosen
    ]


def _program_of(request: Request) -> str:
    if isinstance(request, ScriptRequest):
        return request.program or ""
    game = request.game if isinstance(request, PlayRequest) else "hexareversi"
    return str(request.snapshot or game.strip().lower())


def _with_program(request: Request, program: Path) -> Request:
    if isinstance(request, ScriptRequest):
        return request.model_copy(update={"program": str(program.absolute())})
    return replace(request, snapshot=program)


class _Opener:
    """Opens the requests of one suite. A program that many share is built once."""

    def __init__(
        self,
        path: Path,
        config: Path | None,
        benches: Sequence[BenchSettings],
        selection: Selection,
    ) -> None:
        self._config = config
        self._model = min(
            (each.model for each in benches), key=lambda m: m.has_paging, default=None
        )
        self._scripts = ScriptOpener(path.parent, config, benches, self._model, selection.updating)
        self._command = ["rig", "regress", str(path), *options({"program": selection.program})]
        self._built: dict[Hashable, Program] = {}

    def open(self, name: str, request: Request) -> Match | PreparedTournament | Script:
        if isinstance(request, ScriptRequest):
            return self._scripts.open(request, shlex.join([*self._command, "-k", name]))
        job: Match | PreparedTournament
        if isinstance(request, TournamentRequest):
            build: Hashable = request.snapshot
            job = prepare_tournament(request, self._config, self._built.get(build), self._model)
        else:
            build = (request.game, request.snapshot, request.position, *request.defines.items())
            job = prepare(request, self._config, self._built.get(build), self._model)
        # Which of our own builds is meant depends on the level and the profile too.
        if request.snapshot:
            self._built[build] = job.program
        return job
