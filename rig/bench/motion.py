"""Finds the frames of a recording in which the picture's updates begin. No devices.

An update's drawing may be spread over frames: a hero in one and a foe in the next, a sprite that
the beam tears, or a screen that scrolls in bands. But an update draws each thing only once. So a
new one begins when a place that has changed in this one changes again. There are two exceptions: a
sprite that is rubbed out in one frame and drawn in a later one, and two sprites that overlap.
"""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.bench.companions import Boxes, boxes_of, companions_turns
from rig.bench.crossings import BLOCK, blocks_with, turns_in_crossings
from rig.screen.bitmap import COLOURS, SPECKS, UNREAD
from rig.screen.screen import Screen
from rig.spectrum.cells import (
    CELL,
    CELL_PIXELS,
    COLUMNS,
    HEIGHT,
    WIDTH,
    Flags,
    Region,
    count_by_cell,
    pixels_in,
)
from rig.spectrum.display import FLASH_PHASE_S

_BORDER = (HEIGHT + 3 * CELL - 1, 0)
"""The border's colour is followed as one more pixel, well below the paper."""
_SHAPE = (_BORDER[0] + 1, WIDTH)
_CELLS_SHAPE = (_SHAPE[0] // CELL, COLUMNS)
_NEVER = -1

_BESIDE, _ABOVE_OR_BELOW = np.ones((1, 3), np.uint8), np.ones((3, 1), np.uint8)
_ONE_STROKE = np.ones((1, 9), np.uint8)
"""Changed pixels that are this close on a line are one stroke."""
_ONE_THING = np.ones((5, 9), np.uint8)
_DOT_MOVES = np.ones((2 * CELL + 1,) * 2, np.uint8)
_REDRAWN_NEARBY = np.ones((1, 4 * CELL + 1), np.uint8)
_LEAST_AGAIN = 1 / 8
"""A large thing has moved again if this share of its changed pixels touch earlier ones. Two bands
of one picture touch only along their seam, which is less."""
_MOST_SPRITE_LINES = 16
_FEWEST_BAND_LINES = 48
"""A frame that changes so many lines is drawing a large picture, and not only a few sprites."""
_REDRAWN_WITHIN = 3
"""A sprite that is being redrawn is rubbed out again within so many changes. One that only turns
round also undoes its last change, but does so once."""
_LEAST_REDRAWN = 1 / 4
"""Of the pixels that were rubbed out. The beam may have caught the drawing only just begun."""
_MOSTLY = 0.8
_OFF_BEAT_S = 0.07
_FAR_COLOURS = 3
"""In colour numbers, which go by brightness."""
_FEW_FAINT = 0.1
"""Up to this share of frames, faint changes are taken for noise."""

_Labels = NDArray[np.int32]
_Counts = NDArray[np.uint16]
_Shades = NDArray[np.int8]
_Turns = NDArray[np.uint8]


@dataclass(frozen=True)
class _Change:
    """How one frame differs from the one before. It is compressed, as a minute has 3,000."""

    frame: int
    packed: bytes

    @classmethod
    def of(cls, frame: int, pixels: Flags, before: _Shades, after: _Shades) -> "_Change":
        both = np.array([before, np.where(pixels, after, before)])
        return cls(frame, zlib.compress(both.tobytes(), 1))

    def shades(self) -> tuple[_Shades, _Shades]:
        """The picture before it, and after."""
        before, after = np.frombuffer(zlib.decompress(self.packed), np.int8).reshape(2, *_SHAPE)
        return before, after

    def pixels(self) -> tuple[Flags, Flags]:
        """The pixels that changed, and those of them that went to a higher shade."""
        before, after = self.shades()
        return after != before, after > before


class UpdateFinder:
    """Takes the screens of a recording in turn, then finds the updates of a region or of all."""

    def __init__(self, is_noisy: bool, region: Region | None = None) -> None:
        self._is_noisy = is_noisy
        self._watched = np.full(_SHAPE, region is None)
        if region:
            row, column, rows, columns = (CELL * each for each in region)
            self._watched[row : row + rows, column : column + columns] = True
        self._last: Screen | None = None
        self._shades = np.full(_SHAPE, UNREAD, np.int8)
        self._bright = np.full((HEIGHT, WIDTH), UNREAD, np.int8)
        self._times_s: list[float] = []
        self._changes: list[_Change] = []
        self._lately_moved, self._unread = np.zeros((2, *_SHAPE), np.bool_)
        self._dots, self._ever_unread = np.zeros((2, *_SHAPE), np.bool_)
        self._faint_frames = 0
        """In how many frames something may have moved, but by no more than noise may change."""

    def add(self, screen: Screen, time_s: float) -> None:
        if screen is not self._last:
            self._note_change(screen)
        self._last = screen
        self._times_s.append(time_s)

    def updates(self) -> list[bool]:
        """For each frame after the first, whether an update began in it."""
        return self._updates(self._history.turns)

    def fewest_updates(self) -> int | None:
        """How many there were, if what may be two sprites in turn is. None if nothing may be."""
        history = self._history
        is_sure = np.array_equal(history.turns, history.possible_turns)
        return None if is_sure else sum(self._updates(history.possible_turns))

    def unclear_frames(self, updates: int) -> int:
        """In how many frames noise may have hidden an update, beyond those that were found."""
        if self._faint_frames <= _FEW_FAINT * len(self._times_s):
            return self._faint_frames
        # With some drawing missed, a frame that seemed to finish an update may have begun one.
        return self._faint_frames + len(self._changes) - updates

    @cached_property
    def _history(self) -> "_History":
        return _History(_without_flash(self._changes, self._times_s, self._is_noisy))

    def _updates(self, turns: _Turns) -> list[bool]:
        history = self._history
        frames = [change.frame for change in history.changes]
        if history.has_moving_things:
            frames = _from_a_whole_update(list(_update_starts(history, turns)))
        starts = set(_without_blends(frames) if self._is_noisy else frames)
        return [frame in starts for frame in range(1, len(self._times_s))]

    def _note_change(self, screen: Screen) -> None:
        old, new = self._shades, self._shades_of(screen)
        changed = (new != old) & self._watched
        if self._is_noisy:
            changed &= (new != UNREAD) & (old != UNREAD)
            specks = _specks(changed, old, new, self._unread)
            changed &= ~specks
            dot_has_moved = self._follow_dots(new)
            if changed.any():
                self._lately_moved = pixels_in(count_by_cell(changed) > 0)
            else:
                self._faint_frames += dot_has_moved or bool((specks & self._lately_moved).any())
            late, self._unread = changed & self._unread, new == UNREAD
            new = np.where(specks | self._unread, old, new)
            if late.any() and self._changed_in_last_frame():
                self._add_to_last_change(late, new)
                old, changed = np.where(late, new, old), changed & ~late
        if self._last is not None and changed.any():
            self._changes.append(_Change.of(len(self._times_s), changed, old, new))
        self._shades = new

    def _follow_dots(self, shades: _Shades) -> bool:
        """Whether a dot has left its place for a new one nearby. Noise keeps to the same places."""
        dots, unread = _dots(shades) & self._watched, shades == UNREAD
        left, arrived = self._dots & ~unread, dots & ~self._ever_unread
        self._dots, self._ever_unread = dots, self._ever_unread | unread
        return bool((arrived & _spread(left, _DOT_MOVES)).any())

    def _changed_in_last_frame(self) -> bool:
        return bool(self._changes) and self._changes[-1].frame == len(self._times_s) - 1

    def _add_to_last_change(self, pixels: Flags, shades: _Shades) -> None:
        """Count pixels that were unknown in the last frame as part of that frame's change.

        Dated a frame late, they would make a sprite seem to be rubbed out and then drawn again.
        """
        before, after = self._changes[-1].shades()
        after = np.where(pixels, shades, after)
        self._changes[-1] = _Change.of(self._changes[-1].frame, after != before, before, after)

    def _shades_of(self, screen: Screen) -> _Shades:
        """Each pixel's shade. A BRIGHT or a border that is unknown is taken to be as it was."""
        bright, shades = screen.bitmap.pixel_bright, self._shades.copy()
        was_unknown = (self._bright == UNREAD) & (bright == 1)
        self._shades[:HEIGHT][was_unknown & (shades[:HEIGHT] > 0)] |= COLOURS
        self._bright = np.where(bright == UNREAD, self._bright, bright)
        is_bright = (self._bright == 1) & (screen.pixels > 0)
        shades[:HEIGHT] = screen.pixels + is_bright * np.int8(COLOURS)
        if screen.border is not None:
            shades[_BORDER] = screen.border
            if self._shades[_BORDER] == UNREAD:
                self._shades[_BORDER] = screen.border
        return shades


def _specks(changed: Flags, old: _Shades, new: _Shades, was_unread: Flags) -> Flags:
    """The changed pixels that noise may explain. If all were read, it gives only lone ones."""
    unread = new == UNREAD
    unread[HEIGHT:] = False
    is_all_read = not unread.any()
    is_real = count_by_cell(changed) > (1 if is_all_read else SPECKS)
    # Where a cell is partly unknown, a few more pixels may pass for the next colour.
    apart = np.abs(new % COLOURS - old % COLOURS)
    is_faint = (count_by_cell(changed & (apart != 1)) == 0) & (
        count_by_cell(unread | was_unread) > 0
    )
    is_real &= ~is_faint | (count_by_cell(changed) > CELL)
    if is_all_read:
        is_real |= count_by_cell(changed & np.roll(changed, 1, axis=0)) > 0
        is_real |= count_by_cell(changed & np.roll(changed, 1, axis=1)) > 0
    # In a clear part of the picture, noise does not give two pixels a colour that is far off.
    is_far_off = changed & (apart >= _FAR_COLOURS)
    is_real |= (count_by_cell(is_far_off) > 0) & (_around(is_far_off) > 1) & (_around(unread) == 0)
    # Beside a real change, a pixel or two are the edge of the same sprite.
    specks = changed & ~pixels_in(_spread(is_real, np.ones((3, 3), np.uint8)))
    specks[_BORDER] = False
    return specks


def _dots(shades: _Shades) -> Flags:
    """The lone unknown pixels on blank ground, which is how noisy video shows a dot."""
    unread = shades == UNREAD
    has_edge = (shades != np.roll(shades, 1, axis=1)) & ~unread & ~np.roll(unread, 1, axis=1)
    is_blank = count_by_cell(_spread(has_edge, _ONE_THING)) == 0
    return np.asarray(unread & pixels_in(is_blank & (count_by_cell(unread) <= SPECKS)))


def _without_flash(
    changes: Sequence[_Change], times_s: Sequence[float], may_blend: bool
) -> list[_Change]:
    """Leave out the cells that turned over wholly, to FLASH's beat, throughout the recording."""
    if not changes:
        return []
    whole, inverted = np.zeros((2, len(changes), *_CELLS_SHAPE), np.bool_)
    for number, change in enumerate(changes):
        changed, rising = map(count_by_cell, change.pixels())
        whole[number] = changed > (1 / 2 if may_blend else _MOSTLY) * CELL_PIXELS
        inverted[number] = (changed > _MOSTLY * CELL_PIXELS) & (rising > 0) & (rising < changed)
    changed_s = np.array([times_s[change.frame] for change in changes])

    def keeps_the_beat(which: Flags) -> bool:
        first_s, *gaps_s, last_s = np.diff([times_s[0], *changed_s[which], times_s[-1]])
        is_throughout = max(first_s, last_s) < FLASH_PHASE_S + _OFF_BEAT_S
        return is_throughout and all(abs(gap_s - FLASH_PHASE_S) < _OFF_BEAT_S for gap_s in gaps_s)

    flashes = np.zeros_like(whole)
    # A flashing sprite that moves keeps the beat, though no one cell does.
    if inverted.any() and keeps_the_beat(np.asarray(inverted.any(axis=(1, 2)))):
        flashes |= inverted
    for row, column in np.argwhere(whole.sum(axis=0) > 1):
        if keeps_the_beat(whole[:, row, column]):
            apart_s = np.abs(changed_s[:, None] - changed_s[whole[:, row, column]]).min(axis=1)
            flashes[:, row, column] = apart_s <= (_OFF_BEAT_S if may_blend else 0)
    kept = []
    for change, cells in zip(changes, flashes, strict=True):
        if not cells.any():
            kept.append(change)
        elif (pixels := change.pixels()[0] & ~pixels_in(cells)).any():
            kept.append(_Change.of(change.frame, pixels, *change.shades()))
    return kept


class _History:
    """What each change of a recording did to those before it: went over them, or rubbed them out.

    A sprite is seen to be rubbed out if it leaves blank ground, or leaves scenery as it found it.
    """

    def __init__(self, changes: Sequence[_Change]) -> None:
        self.changes = changes
        changed_in = np.full(_SHAPE, _NEVER, np.int16)
        earlier_shades = np.zeros(_SHAPE, np.int8)
        was_undoing, was_rubbed_out, last_pixels = np.zeros((3, *_SHAPE), np.bool_)
        self._packed: list[bytes] = []
        counts = np.zeros((4, len(changes), *_CELLS_SHAPE), np.uint16)
        blocks = np.zeros((len(changes), _SHAPE[0] // BLOCK, WIDTH // BLOCK), np.bool_)
        on_fresh_ground = in_place = 0
        boxes = []
        for number, change in enumerate(changes):
            before, after = change.shades()
            pixels = after != before
            blocks[number] = blocks_with(pixels)
            boxes.append(boxes_of(_spread(pixels, _ONE_THING)))
            strokes = _labels(pixels, _ONE_STROKE)
            was_inked, is_inked = (_inked(pixels, strokes, each) for each in (before, after))
            blanked = was_inked & ~is_inked
            undoing = _undoing(pixels, strokes, changed_in) & (after == earlier_shades)
            # Of two pictures that take turns, neither is a blank if each has ink of its own.
            is_animation = was_undoing & ~_one_way(pixels, after > before, strokes)
            restored = undoing & was_inked & ~was_rubbed_out & ~is_animation
            in_place += np.array_equal(pixels, last_pixels)
            on_fresh_ground += not (_spread(pixels, _BESIDE) & (changed_in != _NEVER)).any()
            changed_in[pixels], earlier_shades[pixels], last_pixels = number, before[pixels], pixels
            was_undoing[pixels], was_rubbed_out[pixels] = (
                undoing[pixels],
                (blanked | restored)[pixels],
            )
            self._packed.append(zlib.compress(np.packbits([blanked, restored]).tobytes(), 1))
            counts[:, number] = [_around(each) for each in (pixels, is_inked, blanked, restored)]
        self.has_moving_things = max(in_place + 1, on_fresh_ground) < _MOSTLY * len(changes)
        """If not, things only blink or pile up, and nothing shows which changes make one update."""
        self._blanking, self._restoring = _only_redrawing(*counts)
        del counts  # For a minute's recording, this is 20 MB.
        sure, possible = _turns_of_overlaps(boxes, blocks)
        self.turns = sure
        """For each block of each change, the turn of a sprite that overlaps another there, or 0."""
        self.possible_turns = possible
        """The same, if all that may be two sprites is."""

    def rubbed_out(self, number: int) -> Flags:
        """The pixels of a change that rubbed out a sprite which is being redrawn."""
        bits = np.frombuffer(zlib.decompress(self._packed[number]), np.uint8)
        blanked, restored = np.unpackbits(bits).view(np.bool_).reshape(2, *_SHAPE)
        blanking, restoring = map(pixels_in, (self._blanking[number], self._restoring[number]))
        return np.asarray(blanked & blanking | restored & restoring)


def _turns_of_overlaps(boxes: Sequence[Boxes], blocks: Flags) -> tuple[_Turns, _Turns]:
    """The turns of sprites that surely overlap, and of all that may."""
    turns = companions_turns(boxes, blocks.shape)
    # Change by change, since each copy of a minute's turns would take 10 MB.
    for sure, possible, crossing in zip(*turns, turns_in_crossings(blocks), strict=True):
        np.copyto(sure, crossing, where=sure == 0)
        np.copyto(possible, sure, where=sure > 0)
    return turns


def _only_redrawing(
    changed: _Counts, drawn: _Counts, blanked: _Counts, restored: _Counts
) -> tuple[Flags, Flags]:
    """The cells of each change where blanking, and where restoring, is part of a redrawing.

    It is not if a thing only shrinks, or turns round. Each argument counts pixels around each cell.
    """
    # One pixel that leaves a plain area may as well have filled a hole in solid ink.
    blanking, restoring = blanked > 1, restored > 0
    for row, column in np.argwhere((blanking | restoring).any(axis=0)):
        here = np.flatnonzero(changed[:, row, column])
        now, following = ((each, row, column) for each in (here[:-1], here[1:]))
        blanking[now] &= drawn[following] >= _LEAST_REDRAWN * blanked[now]
        rubs = np.flatnonzero(restoring[here, row, column])
        is_far = np.diff(rubs, prepend=-np.inf, append=np.inf) > _REDRAWN_WITHIN
        restoring[here[rubs[is_far[:-1] & is_far[1:]]], row, column] = False
    return blanking, restoring


def _undoing(pixels: Flags, strokes: _Labels, changed_in: NDArray[np.int16]) -> Flags:
    """The strokes that change just the pixels which the last change there did."""
    area = strokes > 0
    latest = np.full(strokes.max() + 1, _NEVER, np.int16)
    np.maximum.at(latest, strokes[area], changed_in[area])
    is_unlike = (changed_in[area] == latest[strokes[area]]) != pixels[area]
    undoes = (np.bincount(strokes[area], is_unlike, len(latest)) == 0) & (latest != _NEVER)
    return _chosen(pixels, strokes, undoes)


def _inked(pixels: Flags, strokes: _Labels, shades: _Shades) -> Flags:
    """The strokes that are not on blank ground, in a picture."""
    edges = (shades != np.roll(shades, 1, axis=1)) & (strokes == np.roll(strokes, 1, axis=1))
    return _chosen(pixels, strokes, _tally(edges, strokes) > 0)


def _recoloured(change: _Change) -> Flags:
    """The pixels whose shade left their cell for a new one, as when an attribute is written."""
    before, after = (
        (1 << (shades - UNREAD).astype(np.int32)).reshape(-1, CELL, COLUMNS, CELL)
        for shades in change.shades()
    )
    had, has = (np.bitwise_or.reduce(each, (1, 3), keepdims=True) for each in (before, after))
    return np.asarray((after & had) | (before & has) == 0).reshape(_SHAPE)


def _overlapping(turns: _Turns) -> Iterator[tuple[int, Flags]]:
    """Each turn of the sprites that a change draws over others, and where they are."""
    for turn in np.unique(turns[turns > 0]).tolist():
        yield turn, (turns == turn).repeat(BLOCK, axis=0).repeat(BLOCK, axis=1)


def _update_starts(history: _History, turns: _Turns) -> Iterator[int]:
    """The frames in which a place changes for the second time since the last such frame."""
    drawn, coloured, gaps = np.zeros((3, *_SHAPE), np.bool_)
    first_changed_in = np.zeros(_SHAPE, np.int16)
    for number, change in enumerate(history.changes):
        pixels, rising = change.pixels()
        one_way, is_colour = _one_way_lines(pixels, rising), _recoloured(change)
        things, rubbed_out = _labels(pixels, _ONE_THING), history.rubbed_out(number)
        is_small = _depths(pixels, things) <= _MOST_SPRITE_LINES
        is_edge = _chosen(pixels, things, is_small) & one_way[:, None]
        is_edge &= ~(rubbed_out | _spread(gaps, _REDRAWN_NEARBY))
        # An update may draw a shape in one frame, and colour it in the next.
        on_drawn, on_coloured = (_touching(pixels, is_edge, each) for each in (drawn, coloured))
        again = np.where(is_colour, on_coloured, on_drawn)
        for turn, area in _overlapping(turns[number]):
            own = (drawn | coloured) & (first_changed_in <= number - turn)
            again &= ~area | _touching(pixels, is_edge, own)
        enough = _LEAST_AGAIN * (_tally(pixels, things) - CELL_PIXELS).clip(min=0)
        has_moved = _tally(again, things) > enough
        if has_moved.any() or not number:
            yield change.frame
        if has_moved.any():
            # The frame's other lines may end the last update, and so stay out of this one.
            lines = np.asarray(_chosen(again, things, has_moved).any(axis=1))
            if pixels.any(axis=1).sum() < _FEWEST_BAND_LINES:
                lines |= one_way | _chosen(pixels, things, has_moved & is_small).any(axis=1)
            drawn[:] = coloured[:] = gaps[:] = False
            pixels &= lines[:, None]
        first_changed_in[pixels & ~(drawn | coloured)] = number
        drawn = (drawn | pixels & ~is_colour) & ~rubbed_out
        coloured = (coloured | pixels & is_colour) & ~rubbed_out
        gaps |= rubbed_out


def _touching(pixels: Flags, is_edge: Flags, earlier: Flags) -> Flags:
    """The pixels that are on or beside earlier ones.

    Above or below counts only for the edge of a shape, or the halves of a torn sprite would.
    """
    return pixels & _spread(earlier, _BESIDE) | is_edge & _spread(earlier, _ABOVE_OR_BELOW)


def _from_a_whole_update(starts: list[int]) -> list[int]:
    """Drop the starts that a recording has only because it began within an update."""
    gaps = [later - earlier for earlier, later in pairwise(starts)]
    short = [n for n, gap in enumerate(gaps[:2], 1) if gap < _MOSTLY * min(gaps[2:5], default=0)]
    return starts[max(short, default=0) :]


def _without_blends(starts: list[int]) -> list[int]:
    """Join two starts in a row, if updates are further apart: a camera has blended two frames."""
    gaps = np.diff(starts)
    if not len(gaps) or np.median(gaps) < 2 or np.mean(gaps) <= 2:
        return starts
    return [starts[0], *(later for earlier, later in pairwise(starts) if later - earlier > 1)]


def _one_way(pixels: Flags, rising: Flags, labels: _Labels) -> Flags:
    """The pixels of the groups in which all went to a higher shade, or all to a lower."""
    risen, changed = _tally(rising, labels), _tally(pixels, labels)
    return _chosen(pixels, labels, (risen == 0) | (risen == changed))


def _one_way_lines(pixels: Flags, rising: Flags) -> Flags:
    return np.asarray(rising.any(axis=1) != (pixels & ~rising).any(axis=1))


def _labels(pixels: Flags, reach: NDArray[np.uint8]) -> _Labels:
    """Number the groups of pixels, and the area within reach of each. The rest is 0."""
    area = _spread(pixels, reach)
    if len(reach) > 1:
        return np.asarray(cv2.connectedComponents(area.view(np.uint8))[1], np.int32)
    starts = area & ~np.pad(area, ((0, 0), (1, 0)))[:, :-1]
    return np.asarray(starts.cumsum(dtype=np.int32).reshape(area.shape) * area, np.int32)


def _tally(pixels: Flags, labels: _Labels) -> NDArray[np.intp]:
    """How many of these pixels each group has."""
    return np.bincount(labels[pixels], minlength=labels.max() + 1)


def _depths(pixels: Flags, labels: _Labels) -> NDArray[np.intp]:
    """On how many lines each group has pixels."""
    has_line = np.zeros((labels.max() + 1, len(pixels)), np.bool_)
    has_line[labels[pixels], np.nonzero(pixels)[0]] = True
    return np.asarray(has_line.sum(axis=1))


def _chosen(pixels: Flags, labels: _Labels, is_chosen: Flags) -> Flags:
    """The pixels whose group is chosen."""
    chosen = np.zeros_like(pixels)
    chosen[pixels] = is_chosen[labels[pixels]]
    return chosen


def _spread(flags: Flags, reach: NDArray[np.uint8]) -> Flags:
    return np.asarray(cv2.dilate(flags.view(np.uint8), reach), np.bool_)


def _around(pixels: Flags) -> _Counts:
    """For each cell, how many of these pixels are within two cells of it."""
    counts = count_by_cell(pixels).astype(np.uint16)
    summed = cv2.boxFilter(counts, -1, (5, 5), normalize=False, borderType=cv2.BORDER_CONSTANT)
    return np.asarray(summed, np.uint16)
