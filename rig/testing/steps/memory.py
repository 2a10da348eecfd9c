"""The steps for a bench that can reach its machine's memory: `peek`, `poke`, `run_to`, `save`."""

from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar

from pydantic import AfterValidator, Field, PlainValidator, model_validator

from rig.bench.bench import Ability
from rig.errors import UsageError
from rig.programs.assemble import parse_number
from rig.programs.build import Build, Location, bytes_to_poke, locate, poked
from rig.programs.formats import SNAPSHOT_SUFFIXES, snapshot_file
from rig.programs.program import Program
from rig.spectrum.snapshot import RAM_END
from rig.testing.files import FileName
from rig.testing.outcome import Answer, Outcome, State
from rig.testing.step import TIMEOUT_S, Context, File, Preflight, Step, Timeout
from rig.testing.steps.loading import WrittenPokes, parsed_pokes
from rig.testing.steps.watching import timed_out
from rig.userfiles import write_file
from rig.wording import first_few

_R = TypeVar("_R")
_MOST_SHOWN = 16


def _address_or_symbol(where: object) -> object:
    if isinstance(where, bool) or not isinstance(where, int | str):
        raise UsageError(f"Give an address or a symbol, not {where!r:.60}.")
    return where


def _as_bytes(value: object) -> list[int] | None:
    if value is None:
        return None
    items = value if isinstance(value, list | tuple | bytes) else [value]
    numbers = [parse_number(str(item)) for item in items]
    if not numbers or not all(number in range(256) for number in numbers):
        raise UsageError(f"Give a byte from 0 to 255, or a list of those, not {value!r:.60}.")
    return [number or 0 for number in numbers]


def _names_a_snapshot(file: FileName) -> FileName:
    if Path(file).suffix.lower() not in SNAPSHOT_SUFFIXES:
        kinds = ", ".join(SNAPSHOT_SUFFIXES)
        raise UsageError(
            f"Cannot tell a snapshot's format from the name {file}. Use one of {kinds}."
        )
    return file


_Where: TypeAlias = Annotated[int | str, PlainValidator(_address_or_symbol)]


class _MemoryStep(Step[_R]):
    def needs(self) -> dict[Ability, str]:
        return {Ability.MEMORY: self.name}


class Peek(_MemoryStep[bytes]):
    """Read so many bytes from an address or a symbol. With `equals`, fail unless they are those."""

    name = "peek"

    where: _Where
    count: int = Field(default=1, ge=1, le=RAM_END)
    equals: Annotated[list[int] | None, PlainValidator(_as_bytes)] = None

    def run(self, context: Context) -> Outcome[bytes]:
        bank, address = self._location(context.state)
        data = context.bench.memory.peek(address, self._count, bank)
        said = f"{self.where} holds {first_few(data, _MOST_SHOWN)}"
        if self.equals is not None and list(data) != self.equals:
            return Outcome(Answer.NOT_MET, f"{said}, not {first_few(self.equals, _MOST_SHOWN)}.")
        return Outcome(said=f"{said}.", value=data, kind="memory")

    def prepare(self, preflight: Preflight, state: State) -> State:
        self._location(state)
        return state

    @property
    def _count(self) -> int:
        return len(self.equals) if self.equals else self.count

    def _location(self, state: State) -> Location:
        if self.count not in (1, self._count):
            raise UsageError(f"count is {self.count}, but equals has {self._count}. Leave it out.")
        return _located(self.where, state, "peek", self._count)


class Poke(_MemoryStep[None]):
    """Change bytes of the running program, by address or by symbol, as `load`'s pokes do."""

    name = "poke"

    pokes: WrittenPokes

    def run(self, context: Context) -> Outcome[None]:
        memory, symbols = context.bench.memory, _program_of(context.state).symbols
        pokes = parsed_pokes(self.pokes)
        poked(Build(memory.snapshot(), symbols), pokes)  # So that none is made if any is wrong.
        for place, value in pokes.items():
            bank, address = locate(place, symbols)
            memory.poke(address, bytes_to_poke(place, value), bank)
        return Outcome(said=f"Poked {first_few(list(self.pokes), _MOST_SHOWN)}.", kind="memory")

    def prepare(self, preflight: Preflight, state: State) -> State:
        program = _program_of(state)
        poked(Build(program.snapshot, program.symbols), parsed_pokes(self.pokes))
        return state

    @model_validator(mode="before")
    @classmethod
    def _bare_pokes(cls, data: Any) -> Any:
        """A script writes the pokes themselves under the step's name."""
        return {"pokes": data} if isinstance(data, dict) and "pokes" not in data else data


class RunTo(_MemoryStep[None]):
    """Run to an address or a symbol, and stop before that instruction until time next passes.

    The first look that follows shows the screen as it then is in memory. At the deadline, or at
    once if the program crashes, it raises WaitTimeout.
    """

    name = "run_to"

    where: _Where
    timeout_s: Timeout = TIMEOUT_S

    def run(self, context: Context) -> Outcome[None]:
        bank, address = _located(self.where, context.state, "run to")
        bench, began_s = context.bench, context.bench.clock.now_s()
        has_arrived = context.viewer.run_to(address, bank, self.timeout_s)
        took_s = bench.clock.now_s() - began_s
        if has_arrived:
            return Outcome(said=f"Reached {self.where} after {took_s:.2f} s.", kind="wait")
        watched = context.viewer.look(context.state.fonts)
        return timed_out(watched, f"the program to reach {self.where}", round(took_s, 2))

    def prepare(self, preflight: Preflight, state: State) -> State:
        _located(self.where, state, "run to")
        return state


class Save(_MemoryStep[None]):
    """Save the machine's state as a .z80, .szx or .sna, which any bench can load."""

    name = "save"

    file: Annotated[File, AfterValidator(_names_a_snapshot)]

    def run(self, context: Context) -> Outcome[None]:
        _program_of(context.state)
        path = context.files.output(self.file)
        write_file(path, snapshot_file(context.bench.memory.snapshot(), path.suffix.lower()))
        return Outcome(said=f"Saved {self.file}.", kind="memory")

    def repeat(self, context: Context, then: Outcome[Any]) -> Outcome[Any]:
        return then

    def prepare(self, preflight: Preflight, state: State) -> State:
        _program_of(state)
        preflight.files.output(self.file)
        return state


def _program_of(state: State) -> Program:
    if state.program is None:
        raise UsageError("This test has no program yet. Load one first.")
    return state.program


def _located(where: int | str, state: State, verb: str, count: int = 1) -> Location:
    location = locate(where, (program := _program_of(state)).symbols, verb)
    if location.bank not in (None, *program.snapshot.banks):
        raise UsageError(f"The program runs as a 48K one, so it has no bank {location.bank}.")
    if not 0 <= location.address <= RAM_END - count:
        raise UsageError(f"Cannot {verb} {where}. Memory is from 0 to {RAM_END - 1}.")
    return location
