"""The checks that a recording can hold, each made so that any bench can repeat it.

A replay sees the Spectrum through video that is late, misses frames, and may need a dozen to be
sure of a pixel. So a check asks only for what stayed on the screen for a while in the recording,
and knows the frames in which a replay may begin to watch for it.

Lengths of time are in frames, of which there are 50 to a second.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rig.errors import UsageError
from rig.hearing.sound import Sound
from rig.hearing.wav import wav_file
from rig.recording.moment import CLIP_MARGIN, Moment, Seen
from rig.screen.bitmap import SPECKS, UNREAD
from rig.screen.layers import in_fonts
from rig.screen.questions import StrictScreen, require_legible
from rig.screen.screen import UNKNOWN_SHAPE, Screen, lines_off_the_grid
from rig.screen.unreadable import Unreadable
from rig.spectrum.cells import CELL, COLUMNS, ROWS, WIDTH, Flags, Region, by_cell
from rig.testing.step import Step
from rig.testing.steps.goldens import ExpectScreen
from rig.testing.steps.listening import ExpectSound
from rig.testing.steps.motion import ExpectMotion
from rig.testing.steps.watching import WaitFor
from rig.userfiles import write_file
from rig.vision.golden.comparing import cells_outside
from rig.vision.golden.discrepancies import Detail
from rig.vision.golden.files import Golden, write_golden
from rig.vision.golden.motion import Motion, write_motion
from rig.wording import count

_TEXT_STAY, _TEXT_STEP = 12, 30
_SCREEN_STAY, _SCREEN_STEP = 30, 80
"""How long a text or a screen must stay, and the longest that its step takes.

Composite video may need 12 of its frames to match a screen. The step then watches on, for FLASH.
"""
_FLASH_CYCLE = 35
_LONGEST_PHASE = 24
"""FLASH swaps a cell's colours every 16 frames, and video may miss a few."""
_MOTION_BEFORE = 40
"""A motion's frames come from so long before the paused one."""
_MOTION_LEAD, _MOTION_STEP = 5, 70
_SOUND_LEAD, _LEAST_SOUND, _SOUND_STEP = 10, 26, 100
"""A bench may miss the first of a sound, so a check begins a little before the player's stretch."""
_DRAWN_WEIGHT = 10
"""Leaving out a cell with something drawn in it costs as much as this many blank cells."""
_PHRASE = re.compile(f"[^ {UNKNOWN_SHAPE}]+(?: [^ {UNKNOWN_SHAPE}]+)*")
_WORD_OR_NUMBER = re.compile(r"\w{3}|\d")
_GONE = "It is not on the screen at this moment."


@dataclass(frozen=True, eq=False, kw_only=True)
class RecordedCheck:
    kind: ClassVar[str]
    suffix: ClassVar[str] = ""
    """The suffix of the file that its step needs, if it needs one."""

    frame: int
    """The frame at which the player paused to add it."""
    starts: range = range(0)
    """The frames in which a replay may begin its step."""
    problem: str | None = None
    """Why it could not be replayed, now that the keys near it have changed."""

    @property
    def step_frames(self) -> int:
        """The most frames that its step takes to pass."""
        raise NotImplementedError

    def words(self) -> tuple[str, str]:
        """What it checks, and any detail, for the list of steps."""
        raise NotImplementedError

    def step(self, file: str, timeout_s: float) -> Step[Any]:
        raise NotImplementedError

    def write(self, path: Path) -> None:
        """Write the file that its step needs."""

    def fitted_to(self, moment: Moment) -> Self:
        """The same check, as it can be replayed in this moment. Raises UsageError if it cannot."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False, kw_only=True)
class TextCheck(RecordedCheck):
    kind = "text"

    text: str

    @classmethod
    def of(cls, moment: Moment, text: str) -> Self:
        """A number at either end is given the blank beside it, or `4.5` would fit 4.52 too."""
        require_legible(text, moment.fonts)
        befores = (" ", "") if text[:1].isdigit() else ("",)
        afters = (" ", "") if text[-1:].isdigit() else ("",)
        *padded, _ = (f"{before}{text}{after}" for after in afters for before in befores)
        for each in padded:
            with suppress(UsageError):
                return cls(frame=moment.frame, text=each).fitted_to(moment)
        return cls(frame=moment.frame, text=text).fitted_to(moment)

    @property
    def step_frames(self) -> int:
        return _TEXT_STEP

    def words(self) -> tuple[str, str]:
        return self.text.strip(), ""

    def step(self, file: str, timeout_s: float) -> Step[Any]:
        return WaitFor(text=self.text, timeout_s=timeout_s)

    def fitted_to(self, moment: Moment) -> Self:
        def shows(screen: Screen) -> bool:
            try:
                read = in_fonts(screen, moment.fonts)
                # A replay waits for the text in these fonts, so no others need be ruled out.
                return self.text in StrictScreen.of(read, moment.fonts, absences=[])
            except Unreadable:
                return moment.video.noisy  # Noise spoils the odd frame, which a replay waits out.

        if not shows(moment.screen):
            raise UsageError(_GONE)
        if not (starts := moment.starts(lambda seen: shows(seen.screen), _TEXT_STAY, _TEXT_STEP)):
            raise UsageError("It goes so soon that video could miss it. Pick some text that stays.")
        return replace(self, starts=starts)


class Phrase(NamedTuple):
    text: str
    box: dict[str, float]
    """Its left, top, width and height, in pixels."""


def phrases_in(screen: Screen) -> list[Phrase]:
    """Each different run of words that was read. Scraps, which may be only artwork, come last."""
    phrases: dict[str, Phrase] = {}
    for phrase in _all_phrases(screen):
        phrases.setdefault(phrase.text, phrase)
    return sorted(phrases.values(), key=lambda phrase: not _WORD_OR_NUMBER.search(phrase.text))


def _all_phrases(screen: Screen) -> Iterator[Phrase]:
    for row, line in enumerate(screen.text):
        pitch = WIDTH / len(line)
        for phrase in _PHRASE.finditer(line):
            left, width = phrase.start() * pitch, len(phrase[0]) * pitch
            box = {"left": left, "top": row * CELL, "width": width, "height": CELL}
            yield Phrase(phrase[0], box)
    for other in lines_off_the_grid(screen):
        for phrase in _PHRASE.finditer(other.text):
            left, right = (
                other.characters[phrase.start()].x,
                other.characters[phrase.end() - 1].right,
            )
            top, height = other.body.start - 1, len(other.body) + 2
            box = {"left": left, "top": top, "width": right - left, "height": height}
            yield Phrase(phrase[0], box)


@dataclass(frozen=True, eq=False, kw_only=True)
class ScreenCheck(RecordedCheck):
    kind = "screen"
    suffix = ".png"

    golden: Golden
    ignore: tuple[Region, ...]
    """The player's own regions."""
    detail: Detail
    moving: Flags
    """The other cells that are left out."""
    least_drawn: int = 0
    """With fewer of its drawn cells compared, it would no longer check what the player saw."""

    @classmethod
    def of(cls, moment: Moment, ignore: tuple[Region, ...], detail: Detail) -> Self:
        none = np.zeros(ROWS * COLUMNS, np.bool_)
        check = cls(
            frame=moment.frame, golden=moment.golden, ignore=ignore, detail=detail, moving=none
        ).fitted_to(moment)
        return replace(check, least_drawn=check._drawn_and_compared // 2)

    @property
    def step_frames(self) -> int:
        return _SCREEN_STEP + _flash_time(self.golden)

    def words(self) -> tuple[str, str]:
        left_out = [count(len(self.ignore), "region")] if self.ignore else []
        if self.moving.any():
            left_out.append(count(int(self.moving.sum()), "moving cell"))
        return self.detail, f"but for {' and '.join(left_out)}" if left_out else ""

    def step(self, file: str, timeout_s: float) -> Step[Any]:
        ignore = (*self.ignore, *regions_of(self.moving))
        return ExpectScreen(file=file, ignore=ignore, timeout_s=timeout_s, detail=self.detail)

    def write(self, path: Path) -> None:
        write_golden(path, self.golden)

    def fitted_to(self, moment: Moment) -> Self:
        changes, wanted = _Changes(self.golden, moment), cells_outside(self.ignore)
        if (changes.in_screen(moment.screen) & wanted & ~self.moving).any():
            raise UsageError(_GONE)
        moving = changes.least_moving() & wanted
        compared = wanted & ~moving
        starts = moment.starts(
            lambda seen: not (changes.in_frame(seen) & compared).any(),
            changes.stay_frames,
            self.step_frames,
        )
        fitted = replace(self, moving=moving, starts=starts)
        least_drawn = max(self.least_drawn, int((drawn_cells(self.golden) & wanted).any()))
        if not (starts and compared.any()) or fitted._drawn_and_compared < least_drawn:
            raise UsageError(
                "It changes so soon that video could miss it. Pick a moment at which more of the "
                "screen stays still, and leave it so for a second."
            )
        return fitted

    @property
    def _drawn_and_compared(self) -> int:
        return int((drawn_cells(self.golden) & cells_outside(self.ignore) & ~self.moving).sum())


@dataclass(frozen=True, eq=False, kw_only=True)
class MotionCheck(RecordedCheck):
    """Checks what a screen check leaves out as moving, by the frames that led up to its own."""

    kind = "motion"
    suffix = ".png"

    motion: Motion
    ignore: tuple[Region, ...]
    detail: Detail

    @classmethod
    def beside(cls, check: ScreenCheck, moment: Moment) -> Self | None:
        """None if nothing was left out, or the bench does not show each frame exactly."""
        if not moment.has_every_frame:
            return None
        made = cls._of(moment, check.ignore, check.detail)
        return made if made and (made.motion.moving & check.moving).any() else None

    @classmethod
    def _of(cls, moment: Moment, ignore: tuple[Region, ...], detail: Detail) -> Self | None:
        first = max(moment.frame - _MOTION_BEFORE, moment.first_start + _MOTION_LEAD)
        latest_first = [each for each in moment.seen if first <= each.frame <= moment.frame][::-1]
        cells = cells_outside(ignore) & ~moment.golden.flashing
        bitmaps = [each.screen.bitmap for each in latest_first]
        if not bitmaps or (backwards := Motion.without_flash(bitmaps, cells)) is None:
            return None
        starts = range(first - _MOTION_LEAD, first - _MOTION_LEAD + 1)
        motion = Motion(backwards.frames[::-1])
        return cls(frame=moment.frame, starts=starts, motion=motion, ignore=ignore, detail=detail)

    @property
    def step_frames(self) -> int:
        return _MOTION_STEP

    def words(self) -> tuple[str, str]:
        return count(len(self.motion.frames), "frame"), "of what moves, up to here"

    def step(self, file: str, timeout_s: float) -> Step[Any]:
        return ExpectMotion(file=file, ignore=self.ignore, timeout_s=timeout_s, detail=self.detail)

    def write(self, path: Path) -> None:
        write_motion(path, self.motion)

    def fitted_to(self, moment: Moment) -> Self:
        again = self._of(moment, self.ignore, self.detail)
        if again is None or not np.array_equal(again.motion.frames[-1], self.motion.frames[-1]):
            raise UsageError(_GONE)
        return again


@dataclass(frozen=True, eq=False, kw_only=True)
class SoundCheck(RecordedCheck):
    """Its frame is the one by which the player had heard it all."""

    kind = "sound"
    suffix = ".wav"

    length: int
    seconds: float
    golden: Sound
    """The stretch, with a little more on either side."""

    @classmethod
    def of(cls, moment: Moment, first_frame: int, end_frame: int) -> Self:
        first, end, _ = moment.sound_to_check().between(first_frame, end_frame)
        start = max(first - _SOUND_LEAD, moment.first_start)
        surely_heard = moment.clip.between(start + _SOUND_LEAD, end).sound
        if not surely_heard.seconds or surely_heard.silent:
            raise UsageError("That stretch is silent. Pick one in which something plays.")
        length = max(end - start, _LEAST_SOUND)
        return cls(
            frame=end,
            starts=range(start, start + 1),
            length=length,
            seconds=round(moment.clip.between(start, start + length).sound.seconds, 2),
            golden=moment.clip.between(start - CLIP_MARGIN, end + CLIP_MARGIN).sound,
        ).fitted_to(moment)

    @property
    def step_frames(self) -> int:
        return self.length + _SOUND_STEP

    def words(self) -> tuple[str, str]:
        return f"{self.seconds:g} s", "up to here"

    def step(self, file: str, timeout_s: float) -> Step[Any]:
        return ExpectSound(file=file, seconds=self.seconds)

    def write(self, path: Path) -> None:
        write_file(path, wav_file(self.golden))

    def fitted_to(self, moment: Moment) -> Self:
        from rig.hearing.comparing import Resemblance, compare  # SciPy is slow to import.

        stretch = moment.clip.between(self.starts[0], self.starts[0] + self.length)
        if (found := compare(stretch.sound, self.golden)).resemblance is not Resemblance.SAME:
            raise UsageError(f"A replay would not find this sound: {found.words}.")
        return self


class _Changes:
    """Finds the cells in which the frames of a moment differ from a golden screen."""

    def __init__(self, golden: Golden, moment: Moment) -> None:
        self.stay_frames = _SCREEN_STAY + _flash_time(golden)
        self._golden = golden
        self._moment = moment
        self._found: dict[int, Flags] = {}

    def in_screen(self, screen: Screen) -> Flags:
        if id(screen) not in self._found:
            self._found[id(screen)] = self._compare(screen)
        return self._found[id(screen)]

    def in_frame(self, seen: Seen) -> Flags:
        """The cells that differ in a frame's screen, or that should flash and are then at rest."""
        return np.asarray(self.in_screen(seen.screen) | self._resting.get(seen.frame, False))

    @cached_property
    def _resting(self) -> dict[int, Flags]:
        """For each frame, the flashing cells that are in a phase which lasts too long.

        A program may swap a cell's colours only once, or start or stop its FLASH.
        """
        golden, seen = self._golden, self._moment.seen
        if not golden.flashing.any():
            return {}
        frames, phases = np.array([[each.frame] for each in seen]), []
        for _, screen in seen:
            pixels = by_cell(screen.pixels)
            phases.append((pixels == golden.flashed).sum(0) > (pixels == golden.colours).sum(0))
        turns = np.pad(np.diff(phases, axis=0), ((1, 1), (0, 0)), constant_values=True)
        began = np.maximum.accumulate(np.where(turns[:-1], frames, 0))
        ends = np.minimum.accumulate(np.where(turns[1:], frames, frames.max())[::-1])[::-1]
        rests = golden.flashing & (ends - began > _LONGEST_PHASE)
        return dict(zip(frames.ravel().tolist(), rests, strict=True))

    def least_moving(self) -> Flags:
        """The cells that change in the stillest stretch of time that holds the paused frame."""
        moment, weights = self._moment, np.where(drawn_cells(self._golden), _DRAWN_WEIGHT, 1)
        frames = np.array([frame for frame, _ in moment.seen])
        changed = np.array([*map(self.in_frame, moment.seen)])

        def moving_from(start: int) -> Flags:
            # Video has gaps, so the stretch is widened to frames that were seen.
            first = np.searchsorted(frames, min(start, moment.frame), "right") - 1
            last = np.searchsorted(frames, start + self.stay_frames + moment.drift)
            return np.asarray(changed[max(first, 0) : last + 1].any(axis=0))

        starts = range(moment.frame, moment.frame - self.stay_frames - 1, -1)
        choices = (moving_from(max(start, moment.first_start)) for start in starts)
        return min(choices, key=lambda moving: int(weights @ moving))

    def _compare(self, screen: Screen) -> Flags:
        pixels, specks = by_cell(screen.pixels), SPECKS if self._moment.video.noisy else 0
        unlike = cells_unlike(self._golden, pixels, pixels != UNREAD, specks)
        bright, as_paused = screen.bitmap.bright, self._moment.screen.bitmap.bright
        misbright = (bright != as_paused) & (bright != UNREAD) & (as_paused != UNREAD)
        return np.asarray(unlike | misbright)


def cells_unlike(
    golden: Golden, colours: NDArray[np.integer], known: Flags, specks: int = 0
) -> Flags:
    """The cells in which more known pixels than `specks` fit neither phase of a golden's FLASH."""
    compared, phases = golden.given & known, (golden.colours, golden.flashed)
    wrong = np.min([(compared & (colours != phase)).sum(axis=0) for phase in phases], axis=0)
    return np.asarray(wrong > specks)


def moving_regions(moment: Moment) -> list[Region]:
    """What a check of this moment's screen would leave out."""
    return regions_of(_Changes(moment.golden, moment).least_moving())


def regions_of(cells: Flags) -> list[Region]:
    """Regions that cover just these cells."""
    left, regions = cells.reshape(ROWS, COLUMNS).copy(), []
    for row, column in np.argwhere(left).tolist():
        if left[row, column]:
            columns = int(np.cumprod(left[row, column:]).sum())
            rows = int(np.cumprod(left[row:, column : column + columns].all(axis=1)).sum())
            left[row : row + rows, column : column + columns] = False
            regions.append((row, column, rows, columns))
    return regions


def drawn_cells(golden: Golden) -> Flags:
    """For each cell, whether it has more than one colour."""
    return np.asarray(np.ptp(golden.colours, axis=0) > 0)


def _flash_time(golden: Golden) -> int:
    """How much longer a screen must stay, for its flashing cells to be seen to flash."""
    return _FLASH_CYCLE if golden.flashing.any() else 0
