"""A bench as a test sees it: a Spectrum to load, press, watch and perhaps hear.

Nothing here says how that is done, so a bench may have wires to a machine, or none. Benches differ
only in their abilities.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Protocol

from rig.bench.health import BenchUse, Health
from rig.drivers.journal import Journal
from rig.drivers.keyboard import KeyChange, Stroke
from rig.drivers.progress import Progress, no_progress
from rig.errors import BenchFault, MissingAbility
from rig.hearing.sound import Sound
from rig.loading.loader import LoadReport
from rig.screen.screen import Colour, Screen
from rig.spectrum.cells import Region
from rig.spectrum.display import Shades
from rig.spectrum.keys import NO_JOYSTICK, Control, Joystick
from rig.spectrum.mishaps import Crash, Snow
from rig.spectrum.models import Model
from rig.spectrum.presses import NO_PRESSES, Keys, Presses
from rig.spectrum.snapshot import Snapshot
from rig.spectrum.tape import Block
from rig.vision.calibrate.calibration import Calibration
from rig.vision.geometry import Floats
from rig.vision.golden.comparing import Comparison
from rig.vision.golden.discrepancies import Detail
from rig.vision.golden.files import Golden
from rig.wires.boundary import Clock, Frame, Image

_GRABBERS_COLOURS = (None, Colour.BLACK, Colour.BLUE)


class Ability(Enum):
    """Something that only some benches can do. Its value says how to get it."""

    SOUND = "This bench cannot hear. Give it an audio.device in its config."
    JOYSTICK = NO_JOYSTICK
    FRAMES = (
        "This bench cannot count the Spectrum's frames, which {} needs. Use the bench `emulator` "
        "or `virtual`. Or, on a 48K or 128, fit the frame wire from /INT to Nano A3 "
        "(docs/reference/wiring.md), run `rig flash`, and set keyboard.frame_wire in the config."
    )
    MEMORY = (
        "This bench cannot reach the machine's memory, which {} needs. Use the bench `emulator`."
    )

    def missing(self, purpose: str) -> MissingAbility:
        """The error for a bench that lacks it. `purpose` says what it was needed for."""
        return MissingAbility(self.value.format(purpose))


def abilities_of(
    *, hears: bool, joystick: Joystick | None, frames: bool = False, memory: bool = False
) -> frozenset[Ability]:
    has = {
        Ability.SOUND: hears,
        Ability.JOYSTICK: joystick is not None,
        Ability.FRAMES: frames,
        Ability.MEMORY: memory,
    }
    return frozenset(ability for ability in Ability if has[ability])


def require(needed: Mapping[Ability, str], abilities: Collection[Ability]) -> None:
    """Raise MissingAbility unless a bench has each ability. `needed` says what each is for."""
    for ability, purpose in needed.items():
        if ability not in abilities:
            raise ability.missing(purpose)


@dataclass(frozen=True)
class Sighting:
    """A frame and what was read from it."""

    frame: Frame
    screen: Screen
    shown_s: float
    """The earliest that the Spectrum can have drawn it: its arrival, less the worst latency."""
    fault: BenchFault | None = field(default=None, kw_only=True)
    """Why the picture is no Spectrum's, or cannot be trusted. The screen is then all unknown."""
    doubtful: bool = field(default=False, kw_only=True)
    """Whether a lost signal or a moved picture could look like this, as well as a program."""

    @property
    def dark(self) -> bool:
        """Whether it shows nothing, or only the black or blue of a grabber with no signal."""
        return bool(self.fault) or (self.doubtful and self.screen.border in _GRABBERS_COLOURS)


class GoldenComparer(Protocol):
    def offer(self, image: Image, screen: Screen) -> Comparison | None:
        """Compare one more frame with a golden screen. None if it will take more to tell."""
        ...

    def compare(self, frames: Sequence[tuple[Image, Screen]]) -> Comparison:
        """Compare just these frames of one screen, however few."""
        ...


class Video(Protocol):
    """A bench's picture."""

    @property
    def noisy(self) -> bool:
        """Whether two frames of a still screen may read differently."""
        ...

    @property
    def can_freeze_unseen(self) -> bool:
        """Whether a frozen picture would look just like a still screen."""
        ...

    @property
    def corners(self) -> Floats:
        """Where the paper's corners are in a frame."""
        ...

    @property
    def calibration(self) -> Calibration | None:
        """What `rig look` needs to read a frame again, if anything."""
        ...

    def prepare(self, progress: Progress = no_progress) -> object:
        """Get ready to look, which may replace the program. A load does this too."""
        ...

    def look(self, after_s: float | None = None) -> Sighting:
        """Read a frame not read before; with `after_s`, one that was drawn later than that."""
        ...

    def every_frame(self, seconds: float) -> Iterator[Sighting]:
        """Read every frame that is drawn from now on, for so long."""
        ...

    def comparer(
        self, golden: Golden, ignore: Sequence[Region], detail: Detail
    ) -> GoldenComparer: ...

    def golden_of(self, sightings: Sequence[Sighting], border: bool = False) -> Golden:
        """The first of these screens, made as sure as the others allow, and with their FLASH.

        With `border`, it has as much of that as is known.
        """
        ...


class Audio(Protocol):
    """A bench's sound. Each call waits for it if need be."""

    def made_after(self, start_s: float, seconds: float) -> Sound:
        """So much sound, none of which was made before a time."""
        ...

    def arriving(self, start_s: float, seconds: float) -> Sound:
        """So much sound, in which nothing that was made after a time is missed."""
        ...

    def around(self, start_s: float, end_s: float) -> Sound:
        """All that was made between two times, and perhaps a little on either side."""
        ...


class Frames(Protocol):
    """A bench's count of the Spectrum's frames. The program starts in frame 0."""

    @property
    def current(self) -> int:
        """The frame that is under way."""
        ...

    def start_s(self, frame: int) -> float:
        """When a frame began or will begin, on the bench's clock."""
        ...

    def wait_for(self, frame: int) -> None:
        """Return once that frame has begun."""
        ...

    def hold(self, keys: Keys) -> int:
        """Have just these keys down from the soonest frame that can be, and return that frame."""
        ...

    def check(self) -> None:
        """Raise BenchFault if, since the load, a frame was missed or keys were not on theirs."""
        ...


class Memory(Protocol):
    """The inside of a bench's machine.

    Addresses are as the Z80 sees them now; or with `bank`, as it would with that bank at the top.
    """

    def peek(self, address: int, count: int, bank: int | None = None) -> bytes: ...

    def poke(self, address: int, data: bytes, bank: int | None = None) -> None: ...

    def run_to(self, address: int, timeout_s: float, bank: int | None = None) -> bool:
        """Run on, and stop before that instruction until time next passes.

        False if it does not come in time, or the program crashes first.
        """
        ...

    def look(self) -> Sighting:
        """Read the screen that is in memory, wherever the beam is. No time passes."""
        ...

    def snapshot(self) -> Snapshot: ...

    @property
    def crash(self) -> Crash | None:
        """The first since the load, if there has been one."""
        ...

    @property
    def snow(self) -> Snow | None:
        """The first since the load, if there has been any."""
        ...

    def checkpoint(self) -> object:
        """All that is needed to come back to this moment of this load."""
        ...

    def go_back(self, checkpoint: object) -> None:
        """Undo all that followed a checkpoint. The count of frames goes back, but not the clock."""
        ...


class Footage(Protocol):
    """What a bench keeps of a program's run, for a film. Keeping it takes none of the bench's time.

    Without Ability.FRAMES, frames are counted by the clock, from when it began.
    """

    @property
    def is_exact(self) -> bool:
        """Whether each picture is the machine's own, on its frame, and not one read from video."""
        ...

    @property
    def frame(self) -> int:
        """The frame that the program has reached, or had when the footage stopped."""
        ...

    @property
    def presses(self) -> Presses:
        """The keys that were down, however they were pressed. Only once it has stopped."""
        ...

    def stop(self) -> None: ...

    def pictures(self, first_frame: int) -> Iterator[tuple[int, Shades]]:
        """Make the picture of a frame, and of later ones that may differ, each after its frame.

        Each has 288 lines of 352 shades of PALETTE. The bench may have gone on, or been closed.
        """
        ...


@dataclass(frozen=True)
class BenchDescription:
    """What kind of bench it is, for reports. Steps use only what it says of the keys."""

    hardware: bool = False
    """Whether every device is a chip on this computer."""
    simulated: bool = False
    """Whether the far end is known to be simulated."""
    joystick: Joystick | None = None
    settings: Mapping[str, object] = field(default_factory=dict)
    """Its config, as JSON values."""
    can_lose_keys: bool = True


class Bench(Protocol):
    """An open bench. Any call raises BenchFault if the bench fails."""

    @property
    def name(self) -> str: ...

    @property
    def description(self) -> BenchDescription: ...

    @property
    def model(self) -> Model: ...

    @property
    def abilities(self) -> frozenset[Ability]: ...

    @property
    def clock(self) -> Clock: ...

    @property
    def journal(self) -> Journal: ...

    @property
    def video(self) -> Video: ...

    @property
    def audio(self) -> Audio:
        """Only for a bench that has Ability.SOUND."""
        ...

    @property
    def frames(self) -> Frames:
        """Only for a bench that has Ability.FRAMES."""
        ...

    @property
    def memory(self) -> Memory:
        """Only for a bench that has Ability.MEMORY."""
        ...

    def load(
        self,
        snapshot: Snapshot,
        progress: Progress = no_progress,
        tape: Sequence[Block] = (),
        presses: Presses = NO_PRESSES,
    ) -> LoadReport:
        """Start a snapshot. It refuses at once if it could not go on to play `tape`.

        The presses, which need Ability.FRAMES, go on by themselves until `release_keys`.
        """
        ...

    def losing_other_bytes(self) -> "Bench":
        """This bench, with loads that lose other bytes. Only for one whose loads report a risk."""
        ...

    def play_tape(self, blocks: Sequence[Block], progress: Progress = no_progress) -> None: ...

    def press(self, strokes: Sequence[Stroke], on_edge: bool = False) -> float:
        """Start pressing, and return the time by which the last key will be up.

        With Ability.FRAMES, `on_edge` makes them start as a frame's keys do, and so repeatably.
        """
        ...

    def change_keys(self, changes: Sequence[KeyChange], gap_ms: int = 0) -> float:
        """Start moving keys, and return the time by which the last will have moved.

        With Ability.FRAMES, they start as a frame's keys do.
        """
        ...

    def release_keys(self) -> None: ...

    def presses_so_far(self) -> Presses:
        """The keys that have been down since the load, each to within a frame."""
        ...

    def wired(self, key: Control) -> Control:
        """What the Spectrum sees when this is pressed: most joysticks are keys to it."""
        ...

    def require_program(self, to_look: bool = False) -> None:
        """Raise UsageError if a check has ended the program, or looking would end it."""
        ...

    def film(self, seconds: float) -> Footage:
        """Begin to keep the running program's footage, or at least its last so many seconds."""
        ...

    def prove_live(self) -> None:
        """Raise BenchFault if the picture is frozen. It may end the program."""
        ...

    def check(self, use: BenchUse = BenchUse()) -> Health | None:
        """Measure all that a test relied on, which may end the program. None if nothing can fail.

        Raises BenchFault for what is plainly broken. What fails only now and then is in the Health.
        """
        ...
