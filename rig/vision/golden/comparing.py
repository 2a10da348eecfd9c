"""Compares what the video shows with a golden screen.

A cell differs if the video proves that it is some other thing that a Spectrum can show. It is
unreadable if the video does not rule that out. A match has neither, and on noisy video it takes the
mean of a few frames.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.errors import UsageError
from rig.screen.bitmap import COLOURS, UNREAD, Bitmap
from rig.screen.screen import Screen
from rig.spectrum.cells import (
    CELL,
    CELL_PIXELS,
    CELLS,
    COLUMNS,
    ROWS,
    Cells,
    Flags,
    Region,
    by_cell,
    by_line,
    cell_lines,
    is_on_screen,
)
from rig.spectrum.display import BORDER_PX, PAPER_AREA
from rig.vision.calibrate.calibration import Calibration
from rig.vision.drawing import draw_screen
from rig.vision.geometry import MARGIN, PAPER, Floats
from rig.vision.golden.border import BorderComparison, compare_borders
from rig.vision.golden.discrepancies import PROOF, Detail, Discrepancy, GroupTester, shows_bright
from rig.vision.golden.files import Golden, name_cells, within_border
from rig.vision.golden.flashing import changed_cells
from rig.vision.golden.rivals import PredictedVideo, Residual, as_lines
from rig.vision.golden.traces import cells_with_traces
from rig.vision.read.bands import read_bands
from rig.vision.read.drift import NO_DRIFT, Drift, FrameView
from rig.vision.response import IDEAL, Response
from rig.wires.boundary import Image

POOLED_FRAMES = 4
_MOST_FRAMES = 12
_ROUGH_PROOF = 70.0
_ODD_LINE = 4.0
"""The chi-squared of a line's mean, below which no rival to that line alone could be proved."""
_STAIN = 0.25
"""A cell with less than this share of a neighbour's evidence may only have colour smeared in."""
_DIFFERS, _UNREADABLE = (255, 0, 255), (0, 165, 255)
_VARYING_GAIN = (
    "its gain has varied so much that BRIGHT cannot be told on this screen, whose border is black. "
    "Turn off the grabber's automatic gain or contrast, and run `rig calibrate`"
)
_NO_STRIPES = (
    "it cannot show the multicolour in {}. Use digital video or an emulator, or ignore those cells"
)
_UNMEASURED_BORDER = (
    "its calibration does not say how much of the border it shows. Run `rig calibrate`"
)
_NO_BORDER = "it shows none of that border. Turn off any cropping, and run `rig calibrate`"
_SAMPLED = (slice(BORDER_PX - MARGIN, MARGIN - BORDER_PX),) * 2
"""The part of the whole picture that a FrameView has."""
_NOTHING_FOUND = Discrepancy(
    np.zeros((CELL_PIXELS, CELLS), np.float32), *np.zeros((2, CELLS), np.bool_)
)


@dataclass(frozen=True, eq=False)
class Comparison:
    """How a frame, or the mean of a few, differs from a golden screen."""

    differing: Flags
    """By cell: the pixels that are not as they should be."""
    unreadable: Flags
    """For each cell."""
    screen: Screen
    flashed: bool
    """Whether it was FLASH's other phase that was compared."""
    blindness: str | None = None
    """Why this video could not have shown all that was asked for, with the cure."""
    faint: int = 0
    """How many cells have colours so alike that a small change in them could go unseen."""
    border: BorderComparison | None = None
    """None if the golden screen has no border."""

    @property
    def differs(self) -> bool:
        """Whether something is proved to be wrong."""
        return bool(self.differing.any() or (self.border and self.border.differing.any()))

    @property
    def agrees(self) -> bool:
        """Whether all is as it should be, so far as this video can show."""
        in_doubt = self.border is not None and self.border.in_doubt.any()
        return not (self.differs or self.unreadable.any() or in_doubt)

    @property
    def matches(self) -> bool:
        return self.agrees and not self.blindness

    def pictures(self, golden: Golden) -> dict[str, Image]:
        """Expected, seen, and the difference: magenta where it differs, orange if unreadable."""
        expected = (golden if self.border else replace(golden, border=None)).picture(self.flashed)
        difference = expected.mean(axis=2, keepdims=True).astype(np.uint8).repeat(3, axis=2) // 4
        paper = difference if self.border is None else difference[PAPER_AREA]
        cells = np.broadcast_to(self.differing.any(axis=0), self.differing.shape)
        paper[by_line(cells)] += np.uint8(90)
        paper[by_line(np.broadcast_to(self.unreadable, cells.shape))] = _UNREADABLE
        paper[by_line(self.differing)] = _DIFFERS
        seen = draw_screen(self.screen)
        if self.border is not None:
            seen = within_border(seen, self.border.seen)
            difference[self.border.in_doubt] = _UNREADABLE
            difference[self.border.differing] = _DIFFERS
        return {"Expected": expected, "Seen": seen, "Difference": difference}


class _Frame(NamedTuple):
    """One frame, set against one phase of a golden screen."""

    screen: Screen
    flashed: bool
    prediction: PredictedVideo
    residual: Residual
    agreeing: Flags
    """The cells that do not plainly read otherwise."""
    tells_bright: bool
    border: BorderComparison | None


class Comparer:
    """Compares one frame after another with a golden screen. The calibration must be measured."""

    def __init__(
        self,
        golden: Golden,
        calibration: Calibration,
        ignore: Sequence[Region] = (),
        detail: Detail = "pixels",
        drift: Drift = NO_DRIFT,
        doubts_faint_changes: bool = True,
    ) -> None:
        """`drift` is what the picture has been seen to do so far.

        A faint change is too slight to prove, but stands out from the picture's other errors.
        """
        assert calibration.measure is not None
        self._imitation, self._acuity, shown = calibration.measure()
        self._golden, self._detail, self._is_noisy = golden, detail, calibration.noisy
        self._given = golden.given & cells_outside(ignore)
        self._striped = golden.striped & self._given.any(axis=0)
        is_guessed = _nearby(np.asarray(~self._given.all(axis=0))) > 0
        self._strict_cells = ~(is_guessed | self._striped) & doubts_faint_changes
        self._shows_stripes = calibration.response.shows_stripes
        self._border_shown = None if shown is None else shown.pixels()
        self._follower = calibration.reader(drift)
        self._predictions: deque[PredictedVideo] = deque(maxlen=POOLED_FRAMES)
        self._known: deque[tuple[Image, Comparison]] = deque(maxlen=POOLED_FRAMES)
        self._pool: deque[_Frame] = deque(maxlen=_MOST_FRAMES)

    def offer(self, image: Image, screen: Screen) -> Comparison | None:
        """Add a frame, and what was read from it. None if it will take more frames to tell."""
        # Digital video repeats a still screen exactly.
        for known, comparison in self._known:
            if np.array_equal(known, image):
                return replace(comparison, screen=screen)
        frame = self._frame(image, screen)
        # Noise leaves traces in any one frame, so they matter only where a cell reads wrongly.
        alone = self._judge([frame], seeks_traces=not (self._is_noisy and frame.agreeing.all()))
        if not self._is_noisy:
            self._known.append((image, alone))
            return alone
        if self._pool and self._pool[-1].flashed != frame.flashed:
            self._pool.clear()
        # A mean would hide what is plainly wrong in one frame, such as a dot that moves.
        if alone.differs or not frame.agreeing[alone.unreadable].all():
            self._pool.clear()
            return alone
        self._pool.append(frame)
        return self._judge(self._pool) if len(self._pool) >= POOLED_FRAMES else None

    def compare(self, frames: Sequence[tuple[Image, Screen]]) -> Comparison:
        """Compare the mean of some frames of a still screen."""
        return self._judge([self._frame(*each) for each in frames])

    def _frame(self, image: Image, screen: Screen) -> _Frame:
        golden, given, bitmap = self._golden, self._given, screen.bitmap
        view = self._follower.follow(image)
        flashed = False
        if golden.flashing.any():
            costs = bitmap.pixel_costs() * given
            one, other = (
                np.take_along_axis(costs, phase[None], 0).sum()
                for phase in (golden.colours, golden.flashed)
            )
            flashed = bool(other < one)
        phase = golden.flashed if flashed else golden.colours
        colours = _filled_in(phase, given, self._striped, bitmap)
        agreeing = ~changed_cells(bitmap, colours)
        is_left_out = ~given.any(axis=0)
        is_free = (golden.bright == UNREAD) | is_left_out | (not view.tells_bright)
        plain, bright = bitmap.pixel_bright_costs()
        bright = np.where(is_free, bright < plain, golden.bright == 1)
        # The border runs into the paper, so its bands are needed even if they are not compared.
        border = None
        if golden.border is None and screen.border is not None:
            shades = np.full(view.planes.luma.shape, screen.border, np.int8)
        else:
            bands = read_bands(image, view, bitmap, self._imitation)
            shades = bands[_SAMPLED].copy()
            if golden.border is not None and self._border_shown is not None:
                border = compare_borders(golden.border, bands, self._border_shown)
        is_unknown = is_left_out & ~bitmap.has_colours
        shades[PAPER] = by_line(np.where(is_unknown, UNREAD, colours + COLOURS * bright))
        prediction = self._predict(view, colours, bright, shades)
        residual = prediction.residual(view.planes, given, agreeing)
        return _Frame(screen, flashed, prediction, residual, agreeing, view.tells_bright, border)

    def _predict(
        self, view: FrameView, colours: NDArray[np.uint8], bright: Flags, shades: NDArray[np.int8]
    ) -> PredictedVideo:
        for each in self._predictions:
            if each.is_of(view, shades):
                return each
        self._predictions.append(PredictedVideo.of(self._imitation, view, colours, bright, shades))
        return self._predictions[-1]

    def _judge(self, frames: Sequence[_Frame], seeks_traces: bool = True) -> Comparison:
        screen, flashed, prediction, _, agreeing, tells_bright, border = frames[-1]
        given, bitmap, colours = self._given, screen.bitmap, prediction.colours
        residual = Residual(*np.mean([frame.residual for frame in frames], axis=0))
        is_checked = agreeing & (~self._striped | self._shows_stripes)
        variances = prediction.variances(residual, len(frames), is_checked & given)
        can_tell_bright = self._acuity.bright and tells_bright
        has_bright = self._golden.bright[0] != UNREAD
        tester = GroupTester(colours, given & ~self._striped, has_bright, self._detail)
        shape, colouring, brightness = tester.discrepancies(
            prediction.cells, residual, variances, can_tell_bright
        )
        line_shape, lining = self._judge_lines(frames[-1], residual, variances, can_tell_bright)
        seen = by_cell(bitmap.pixels)
        # A pixel that is left out and cannot be read may explain anything beside it.
        guessed = cv2.dilate(by_line(~given & (seen == UNREAD)).astype(np.uint8), np.ones((3, 5)))
        is_clear = by_cell(np.asarray(guessed)) == 0
        shape, line_shape, lining = (
            each._replace(evidence=each.evidence * is_clear) for each in (shape, line_shape, lining)
        )

        discrepancies = (shape, colouring, brightness, line_shape, lining)
        misread = (seen != UNREAD) & (seen != colours) & given
        evidence = _most(discrepancies)
        unsure = np.any([each.unsure for each in discrepancies], axis=0)
        if seeks_traces and self._detail == "pixels":
            well_known = self._well_known(prediction)
            unsure |= cells_with_traces(prediction, residual.changes, variances, well_known)
        stained = evidence < np.minimum(_STAIN * _nearby(evidence), 2 * PROOF)
        stained &= ~misread.any(axis=0)
        # One noisy frame, or video that failed on the card, needs more proof or a second witness.
        is_rough = not self._acuity.pixels or (self._is_noisy and len(frames) == 1)
        wrong = _most(discrepancies[:3]) >= np.where(is_rough & agreeing, _ROUGH_PROOF, PROOF)
        wrong |= _most(discrepancies[3:]) >= self._line_proof(
            bitmap, misread, prediction.view.response
        )
        wrong &= ~stained
        # Whatever hides a cell also stains those beside it.
        is_featureless: Flags = ~bitmap.has_colours | (bitmap.lightness == 0).all(axis=0)
        is_discoloured = _most([colouring, lining]) >= PROOF
        hidden = _nearby(is_featureless & is_discoloured) > 0
        hidden |= prediction.beside_unknown & agreeing
        pixels = np.where(misread.any(axis=0), misread, _worst_pixels(discrepancies))
        differing: Flags = pixels & wrong & ~hidden
        unreadable = (unsure | (evidence >= PROOF)) & ~differing.any(axis=0)
        unreadable &= (evidence >= PROOF) | ~(stained & (_nearby(differing.max(axis=0)) > 0))
        faint = int(np.any([each.faint for each in discrepancies], axis=0).sum())
        blindness = self._blindness(colours, tells_bright)
        return Comparison(differing, unreadable, screen, flashed, blindness, faint, border)

    def _judge_lines(
        self, frame: _Frame, residual: Residual, variances: Floats, can_tell_bright: bool
    ) -> tuple[Discrepancy, Discrepancy]:
        """Test line by line the cells that should have stripes, and those that seem to.

        Gives what it finds of their pixels, and of their colours and BRIGHT.
        """
        means, line_variances = (
            cell_lines(each).mean(axis=2) for each in (residual.plain, variances)
        )
        bitmap = frame.screen.bitmap
        misfits = (np.square(means) / line_variances).sum(axis=0).max(axis=0)
        is_tested = ((misfits > _ODD_LINE) | bitmap.striped) & self._given.any(axis=0)
        is_tested = np.where(self._striped, self._shows_stripes, is_tested)
        if not len(cells := np.flatnonzero(is_tested)):
            return _NOTHING_FOUND, _NOTHING_FOUND
        lines = frame.prediction.lines(cells)
        has_bright = as_lines(self._golden.bright, cells)[0] != UNREAD
        tester = GroupTester(lines.colours, as_lines(self._given, cells), has_bright, self._detail)
        residual = Residual(*(as_lines(each, cells) for each in residual))
        shape, *colouring = (
            _in_cells(each, cells)
            for each in tester.discrepancies(
                lines, residual, as_lines(variances, cells), can_tell_bright
            )
        )
        colour = Discrepancy(*(np.maximum(*pair) for pair in zip(*colouring, strict=True)))
        # A plain cell has been tested as a whole, so it takes more to doubt one of its lines.
        is_odd = (
            bitmap.striped | ~bitmap.has_colours | (colour.evidence >= _ROUGH_PROOF).any(axis=0)
        )
        evidence = colour.evidence * (self._striped | is_odd)
        unsure = colour.unsure & self._striped
        if self._detail == "pixels":
            unsure |= (colour.evidence >= PROOF).any(axis=0) & self._well_known(frame.prediction)
        return shape.among(self._striped), Discrepancy(
            evidence, unsure, colour.faint & self._striped
        )

    def _well_known(self, prediction: PredictedVideo) -> Flags:
        """The plain cells beside which no pixel had to be taken from the video itself."""
        return np.asarray(self._strict_cells & ~prediction.beside_unknown)

    def _line_proof(self, bitmap: Bitmap, misread: Flags, response: Response) -> Floats:
        """For each cell, the evidence that proves a line wrong: less, if it was also read so."""
        in_bright = (by_cell(bitmap.pixel_bright) + self._golden.bright == 1) & self._given
        # Video that misjudges thin strokes misjudges their BRIGHT most of all.
        roughness = response.contrast_tolerance / IDEAL.contrast_tolerance
        witnesses = [in_bright.any(axis=0), misread.any(axis=0)]
        return np.select(witnesses, [PROOF * roughness, 2 * PROOF], 2 * _ROUGH_PROOF)

    def _blindness(self, colours: NDArray[np.uint8], tells_bright: bool) -> str | None:
        """Why this video could not have shown a fault in these colours, or None if it could."""
        golden, in_pixels = self._golden, self._detail == "pixels"
        stated = colours * (self._given & (golden.bright != UNREAD))
        asks_bright = in_pixels and bool(shows_bright(stated).any())
        if self._striped.any() and not self._shows_stripes:
            return _NO_STRIPES.format(name_cells(self._striped))
        if golden.border is not None:
            if self._border_shown is None:
                return _UNMEASURED_BORDER
            if not (self._border_shown & (golden.border != UNREAD)).any():
                return _NO_BORDER
        if shortfall := self._acuity.shortfall(in_pixels, asks_bright):
            return shortfall
        return _VARYING_GAIN if asks_bright and not tells_bright else None


def _in_cells(of_lines: Discrepancy, cells: Cells) -> Discrepancy:
    """Lay out by cell what was found of some cells' lines."""
    evidence = np.zeros((CELL_PIXELS, CELLS), np.float32)
    unsure, faint = np.zeros((2, CELLS), np.bool_)
    lines = of_lines.evidence.reshape(CELL, CELL, -1).swapaxes(0, 1)
    evidence[:, cells] = lines.reshape(CELL_PIXELS, -1)
    unsure[cells], faint[cells] = (each.reshape(CELL, -1).any(axis=0) for each in of_lines[1:])
    return Discrepancy(evidence, unsure, faint)


def _most(discrepancies: Sequence[Discrepancy]) -> Floats:
    """For each cell, the most evidence against any of its pixels."""
    return np.asarray(np.max([each.evidence.max(axis=0) for each in discrepancies], axis=0))


def _worst_pixels(discrepancies: Sequence[Discrepancy]) -> Flags:
    evidence = np.max([each.evidence for each in discrepancies], axis=0)
    worst: Flags = evidence >= np.maximum(PROOF, evidence.max(axis=0) / 2)
    return worst


def _nearby(cells: Floats | Flags) -> Floats:
    """For each cell, the most that it or any neighbour has."""
    most = cv2.dilate(cells.reshape(ROWS, COLUMNS).astype(np.float32), np.ones((3, 3)))
    return np.asarray(most, np.float32).ravel()


def _filled_in(
    colours: NDArray[np.uint8], given: Flags, striped: Flags, bitmap: Bitmap
) -> NDArray[np.uint8]:
    """Take from the screen the pixels that are not given, since they colour those round them."""
    if given.all():
        return colours
    seen = bitmap.pixel_costs().argmin(axis=0)
    first = np.where(given.any(axis=0), (colours * given).max(axis=0), seen.max(axis=0))
    other_given = np.where(given, colours, first).min(axis=0)
    furthest = np.take_along_axis(seen, (np.abs(seen - first) * ~given).argmax(axis=0)[None], 0)[0]
    second = np.where(other_given != first, other_given, furthest)
    nearer = np.where(np.abs(seen - first) <= np.abs(seen - second), first, second)
    is_by_lines = striped | bitmap.striped & ~given.any(axis=0)
    return np.where(given, colours, np.where(is_by_lines, seen, nearer)).astype(np.uint8)


def cells_outside(regions: Sequence[Region]) -> Flags:
    """For each cell, whether it is in none of the regions."""
    outside = np.ones((ROWS, COLUMNS), np.bool_)
    for region in regions if isinstance(regions, Iterable) else [regions]:
        if not is_on_screen(region):
            raise UsageError(
                f"Cannot ignore {region!r:.60}. Give a list of (row, column, rows, columns), "
                f"each within the {ROWS} rows and {COLUMNS} columns."
            )
        row, column, rows, columns = region
        outside[row : row + rows, column : column + columns] = False
    if not outside.any():
        raise UsageError("The whole screen is ignored, so any screen would match.")
    return outside.ravel()
