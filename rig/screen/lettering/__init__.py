"""Text that keeps to no grid: at any pixel, in any named font, plain, bold or enlarged.

`ink` says which pixels may be ink, and `faces` how each font may be drawn. `finding` gives the
places at which a letter could stand, `runs` joins letters into a run, and `judging` weighs one.

`searching` uses them to look for a phrase, in the faces that `sieve` does not rule out. `wrapping`
deals with a phrase that takes several lines, and `mixing` with one that changes its face.

`reading` uses them to read a region: `surroundings` tells letters from graphics, and `lines` spells
them.
"""
