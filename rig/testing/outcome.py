"""How a step ended: met, not met or cannot tell, with its evidence and its message."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, Generic, TypeVar

from rig.bench.bench import Sighting
from rig.bench.health import BenchUse
from rig.errors import BenchFault, ProgramFault, RigError
from rig.evidence.folder import EventKind, Rate
from rig.hearing.sound import Sound
from rig.loading.footprint import Risk
from rig.programs.program import Program
from rig.screen.font import Font
from rig.screen.printout import Row
from rig.screen.screen import Screen, described
from rig.screen.stillness import alike
from rig.spectrum.keys import Chord
from rig.spectrum.mishaps import Snow
from rig.spectrum.presses import NO_PRESSES, Presses
from rig.spectrum.tape import Block
from rig.testing.blinking import BlinkWatch
from rig.vision.read.reader import NOTHING
from rig.wires.boundary import Image

_R_co = TypeVar("_R_co", covariant=True)
_SAME_MEASURE = 0.03


class Answer(Enum):
    MET = auto()
    NOT_MET = auto()
    CANNOT_TELL = auto()


@dataclass(frozen=True)
class State:
    """What a test's steps so far have left for those that follow."""

    program: Program | None = None
    lost: tuple[int, ...] = ()
    """The addresses that its load may have changed."""
    risk: Risk = Risk.NONE
    tape: tuple[Block, ...] = ()
    """What is left to play of its tape."""
    held: Chord = ()
    """The keys that are being held, as the Spectrum sees them."""
    fonts: tuple[Font, ...] = ()
    """The fonts in which text is read, besides the ROM's."""
    transcribed: tuple[Row, ...] = ()
    """The page on which the last transcript ended."""
    counts_frames: bool = False
    """Whether the test has relied on the bench's count of frames since the load."""
    frame_reached: int = 0
    """The frame in which the load returned, or the latest that has been waited for since."""
    foreseen_snow: Snow | None = None
    """What a rehearsal of the program showed, if the bench cannot look inside its machine."""

    @property
    def presses(self) -> Presses:
        return self.program.presses if self.program else NO_PRESSES


@dataclass(frozen=True)
class Given:
    """What a step gave the test, and so what a repeat of it must give again."""

    screen: Screen = NOTHING
    measures: tuple[float, ...] = ()
    """The numbers that came with it, such as the pitches of notes."""
    may_be_no_signal: bool = False
    """Whether a grabber with no signal could have caused the outcome."""
    shown_s: float = 0.0
    may_be_frozen: bool = False
    """Whether a frozen picture could have caused it."""
    may_be_dead_lead: bool = False
    """Whether a sound input that hears nothing could have caused it."""
    may_be_ay_phase: bool = False
    """Whether the phases of the AY's tones could have caused it."""
    skips_lost_pixels: bool = False
    """Whether it left out pixels that it was asked to compare, since the load had changed them."""

    def is_like(self, other: "Given") -> bool:
        pairs = zip(self.measures, other.measures, strict=False)
        return (
            len(self.measures) == len(other.measures)
            and all(math.isclose(*pair, rel_tol=_SAME_MEASURE) for pair in pairs)
            and alike(self.screen, other.screen)
        )


@dataclass
class RateUse:
    """Whether a test has used a recording's rate. It may do so long after the step."""

    is_used: bool


@dataclass(frozen=True)
class Outcome(Generic[_R_co]):
    """How one step ended."""

    answer: Answer = Answer.MET
    said: str = ""
    """What happened, for the log and for any error. If it is empty, nothing is logged."""
    value: _R_co | None = None
    """What the Python call returns."""
    state: State | None = None
    """The state after the step, if it has changed."""

    kind: EventKind = "screen"
    sighting: Sighting | None = None
    pictures: Mapping[str, Image] = field(default_factory=dict)
    """Pictures for the report, by their captions."""
    sound: Sound | None = None
    expected_sound: Sound | None = None
    """What `sound` should have been, if it was not."""
    rate: Rate | None = None
    rate_use: RateUse | None = None
    link: str | None = None
    """The report of a run that the step made."""
    note: str | None = None
    """Something for the run's result that is no fault of the program."""
    warning: str | None = None
    """A note that a Python caller also gets as a warning."""

    leaves_doubt: str | None = None
    """Why the next step may miss what it watches for, through no fault of the program."""
    remarks: tuple[str, ...] = ()
    """What else the rig noticed that may explain a failure, such as a reset."""

    blink_watch: BlinkWatch | None = None
    """Follows what met a key's `until`, in case it only blinks."""
    pressed_again: bool = False
    """Whether it took its keys to be lost, and so pressed them more than once."""

    given: Given | None = None
    use: BenchUse = field(default_factory=BenchUse)
    error_type: Callable[["Outcome[Any]"], RigError] | None = None
    """Makes the error of an outcome that is not met, if a plain ProgramFault will not do."""
    is_blamed: bool = False
    """Whether the step has itself shown that the bench did not cause its failure."""

    @property
    def met(self) -> bool:
        return self.answer is Answer.MET

    def message(self) -> str:
        """What happened, and what the screen read."""
        first, *others = self.said.split("\n")
        said = "\n".join([" ".join([first, *self.remarks]), *others])
        if self.sighting is None or self.pictures:
            return said
        return f"{said}\nThe screen read:\n{described(self.sighting.screen)}"

    def error(self) -> RigError:
        """The error that a Python call raises, unless its step was met."""
        if self.answer is Answer.CANNOT_TELL:
            return BenchFault(self.message())
        return self.error_type(self) if self.error_type else ProgramFault(self.message())

    def without_evidence(self) -> "Outcome[Any]":
        """All that a repeat needs. It has no frames, so that a long history stays small."""
        return replace(
            self, value=None, sighting=None, pictures={}, sound=None, expected_sound=None
        )


class _WrongScreen(ProgramFault):
    def __init__(self, message: str, screen: Screen, frame: Image) -> None:
        super().__init__(message)
        self.screen = screen
        """What was last read."""
        self.frame = frame
        """The picture that it was read from: height x width x (blue, green, red)."""


class WaitTimeout(_WrongScreen):
    """What was waited for did not show."""


class ScreenMismatch(_WrongScreen):
    """A golden screen did not show."""


def with_last_screen(error_type: type[_WrongScreen]) -> Callable[[Outcome[Any]], RigError]:
    """An Outcome's `error_type`, for an error that holds the screen that the step ended on."""

    def make(outcome: Outcome[Any]) -> RigError:
        assert outcome.sighting is not None
        return error_type(outcome.message(), outcome.sighting.screen, outcome.sighting.frame.image)

    return make
