"""Says what the dissent from a golden screen proves, and what it leaves in doubt."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rig.screen.screen import Colour
from rig.spectrum.cells import CELL, CELL_PIXELS, Flags
from rig.vision.geometry import Floats
from rig.vision.golden.dissent import LEGIBLE_STEP, Dissent, Groups, Residual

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
_AWAY_FROM_THE_RIM = {
    CELL_PIXELS: np.pad(np.ones((CELL - 2, CELL - 2)), 1, constant_values=0.25).ravel(),
    CELL: np.pad(np.ones(CELL - 2), 1, constant_values=0.25),
}
"""Characters differ within a cell, and its rim takes the most from its neighbours."""
_THIN_DOUBT = 1.5
_LEAST_LIGHT, _STRONG_LIGHT = 100, 1000
"""The sum of a cell's squared colour numbers, to which BRIGHT adds in proportion."""


class Finding(NamedTuple):
    """What one kind of test finds."""

    evidence: Floats
    """Pixels x groups: the chi-squared against each pixel."""
    unsure: Flags
    """For each group, whether a rival that a match must rule out is left."""
    faint: Flags
    """For each group, whether some other rival is too like it to be ruled out."""

    def among(self, groups: Flags) -> "Finding":
        return Finding(self.evidence * groups, self.unsure & groups, self.faint & groups)


@dataclass(frozen=True)
class Judge:
    """Weighs the dissent from some groups of pixels: cells, or the lines of cells."""

    colours: NDArray[np.uint8]
    """Pixels x groups."""
    given: Flags
    has_bright: Flags
    """For each group, whether the golden screen states its BRIGHT."""
    detail: Detail

    def findings(
        self, groups: Groups, residual: Residual, variances: Floats, can_tell_bright: bool
    ) -> tuple[Finding, Finding, Finding]:
        """What is found of their pixels, of their colours and of their BRIGHT."""
        of_colours, of_bright = groups.of_colours(residual.plain, variances, self.given)
        return (
            self._of_pixels(*groups.of_pixels(residual.changes, variances)),
            self._of_colours(of_colours),
            self._of_bright(of_bright, can_tell_bright),
        )

    def _of_pixels(self, dissent: Dissent, legible: Flags, faintest: Dissent) -> Finding:
        given = self.given
        # Errors have long tails, which reach the faintest rivals first.
        evidence = np.maximum(_proof(dissent) * legible, _proof(faintest) / 2) * given
        # Several pixels that each fall short of proof may together be another character.
        astray = np.maximum(dissent.evidence, 0) * given * legible
        together = astray.sum(axis=0)
        evidence = np.maximum(evidence, (astray > 0) * together / 2)
        if self.detail == "pixels":
            unsure = (_is_unsure(dissent, _MOST_ASTRAY) & given & legible).any(axis=0)
        else:
            is_dim = np.median(dissent.apart, axis=0) < _TOLD_APART / 2
            unsure = _AWAY_FROM_THE_RIM[len(astray)] @ astray >= PROOF / 2
            unsure |= is_dim & (given & legible).any(axis=0)
        faint = (given & ~legible & (dissent.apart < 2 * PROOF)).any(axis=0)
        return Finding(evidence, np.asarray(unsure), np.asarray(faint))

    def _of_colours(self, dissent: Dissent) -> Finding:
        colours = self.colours
        light = colours > colours.min(axis=0)
        sides = np.array([~light, light]) & self.given
        pair = np.array([colours.min(axis=0), colours.max(axis=0)], int)
        steps = np.abs(np.arange(dissent.share.shape[1])[:, None] - pair[:, None])
        pixels = sides.sum(axis=1)[:, None]
        # A few pixels in the next colour are as faint as one pixel in a colour further off.
        must_tell = (steps >= LEGIBLE_STEP) | (steps > 0) & (pixels >= len(colours) // 4)
        must_tell &= pixels >= _CHARACTER_PIXELS
        # A decoder may take the colour out of a thin stroke.
        proof = _proof(dissent) / np.where(must_tell, 1, _THIN_DOUBT)
        evidence = (proof.max(axis=1)[:, None] * sides).max(axis=0)
        faint = (steps > 0) & (pixels > 0) & ~must_tell & (dissent.apart < _THIN_DOUBT * PROOF)
        furthest = _HALFWAY if self.detail == "pixels" else _NEARLY_THERE
        unsure = must_tell & _is_unsure(dissent, furthest)
        return Finding(evidence, unsure.any(axis=(0, 1)), faint.any(axis=(0, 1)))

    def _of_bright(self, dissent: Dissent, can_tell: bool) -> Finding:
        is_stated, lit = (
            self.has_bright & can_tell,
            self.has_bright & shows_bright(self.colours * self.given),
        )
        is_tested = is_stated & (dissent.apart >= _BRIGHT_APART)
        # A cell has one rival in BRIGHT, against 64 in its pixels, so chance has fewer tries.
        evidence = 2 * _proof(dissent) * is_tested * self.given
        is_clear = lit & (dissent.apart >= PROOF)
        unsure = is_tested & (dissent.share > np.where(is_clear, _HALFWAY, _NEARLY_THERE))
        unsure &= self.detail == "pixels"
        faint = lit & ~is_tested
        # Where most cells are too faint to tell one by one, they must tell together.
        if can_tell and self.detail == "pixels" and faint.sum() > lit.sum() / 2:
            apart = dissent.apart[faint]
            if apart.sum() < _BRIGHT_APART or dissent.evidence[faint].sum() > 0:
                unsure |= faint
        return Finding(evidence, unsure, faint)


def _proof(dissent: Dissent) -> Floats:
    return np.where(dissent.share >= _NEARLY_THERE, dissent.evidence, 0)


def _is_unsure(dissent: Dissent, furthest: float) -> Flags:
    unsure: Flags = (dissent.share > furthest) | (dissent.apart < _TOLD_APART)
    return unsure


def shows_bright(colours: NDArray[np.uint8], strongly: bool = False) -> Flags:
    """For each group, whether it has light enough for most video to show its BRIGHT."""
    light = (np.square(colours) * (colours > Colour.BLUE)).sum(axis=0)
    shows: Flags = light >= (_STRONG_LIGHT if strongly else _LEAST_LIGHT)
    return shows
