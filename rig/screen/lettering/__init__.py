"""Text that keeps to no grid: at any pixel, in any named font, plain, bold or enlarged.

`ink` says which pixels may be ink, and `faces` how each font may be drawn. `matching` finds where a
letter could stand and judges a row of them. `searching` looks for a phrase, and `reading` for all
the text in a region.
"""
