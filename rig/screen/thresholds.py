"""How much evidence it takes to read a shape, and to rule one out, on the grid or off it.

A pixel *dissents* from a shape by how sure it is to be of the other colour.
"""

from rig.screen.bitmap import SURE

VETO = 2 * SURE
"""One pixel that dissents so much keeps a shape from being read."""
MOST_DISSENT, DISSENTING_SHARE = 6 * SURE, 0.08
"""What all its pixels together may have against a shape that is read: in all, and as a share of
their evidence. Characters are far commoner than the shapes that are a pixel away from them."""
INK_AGREEING = 0.7
"""The share of its ink that must be seen, since paper agrees with any small character."""
LEAD = 2 * SURE
"""By how much a character must beat every other to be read."""
CONVINCING = 3
"""So many letters in a row are no chance likeness."""

LEAST_AGAINST, SHARE_AGAINST, MOST_AGAINST = 3 * SURE, 0.25, 10 * SURE
"""The dissent that rules a shape out: the least, plus a share of the evidence, up to the most.
Blur misleads neighbouring pixels together, so that is far more than their odds alone would say,
but less than one pixel that is certain."""
RIVALS_LEAD = 6 * SURE
"""A character is also ruled out if another fits better by so much."""
