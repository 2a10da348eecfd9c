"""Decides what a picture's scores against a golden screen's rivals prove, or leave in doubt."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rig.screen.screen import Colour
from rig.spectrum.cells import CELL, CELL_PIXELS, Flags
from rig.vision.geometry import Floats
from rig.vision.golden.rivals import LEGIBLE_STEP, Groups, Residual, Scores

Detail: TypeAlias = Literal["pixels", "characters"]
"""The least change in shape that a match must rule out."""

PROOF = 25.0
"""The chi-squared by which a rival must beat the golden screen, to prove a difference."""

_HALFWAY, _MOST_ASTRAY, _NEARLY_THERE = 0.5, 0.58, 0.68
"""Shares of the way to a rival. Beyond the second there is no match, and short of the third no
proof. A screen has 49,152 pixels, so the worst of them may come a little over halfway."""
_TOLD_APART, _BRIGHT_APART = 4.0, 12.0
"""The chi-squared between a golden screen and a rival, below which a match would mean little."""
_CHARACTER_PIXELS = 4
"""Two characters seldom differ by fewer."""
_AT_THE_RIM = 0.25
_AWAY_FROM_THE_RIM = {
    CELL_PIXELS: np.pad(np.ones((CELL - 2, CELL - 2)), 1, constant_values=_AT_THE_RIM).ravel(),
    CELL: np.pad(np.ones(CELL - 2), 1, constant_values=_AT_THE_RIM),
}
"""Characters differ within a cell, and its rim takes the most from its neighbours."""
_CORNERS = [0, CELL - 1, CELL_PIXELS - CELL, CELL_PIXELS - 1]
"""These are on the rim twice over."""
_THIN_DOUBT = 1.5
_LEAST_LIGHT, _STRONG_LIGHT = 100, 1000
"""The sum of a cell's squared colour numbers, to which BRIGHT adds in proportion."""


class Discrepancy(NamedTuple):
    """What one kind of test finds: of pixels, of colours or of BRIGHT."""

    evidence: Floats
    """Pixels x groups: the chi-squared against each pixel."""
    unsure: Flags
    """For each group, whether a rival that a match must rule out is left."""
    faint: Flags
    """For each group, whether some other rival is too like it to be ruled out."""

    def among(self, groups: Flags) -> "Discrepancy":
        return Discrepancy(self.evidence * groups, self.unsure & groups, self.faint & groups)


@dataclass(frozen=True)
class GroupTester:
    """Tests some groups of pixels against their rivals: cells, or the lines of cells."""

    colours: NDArray[np.uint8]
    """Pixels x groups."""
    given: Flags
    has_bright: Flags
    """For each group, whether the golden screen states its BRIGHT."""
    detail: Detail

    def discrepancies(
        self, groups: Groups, residual: Residual, variances: Floats, can_tell_bright: bool
    ) -> tuple[Discrepancy, Discrepancy, Discrepancy]:
        """What is found of their pixels, of their colours and of their BRIGHT."""
        nearest, legible, faintest = groups.of_pixels(residual.changes, variances)
        shape = self._of_pixels(nearest, legible, faintest)
        of_colours, of_bright = groups.of_colours(residual.plain, variances, self.given)
        return shape, self._of_colours(of_colours), self._of_bright(of_bright, can_tell_bright)

    def _of_pixels(self, scores: Scores, legible: Flags, faintest: Scores) -> Discrepancy:
        given = self.given
        # Errors have long tails, which reach the faintest rivals first.
        evidence = np.maximum(_proof(scores) * legible, _proof(faintest) / 2) * given
        # Several pixels that each fall short of proof may together be another character.
        astray = np.maximum(scores.evidence, 0) * given * legible
        if len(astray) == CELL_PIXELS:
            astray[_CORNERS] *= _AT_THE_RIM
        together = astray.sum(axis=0)
        evidence = np.maximum(evidence, (astray > 0) * together / 2)
        if self.detail == "pixels":
            unsure = (_is_unsure(scores, _MOST_ASTRAY) & given & legible).any(axis=0)
        else:
            is_dim = np.median(scores.apart, axis=0) < _TOLD_APART / 2
            unsure = _AWAY_FROM_THE_RIM[len(astray)] @ astray >= PROOF / 2
            unsure |= is_dim & (given & legible).any(axis=0)
        faint = (given & ~legible & (scores.apart < 2 * PROOF)).any(axis=0)
        return Discrepancy(evidence, np.asarray(unsure), np.asarray(faint))

    def _of_colours(self, scores: Scores) -> Discrepancy:
        colours = self.colours
        light = colours > colours.min(axis=0)
        sides = np.array([~light, light]) & self.given
        pair = np.array([colours.min(axis=0), colours.max(axis=0)], int)
        steps = np.abs(np.arange(scores.share.shape[1])[:, None] - pair[:, None])
        pixels = sides.sum(axis=1)[:, None]
        # A few pixels in the next colour are as faint as one pixel in a colour further off.
        must_tell = (steps >= LEGIBLE_STEP) | (steps > 0) & (pixels >= len(colours) // 4)
        must_tell &= pixels >= _CHARACTER_PIXELS
        # A decoder may take the colour out of a thin stroke.
        proof = _proof(scores) / np.where(must_tell, 1, _THIN_DOUBT)
        evidence = (proof.max(axis=1)[:, None] * sides).max(axis=0)
        faint = (steps > 0) & (pixels > 0) & ~must_tell & (scores.apart < _THIN_DOUBT * PROOF)
        furthest = _HALFWAY if self.detail == "pixels" else _NEARLY_THERE
        unsure = must_tell & _is_unsure(scores, furthest)
        return Discrepancy(evidence, unsure.any(axis=(0, 1)), faint.any(axis=(0, 1)))

    def _of_bright(self, scores: Scores, can_tell: bool) -> Discrepancy:
        is_stated, lit = (
            self.has_bright & can_tell,
            self.has_bright & shows_bright(self.colours * self.given),
        )
        is_tested = is_stated & (scores.apart >= _BRIGHT_APART)
        # A cell has one rival in BRIGHT, against 64 in its pixels, so chance has fewer tries.
        evidence = 2 * _proof(scores) * is_tested * self.given
        is_clear = lit & (scores.apart >= PROOF)
        unsure = is_tested & (scores.share > np.where(is_clear, _HALFWAY, _NEARLY_THERE))
        unsure &= self.detail == "pixels"
        faint = lit & ~is_tested
        # Where most cells are too faint to tell one by one, they must tell together.
        if can_tell and self.detail == "pixels" and faint.sum() > lit.sum() / 2:
            apart = scores.apart[faint]
            if apart.sum() < _BRIGHT_APART or scores.evidence[faint].sum() > 0:
                unsure |= faint
        return Discrepancy(evidence, unsure, faint)


def _proof(scores: Scores) -> Floats:
    return np.where(scores.share >= _NEARLY_THERE, scores.evidence, 0)


def _is_unsure(scores: Scores, furthest: float) -> Flags:
    unsure: Flags = (scores.share > furthest) | (scores.apart < _TOLD_APART)
    return unsure


def shows_bright(colours: NDArray[np.uint8], strongly: bool = False) -> Flags:
    """For each group, whether it has light enough for most video to show its BRIGHT."""
    light = (np.square(colours) * (colours > Colour.BLUE)).sum(axis=0)
    shows: Flags = light >= (_STRONG_LIGHT if strongly else _LEAST_LIGHT)
    return shows
