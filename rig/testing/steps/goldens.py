"""The steps for golden screens: `expect_screen`, which can also update one, and `shot`."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Self, TypeAlias

import numpy as np
from pydantic import AfterValidator, model_validator

from rig.bench.bench import GoldenComparer, Sighting
from rig.errors import UsageError
from rig.screen.bitmap import UNREAD
from rig.screen.screen import Screen
from rig.spectrum.cells import COLUMNS, HEIGHT, ROWS, Flags, by_cell
from rig.spectrum.display import BORDER_PX, DISPLAY_BYTES, pixels_at
from rig.testing.files import FileName
from rig.testing.golden_updates import GoldenUpdates
from rig.testing.outcome import Answer, Outcome, ScreenMismatch, State, with_last_screen
from rig.testing.step import TIMEOUT_S, Context, File, Preflight, Regions, Step, Timeout
from rig.testing.steps.watching import Look, Wait
from rig.testing.viewer import Follower
from rig.vision.golden.comparing import Comparison, cells_outside
from rig.vision.golden.discrepancies import Detail, shows_bright
from rig.vision.golden.files import (
    PNG,
    Golden,
    check_screen_name,
    name_cells,
    read_golden,
    require_no_stripes,
    write_golden,
)
from rig.vision.golden.flashing import FlashCheck
from rig.vision.golden.pooling import moving_cells
from rig.vision.read.bands import Border
from rig.wording import count

_FLASH_S = 0.7
"""A whole cycle of FLASH, which is also time enough to pool some frames."""
_EARLY_S = 0.55
"""A recorded screen check is timed so that its screen stays for this long."""
_CHECK_S = 3.0
"""Far longer than it takes to see which cells flash, unless the video has gaps."""
_RECENT = 8
_CURE = "Check the picture with `rig calibrate`, or use a bench with better video."


def _names_a_screen(file: FileName) -> FileName:
    check_screen_name(Path(file))
    return file


_ScreenFile: TypeAlias = Annotated[File, AfterValidator(_names_a_screen)]


class ExpectScreen(Step[Screen]):
    """Wait for the screen in a .scr or .png, but for regions of (row, column, rows, columns).

    It then watches on, to see which cells flash. At the deadline it raises ScreenMismatch. With
    `detail="characters"` it can pass on video that could miss a pixel, or BRIGHT. With `border`, it
    compares the border's bands too, from a .png that has them.
    """

    name = "expect_screen"
    watches = True

    file: _ScreenFile
    ignore: Regions = ()
    timeout_s: Timeout = TIMEOUT_S
    detail: Detail = "pixels"
    border: bool = False

    @model_validator(mode="after")
    def _file_can_hold_a_border(self) -> Self:
        if self.border and Path(self.file).suffix.lower() != PNG:
            raise UsageError(
                f"A .scr has no border to compare. Use a .png in place of {self.file}."
            )
        return self

    def run(self, context: Context) -> Outcome[Screen]:
        path, updates = context.files.path(self.file), context.options.updates
        if updates is None:
            if not path.exists():
                raise UsageError(
                    self._missing(f"Run the test with {context.options.update_option}")
                )
            return self._compare(context, read_golden(path))
        # The screen of a stopped machine is the one to write, so it must not be run on.
        step = self.model_copy(update={"timeout_s": 0}) if context.viewer.is_stopped else self
        began_s, early = context.bench.clock.now_s(), list[Sighting]()

        def keep_early(seen: Sighting) -> None:
            if seen.fault is None and seen.shown_s <= began_s + _EARLY_S:
                early.append(seen)

        if (golden := updates.current(path, read_golden)) is None or self._lacks_border(golden):
            if context.state.counts_frames and step.timeout_s > _EARLY_S:
                early += context.viewer.legible_frames(_EARLY_S)
            waited_s = context.bench.clock.now_s() - began_s
            context.do(Wait(seconds=max(step.timeout_s - waited_s, 0)))
        elif (outcome := step._compare(context, golden, keep_early)).answer is not Answer.NOT_MET:
            if outcome.met:
                updates.matched(path, context.options.test_name)
            return outcome
        updates.note_delay(began_s, context.bench.clock.now_s())
        taken = _take(context, self.border)
        if early and context.state.counts_frames:
            # A game that is played by frame does not wait, so its screen may have come and gone.
            choices = taken, _taken_from(context, early, self.border)
            taken = min(choices, key=lambda each: self._cells_amiss(each, golden))
        return self._draft(context, path, updates, taken)

    def _cells_amiss(self, taken: "_Taken", old: Golden | None) -> int:
        """How many compared cells differ from the old golden screen, or with none, were moving."""
        amiss, new = taken.moving, taken.golden.colours
        if old:
            amiss = np.any(old.given & (new != old.colours) & (new != old.flashed), axis=0)
        return int((amiss & cells_outside(self.ignore)).sum())

    def repeat(self, context: Context, then: Outcome[Any]) -> Outcome[Any]:
        # It only compares: a repeat that goes wrong is no reason to update the file.
        path, updates = context.files.path(self.file), context.options.updates
        drafted = updates and updates.current(path, read_golden)
        return self._compare(context, drafted or read_golden(path))

    def prepare(self, preflight: Preflight, state: State) -> State:
        if preflight.updating:
            preflight.files.output(self.file)
        if preflight.files.path(self.file).exists():
            stored = preflight.files.read(self.file, read_golden)
            if not preflight.updating:
                self._as_asked(stored, "--update")
        elif not preflight.updating:
            raise UsageError(self._missing("Run the suite with --update"))
        return state

    def inputs(self) -> Sequence[FileName]:
        return (self.file,)

    def waits_for(self, screen: Screen) -> bool:
        return True

    def _missing(self, cure: str) -> str:
        return f"There is no golden screen {self.file}. {cure} to make it, and then look it over."

    def _lacks_border(self, golden: Golden) -> bool:
        return self.border and (golden.border is None or (golden.border == UNREAD).all().item())

    def _as_asked(self, stored: Golden, update_option: str) -> Golden:
        """The part of a file's screen that is to be compared."""
        if self._lacks_border(stored):
            raise UsageError(
                f"{self.file} has no border to compare. Run with {update_option} to give it one."
            )
        if self.border:
            return stored
        if not (stored.given & cells_outside(self.ignore)).any():
            raise UsageError(
                f"All of {self.file} is ignored or transparent, so any screen matches."
            )
        return replace(stored, border=None)

    def _compare(
        self, context: Context, stored: Golden, follow: Follower = lambda _: None
    ) -> Outcome[Screen]:
        asked = self._as_asked(stored, context.options.update_option)
        bench, golden = context.bench, _without_lost(asked, context.state)
        bench.require_program(to_look=True)
        golden = replace(golden, holds_flash=golden.holds_flash & cells_outside(self.ignore))
        matching, began_s = (
            _Matching(bench.video.comparer(golden, self.ignore, self.detail)),
            bench.clock.now_s(),
        )
        least_s = 0 if context.viewer.is_stopped else _FLASH_S
        deadline_s, wrong_flash = began_s + max(self.timeout_s, least_s), None
        while wrong_flash is None or bench.clock.now_s() < deadline_s:
            left_s = deadline_s - bench.clock.now_s()
            watched = context.viewer.watch(matching, left_s, context.state.fonts, follow)
            seen = Outcome(
                value=watched.sighting.screen, sighting=watched.sighting, given=watched.given
            )
            if not watched.met:
                break
            said = f"Saw {self.file} after {bench.clock.now_s() - began_s:.2f} s."
            if (wrong_flash := self._check_flash(context, golden, matching, seen)) is None:
                skips = bool((asked.given & ~golden.given & cells_outside(self.ignore)).any())
                given = replace(watched.given, skips_lost_pixels=skips)
                return self._passed(replace(seen, said=said, given=given), matching.latest)
        if wrong_flash:
            return wrong_flash
        if (comparison := matching.verdict()) is None:
            return self._too_few_frames(seen)
        seen = replace(seen, pictures=comparison.pictures(golden))
        if not comparison.differs:
            return replace(seen, answer=Answer.CANNOT_TELL, said=self._why_unclear(comparison))
        return self._mismatch(context, seen, self._how_it_differs(comparison))

    def _why_unclear(self, comparison: Comparison) -> str:
        border = comparison.border
        if comparison.unreadable.any() or border is None:
            said = _unreadable(f"compare with {self.file}", comparison.unreadable)
            if self.detail == "pixels":
                said += ' detail="characters" asks for less.'
            return said
        if border.unreadable.any():
            where = _name_lines(border.unreadable)
            return f"The video is not clear enough to compare with {self.file}, in {where}. {_CURE}"
        return (
            f"A band ends 8 pixels from where {self.file} has it, in "
            f"{_name_lines(border.displaced)}. That may be only when the Z80 took its interrupt. "
            "If it does not matter, make those pixels transparent."
        )

    def _how_it_differs(self, comparison: Comparison) -> str:
        places, cells = [], np.asarray(comparison.differing.any(axis=0))
        if cells.any():
            places.append(
                f"{count(int(comparison.differing.sum()), 'pixel')}, in {name_cells(cells)}"
            )
        if comparison.border and comparison.border.differing.any():
            places.append(_name_lines(comparison.border.differing))
        how = f"differs from it in {', and in '.join(places)}"
        is_scr = Path(self.file).suffix.lower() != PNG
        if is_scr and (cells & comparison.screen.bitmap.striped).any():
            how += ". It has multicolour, which only a .png can hold"
        return how

    def _check_flash(
        self, context: Context, golden: Golden, matching: "_Matching", seen: Outcome[Screen]
    ) -> Outcome[Screen] | None:
        """Watch the frames after a match. None if the cells that flash are those that should."""
        assert seen.sighting is not None
        match = matching.latest
        if match.blindness:
            golden = replace(golden, holds_flash=golden.holds_flash & ~golden.striped)
        check = FlashCheck(golden, match.flashed, match.screen.bitmap, seen.sighting.shown_s)
        if check.verdict is None:
            context.viewer.watch(
                lambda each: check.offer(each.screen.bitmap, each.shown_s), _CHECK_S
            )
        if check.verdict is None:
            return self._too_few_frames(seen)
        should_flash, should_be_steady, unproved = check.verdict
        if should_be_steady.any():
            wrong, how = should_be_steady, "it flashes"
        elif should_flash.any():
            wrong, how = should_flash, "it does not flash"
        elif unproved.any():
            said = (
                f"Saw {self.file}, but it changed too soon to tell whether it has FLASH, in "
                f"{name_cells(unproved)}. Compare a screen that stays for half a second, ignore "
                "those cells, or use an emulator."
            )
            return replace(seen, answer=Answer.CANNOT_TELL, said=said)
        else:
            return None
        marked = replace(match, differing=golden.given & wrong)
        seen = replace(seen, pictures=marked.pictures(golden))
        return self._mismatch(context, seen, f"differs in FLASH: {how} in {name_cells(wrong)}")

    def _passed(self, seen: Outcome[Screen], match: Comparison) -> Outcome[Screen]:
        """The outcome of a match. It is a pass only if this video could have shown a fault."""
        if match.blindness:
            said = f"This video could not have failed {self.file}, since {match.blindness}."
            return replace(seen, answer=Answer.CANNOT_TELL, said=said)
        if not match.faint:
            return seen
        note = (
            f"In {count(match.faint, 'cell')} of {self.file}, this video could miss a change of a "
            "few pixels to the next colour, or of BRIGHT."
        )
        return replace(seen, note=note)

    def _too_few_frames(self, seen: Outcome[Screen]) -> Outcome[Screen]:
        said = f"Too few frames came to compare with {self.file}. `rig doctor` tests the video."
        return replace(seen, answer=Answer.CANNOT_TELL, said=said)

    def _mismatch(self, context: Context, seen: Outcome[Screen], how: str) -> Outcome[Screen]:
        said = (
            f"Waited {self.timeout_s:g} s for {self.file}. The screen {how}. If it should, "
            f"run with {context.options.update_option}."
        )
        mismatch = with_last_screen(ScreenMismatch)
        return replace(seen, answer=Answer.NOT_MET, said=said, error_type=mismatch)

    def _draft(
        self, context: Context, path: Path, updates: GoldenUpdates, taken: "_Taken"
    ) -> Outcome[Screen]:
        compared = cells_outside(self.ignore)
        golden, is_png = self._confirmed(context, taken), path.suffix.lower() == PNG
        unknown = (~golden.given).mean(axis=0)
        if is_png:
            # A .png leaves unknown pixels out, so it need only have something of every cell.
            lacking, cure = unknown == 1, ""
        else:
            require_no_stripes(Path(self.file), golden.striped & compared)
            lacking = (unknown > 0) | (golden.bright[0] == UNREAD) & shows_bright(golden.colours)
            cure = " A .png can leave single pixels out."
        if (lacking & compared).any():
            said = _unreadable(f"make {self.file} from", lacking & compared) + cure
            return Outcome(Answer.CANNOT_TELL, said)
        if self.border and not _is_whole(golden.border):
            said = f"The video is not clear enough to make {self.file} from, in its border. {_CURE}"
            return Outcome(Answer.CANNOT_TELL, said)
        if is_png:
            golden = _without_lost(replace(golden, given=golden.given | ~compared), context.state)
        else:
            golden = replace(golden, given=np.broadcast_to(~golden.striped, golden.given.shape))
        updates.draft(path, str(self.file), golden, context.options.test_name)
        warning = _warning_of_movement(self.file, taken.moving & compared)
        if taken.border_moved and not warning:
            warning = (
                f"The border changed while {self.file} was taken, so it shows a moment that "
                "another run may miss."
            )
        return Outcome(value=taken.screen, warning=warning)

    def _confirmed(self, context: Context, taken: "_Taken") -> Golden:
        """The screen that was read, less any pixels that its own frames do not bear out.

        Comparing is keener than reading. A faint dot that was read as paper would fail every run.
        """
        golden = taken.golden
        # Frames cannot be held to cells that moved, nor to pixels that the load changed.
        steady = _without_lost(golden, context.state).given & ~taken.moving
        doubted = np.zeros_like(steady)
        for is_last_try in (False, True):
            asked = replace(golden, given=steady & ~doubted, border=None)
            matching = _Matching(context.bench.video.comparer(asked, self.ignore, self.detail))
            if any(map(matching, taken.frames[:_RECENT])) or not (found := matching.verdict()):
                break
            doubted |= found.differing
            if is_last_try or not found.differs:
                doubted |= found.unreadable
                break
        return replace(golden, given=golden.given & ~doubted)


class Shot(Step[Screen]):
    """Save the screen as read: a .scr, or a 256 x 192 .png."""

    name = "shot"

    file: _ScreenFile

    def run(self, context: Context) -> Outcome[Screen]:
        taken = _take(context)
        warning = write_golden(context.files.output(self.file), taken.golden)
        return Outcome(said=f"Saved {self.file}.", value=taken.screen, warning=warning)

    def prepare(self, preflight: Preflight, state: State) -> State:
        preflight.files.output(self.file)
        return state


class _Matching:
    """The condition that the video shows a golden screen. It compares frames, and not readings."""

    def __init__(self, comparer: GoldenComparer) -> None:
        self._comparer = comparer
        self._recent: deque[Comparison] = deque(maxlen=_RECENT)

    def __call__(self, sighting: Sighting) -> bool:
        comparison = self._comparer.offer(sighting.frame.image, sighting.screen)
        if comparison is not None:
            self._recent.append(comparison)
        return comparison is not None and comparison.agrees

    @property
    def latest(self) -> Comparison:
        return self._recent[-1]

    def verdict(self) -> Comparison | None:
        """The latest comparison that shows a difference, or else the last of all.

        A moving picture has the odd blurred frame, which would only be called unreadable.
        """
        differing = [each for each in self._recent if each.differs]
        return next(reversed(differing or self._recent), None)


@dataclass(frozen=True)
class _Taken:
    golden: Golden
    screen: Screen
    frames: Sequence[Sighting]
    moving: Flags
    """The cells that changed meanwhile, other than by FLASH."""
    border_moved: bool


def _take(context: Context, border: bool = False) -> _Taken:
    """Look, and watch long enough to see FLASH and average out noise."""
    if context.viewer.is_stopped:
        return _taken_from(context, context.viewer.legible_frames(0), border)
    looked = context.do(Look()).sighting
    assert looked is not None
    return _taken_from(context, [looked, *context.viewer.legible_frames(_FLASH_S)], border)


def _taken_from(context: Context, frames: Sequence[Sighting], border: bool) -> _Taken:
    pooled = context.bench.video.golden_of(frames, border)
    moving = moving_cells([each.screen.bitmap for each in frames], pooled)
    golden = _with_lost_put_back(pooled, context.state)
    border_moved = golden.border is not None and _border_moves(context, golden, frames)
    return _Taken(golden, frames[0].screen, frames, moving, border_moved)


def _border_moves(context: Context, golden: Golden, frames: Sequence[Sighting]) -> bool:
    comparer = context.bench.video.comparer(golden, (), "characters")
    found = (comparer.offer(each.frame.image, each.screen) for each in frames)
    return any(each and each.border and each.border.differing.any() for each in found)


def _is_whole(border: Border | None) -> bool:
    """Whether a border has something of every line, from its first to its last."""
    if border is None:
        return False
    lines = np.flatnonzero((border != UNREAD).any(axis=1))
    return len(lines) >= HEIGHT and len(lines) == np.ptp(lines) + 1


def _with_lost_put_back(seen: Golden, state: State) -> Golden:
    """Give the program's own pixels for those that the load changed, in cells not since redrawn."""
    lost = by_cell(pixels_at(state.lost))
    if state.program is None or not lost.any():
        return seen
    meant = Golden.of_display(state.program.snapshot.ram[:DISPLAY_BYTES])
    for colours, flashed in ((meant.colours, meant.flashed), (meant.flashed, meant.colours)):
        mended = lost & ((seen.colours == colours) | lost | ~seen.given).all(axis=0)
        seen = replace(
            seen,
            colours=np.where(mended, colours, seen.colours),
            flashed=np.where(mended, flashed, seen.flashed),
        )
    return seen


def _without_lost(golden: Golden, state: State) -> Golden:
    """Leave out the pixels that the load itself may have changed."""
    return replace(golden, given=golden.given & ~by_cell(pixels_at(state.lost)))


def _warning_of_movement(file: FileName, moving: Flags) -> str | None:
    if not moving.any():
        return None
    places = np.argwhere(moving.reshape(ROWS, COLUMNS))
    region = [*places.min(axis=0).tolist(), *(np.ptp(places, axis=0) + 1).tolist()]
    return (
        f"{count(len(places), 'cell')} changed while {file} was taken, so it shows a moment that "
        f"another run may miss. Wait for a still screen, or ignore the region {region}."
    )


def _unreadable(purpose: str, cells: Flags) -> str:
    return (
        f"The video is not clear enough to {purpose}, in {name_cells(cells)}. {_CURE} "
        "Multicolour needs digital video."
    )


def _name_lines(border: Flags) -> str:
    """Where some pixels of the border are. Lines count from the top of the paper."""
    lines = np.flatnonzero(border.any(axis=1)) - BORDER_PX
    span = f"at y = {lines[0]}" if len(lines) == 1 else f"from y = {lines[0]} to {lines[-1]}"
    return f"{count(len(lines), 'line')} of the border, {span}"
