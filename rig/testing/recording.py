"""Every frame of a stretch of time, kept small, with its sound."""

import pickle
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import overload

from rig.bench.bench import Bench
from rig.bench.video import VideoFault
from rig.bench.video.camera import Sighting
from rig.errors import BenchFault, MissingAbility
from rig.hearing.sound import Sound
from rig.screen.likeness import alike
from rig.screen.screen import Screen
from rig.testing.update_rate import MOST_DRIFT, SPECTRUM_HZ, UpdateRate

_MOST_ILLEGIBLE = 0.1
_FEWEST_FRAMES = 2
_CARD_S = 2.0
_LEAST_OF_THE_CARD = 0.98


class _PackedScreens(Sequence[Screen]):
    """Screens that are unpacked as they are asked for. Whole, a minute's would take 400 MB."""

    def __init__(self) -> None:
        self._packed: list[bytes] = []
        self._last: Screen | None = None

    def append(self, screen: Screen) -> None:
        is_same, self._last = screen is self._last, screen
        self._packed.append(
            self._packed[-1] if is_same else zlib.compress(pickle.dumps(screen, 5), 1)
        )

    def __len__(self) -> int:
        return len(self._packed)

    @overload
    def __getitem__(self, index: int) -> Screen: ...

    @overload
    def __getitem__(self, index: slice) -> list[Screen]: ...

    def __getitem__(self, index: int | slice) -> Screen | list[Screen]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        screen: Screen = pickle.loads(zlib.decompress(self._packed[index]))
        return screen


@dataclass(frozen=True)
class Film:
    """What the video showed."""

    screens: Sequence[Screen]
    times_s: tuple[float, ...]
    rate: UpdateRate
    last: Sighting


class Recording:
    """The frames and the sound of a stretch of time."""

    def __init__(self, film: Film, hear: Callable[[], Sound | None]) -> None:
        self.screens = film.screens
        """What was read from each frame of the video, new or not."""
        self.times_s = film.times_s
        """When each was drawn, from the start of the recording."""
        self._rate = film.rate
        self._hear = hear

    @property
    def updates_per_s(self) -> float:
        """How often the picture changed. UsageError if the video is too slow to tell."""
        __tracebackhide__ = True
        return self._rate.per_s()

    @cached_property
    def sound(self) -> Sound | None:
        """None on a bench that cannot hear."""
        return self._hear()

    def __repr__(self) -> str:
        return f"<Recording of {len(self.screens)} frames in {self.times_s[-1]:.2f} s>"


def film(
    bench: Bench, seconds: float, dress: Callable[[Screen], Screen] = lambda screen: screen
) -> Film:
    """Keep every legible frame from now on. `dress` gives the form in which a screen is kept."""
    began_s, is_noisy = bench.clock.now_s(), bench.video.prepare().noisy
    screens, times_s, changed, faults = _PackedScreens(), [], [], []
    last = latest_new = None
    unclear = 0
    for sighting in bench.video.film(seconds):
        if sighting.fault:
            faults.append(sighting.fault)
            continue
        if last is None or sighting.screen is not last.screen:
            dressed = dress(sighting.screen)
        # Not with the frame before: a camera's blend of two pictures may be like both.
        changed.append(latest_new is None or _differ(sighting.screen, latest_new, is_noisy))
        if is_noisy and changed[-1] and last and last.screen is not latest_new:
            unclear += alike(sighting.screen, last.screen)
        latest_new, last = sighting.screen if changed[-1] else latest_new, sighting
        screens.append(dressed)
        times_s.append(sighting.shown_s - began_s)
    if len(faults) > _MOST_ILLEGIBLE * len(screens):
        raise faults[0]
    if last is None or len(screens) < _FEWEST_FRAMES:
        raise VideoFault(
            f"Under {_FEWEST_FRAMES} new frames came in {seconds:g} s. Record for longer, or check "
            "that the grabber has not frozen."
        )
    rate = UpdateRate(times_s, changed[1:], unclear if is_noisy else None)
    return Film(screens, tuple(times_s), rate, last)


def check_can_measure(recording: Recording, updates_per_s: float) -> None:
    """Refuse to look for a rate that this video cannot show, which no program could then meet."""
    frames_per_s = recording._rate.frames_per_s
    is_slow = frames_per_s < (1 - MOST_DRIFT) * SPECTRUM_HZ
    if is_slow and updates_per_s >= (1 - MOST_DRIFT) * frames_per_s:
        raise MissingAbility(
            f"The video has {frames_per_s:.0f} frames a second, too few to measure "
            f"{updates_per_s:g} updates. Use a grabber, and a video.fps, of {SPECTRUM_HZ} or more."
        )


def sound_or_fault(bench: Bench, began_s: float, seconds: float) -> Sound | BenchFault | None:
    """The sound of a recording, or why there is none. A test that only looks need never know."""
    try:
        return bench.audio.made_after(began_s, seconds) if bench.audio else None
    except BenchFault as fault:
        return fault


def check_keeps_up(bench: Bench, recorded: Sequence[UpdateRate]) -> str:
    """Show that these recordings were whole, and that the video misses no update that it could see.

    The test card must be running.
    """
    rates = [*recorded, rate := film(bench, _CARD_S).rate]
    for each in rates:
        if each.loss:
            raise each.loss
    slowest, *_, fastest = sorted(each.frames_per_s for each in rates)
    if fastest > (1 + 2 * MOST_DRIFT) * slowest:
        raise VideoFault(
            f"The video's own rate varied from {slowest:.0f} to {fastest:.0f} frames a second. "
            "Check that this computer is not overloaded."
        )
    possible = min(fastest, SPECTRUM_HZ)
    said = f"{rate.seen_per_s:.1f} updates a second, of a possible {possible:.1f}"
    if rate.seen_per_s < _LEAST_OF_THE_CARD * possible:
        raise VideoFault(
            f"The test card changes in every frame, but the video showed {said}. Check the "
            "grabber's USB lead, and that this computer is not overloaded."
        )
    return said


def _differ(screen: Screen, other: Screen, is_noisy: bool) -> bool:
    if screen is other:
        return False
    # Without noise, even a pixel that has become unknown can only have done so by changing.
    if not is_noisy and (screen.pixels != other.pixels).any():
        return True
    return not alike(screen, other)
