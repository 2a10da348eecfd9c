"""Keeps every frame of a stretch of time, and measures how the frames came."""

import pickle
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import overload

from rig.bench.bench import Bench, Sighting, Video
from rig.bench.motion import UpdateFinder
from rig.bench.update_rate import MOST_DRIFT, SPECTRUM_HZ, UpdateRate
from rig.errors import BenchFault
from rig.screen.screen import Screen
from rig.screen.stillness import alike
from rig.spectrum.cells import Region

_FRAMES_TIMED = 15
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
class RecordedVideo:
    """What the video showed."""

    screens: Sequence[Screen]
    times_s: tuple[float, ...]
    rate: UpdateRate
    """How often things on the screen, or in the region, moved."""
    changes: UpdateRate
    """How often the whole picture changed in any way."""
    last: Sighting


def record_video(
    bench: Bench,
    seconds: float,
    transform: Callable[[Screen], Screen] = lambda screen: screen,
    region: Region | None = None,
) -> RecordedVideo:
    """Keep every legible frame from now on. Each screen is kept as `transform` makes it."""
    began_s, is_noisy = bench.clock.now_s(), bench.video.noisy
    screens, times_s, changed, faults = _PackedScreens(), [], [], []
    last = latest_new = None
    finder, unclear = UpdateFinder(is_noisy, region), 0
    for sighting in bench.video.every_frame(seconds):
        if sighting.fault:
            faults.append(sighting.fault)
            continue
        if last is None or sighting.screen is not last.screen:
            transformed = transform(sighting.screen)
        # Not with the frame before: a camera's blend of two pictures may be like both.
        changed.append(latest_new is None or _differ(sighting.screen, latest_new, is_noisy))
        if is_noisy and changed[-1] and last and last.screen is not latest_new:
            unclear += alike(sighting.screen, last.screen)
        latest_new, last = sighting.screen if changed[-1] else latest_new, sighting
        screens.append(transformed)
        times_s.append(sighting.shown_s - began_s)
        finder.add(sighting.screen, times_s[-1])
    if len(faults) > _MOST_ILLEGIBLE * len(screens):
        raise faults[0]
    if last is None or len(screens) < _FEWEST_FRAMES:
        raise BenchFault(
            f"Under {_FEWEST_FRAMES} new frames came in {seconds:g} s. Record for longer, or check "
            "that the grabber has not frozen."
        )
    updates = finder.updates()
    unclear = max(unclear, finder.unclear_frames(sum(updates)))
    hidden = unclear if is_noisy else None
    rate = UpdateRate(times_s, updates, hidden, finder.fewest_updates())
    changes = UpdateRate(times_s, changed[1:], hidden)
    return RecordedVideo(screens, tuple(times_s), rate, changes, last)


def frame_period_s(video: Video) -> float:
    """Measure how often the host gets to read a frame."""
    times_s = [video.look().shown_s for _ in range(_FRAMES_TIMED)]
    return median(later - earlier for earlier, later in pairwise(times_s))


def check_keeps_up(bench: Bench, recorded: Sequence[UpdateRate]) -> str:
    """Show that these recordings were whole, and that the video misses no update that it could see.

    The test card must be running.
    """
    rates = [*recorded, rate := record_video(bench, _CARD_S).changes]
    for each in rates:
        if each.loss:
            raise each.loss
    slowest, *_, fastest = sorted(each.frames_per_s for each in rates)
    if fastest > (1 + 2 * MOST_DRIFT) * slowest:
        raise BenchFault(
            f"The video's own rate varied from {slowest:.0f} to {fastest:.0f} frames a second. "
            "Check that this computer is not overloaded."
        )
    possible = min(fastest, SPECTRUM_HZ)
    said = f"{rate.seen_per_s:.1f} updates a second, of a possible {possible:.1f}"
    if rate.seen_per_s < _LEAST_OF_THE_CARD * possible:
        raise BenchFault(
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
