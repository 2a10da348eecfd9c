"""A script's steps, as a suite writes them. Each is the Workbench call of its name."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, ClassVar, Self, TypeAlias, cast

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from rig.drivers.keyboard import Stroke
from rig.errors import UsageError
from rig.programs.build import Pokes, parse_pokes
from rig.spectrum.basic_keys import chords_by_line
from rig.spectrum.keys import parse_chords
from rig.testing import limits
from rig.testing.key_sequences import parse_together
from rig.userfiles import StrictModel, mistake_at
from rig.vision.golden.comparing import Region, cells_outside

MOST_STEPS = 500


def _keys(text: str) -> str:
    if not parse_chords(text):
        raise UsageError("Name a key.")
    return text


def _regions(regions: tuple[Region, ...]) -> tuple[Region, ...]:
    cells_outside(regions)
    return regions


def _one_or_more(value: object) -> object:
    """`[0, 26, 1, 6]` will do for a list of that one region."""
    is_one = isinstance(value, list) and value and not isinstance(value[0], list)
    return [value] if is_one else value


def _poke_values(pokes: object) -> object:
    """A list of bytes may be written as `[1, 2]` or as `1, 2`."""
    if not isinstance(pokes, dict):
        return pokes
    return {
        place: ",".join(map(str, v)) if isinstance(v, list) else v for place, v in pokes.items()
    }


def pokes_of(written: Mapping[str, str]) -> Pokes:
    return parse_pokes([f"{place}={value}" for place, value in written.items()])


def _pokes(written: dict[str, str]) -> dict[str, str]:
    try:
        pokes_of(written)
    except UsageError:
        raise UsageError("Give each address or symbol a number, as in `{35899: 0}`.") from None
    return written


KeyNames: TypeAlias = Annotated[str, AfterValidator(_keys)]
NonEmptyText: TypeAlias = Annotated[str, Field(min_length=1)]
Seconds: TypeAlias = Annotated[float, Field(ge=0, le=limits.LONGEST_WAIT_S)]
Duration: TypeAlias = Annotated[
    float, Field(ge=limits.SHORTEST_STRETCH_S, le=limits.LONGEST_STRETCH_S)
]
Regions: TypeAlias = Annotated[
    tuple[Region, ...], BeforeValidator(_one_or_more), AfterValidator(_regions)
]
WrittenPokes: TypeAlias = Annotated[
    dict[str, str], BeforeValidator(_poke_values), AfterValidator(_pokes)
]


class Call(StrictModel):
    """A step's arguments. A plain value stands for the first."""

    @model_validator(mode="before")
    @classmethod
    def _spell_out(cls, data: Any) -> Any:
        return {next(iter(cls.model_fields)): data} if isinstance(data, str | int | float) else data

    def written(self) -> object:
        """The arguments in the shortest form that a suite can write."""
        given = self.model_dump(mode="json", exclude_defaults=True)
        first = next(iter(type(self).model_fields))
        return given[first] if list(given) == [first] and first != "pokes" else given


class LoadCall(Call):
    """Start the case's program afresh."""

    pokes: WrittenPokes = Field(default_factory=dict)
    """Besides the case's own."""


class PressCall(Call):
    keys: KeyNames
    hold_ms: int = Field(default=Stroke.hold_ms, ge=1, le=limits.LONGEST_HOLD_MS)
    gap_ms: int = Field(default=Stroke.gap_ms, ge=0, le=limits.LONGEST_HOLD_MS)
    until: NonEmptyText | None = None
    timeout_s: Seconds = limits.TIMEOUT_S


class HoldCall(Call):
    keys: KeyNames
    seconds: Seconds = 0
    steps: "tuple[Step, ...]" = ()
    """Done while the keys are down, before `seconds` begin."""

    @model_validator(mode="after")
    def _lasts(self) -> Self:
        parse_together(self.keys)
        if not (self.seconds or self.steps):
            raise ValueError("Say for how long, with `seconds`; or for which `steps`.")
        for place, step in walk(self.steps):
            if step.load:
                raise mistake_at(["steps", *place], "Nothing can be loaded while keys are held.")
        return self

    def written(self) -> object:
        inner = {"steps": [step.written() for step in self.steps]} if self.steps else {}
        return self.model_dump(exclude={"steps"}, exclude_defaults=True) | inner


class TypeCall(Call):
    text: NonEmptyText
    keywords: bool = True

    @model_validator(mode="after")
    def _can_be_typed(self) -> Self:
        try:
            chords_by_line(self.text, self.keywords)
        except UsageError as error:
            raise ValueError(str(error)) from None
        return self


class WaitCall(Call):
    seconds: Seconds


class WaitForCall(Call):
    text: NonEmptyText
    timeout_s: Seconds = limits.TIMEOUT_S


class ExpectScreenCall(Call):
    file: NonEmptyText
    ignore: Regions = ()
    timeout_s: Seconds = limits.TIMEOUT_S


class UseFontCall(Call):
    file: NonEmptyText
    width: int = 8


class PlayTapeCall(Call):
    blocks: int | None = Field(default=None, ge=1)


class TranscriptCall(Call):
    until: NonEmptyText
    timeout_s: Seconds = limits.TRANSCRIPT_S
    without: NonEmptyText | None = None
    """What no line may hold."""


class ListenCall(Call):
    seconds: Duration
    press: KeyNames | None = None
    silent: bool | None = None
    notes: tuple[Annotated[float, Field(gt=0)], ...] | None = None
    """Their pitches in Hz, in order."""

    @model_validator(mode="after")
    def _expects(self) -> Self:
        if self.silent is None and self.notes is None:
            raise ValueError("Say what is to be heard, with `silent` or `notes`.")
        return self


class RecordCall(Call):
    seconds: Duration
    updates_per_s: float | None = Field(default=None, ge=0, le=50)
    """None only measures it, for `rig diff`."""


class Step(StrictModel):
    """One call, under its name."""

    _MOST_SHOWN: ClassVar[int] = 80

    load: LoadCall | None = None
    press: PressCall | None = None
    hold: HoldCall | None = None
    type: TypeCall | None = None
    wait: WaitCall | None = None
    wait_for: WaitForCall | None = None
    expect_screen: ExpectScreenCall | None = None
    use_font: UseFontCall | None = None
    play_tape: PlayTapeCall | None = None
    transcript: TranscriptCall | None = None
    listen: ListenCall | None = None
    record: RecordCall | None = None

    @model_validator(mode="before")
    @classmethod
    def _with_no_arguments(cls, data: Any) -> Any:
        """`- load` and `- load:` are both that call alone."""
        if isinstance(data, str):
            return {data: {}}
        if isinstance(data, dict):
            return {name: {} if call is None else call for name, call in data.items()}
        return data

    @model_validator(mode="after")
    def _is_one_call(self) -> Self:
        names = [name for name in type(self).model_fields if getattr(self, name)]
        if not names:
            raise ValueError("A step names a call, as in `press: ENTER`.")
        if len(names) > 1:
            raise mistake_at(names[1], "A step is one call. Start another with `- `.")
        return self

    @property
    def name(self) -> str:
        return next(name for name in Step.model_fields if getattr(self, name))

    @property
    def call(self) -> Call:
        return cast(Call, getattr(self, self.name))

    def written(self) -> dict[str, object]:
        return {self.name: self.call.written()}

    def __str__(self) -> str:
        first = getattr(self.call, next(iter(self.call.__class__.model_fields)))
        shown = f"{first:g}" if isinstance(first, float) else " ".join(str(first or "").split())
        return f"{self.name} {shown}".strip()[: self._MOST_SHOWN]


def walk(steps: Sequence[Step]) -> Iterator[tuple[tuple[str | int, ...], Step]]:
    """Every step, those within a `hold` too, each with the keys that lead to it in the file."""
    for number, step in enumerate(steps):
        yield (number,), step
        for place, inner in walk(step.hold.steps if step.hold else ()):
            yield (number, "hold", "steps", *place), inner
