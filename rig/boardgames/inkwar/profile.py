"""A profile: how one family of Ink War builds looks and behaves. The defaults are the course's."""

from typing import Annotated, Literal, Self, TypeAlias

from pydantic import AfterValidator, Field, model_validator

from rig.boardgames.inkwar.terrain import SIZE, Variant
from rig.screen.screen import COLUMNS, ROWS, Colour
from rig.spectrum.keys import chord_name, parse_chord
from rig.userfiles import StrictModel, VersionedModel, choose, mistake_at

Level: TypeAlias = Literal["two-player", "easy", "medium", "defensive", "hard", "expert"]

_COLOURS = {str(colour): colour for colour in Colour}
_SHADES = [*_COLOURS, *(f"bright {name}" for name in _COLOURS)]

Shade: TypeAlias = Annotated[
    str, AfterValidator(lambda text: choose("colour", " ".join(text.split()), _SHADES))
]
KeyName: TypeAlias = Annotated[str, AfterValidator(lambda text: chord_name(parse_chord(text)))]


def colour_of(shade: Shade) -> Colour:
    return _COLOURS[shade.removeprefix("bright ")]


def is_bright(shade: Shade) -> bool:
    return shade.startswith("bright ")


class ScreenPlace(StrictModel):
    row: int = Field(ge=0, lt=ROWS)
    column: int = Field(ge=0, lt=COLUMNS)


class Text(ScreenPlace):
    text: str = Field(min_length=1)

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.column + len(self.text) > COLUMNS:
            raise mistake_at("column", f"{self.text!r} would run off the right of the screen.")
        return self


class ScoreLabel(Text):
    """The text that stands before a score's two digits."""

    @model_validator(mode="after")
    def _digits_fit(self) -> Self:
        if self.column + len(self.text) + 2 > COLUMNS:
            raise mistake_at("column", "The score's two digits would be off the screen.")
        return self


class MenuItem(Text):
    key: KeyName
    levels: tuple[Level, ...] = Field(min_length=1)


class BoardPlace(StrictModel):
    row: int = Field(default=8, ge=0, le=ROWS - SIZE)
    column: int = Field(default=12, ge=0, le=COLUMNS - SIZE)
    framed: bool = True


class Colours(StrictModel):
    """A profile's `colours`: the papers and inks of the board and all round it."""

    background: Shade = "white"
    frame: Shade = "bright yellow"
    empty: Shade = "bright cyan"
    red: Shade = "bright red"
    blue: Shade = "bright blue"
    cursor: tuple[Shade, ...] = ("bright white", "white", "bright yellow")
    busy_border: Shade = "black"
    ink: Shade | None = None
    """The ink on the background and the board. None if any will do."""
    label_ink: Shade | None = None

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        taken = [self.empty, self.red, self.blue]
        for shade in (*taken, *self.cursor):
            if taken.count(shade) + (shade in self.cursor) > 1:
                raise ValueError(f"Two of empty, red, blue and cursor are {shade}.")
        return self


class KeyBindings(StrictModel):
    up: KeyName = "Q"
    down: KeyName = "A"
    left: KeyName = "O"
    right: KeyName = "P"
    claim: KeyName = "SPACE"
    again: KeyName = "ENTER"

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len({self.up, self.down, self.left, self.right, self.claim}) < 5:
            raise ValueError("The keys for up, down, left, right and claim must all differ.")
        return self


class Timings(StrictModel):
    hold_ms: int = Field(default=30, ge=20, le=1000)
    gap_ms: int = Field(default=30, ge=20, le=1000)
    answer_s: float = Field(default=5.0, ge=1, le=120)


class Results(StrictModel):
    draw: Text
    wins: tuple[Text, Text] | None = None
    also: tuple[Text, ...] = ()
    scores: tuple[ScoreLabel, ScoreLabel] | None = None

    def verdict(self, winner: int | None) -> Text | None:
        """The text that announces the result, or None where the profile does not give it."""
        if winner is None:
            return self.draw
        return self.wins[winner] if self.wins else None


class Profile(VersionedModel):
    """Where a build puts things, in which colours, and which keys and rules it has."""

    format: Literal[1] = 1
    variants: tuple[Variant, ...] = ()
    menu: tuple[MenuItem, ...] = ()
    """The menu's lines. Empty for a build that starts on its board."""
    title: tuple[Text, ...] = ()
    decorated_rows: tuple[Annotated[int, Field(ge=0, lt=ROWS)], ...] = ()
    """The rows of the title screen that may hold anything, unless the profile is exact."""
    board: BoardPlace = BoardPlace()
    scores: tuple[ScoreLabel, ScoreLabel] | None = (
        ScoreLabel(text="P1:", row=2, column=10),
        ScoreLabel(text="P2:", row=2, column=18),
    )
    turn: Text | None = Text(text="TURN", row=4, column=14)
    level: ScreenPlace | None = None
    results: tuple[Results, ...] = Field(default=(), min_length=1)
    colours: Colours = Colours()
    cursor_marks: str | None = Field(default=None, min_length=3, max_length=3)
    keys: KeyBindings = KeyBindings()
    timings: Timings = Timings()
    known_faults: tuple[Literal["stale-cursor"], ...] = ()
    exact: bool = False

    def overridden_by(self, changes: "Profile") -> "Profile":
        """This profile, overridden by whatever `changes` sets. Sections are merged key by key."""
        merged = self.model_dump()
        # Whoever changes a paper may well have changed the ink on it too.
        for ink, papers in (("ink", {"background"}), ("label_ink", {"red", "blue"})):
            if papers & changes.colours.model_fields_set:
                merged["colours"][ink] = None
        for key, value in changes.model_dump(exclude_unset=True).items():
            both = isinstance(value, dict) and isinstance(merged[key], dict)
            merged[key] = merged[key] | value if both else value
        return Profile.model_validate(merged)
