"""Text that keeps to no grid: at any pixel, in any named font, plain, bold or enlarged.

`ink` says which pixels may be ink, and `faces` how each font may be drawn. `finding` gives the
places at which a letter could stand, `rows` joins letters into a row, and `judging` weighs one.
`searching` uses them to look for a phrase, with `wrapping` for one that takes several lines.
`reading` uses them to read a region: `chance` tells letters from graphics, and `lines` spells them.
"""
