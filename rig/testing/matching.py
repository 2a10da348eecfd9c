"""Tells whether a bench's pictures are ones that the reference drew at about the same time.

Video may tear a picture or blend two, so each pixel may come from any of the frames that the
picture could hold. It may also repeat an old picture, or misread a new one, so one picture that
does not fit proves nothing.
"""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, reduce
from operator import and_, or_
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.bench.bench import Bench, Sighting, Video
from rig.bench.reference.running import Drawn, ReferenceRun
from rig.evidence.settled import ANY_SHADE, SettledScreen
from rig.screen.bitmap import COLOURS, SPECKS
from rig.spectrum.cells import CELL, COLUMNS, ROWS, Flags, cells_with, count_by_cell, pixels_in
from rig.spectrum.display import PAPER_AREA, pixels_at

_ShadeSets = NDArray[np.uint16]
"""For each pixel, a bit for each shade that it may have."""

_LEEWAY_FRAMES = 2
"""A picture may hold the field before its own, and its date is good only to a frame."""
_STALE_FRAMES = 30
"""A grabber that has lost frames may show one that is so old."""
_BEHIND_FRAMES = 75
"""A bench whose every picture is old for so long is running behind."""
_MISFITS, _OUT_OF = 3, 6
_STRAY_PIXELS_IN_MOTION = 6
SMALL_MARK_PIXELS = 8
_SMUDGED_PICTURES = 12
_MOST_UNCLEAR_SHARE = 0.5


class VideoTraits(NamedTuple):
    noisy: bool
    exact: bool
    """Whether no picture is ever late, blended or misread, as on an emulator."""

    @classmethod
    def of(cls, video: Video) -> "VideoTraits":
        return cls(video.noisy, exact=not (video.noisy or video.can_freeze_unseen))


class Picture(NamedTuple):
    """What a bench showed."""

    screen: SettledScreen
    frame: int
    """The likeliest. It could be any from `first` to `last`."""
    first: int
    last: int


def frames_of(sighting: Sighting, bench: Bench) -> tuple[int, int, int]:
    """The likeliest frame of a picture, and the first and last that it could hold."""

    def frame_at(time_s: float) -> int:
        now = bench.frames.current
        return now + math.floor((time_s - bench.frames.start_s(now)) / bench.model.frame_s)

    frame = frame_at(sighting.shown_s)
    if VideoTraits.of(bench.video).exact:
        return frame, max(frame - 1, 0), frame + 1
    return frame, frame - _LEEWAY_FRAMES, max(frame_at(sighting.frame.arrived_s), frame + 1)


@dataclass(frozen=True)
class Misfit:
    """A picture that the reference never drew at about its time."""

    picture: Picture
    cells: Flags
    is_border_wrong: bool
    nearest: SettledScreen
    """Of the reference's pictures at that time, the one that is most like it."""


class _Allowed(NamedTuple):
    """All that a frame, or any of a stretch of them, could look like."""

    phases: tuple[_ShadeSets, ...]
    """For each phase of FLASH, or just one."""
    border: int
    """A bit for each colour."""
    striped: Flags


class Matcher:
    """Follows a bench's pictures in order, until one is certainly wrong or the reference resets."""

    def __init__(self, reference: ReferenceRun, video: VideoTraits, lost: Sequence[int]) -> None:
        """`lost` has the addresses that the bench's load lost. Their pixels are not compared."""
        self.misfit: Misfit | None = None
        """The first picture of the first difference that is certain."""
        self.reference_reset: int | None = None
        """Its frame. What a machine shows after a reset depends on its firmware."""
        self._reference = reference
        self._video = video
        lost_pixels = pixels_at(lost)
        self._lost_cells = cells_with(lost_pixels)
        self._without_lost = lru_cache(maxsize=1)(lambda screen: screen.without(lost_pixels))
        self._sets: dict[int, tuple[Drawn, _Allowed]] = {}
        self._judged: tuple[SettledScreen, list[int], Flags, bool] | None = None
        self._run_began: Misfit | None = None
        """The first of the pictures that have not fitted, since one last did."""
        self._suspects: deque[Misfit | None] = deque(maxlen=_OUT_OF)
        self._unsure_counts = np.zeros((ROWS, COLUMNS), int)
        self._pictures = self._smudged = 0
        self._smudged_frame: int | None = None

    @property
    def is_suspicious(self) -> bool:
        """Whether more pictures must be seen, to know what to make of the last."""
        return self._run_began is not None

    @property
    def mostly_unclear(self) -> Flags:
        """The cells that could not be compared in most of the pictures."""
        return np.asarray(self._unsure_counts > _MOST_UNCLEAR_SHARE * self._pictures)

    @property
    def doubt(self) -> str | None:
        """Why the pictures prove too little even if none was wrong, or None if they are enough."""
        if self._smudged_frame is not None:
            return (
                f"By frame {self._smudged_frame} it showed something unreadable, where the "
                "reference shows nothing."
            )
        if self.mostly_unclear.mean() > _MOST_UNCLEAR_SHARE:
            return "Most of its picture was unclear, most of the time."
        return None

    def add(self, picture: Picture) -> None:
        picture = picture._replace(screen=self._without_lost(picture.screen))
        oldest = picture.first if self._video.exact else max(picture.first - _STALE_FRAMES, 0)
        drawn = self._reference.pictures(oldest, picture.last)
        if self._reference.has_reset_by(picture.last):
            self.reference_reset = self._reference.reset_frame
            return
        self._sets = {id(each): self._sets.get(id(each)) or _sets_of(each) for each in drawn}
        timely = drawn[picture.first - oldest :]
        if self._fits(picture, timely):
            self._run_began = None
            self._suspects.append(None)
            return
        began = self._run_began = self._run_began or self._misfit(picture, timely)
        cells, is_border_wrong = self._wrong_in(picture.screen, self._allowed_by(drawn))
        is_only_old = not (cells.any() or is_border_wrong)
        self._suspects.append(None if is_only_old else began)
        suspects = [each for each in self._suspects if each]
        if len(suspects) >= (1 if self._video.exact else _MISFITS):
            self.misfit = suspects[0]
        elif picture.frame - began.picture.frame >= _BEHIND_FRAMES:
            self.misfit = began

    def _fits(self, picture: Picture, timely: Sequence[Drawn]) -> bool:
        """Whether a picture could be of these frames. Also notes how clear it is."""
        screen, frames = picture.screen, list(dict.fromkeys(map(id, timely)))
        # A screen that stands still is judged once.
        if self._judged is None or self._judged[0] is not screen or self._judged[1] != frames:
            allowed = self._allowed_by(timely)
            cells, is_border_wrong = self._wrong_in(screen, allowed)
            if cells.any() or is_border_wrong:
                self._judged = None
                return False
            self._judged = screen, frames, *self._clearness(screen, allowed)
        *_, unsure, is_smudged = self._judged
        self._unsure_counts += unsure
        self._pictures += 1
        self._smudged = self._smudged + 1 if is_smudged else 0
        if self._smudged >= _SMUDGED_PICTURES and self._smudged_frame is None:
            self._smudged_frame = picture.frame
        return True

    def _misfit(self, picture: Picture, timely: Sequence[Drawn]) -> Misfit:
        seen = picture.screen
        each = (
            SettledScreen(np.pad(sets, 1, constant_values=allowed.border)[None])
            for allowed in (self._sets[id(drawn)][1] for drawn in timely)
            for sets in allowed.phases
        )
        nearest = min(each, key=lambda screen: int(seen.differing(screen).sum()))
        return Misfit(picture, *self._wrong_in(seen, self._allowed_by(timely)), nearest)

    def _allowed_by(self, frames: Sequence[Drawn]) -> _Allowed:
        each = [self._sets[key][1] for key in dict.fromkeys(map(id, frames))]
        places = (0, -1) if any(len(one.phases) > 1 for one in each) else (0,)
        return _Allowed(
            tuple(reduce(or_, (one.phases[place] for one in each)) for place in places),
            reduce(or_, (one.border for one in each)),
            reduce(or_, (one.striped for one in each)),
        )

    def _wrong_in(self, screen: SettledScreen, allowed: _Allowed) -> tuple[Flags, bool]:
        """The cells that fit neither phase of FLASH, and whether the border does not fit."""
        seen, wrong = screen.shades[0, 1:-1, 1:-1], ~self._unreadable(allowed)
        for sets in allowed.phases:
            counts = count_by_cell(seen & sets == 0)
            if self._video.exact or not counts.any():
                wrong &= counts > 0
                continue
            moving = _widened(count_by_cell(_has_several(sets)) > 0)
            lenient = _with_blends()[sets]
            # One line of a striped cell is too little to be sure of its BRIGHT.
            lenient = np.where(pixels_in(allowed.striped), lenient | lenient.byteswap(), lenient)
            misfits = seen & lenient == 0
            if self._video.noisy:
                misfits &= ~_in_small_marks(misfits, seen, sets)
            counts = count_by_cell(misfits)
            specks = SPECKS if self._video.noisy else 0
            wrong &= counts > np.where(moving, _STRAY_PIXELS_IN_MOTION, specks)
        border = allowed.border if self._video.exact else _with_blends()[allowed.border]
        return wrong, not screen.shades[0, 0, 0] & border

    def _unreadable(self, allowed: _Allowed) -> Flags:
        """The cells at and beside stripes, if the video is noisy and so cannot read those."""
        return _widened(allowed.striped) if self._video.noisy else np.zeros((ROWS, COLUMNS), bool)

    def _clearness(self, screen: SettledScreen, allowed: _Allowed) -> tuple[Flags, bool]:
        """The cells that are unclear, and whether one hides a shape where there should be none."""
        if self._video.exact:
            return np.zeros((ROWS, COLUMNS), bool), False
        unsure, seen = screen.unsure_cells() & ~self._lost_cells, screen.shades[0, 1:-1, 1:-1]
        smudged = unsure & (_has_shapes(seen) | (seen[::CELL, ::CELL] == ANY_SHADE))
        if smudged.any():
            sets = reduce(or_, allowed.phases)
            smudged &= ~_widened(_has_shapes(sets) | _has_several(sets[::CELL, ::CELL]))
        if self._video.noisy:  # Noise alone hides a cell here and there.
            smudged = smudged[:-1, :-1] & smudged[1:, :-1] & smudged[:-1, 1:] & smudged[1:, 1:]
        return unsure | self._unreadable(allowed), bool(smudged.any())


def _sets_of(drawn: Drawn) -> tuple[Drawn, _Allowed]:
    """A frame's shades as sets. The frame is kept with them, so that its id is not used again."""
    border = drawn.phases[0].copy()
    border[PAPER_AREA] = border[0, 0]
    colours = np.flatnonzero(cv2.calcHist([border], [0], None, [COLOURS], [0, COLOURS]))
    phases = tuple(np.uint16(1) << shades[PAPER_AREA] for shades in drawn.phases)
    return drawn, _Allowed(phases, sum(1 << int(colour) for colour in colours), drawn.striped)


def _in_small_marks(misfits: Flags, seen: _ShadeSets, sets: _ShadeSets) -> Flags:
    """The pixels of each small mark that is in its place, and is wrong only in its colour.

    Analogue video can give such a mark the colour of a neighbouring cell.
    """
    fitting = (seen & sets).reshape(ROWS, CELL, COLUMNS, CELL)
    behind = np.bitwise_or.reduce(fitting, axis=(1, 3)).repeat(CELL, axis=0).repeat(CELL, axis=1)
    marks = misfits & ((seen | sets) & behind == 0)
    return np.asarray(marks & pixels_in(count_by_cell(marks) <= SMALL_MARK_PIXELS))


def _has_shapes(sets: _ShadeSets) -> Flags:
    """The cells whose pixels are not all alike."""
    return count_by_cell(sets != sets[::CELL, ::CELL].repeat(CELL, axis=0).repeat(CELL, axis=1)) > 0


def _has_several(sets: _ShadeSets) -> Flags:
    return np.asarray(sets & (sets - np.uint16(1)) != 0)


def _widened(cells: Flags) -> Flags:
    """These cells and their neighbours, into which video smears them."""
    return np.asarray(cv2.dilate(cells.view(np.uint8), np.ones((3, 3), np.uint8)) > 0)


@cache
def _with_blends() -> _ShadeSets:
    """For each set of shades, all that a blend of them could be taken for."""
    between = np.zeros(1 << COLOURS, np.uint16)
    for colours in range(1, 1 << COLOURS):
        members = [colour for colour in range(COLOURS) if colours >> colour & 1]
        least, most = reduce(and_, members), reduce(or_, members)
        fitting = (c for c in range(COLOURS) if c & least == least and c | most == most)
        between[colours] = sum(1 << colour for colour in fitting) * (1 | 1 << COLOURS)
    sets = np.arange(1 << 2 * COLOURS).astype(np.uint16)
    return np.where(_has_several(sets), between[(sets | sets >> COLOURS) & 0xFF], sets)
