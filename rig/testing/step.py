"""What a step is: one class that checks its arguments, runs, repeats and describes itself.

A step that has a `name` is both the Workbench call and the script's step of that name.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import (
    Annotated,
    Any,
    ClassVar,
    Generic,
    Self,
    TypeAlias,
    TypeVar,
    dataclass_transform,
)

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    model_validator,
)

from rig.bench.bench import Ability, Bench, require
from rig.bench.choice import BenchChoice
from rig.bench.config import AnyBenchSettings
from rig.drivers.keyboard import KeyChange, Stroke
from rig.drivers.progress import Progress
from rig.errors import UsageError, as_rig_error
from rig.evidence.log import EvidenceLog
from rig.screen.font import composed
from rig.screen.questions import not_blank
from rig.screen.screen import Screen
from rig.spectrum.cells import Region
from rig.spectrum.keys import Chord, Control, Joy, parse_chords
from rig.testing.files import FileName, Files
from rig.testing.golden_updates import GoldenUpdates
from rig.testing.outcome import Outcome, State
from rig.testing.viewer import Viewer
from rig.userfiles import StrictModel
from rig.vision.golden.comparing import cells_outside

TIMEOUT_S = 10
LONGEST_WAIT_S = 3600
"""In a script or on the command line, which may run with nobody to interrupt it."""

_R = TypeVar("_R")
_MOST_SHOWN = 80
_STRETCH_FRAMES = 250
_NEARLY_OVER_FRAMES = 50
_KEY_REST_FRAMES = 6
"""The ROM takes a key that was up for less to have been held."""
_SHORTEST_KEPT_S, _LONGEST_KEPT_S = 0.05, 60


@dataclass(frozen=True)
class TestOptions:
    """How a test is run, whatever its steps."""

    __test__ = False

    choice: BenchChoice = BenchChoice()
    """The options that chose the bench."""
    blame: bool = True
    """Whether the bench is checked before a verdict stands."""
    updates: GoldenUpdates | None = None
    """With this, a golden screen or sound that is missing or differs is written, and passes."""
    update_option: str = "--rig-update"
    """What messages tell the user to give, to have that done."""
    leave_running: bool = False
    """Whether a pass must leave the program running, as it is then the user's to play with."""
    test_name: str = "this test"


@dataclass(frozen=True)
class Context:
    """All that a step may use as it runs."""

    bench: Bench
    viewer: Viewer
    files: Files
    log: EvidenceLog[Any]
    """For what must be logged before the step ends. The session logs the outcome."""
    options: TestOptions
    progress: Progress
    state: State
    do: Callable[["Step[Any]"], Outcome[Any]]
    """Runs another step as a part of this one. The parts are then repeated in its place."""

    def press(self, strokes: Sequence[Stroke]) -> float:
        """Start pressing, and return the time by which the last key will be up."""
        self._wait_until_free(key for stroke in strokes for key in stroke.chord)
        self.viewer.before_keys()
        self.viewer.last_input_s = up_s = self.bench.press(strokes, on_edge=True)
        return up_s

    def change_keys(self, changes: Sequence[KeyChange], gap_ms: int) -> float:
        """Start moving keys, and return the time by which the last will have moved."""
        if going_down := [change.key for change in changes if change.down]:
            self._wait_until_free(going_down)
            self.viewer.before_keys()
        self.viewer.last_input_s = moved_s = self.bench.change_keys(changes, gap_ms)
        return moved_s

    def sleep_until(self, time_s: float) -> None:
        self.viewer.pass_time(time_s)

    def sleep_until_frame(self, frame: int) -> None:
        """Return once a frame has begun. Raises BenchFault if the bench loses count meanwhile."""
        frames, first = self.bench.frames, self.bench.frames.current
        downs = (each.down_frame for each in self.state.presses if first < each.down_frame <= frame)
        last_down = max(downs, default=None)
        # In stretches, because the Spectrum's clock drifts against the host's.
        stops = {*range(first + _STRETCH_FRAMES, frame, _STRETCH_FRAMES), last_down, frame}
        for stop in sorted(each for each in stops if each is not None):
            self.sleep_until(frames.start_s(max(stop - 1, 0)))
            if stop < frame - _STRETCH_FRAMES:
                frames.check()
                self.progress("Playing", stop / frame)
            if stop == last_down:
                self.viewer.liveness.note_key(self.bench.clock.now_s())
        frames.wait_for(frame)

    def _wait_until_free(self, keys: Iterable[Control]) -> None:
        """Wait until the load's presses are done with these keys, or else raise UsageError.

        A press of a key that they hold would never reach the program.
        """
        if not (presses := self.state.presses):
            return
        wired, now = self.bench.wired, self.bench.frames.current
        wanted = set(map(wired, keys))
        last = max(
            (each for each in presses if wired(each.key) in wanted and each.up_frame >= now),
            key=lambda each: each.up_frame,
            default=None,
        )
        if last and last.up_frame - now > _NEARLY_OVER_FRAMES:
            raise UsageError(
                f"The load's presses need {last.key} until frame {last.up_frame}, and this is "
                f"frame {now}. Wait for that frame first, or add this to the presses."
            )
        if last:
            self.sleep_until_frame(last.up_frame + _KEY_REST_FRAMES)


@dataclass(frozen=True)
class Preflight:
    """Checks steps that are known beforehand, as a script's are, before any bench is touched."""

    files: Files
    benches: Sequence[AnyBenchSettings] = ()
    """The benches that may run the steps, but for those on other hosts."""
    updating: bool = False

    def check(self, step: "Step[Any]", state: State) -> State:
        """Raise UsageError if a step could not run, or else return the state after it."""
        for name in ("seconds", "timeout_s"):
            if not 0 <= (seconds := getattr(step, name, None) or 0) <= LONGEST_WAIT_S:
                limit = f"{LONGEST_WAIT_S} or less" if seconds > 0 else "0 or more"
                raise UsageError(f"{name} must be {limit}, not {seconds:g}.")
        for bench in self.benches:
            require(step.needs(), bench.abilities)
        return step.prepare(self, state)


class PlacedMistake(UsageError):
    """A mistake in a script, with the keys that lead to it in the file."""

    def __init__(self, place: tuple[str | int, ...], message: str) -> None:
        super().__init__(message)
        self.place = place


@contextmanager
def mistakes_at(*place: str | int) -> Iterator[None]:
    """Say where in a script any mistake of the block is. Blocks nest as the script's keys do."""
    try:
        yield
    except (UsageError, OSError) as error:
        within = error.place if isinstance(error, PlacedMistake) else ()
        raise PlacedMistake((*place, *within), str(as_rig_error(error))) from None


@dataclass_transform(field_specifiers=(Field,))
class Step(StrictModel, Generic[_R]):
    """One thing that a test does. Its fields are its arguments, and its call returns an `_R`."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    name: ClassVar[str] = ""
    """Empty for a step that only the rig itself takes."""
    starts_program: ClassVar[bool] = False
    """Whether it resets the machine, so that a repeat can begin with it."""
    can_be_repeated: ClassVar[bool] = True
    needs_program: ClassVar[bool] = True
    """Whether a program that a check has ended must be brought back for it."""
    watches: ClassVar[bool] = False
    """Whether all it does is watch for something, so that it can be shown frames gone by."""

    def run(self, context: Context) -> Outcome[_R]:
        raise NotImplementedError

    def repeat(self, context: Context, then: Outcome[Any]) -> Outcome[Any]:
        """Do it again after a new load, to see whether it ends as it did `then`."""
        return self.run(context)

    def without_keys(self) -> "Step[Any]":
        """A step that waits for the same thing and presses nothing. Only if it has an `until`."""
        raise NotImplementedError

    def prepare(self, preflight: Preflight, state: State) -> State:
        """Open its files, and refuse what makes no sense in a script. Returns the next state."""
        return state

    def waits_for(self, screen: Screen) -> bool:
        """Whether it asked for this very screen. Only then is a start-up screen an expected one."""
        return False

    def chords(self) -> Sequence[Chord]:
        """The keys that it presses."""
        return ()

    def needs(self) -> dict[Ability, str]:
        """The abilities that a bench must have to run it, each with what it is needed for."""
        switches = [key for chord in self.chords() for key in chord if isinstance(key, Joy)]
        return {Ability.JOYSTICK: str(switches[0])} if switches else {}

    def inputs(self) -> Sequence[FileName]:
        """The files that it reads, other than programs."""
        return ()

    def parts(self) -> "Sequence[Step[Any]]":
        """The steps that are written within it."""
        return ()

    def file_arguments(self) -> Sequence[str]:
        """Which of its arguments can name a file."""
        return ("file", "symbols")

    def with_files(self, rename: Callable[[str], str]) -> Self:
        """The same step, with its files and those of its parts named otherwise."""
        names = {key: getattr(self, key, None) for key in self.file_arguments()}
        changes: dict[str, object] = {key: rename(str(n)) for key, n in names.items() if n}
        if self.parts():
            changes["steps"] = tuple(part.with_files(rename) for part in self.parts())
        return self.model_copy(update=changes)

    def written(self) -> object:
        """Its arguments, in the shortest form that a script can write."""
        given, first = self.model_dump(mode="json", exclude_defaults=True), self._first_argument()
        return given[first] if list(given) == [first] else given

    def __str__(self) -> str:
        first = getattr(self, self._first_argument(), None)
        shown = f"{first:g}" if isinstance(first, float) else " ".join(str(first or "").split())
        return f"{self.name} {shown}".strip()[:_MOST_SHOWN]

    @classmethod
    def _first_argument(cls) -> str:
        return next(iter(cls.model_fields), "")

    @model_validator(mode="before")
    @classmethod
    def _plain_value_is_first_argument(cls, data: Any) -> Any:
        is_plain = isinstance(data, str | int | float | list) and cls.model_fields
        return {cls._first_argument(): data} if is_plain else data


def _file_name(file: object) -> str:
    if not isinstance(file, str | os.PathLike) or not os.fspath(file):
        raise UsageError(f"Give the path of a file, not {file!r:.60}.")
    return os.fsdecode(file)


def _key_names(keys: object) -> str:
    if not isinstance(keys, str):
        raise UsageError(f'Name the keys in one string, as in "4 SPACE", not {keys!r:.60}.')
    parse_chords(keys)
    return keys


def _can_be_kept(seconds: float) -> float:
    if not _SHORTEST_KEPT_S <= seconds <= _LONGEST_KEPT_S:
        raise UsageError(
            f"It must be from {_SHORTEST_KEPT_S} to {_LONGEST_KEPT_S}, not {seconds:g}."
        )
    return seconds


def _as_list_of_regions(value: object) -> object:
    """`[0, 26, 1, 6]` will do for a list of that one region."""
    is_one = isinstance(value, list | tuple) and value and isinstance(value[0], str | int)
    return [value] if is_one else value


def _on_screen(regions: Sequence[Region]) -> tuple[Region, ...]:
    cells_outside(regions)
    return tuple(regions)


File: TypeAlias = Annotated[FileName, PlainValidator(_file_name), PlainSerializer(str)]
KeyNames: TypeAlias = Annotated[str, BeforeValidator(_key_names)]
SoughtText: TypeAlias = Annotated[str, AfterValidator(not_blank), AfterValidator(composed)]
Timeout: TypeAlias = Annotated[float, Field(ge=0)]
Duration: TypeAlias = Annotated[float, AfterValidator(_can_be_kept)]
"""Of listening or recording, in seconds."""
Regions: TypeAlias = Annotated[
    Sequence[Region], BeforeValidator(_as_list_of_regions), AfterValidator(_on_screen)
]
