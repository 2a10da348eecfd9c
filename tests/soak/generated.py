"""Tries a generated mutant: what the shipped suite says of it, beside the ground truth."""

import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path

from rig.bench.wired import WiredBench
from rig.boardgames.cases import SHIPPED
from rig.boardgames.game import find_game
from rig.boardgames.play import play
from rig.boardgames.request import PlayRequest, prepare
from rig.boardgames.tournament import prepare_tournament, tournament
from rig.errors import UsageError
from rig.programs.build import build_program
from rig.programs.program import Program
from rig.testing.files import Files
from tests.soak.ground_truth import compare
from tests.support.benches import virtual_bench
from tests.support.mutants.generated import draws
from tests.support.suites import named_requests

_MOST_DRAWS = 50


@dataclass(frozen=True)
class _KeyLoggingBench(WiredBench):
    loads: list = field(default_factory=list)
    """For each load of the program, the keys that followed it and how long they were held."""

    def load(self, *arguments):
        self.loads.append([])
        return super().load(*arguments)

    def press(self, strokes):
        self.loads[-1] += [[[key.value for key in each.chord], each.hold_ms] for each in strokes]
        return super().press(strokes)


@dataclass(frozen=True)
class _Case:
    name: str
    request: object
    game: str

    @property
    def is_played(self):
        return isinstance(self.request, PlayRequest)

    def program(self, source):
        """What the case would build, if this were the game's source."""
        game, defines, patches = find_game(self.game), {}, {}
        if self.is_played:
            request = self.request
            level = request.difficulty or game.default_level
            defines = {**game.defines(level, request.profile), **request.defines}
            if request.position:
                patches = game.preset(game.views(None)[0].rules.from_text(request.position))
        program = _built(source, **defines).patched(patches)
        return replace(Program.of(self.game, program.snapshot), symbols=program.symbols)

    def compare(self, source, strokes):
        original = self.program(find_game(self.game).source)
        plies_a_key = 2 if self.is_played else 60 * self.request.rounds
        return compare(self.game, original, self.program(source), strokes, plies_a_key)


class Trials:
    """Runs the shipped suite's cases on one bench. `usual_keys` are those of `sound_build`."""

    def __init__(self, usual_keys=None):
        self._opened = ExitStack()
        self._bench = None
        self._usual_keys = usual_keys or {}

    def close(self):
        self._opened.close()
        self._bench = None

    def sound_build(self, name, out):
        """Run a case on the game as it is, and give the keys that it pressed."""
        case = cases()[name]
        result, loads = self._run(case, find_game(case.game).source, out)
        said = result.error or result.headline()
        return {"status": result.exit_status, "said": said, "keys": loads[-1]}

    def mutant(self, seed, out):
        """Try the first change of a seed that assembles."""
        with tempfile.TemporaryDirectory() as folder:
            for number, mutant in enumerate(islice(draws(seed), _MOST_DRAWS)):
                source = mutant.write_sources(Path(folder, str(number)))
                with suppress(UsageError):
                    return {"mutant": str(mutant), **self._try(mutant.game, source, out)}
        raise AssertionError(f"No change assembles for the seed {seed}.")

    def _try(self, game, source, out):
        """Run cases until one does not pass. The status and the truth are of those that ran."""
        outcome = {"status": 0, "difference": None, "cases": 0}
        for case, usual in self._worth_running(game, source):
            result, loads = self._run(case, source, out)
            outcome["cases"] += 1
            for strokes in loads:
                if outcome["difference"]:
                    break
                is_usual = strokes == self._usual_keys[case.name]
                if found := (usual if is_usual else case.compare(source, strokes)).difference:
                    outcome["difference"] = f"{case.name}: {found}"
            if result.exit_status:
                said = result.error or result.failures()[0][1].message
                return outcome | {"status": result.exit_status, "said": f"{case.name}: {said}"}
        return outcome

    def _worth_running(self, game, source):
        """The cases in which the mutant is not the original frame for frame, the likeliest first.

        Each comes with its Comparison under the keys that it presses on the original. If none is
        left, the first is run.
        """
        keys, unlike, identical, differs = self._usual_keys, [], [], False
        its_cases = [cases()[name] for name in keys if cases()[name].game == game]
        its_cases.sort(key=lambda case: (not case.is_played, len(keys[case.name])))
        for case in its_cases:
            comparison = case.compare(source, keys[case.name])
            if comparison.difference:
                differs = True
                yield case, comparison
            else:
                (identical if comparison.identical else unlike).append((case, comparison))
        if unlike:
            yield from unlike
        elif not differs:
            yield identical[0]

    def _run(self, case, source, out):
        files = _AlreadyBuilt(case.program(source))
        if self._bench is None:
            self._bench = _KeyLoggingBench(
                **vars(self._opened.enter_context(virtual_bench()).bench)
            )
        bench = self._bench
        bench.loads.clear()
        if case.is_played:
            result = play(bench, prepare(case.request, files), out)
        else:
            result = tournament(bench, prepare_tournament(case.request, files), out)
        if result.cause in ("bench", "crash"):
            self.close()
        return result, list(bench.loads)


class _AlreadyBuilt(Files):
    def __init__(self, program):
        super().__init__()
        self._program = program

    def program(self, _request):
        return self._program


@cache
def cases():
    return {
        name: _Case(name, request, getattr(request, "game", "hexareversi"))
        for name, request in named_requests(SHIPPED).items()
    }


@lru_cache(maxsize=32)
def _built(source, **defines):
    return build_program(source, defines)
