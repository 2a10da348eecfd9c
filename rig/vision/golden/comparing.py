"""Compares what the video shows with a golden screen.

A cell differs if the video proves that it is some other thing that a Spectrum can show. It is
unreadable if the video does not rule that out. A match has neither, and on noisy video it takes the
mean of a few frames.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.errors import UsageError
from rig.screen.bitmap import UNREAD, Bitmap
from rig.screen.screen import Colour, Screen
from rig.spectrum.cells import CELL, CELL_PIXELS, COLUMNS, ROWS, Flags, by_cell, by_line
from rig.spectrum.display import PAPER_AREA
from rig.vision.calibrate.calibration import Calibration
from rig.vision.drawing import draw_screen
from rig.vision.geometry import Floats
from rig.vision.golden.border import BorderComparison
from rig.vision.golden.dissent import LEGIBLE_STEP, Dissent, Prediction, Residual
from rig.vision.golden.files import Golden, within_border
from rig.vision.golden.flashing import changed_cells
from rig.vision.read.drift import NO_DRIFT, Drift, View
from rig.wires.boundary import Image

Region: TypeAlias = tuple[int, int, int, int]
"""Row, column, rows and columns."""
Detail: TypeAlias = Literal["pixels", "characters"]
"""The least change in shape that a match must rule out."""

POOLED_FRAMES = 4
_MOST_FRAMES = 12
_PROOF, _ROUGH_PROOF = 25.0, 70.0
"""The chi-squared by which a rival must beat the golden screen, to prove a difference."""
_HALFWAY, _MOST_ASTRAY, _NEARLY_THERE = 0.5, 0.58, 0.68
"""Shares of the way to a rival. Beyond the second there is no match, and short of the third no
proof. A screen has 49,152 pixels, so the worst of them may come a little over halfway."""
_TOLD_APART, _BRIGHT_APART = 4.0, 12.0
"""The chi-squared between a golden screen and a rival, below which a match would mean little."""
_CHARACTER_PIXELS = 4
"""Two characters seldom differ by fewer."""
_AWAY_FROM_THE_RIM = np.pad(np.ones((CELL - 2, CELL - 2)), 1, constant_values=0.25).ravel()
"""Characters differ within a cell, and its rim takes the most from its neighbours."""
_THIN_DOUBT = 1.5
_STAIN = 0.25
"""A cell with less than this share of a neighbour's evidence may only be stained by it."""
_LEAST_LIGHT, _STRONG_LIGHT = 100, 1000
"""The sum of a cell's squared colour numbers, to which BRIGHT adds in proportion."""
_DIFFERS, _UNREADABLE = (255, 0, 255), (0, 165, 255)
_VARYING_GAIN = (
    "its gain has varied so much that BRIGHT cannot be told on this screen, whose border is black. "
    "Turn off the grabber's automatic gain or contrast, and run `rig calibrate`"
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
        border = self.border
        in_doubt = border is not None and (border.unreadable | border.displaced).any()
        return not (self.differs or self.unreadable.any() or in_doubt)

    @property
    def matches(self) -> bool:
        return self.agrees and not self.blindness

    def pictures(self, golden: Golden) -> dict[str, Image]:
        """Expected, seen, and the difference: magenta where it differs, orange if unreadable."""
        expected = golden.picture(self.flashed)
        difference = expected.mean(axis=2, keepdims=True).astype(np.uint8).repeat(3, axis=2) // 4
        paper = difference if self.border is None else difference[PAPER_AREA]
        cells = np.broadcast_to(self.differing.any(axis=0), self.differing.shape)
        paper[by_line(cells)] += np.uint8(90)
        paper[by_line(np.broadcast_to(self.unreadable, cells.shape))] = _UNREADABLE
        paper[by_line(self.differing)] = _DIFFERS
        seen = draw_screen(self.screen)
        if self.border is not None:
            seen = within_border(seen, self.border.seen)
            difference[self.border.unreadable | self.border.displaced] = _UNREADABLE
            difference[self.border.differing] = _DIFFERS
        return {"Expected": expected, "Seen": seen, "Difference": difference}


class _Frame(NamedTuple):
    """One frame, set against one phase of a golden screen."""

    screen: Screen
    flashed: bool
    prediction: Prediction
    residual: Residual
    agreeing: Flags
    """The cells that do not plainly read otherwise."""
    tells_bright: bool


class Comparer:
    """Compares one frame after another with a golden screen. The calibration must be measured."""

    def __init__(
        self,
        golden: Golden,
        calibration: Calibration,
        ignore: Sequence[Region] = (),
        detail: Detail = "pixels",
        drift: Drift = NO_DRIFT,
    ) -> None:
        """`drift` is what the picture has been seen to do so far."""
        assert calibration.measure is not None
        self._imitation, self._acuity = calibration.measure()
        self._golden, self._detail, self._is_noisy = golden, detail, calibration.noisy
        self._given = golden.given & cells_outside(ignore)
        self._bright = golden.bright[0]
        self._furthest = _HALFWAY if detail == "pixels" else _NEARLY_THERE
        self._follower = calibration.reader(drift)
        self._predictions: deque[Prediction] = deque(maxlen=POOLED_FRAMES)
        self._known: deque[tuple[Image, Comparison]] = deque(maxlen=POOLED_FRAMES)
        self._pool: deque[_Frame] = deque(maxlen=_MOST_FRAMES)

    def offer(self, image: Image, screen: Screen) -> Comparison | None:
        """Add a frame, and what was read from it. None if it will take more frames to tell."""
        # Digital video repeats a still screen exactly.
        for known, comparison in self._known:
            if np.array_equal(known, image):
                return replace(comparison, screen=screen)
        frame = self._frame(image, screen)
        alone = self._judge([frame])
        if not self._is_noisy:
            self._known.append((image, alone))
            return alone
        if self._pool and self._pool[-1].flashed != frame.flashed:
            self._pool.clear()
        # A mean would hide what is plainly wrong in one frame, such as a dot that moves.
        if alone.differing.any() or not frame.agreeing[alone.unreadable].all():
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
        colours = _filled_in(golden.flashed if flashed else golden.colours, given, bitmap)
        agreeing = ~changed_cells(bitmap, colours)
        is_free = (self._bright == UNREAD) | ~given.any(axis=0) | (not view.tells_bright)
        bright = np.where(is_free, bitmap.bright_costs.argmin(axis=0), self._bright) == 1
        prediction = self._predict(view, colours, bright, screen.border)
        residual = prediction.residual(view.planes, given, agreeing)
        return _Frame(screen, flashed, prediction, residual, agreeing, view.tells_bright)

    def _predict(
        self, view: View, colours: NDArray[np.uint8], bright: Flags, border: Colour | None
    ) -> Prediction:
        for each in self._predictions:
            if each.is_of(view, colours, bright, border):
                return each
        self._predictions.append(Prediction.of(self._imitation, view, colours, bright, border))
        return self._predictions[-1]

    def _judge(self, frames: Sequence[_Frame]) -> Comparison:
        screen, flashed, prediction, _, agreeing, tells_bright = frames[-1]
        given, bitmap, colours = self._given, screen.bitmap, prediction.colours
        residual = Residual(*np.mean([frame.residual for frame in frames], axis=0))
        variances = prediction.variances(residual, len(frames), agreeing & given)
        shape = self._judge_pixels(*prediction.of_pixels(residual, variances))
        seen = by_cell(bitmap.pixels)
        # A pixel that is left out and cannot be read may explain anything beside it.
        guessed = cv2.dilate(by_line(~given & (seen == UNREAD)).astype(np.uint8), np.ones((3, 5)))
        shape = shape._replace(evidence=shape.evidence * (by_cell(np.asarray(guessed)) == 0))
        of_colours, of_bright = prediction.of_colours(residual, variances, given)
        colouring = self._judge_colours(of_colours, colours)

        brightness = self._judge_bright(of_bright, colours, self._acuity.bright and tells_bright)
        asks_bright = self._detail == "pixels" and bool(self._lit(colours).any())
        blindness = self._acuity.shortfall(self._detail == "pixels", asks_bright)
        if asks_bright and not tells_bright:
            blindness = blindness or _VARYING_GAIN

        findings = (shape, colouring, brightness)
        misread = (seen != UNREAD) & (seen != colours) & given
        evidence = np.max([each.evidence.max(axis=0) for each in findings], axis=0)
        unsure = np.any([each.unsure for each in findings], axis=0)
        stained = (evidence < np.minimum(_STAIN * _nearby(evidence), 2 * _PROOF)) & ~misread.any(
            axis=0
        )
        # One noisy frame, or video that failed on the card, needs more proof or a second witness.
        is_rough = not self._acuity.pixels or (self._is_noisy and len(frames) == 1)
        wrong = (evidence >= np.where(is_rough & agreeing, _ROUGH_PROOF, _PROOF)) & ~stained
        # Whatever hides a cell also stains those beside it.
        no_spectrums = (bitmap.colour_costs.max(axis=(0, 1)) == 0) | ~bitmap.lightness.any(axis=0)
        hidden = _nearby(no_spectrums & (colouring.evidence >= _PROOF).any(axis=0)) > 0
        pixels = np.where(misread.any(axis=0), misread, _worst_pixels(findings))
        differing = pixels & wrong & ~hidden
        unreadable = (unsure | (evidence >= _PROOF)) & ~differing.any(axis=0)
        unreadable &= (evidence >= _PROOF) | ~(stained & (_nearby(differing.any(axis=0)) > 0))
        striped = self._golden.striped & given.any(axis=0)
        differing, unreadable = differing & ~striped, unreadable | striped
        if self._golden.border is not None:
            blindness = "it does not show the border"
        faint = int(np.any([each.faint for each in findings], axis=0).sum())
        return Comparison(differing, unreadable, screen, flashed, blindness, faint)

    def _judge_pixels(self, dissent: Dissent, legible: Flags, faintest: Dissent) -> "_Finding":
        given = self._given
        # Errors have long tails, which reach the faintest rivals first.
        evidence = np.maximum(_proof(dissent) * legible, _proof(faintest) / 2) * given
        # Several pixels that each fall short of proof may together be another character.
        astray = np.maximum(dissent.evidence, 0) * given * legible
        together = astray.sum(axis=0)
        evidence = np.maximum(evidence, (astray > 0) * together / 2)
        if self._detail == "pixels":
            unsure = (_is_unsure(dissent, _MOST_ASTRAY) & given & legible).any(axis=0)
        else:
            is_dim = np.median(dissent.apart, axis=0) < _TOLD_APART / 2
            unsure = _AWAY_FROM_THE_RIM @ astray >= _PROOF / 2
            unsure |= is_dim & (given & legible).any(axis=0)
        faint = (given & ~legible & (dissent.apart < 2 * _PROOF)).any(axis=0)
        return _Finding(evidence, np.asarray(unsure), np.asarray(faint))

    def _judge_colours(self, dissent: Dissent, colours: NDArray[np.uint8]) -> "_Finding":
        light = colours > colours.min(axis=0)
        sides = np.array([~light, light]) & self._given
        pair = np.array([colours.min(axis=0), colours.max(axis=0)], int)
        steps = np.abs(np.arange(dissent.share.shape[1])[:, None] - pair[:, None])
        pixels = sides.sum(axis=1)[:, None]
        # A few pixels in the next colour are as faint as one pixel in a colour further off.
        must_tell = (steps >= LEGIBLE_STEP) | (steps > 0) & (pixels >= CELL_PIXELS // 4)
        must_tell &= pixels >= _CHARACTER_PIXELS
        # A decoder may take the colour out of a thin stroke.
        proof = _proof(dissent) / np.where(must_tell, 1, _THIN_DOUBT)
        evidence = (proof.max(axis=1)[:, None] * sides).max(axis=0)
        faint = (steps > 0) & (pixels > 0) & ~must_tell & (dissent.apart < _THIN_DOUBT * _PROOF)
        unsure = must_tell & _is_unsure(dissent, self._furthest)
        return _Finding(evidence, unsure.any(axis=(0, 1)), faint.any(axis=(0, 1)))

    def _judge_bright(
        self, dissent: Dissent, colours: NDArray[np.uint8], can_tell: bool
    ) -> "_Finding":
        is_stated, lit = (self._bright != UNREAD) & can_tell, self._lit(colours)
        is_tested = is_stated & (dissent.apart >= _BRIGHT_APART)
        # A cell has one rival in BRIGHT, against 64 in its pixels, so chance has fewer tries.
        evidence = 2 * _proof(dissent) * is_tested * self._given
        is_clear = lit & (dissent.apart >= _PROOF)
        unsure = is_tested & (dissent.share > np.where(is_clear, _HALFWAY, _NEARLY_THERE))
        unsure &= self._detail == "pixels"
        faint = lit & ~is_tested
        # Where most cells are too faint to tell one by one, they must tell together.
        if can_tell and self._detail == "pixels" and faint.sum() > lit.sum() / 2:
            apart = dissent.apart[faint]
            if apart.sum() < _BRIGHT_APART or dissent.evidence[faint].sum() > 0:
                unsure |= faint
        return _Finding(evidence, unsure, faint)

    def _lit(self, colours: NDArray[np.uint8]) -> Flags:
        lit: Flags = (self._bright != UNREAD) & shows_bright(colours * self._given)
        return lit


class _Finding(NamedTuple):
    """What one kind of test finds."""

    evidence: Floats
    """By cell: the chi-squared against each pixel."""
    unsure: Flags
    """For each cell, whether a rival that a match must rule out is left."""
    faint: Flags
    """For each cell, whether some other rival is too like it to be ruled out."""


def _proof(dissent: Dissent) -> Floats:
    return np.where(dissent.share >= _NEARLY_THERE, dissent.evidence, 0)


def _is_unsure(dissent: Dissent, furthest: float) -> Flags:
    unsure: Flags = (dissent.share > furthest) | (dissent.apart < _TOLD_APART)
    return unsure


def _worst_pixels(findings: Sequence[_Finding]) -> Flags:
    evidence = np.max([each.evidence for each in findings], axis=0)
    worst: Flags = evidence >= np.maximum(_PROOF, evidence.max(axis=0) / 2)
    return worst


def _nearby(cells: Floats | Flags) -> Floats:
    """For each cell, the most that it or any neighbour has."""
    most = cv2.dilate(cells.reshape(ROWS, COLUMNS).astype(np.float32), np.ones((3, 3)))
    return np.asarray(most, np.float32).ravel()


def _filled_in(colours: NDArray[np.uint8], given: Flags, bitmap: Bitmap) -> NDArray[np.uint8]:
    """Take from the screen the pixels that are not given, since they colour those round them."""
    if given.all():
        return colours
    seen = bitmap.pixel_costs().argmin(axis=0)
    first = np.where(given.any(axis=0), (colours * given).max(axis=0), seen.max(axis=0))
    other_given = np.where(given, colours, first).min(axis=0)
    furthest = np.take_along_axis(seen, (np.abs(seen - first) * ~given).argmax(axis=0)[None], 0)[0]
    second = np.where(other_given != first, other_given, furthest)
    nearer = np.where(np.abs(seen - first) <= np.abs(seen - second), first, second)
    return np.where(given, colours, nearer).astype(np.uint8)


def shows_bright(colours: NDArray[np.uint8], strongly: bool = False) -> Flags:
    """For each cell, whether it has light enough for most video to show its BRIGHT."""
    light = (np.square(colours) * (colours > Colour.BLUE)).sum(axis=0)
    shows: Flags = light >= (_STRONG_LIGHT if strongly else _LEAST_LIGHT)
    return shows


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


def is_on_screen(region: object) -> bool:
    match region:
        case [int(row), int(column), int(rows), int(columns)]:
            return 0 <= row < row + rows <= ROWS and 0 <= column < column + columns <= COLUMNS
    return False
