"""Ways to try a machine before its video is calibrated: a reset, some keys, or an empty load."""

from collections.abc import Callable, Iterator
from enum import Enum, auto

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.drivers.adapter.driver import Adapter
from rig.drivers.keyboard import Stroke
from rig.programs.assemble import assemble_own, snapshot_of
from rig.spectrum.keys import Key, parse_chords
from rig.spectrum.models import Model
from rig.spectrum.presses import FramePress, Presses
from rig.spectrum.snapshot import BANK_BYTES, BANKS_48K, Registers, Snapshot
from rig.wires.boundary import Camera, Clock, Image

_WORST_LATENCY_S = 0.5
_SIZE = (180, 144)
"""Coarse enough to average out noise, and fine enough that one character still shows."""
_MARGIN = 40
_BETWEEN_LOOKS_S = 0.07
_FLASH_S = 0.7
"""Long enough to see a flashing cursor both ways."""
_A_RESTART = 0.05
"""The least share of the picture that changes when the ROM clears memory."""
_SPARE_S = 0.5
_A_CHARACTER = 3 / (_SIZE[0] * _SIZE[1])
"""The least share of the picture that a printed character changes."""

_DOWN = "CAPS+6"
_LETTER = "R"
"""A letter that shares no wire with CAPS or 6."""
_REDRAW_S = 0.3

_LOOP = b"\x18\xfe"


class ChangeMeter:
    """Measures how much of a camera's picture an action changes."""

    def __init__(self, camera: Camera, clock: Clock) -> None:
        self._camera = camera
        self._clock = clock

    def left_by(self, act: Callable[[], float]) -> float:
        """The share of the picture that `act` leaves changed. A redraw's flicker does not count."""
        return self._changes(act)[-1]

    def shows_restart(self, restart: Callable[[], None], start_s: float) -> bool:
        """Whether `restart` changes the picture. It returns once a machine has had `start_s`."""

        def act() -> float:
            restart()
            return self._clock.now_s() + start_s + _SPARE_S

        return max(self._changes(act)) >= _A_RESTART

    def _changes(self, act: Callable[[], float]) -> list[float]:
        """The share of each picture after `act` that goes beyond what it was doing by itself.

        `act` returns the time by which its effect will have been drawn.
        """
        before = np.array(list(self._pictures(self._clock.now_s() + _FLASH_S)))
        lowest, highest = before.min(axis=0) - _MARGIN, before.max(axis=0) + _MARGIN
        return [
            float(((picture < lowest) | (picture > highest)).any(axis=2).mean())
            for picture in self._pictures(act() + _WORST_LATENCY_S)
        ]

    def _pictures(self, until_s: float) -> Iterator[NDArray[np.int16]]:
        frame = self._camera.frame(self._clock.now_s())
        yield _coarse(frame.image)
        while frame.arrived_s < until_s:
            last, frame = frame, self._camera.frame(frame.arrived_s + _BETWEEN_LOOKS_S)
            if frame.image is not last.image:
                yield _coarse(frame.image)


def _coarse(image: Image) -> NDArray[np.int16]:
    return cv2.resize(image, _SIZE, interpolation=cv2.INTER_AREA).astype(np.int16)


class StartScreen(Enum):
    """What a machine shows after a reset, as told by which keys change the picture."""

    EDITOR = auto()
    """48 BASIC's editor: letters print, and the down arrow has nowhere to go."""
    MENU = auto()
    WELCOME = auto()
    """Only ENTER does anything, as when it turns the pages of NextZXOS's welcome."""
    SHIFTLESS_EDITOR = auto()
    """The down arrow prints too, so CAPS does not work."""
    DEAF = auto()


class KeyProbe:
    """Presses keys and sees whether anything happens. It needs nothing loaded or calibrated."""

    def __init__(self, adapter: Adapter, meter: ChangeMeter, clock: Clock) -> None:
        self._adapter = adapter
        self._meter = meter
        self._clock = clock

    def reset(self, start_s: float) -> None:
        """Reset, and wait for a machine that takes `start_s` to start."""
        self._adapter.reset()
        self._clock.sleep(start_s + _SPARE_S)

    def shows(self, keys: str) -> bool:
        strokes = [Stroke(chord) for chord in parse_chords(keys)]
        changed = self._meter.left_by(lambda: self._adapter.press(strokes) + _REDRAW_S)
        return changed >= _A_CHARACTER

    def ever_shows(self, keys: str) -> bool:
        """As `shows`, with a second try in case the first is lost."""
        return self.shows(keys) or self.shows(keys)

    def start_screen(self, start_s: float) -> StartScreen:
        self.reset(start_s)
        self.shows(f"{_DOWN} {_DOWN}")  # Any key takes BASIC's copyright line away.
        moves, prints = self.ever_shows(_DOWN), self.ever_shows(_LETTER)
        if prints:
            return StartScreen.SHIFTLESS_EDITOR if moves else StartScreen.EDITOR
        if moves:
            return StartScreen.MENU
        return StartScreen.WELCOME if self.ever_shows("ENTER") else StartScreen.DEAF


def trial_snapshot(model: Model) -> Snapshot:
    """Make a snapshot that only loops. Its banks differ, so it reads back wrong without paging."""
    numbers = range(8) if model.has_paging else BANKS_48K
    banks = {number: bytes([0x38 + number]) * BANK_BYTES for number in numbers}
    banks[2] = _LOOP + banks[2][len(_LOOP) :]
    paging = 0x10 if model.has_paging else None
    return Snapshot(Registers(pc=0x8000, sp=0xF000), banks, paging=paging)


def frames_trial() -> tuple[Snapshot, Presses]:
    """Make a program, and the presses that turn its border green only if each is on its frame."""
    presses = Presses.of([FramePress(Key.SPACE, 32, 64), FramePress(Key.SPACE, 96, 128)])
    return snapshot_of(assemble_own("testcard/frames.asm", FRAMES=presses.end_frame)), presses
