"""Restarts the machine, waits until it takes keys, and gets the receiver running."""

from collections.abc import Iterator
from itertools import pairwise

from rig.drivers.adapter.driver import Adapter
from rig.drivers.keyboard import Stroke
from rig.drivers.progress import Progress
from rig.loading.machine_kinds import ROM_STARTUP_S, Startup
from rig.loading.picture import UncalibratedVideo
from rig.loading.receiver import Receiver, receiver_tape
from rig.loading.settings import LONGEST_WAIT_S, BootStep, LoaderSettings
from rig.spectrum.keys import Chord, Key, parse_chords
from rig.wires.boundary import Clock

_STAGE = "Starting the machine"
_HOLD_MS = _GAP_MS = 60
_LIKE_KEYS_GAP_MS = 120
"""The ROM takes the same key again only after five scans without it."""
_START_AFRESH = Stroke((Key.SPACE,), hold_ms=500, gap_ms=0)
"""If SPACE is down 0.13 s after a reset, esxDOS starts from cold and reads its card again."""
_CARD_WAKES_S = 1.0
"""The longest that the SD specification allows a card to take to wake."""
_PATIENCE_S = 3.0
"""How long past a slow card's cold start the picture is watched."""
_LONGER_EACH_RETRY_S = 1.0
_BETWEEN_LOOKS_S = 0.1


def boot_steps(settings: LoaderSettings, startup: Startup) -> tuple[BootStep, ...]:
    return startup.steps if settings.steps is None else settings.steps


def usual_start_s(settings: LoaderSettings, startup: Startup, cold: bool) -> float:
    """The time from a restart until the machine takes keys. The config's figure comes first."""
    if settings.startup_s is not None:
        return settings.startup_s + ROM_STARTUP_S
    return startup.cold_s if cold else startup.warm_s


class Booter:
    """Boots one bench. `failures` is the number of boots that have failed in this load."""

    def __init__(
        self,
        settings: LoaderSettings,
        startup: Startup,
        adapter: Adapter,
        clock: Clock,
        picture: UncalibratedVideo,
    ) -> None:
        self.started_afresh = False
        """Whether the latest restart held SPACE, to make esxDOS read its card again."""
        self._settings = settings
        self._startup = startup
        self._adapter = adapter
        self._clock = clock
        self._picture = picture
        # The state of a DivMMC and its firmware outlives a reset.
        self._cuts_power = settings.boot_kind.from_card and adapter.settings.relay
        self._can_see_start_screen = True

    def restart(self, failures: int) -> float:
        """Reset the machine or cut its power, and return the time at which it began to start."""
        self._adapter.release_all()
        if self._cuts_power:
            self._adapter.power_cycle()
            self._adapter.wait_idle()
            return self._clock.now_s()
        # An esxDOS that was reset while it read its files stays broken through any plain reset.
        self.started_afresh = self._startup.runs_esxdos and failures > 0
        reset_s = self._clock.now_s()
        self._adapter.reset(then=_START_AFRESH if self.started_afresh else None)
        return reset_s

    def start_receiver(self, receiver: Receiver, failures: int, progress: Progress) -> None:
        """After a `restart`, type the boot's keys, and play the tape if there is one."""
        progress(_STAGE, 0.0)
        self._await_machine(failures)
        for step in boot_steps(self._settings, self._startup):
            if step.wait_s:
                self._pause(step.wait_s * (1 + failures / 2))
            elif step.keys:
                self._adapter.press(list(_typing(step.keys)))
        if self._settings.boot_kind.from_card:
            self._adapter.wait_idle()
            progress(_STAGE, 1.0)
        else:
            tape = receiver_tape(receiver, self._settings)
            self._adapter.play_tape(tape, progress, "Playing the receiver")

    def _await_machine(self, failures: int) -> None:
        """Wait as long as the machine is known to need, and then for as long as it looks busy."""
        settings, startup = self._settings, self._startup
        cold = self._cuts_power or self.started_afresh
        wait_s = usual_start_s(settings, startup, cold)
        if settings.steps is not None:
            # A config's own steps may be timed to a screen that we do not know.
            wait_s = settings.wait_before_steps_s
        watches = failures > 0 or (self._can_see_start_screen and settings.steps is None)
        if cold and not watches and settings.steps is None:
            wait_s += _CARD_WAKES_S
        self._pause(wait_s + failures * _LONGER_EACH_RETRY_S)
        if watches:
            self._adapter.wait_idle()
            left_s = max(startup.cold_s - wait_s, 0.0) + _CARD_WAKES_S + _PATIENCE_S
            self._can_see_start_screen = self._watch(self._clock.now_s() + left_s)

    def _watch(self, deadline_s: float) -> bool:
        """Wait for the start screen, and return whether it came before the deadline."""
        while not self._picture.shows_start_screen():
            if self._clock.now_s() > deadline_s:
                return False
            self._clock.sleep(_BETWEEN_LOOKS_S)
        return True

    def _pause(self, seconds: float) -> None:
        while seconds > 0:
            self._adapter.pause(round(1000 * min(seconds, LONGEST_WAIT_S)))
            seconds -= LONGEST_WAIT_S


def _typing(keys: str) -> Iterator[Stroke]:
    chords: list[Chord] = [*parse_chords(keys), ()]
    for chord, following in pairwise(chords):
        is_repeated = chord[-1] in following
        yield Stroke(chord, _HOLD_MS, _LIKE_KEYS_GAP_MS if is_repeated else _GAP_MS)
