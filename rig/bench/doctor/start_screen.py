"""Finds out what a machine shows after a reset, from which keys change the picture."""

from enum import Enum, auto

from rig.bench.doctor.motion import A_CHARACTER, Motion
from rig.drivers.adapter.driver import Adapter
from rig.drivers.keyboard import Stroke
from rig.spectrum.keys import parse_chords
from rig.wires.boundary import Clock

_DOWN = "CAPS+6"
_LETTER = "R"
"""It shares no wire with CAPS or 6."""
_REDRAW_S = 0.3
_SPARE_S = 0.5


class StartScreen(Enum):
    EDITOR = auto()
    """48 BASIC's: letters print, and the down arrow has nowhere to go."""
    MENU = auto()
    WELCOME = auto()
    """Only ENTER does anything, as when it turns the pages of NextZXOS's welcome."""
    SHIFTLESS_EDITOR = auto()
    """The down arrow prints too, so CAPS does not work."""
    DEAF = auto()


class KeyProbe:
    """Presses keys and sees whether anything happens. It needs nothing loaded or calibrated."""

    def __init__(self, adapter: Adapter, motion: Motion, clock: Clock) -> None:
        self._adapter = adapter
        self._motion = motion
        self._clock = clock

    def reset(self, start_s: float) -> None:
        """Reset, and wait for a machine that takes `start_s` to start."""
        self._adapter.reset()
        self._clock.sleep(start_s + _SPARE_S)

    def shows(self, keys: str) -> bool:
        strokes = [Stroke(chord) for chord in parse_chords(keys)]
        changed = self._motion.left_by(lambda: self._adapter.press(strokes) + _REDRAW_S)
        return changed >= A_CHARACTER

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
