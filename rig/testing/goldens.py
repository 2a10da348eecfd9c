"""A test's golden screens: waiting for one, saving one, and bringing one up to date."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from rig.bench.bench import Bench
from rig.errors import BenchFault, UsageError
from rig.screen.bitmap import UNREAD, Bitmap
from rig.screen.screen import Screen
from rig.spectrum.cells import COLUMNS, ROWS, Flags, by_cell
from rig.spectrum.display import pixels_at
from rig.testing.failures import ScreenMismatch
from rig.testing.tester import Tester
from rig.vision.golden.comparing import Comparer, Comparison, Region, cells_outside, shows_bright
from rig.vision.golden.files import PNG, Golden, check_screen_name, read_golden, write_golden
from rig.vision.golden.pooling import moving_cells, pool
from rig.wires.boundary import Image
from rig.wording import cells_at, count

_FLASH_S = 0.7
"""A whole cycle of FLASH, which is also time enough to pool some frames."""
_RECENT = 8


class _Matching:
    """The condition that the video shows a golden screen. It weighs the frames themselves."""

    def __init__(self, bench: Bench, comparer: Comparer) -> None:
        self._bench = bench
        self._comparer = comparer
        self._recent: deque[Comparison] = deque(maxlen=_RECENT)

    def __call__(self, screen: Screen) -> bool:
        comparison = self._comparer.offer(self._bench.video.latest_image, screen)
        if comparison is not None:
            self._recent.append(comparison)
        return comparison is not None and comparison.matches

    def verdict(self) -> Comparison | None:
        """The latest comparison that shows a difference, or else the last of all.

        A moving picture has the odd blurred frame, which would only be called unreadable.
        """
        differing = [each for each in self._recent if each.differing.any()]
        return next(reversed(differing or self._recent), None)


def expect_screen(
    tester: Tester, path: Path, ignore: Sequence[Region], timeout_s: float, name: str = ""
) -> tuple[Screen, str | None]:
    """Wait for a golden screen. If the tester has `updates`, draft the file instead of failing.

    Gives the screen, and a warning if the file that was written is of a moving picture.
    Messages call it `name`, if `path` is only a copy.
    """
    __tracebackhide__ = True
    check_screen_name(path)
    compared, name = cells_outside(ignore), name or str(path)
    updates = tester.updates
    stored = updates.current(path) if updates else read_golden(path) if path.exists() else None
    if stored is None:
        if not updates:
            raise UsageError(
                f"There is no golden screen {name}. Run the test with {tester.update_option} to "
                "make it, and then check that it is right."
            )
        tester.wait(timeout_s)
        return _update(tester, path, name, compared)
    tester.require_program()
    golden, began_s = _without_lost(stored, tester), tester.bench.clock.now_s()
    matching = _Matching(tester.bench, Comparer(golden, tester.bench.video.prepare(), ignore))
    watched = tester.watch(matching, max(timeout_s, _FLASH_S))
    sighting, comparison = watched.sighting, matching.verdict()
    if watched.met:
        if updates:
            updates.matched(path, tester.name)
        seconds = tester.bench.clock.now_s() - began_s
        tester.log.note("screen", f"Saw {name} after {seconds:.2f} s.", sighting)
        return sighting.screen, None
    if comparison is None:
        raise BenchFault(
            f"Too few frames came to compare with {name}. `rig doctor` tests the video."
        )
    pictures = comparison.pictures(golden)
    if not comparison.differing.any():
        fault = _unreadable(f"compare with {name}", comparison.unreadable)
        tester.log.note("check", str(fault), sighting, pictures)
        raise fault
    if updates:
        return _update(tester, path, name, compared)
    mismatch = ScreenMismatch(
        f"Waited {timeout_s:g} s for {name}. The screen differs from it in "
        f"{count(int(comparison.differing.sum()), 'pixel')}, in "
        f"{_named(comparison.differing.max(axis=0))}. If it should, run with "
        f"{tester.update_option}.",
        sighting.screen,
        sighting.frame.image,
    )
    raise tester.ran_out(mismatch, pictures)


def shoot(tester: Tester, path: Path) -> tuple[Screen, str | None]:
    """Save the screen as read. Gives it, and a warning if the file has to hold guesses."""
    check_screen_name(path)
    golden, screen, _ = _take(tester)
    caution = write_golden(path, golden)
    tester.log.note("screen", f"Saved {path}.")
    return screen, caution


def _take(tester: Tester) -> tuple[Golden, Screen, Flags]:
    """Look, and watch long enough to see FLASH and average out noise. Also says what moved."""
    first = tester.look()
    frames: list[tuple[Image, Bitmap]] = [(first.frame.image, first.screen.bitmap)]
    for sighting in tester.film(_FLASH_S):
        # A frame that is repeated adds nothing.
        if not any(np.array_equal(sighting.frame.image, image) for image, _ in frames):
            frames.append((sighting.frame.image, sighting.screen.bitmap))
    pooled = pool(frames, tester.bench.video.prepare())
    moving = moving_cells([bitmap for _, bitmap in frames], pooled)
    return _with_lost_put_back(pooled, tester), first.screen, moving


def _with_lost_put_back(seen: Golden, tester: Tester) -> Golden:
    """Give the program's own pixels for those that the load changed, in cells not since redrawn."""
    lost = by_cell(pixels_at(tester.lost))
    if not lost.any():
        return seen
    meant = Golden.of_display(tester.display)
    for colours, flashed in ((meant.colours, meant.flashed), (meant.flashed, meant.colours)):
        mended = lost & ((seen.colours == colours) | lost | ~seen.given).all(axis=0)
        seen = replace(
            seen,
            colours=np.where(mended, colours, seen.colours),
            flashed=np.where(mended, flashed, seen.flashed),
        )
    return seen


def _update(tester: Tester, path: Path, name: str, compared: Flags) -> tuple[Screen, str | None]:
    golden, screen, moving = _take(tester)
    is_png, unknown = path.suffix.lower() == PNG, (~golden.given).mean(axis=0)
    # A .png leaves unknown pixels out, so it need only have something of every cell.
    lacking = unknown == 1 if is_png else unknown > 0
    lacking |= (golden.bright == UNREAD) & shows_bright(golden.colours) & (not is_png)
    if (lacking & compared).any():
        cure = "" if is_png else " A .png can leave single pixels out."
        raise BenchFault(f"{_unreadable(f'make {name} from', lacking & compared)}{cure}")
    golden = replace(golden, given=golden.given | ~compared)
    assert tester.updates is not None
    tester.updates.draft(
        path, name, _without_lost(golden, tester) if is_png else golden, tester.name
    )
    return screen, _warning_of_movement(name, moving & compared)


def _warning_of_movement(name: str, moving: Flags) -> str | None:
    if not moving.any():
        return None
    places = np.argwhere(moving.reshape(ROWS, COLUMNS))
    region = [*places.min(axis=0).tolist(), *(np.ptp(places, axis=0) + 1).tolist()]
    return (
        f"{count(len(places), 'cell')} changed while {name} was taken, so it shows a moment that "
        f"another run may miss. Wait for a still screen, or ignore the region {region}."
    )


def _without_lost(golden: Golden, tester: Tester) -> Golden:
    """Leave out the pixels that the load itself may have changed."""
    return replace(golden, given=golden.given & ~by_cell(pixels_at(tester.lost)))


def _unreadable(purpose: str, cells: Flags) -> BenchFault:
    return BenchFault(
        f"The video is not clear enough to {purpose}, in {_named(cells)}. Check the picture with "
        "`rig calibrate`, or use a bench with better video. If the program changes colours within "
        "a frame there, ignore those cells."
    )


def _named(cells: Flags) -> str:
    return cells_at([divmod(number, COLUMNS) for number in cells.nonzero()[0].tolist()])
