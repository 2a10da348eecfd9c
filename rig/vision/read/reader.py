"""Turns frames into Screens, once the picture's geometry and response are known.

Each cell's shape is found first, and then its two colours.
"""

import numpy as np
from numpy.typing import NDArray

from rig.screen.bitmap import COLOURS, SURE, UNSEEN, Bitmap, as_odds
from rig.screen.layers import screen_from
from rig.screen.screen import Colour, Screen
from rig.spectrum.cells import CELL_PIXELS, CELLS, Cells, Flags
from rig.vision.geometry import Floats, Sampler
from rig.vision.planes import ALL_CELLS, Planes
from rig.vision.read.border import border_scatter, read_border
from rig.vision.read.colours import Pair, PairCosts, mean_tint, pair_costs, read_levels, read_tint
from rig.vision.read.faint import may_hold_a_character
from rig.vision.read.noise import variances
from rig.vision.read.shapes import Shapes, character_merit, read_shapes, split_levels
from rig.vision.read.smear import Unsmeared, clipped_levels, unsmear
from rig.vision.read.stripes import colour_misfits, luma_misfits, with_stripes
from rig.vision.response import PapersSeen, Response
from rig.wires.boundary import Image

NOTHING = screen_from(UNSEEN, None)
"""The Screen of a picture from which nothing can be read."""

_MOST_COST = 50.0
"""The chi-squared beyond which a cell is of no two shades at all, such as a blend of two frames."""
_MOST_OVERRULED = 40.0
"""If a shape's merit is above this, its colour cannot show that the cell is flat."""
_UNSEEN_COST = 8.0
_IN_DOUBT = 1.0
"""The flatness of a cell that may or may not be blank."""
_COLOUR_SAYS_FLAT, _WEAK_SHAPE = 20.0, 60.0
_FAINT = 2.0
"""A shape is faint if its step is less than this many times the least step."""
_OWN_DEVIATION = 0.5
"""How far any pixel may be off, as a share of how far a thin stroke may."""


def read_sampled(image: Image, sampler: Sampler, response: Response) -> Screen:
    """Read one picture by itself, where the sampler says that it is."""
    return read_planes(response.restore(sampler.sample(image)), response)


def read_planes(
    planes: Planes, response: Response, cells: Cells = ALL_CELLS, rest: Screen = NOTHING
) -> Screen:
    """Read the border and some cells of a restored picture, and take the others from `rest`."""
    border = read_border(planes, response.palette)
    if len(cells):
        return screen_from(read_bitmap(planes, response, cells, rest.bitmap), border)
    return rest if border == rest.border else screen_from(rest.bitmap, border)


def read_bitmap(
    planes: Planes, response: Response, cells: Cells = ALL_CELLS, rest: Bitmap = UNSEEN
) -> Bitmap:
    """Read some cells, and take the others from `rest`."""
    *parts, misfits = _read_pixels(planes, cells, response)
    kept = (rest.lightness, rest.colour_costs, rest.bright_costs)
    is_kept = np.ones(CELLS, np.bool_)
    is_kept[cells] = False
    bitmap = Bitmap(
        *(_updated(old, new, cells) for old, new in zip(kept, parts, strict=True)),
        stripes=rest.stripes.among(is_kept),
    )
    return with_stripes(bitmap, cells, misfits, planes, response)


def _updated(old: NDArray[np.int8], new: Floats, cells: Cells) -> NDArray[np.int8]:
    values = as_odds(new)
    if len(cells) == len(ALL_CELLS):
        return values
    whole = old.copy()
    whole[..., cells] = values
    return whole


def _read_pixels(planes: Planes, cells: Cells, response: Response) -> tuple[Floats, ...]:
    """Work out a Bitmap's three arrays, and then how ill each cell's worst line fits them.

    Unless colour is sharp, `cells` must be all the cells.
    """
    values = planes.by_cell(cells)
    pixel_variances = variances(planes, cells, response.noise_model)
    weights = 1 / pixel_variances
    deviation = _OWN_DEVIATION * response.contrast_tolerance
    if response.keeps_colour_sharp:
        least_step, dark_levels = response.least_colour_step, response.luma_levels
        shapes = read_shapes(_along_colours(values), pixel_variances, least_step, deviation)
    else:
        values, stretch, dark_levels = _without_smear(values, weights, planes, response)
        least_step = response.least_contrast
        shapes = read_shapes(
            values[0], pixel_variances * np.square(stretch, out=stretch), least_step, deviation
        )
    light, _, step, merit = shapes.split
    faint = step < _FAINT * least_step
    levels = read_levels(values[0], shapes.weights, light, response)
    # An echo or interference can be as strong as faint ink. Then only the colour tells.
    believed = np.where(faint, np.minimum(merit, levels.apart), merit)
    window = response.colour_window if response.keeps_colour_sharp else response.wide_window
    tint = read_tint(values[1:], light, window, response)
    costs = pair_costs(levels, dark_levels, tint, believed, response)
    flatness = _flatness(costs, values[0], shapes, response)
    # A faint shape lets two colours be mixed to suit almost any cell.
    most_cost = np.where(faint & (flatness <= 0), _MOST_COST / 3, _MOST_COST) * shapes.has_levels
    colours, bright = costs.leads(most_cost)
    pair = Pair(*(colours.argmin(axis=1) + COLOURS * bright.argmin(axis=0)))

    mostly_light = light.sum(axis=0) > CELL_PIXELS / 2
    paper, ink = np.where(mostly_light, colours[::-1], colours)
    fits = paper.max(axis=0) > 0
    if response.papers_seen is not None:
        paper, bright = _given_papers(paper, bright, response.papers_seen)
    flatness = np.where(fits, flatness, -believed) * shapes.legible
    if response.papers_seen is None and not response.keeps_colour_sharp:
        blank = np.flatnonzero(flatness > _IN_DOUBT)
        papers = paper.argmin(axis=0) + COLOURS * bright.argmin(axis=0)
        seeming, quiet = values.take(blank, axis=2), border_scatter(planes)
        flatness[blank[may_hold_a_character(seeming, papers[blank], quiet, response)]] = _IN_DOUBT
    flat = flatness > 0
    # A shape that may be only noise has ink that may be too, which then says nothing of BRIGHT.
    bright = np.where(~flat & (flatness > -_WEAK_SHAPE / 2), bright / 2, bright)
    colours = np.where(mostly_light & ~flat, (ink, paper), (paper, ink * ~flat))
    lightness = _given_flatness(shapes.lightness, mostly_light, flatness)
    lightness[:, flatness == _IN_DOUBT] = -_IN_DOUBT
    misfits = luma_misfits(values[0], weights, light * (flatness < SURE), response)
    misfits += colour_misfits(values[1:], tint, pair, planes, cells, response)
    return lightness, colours, bright, misfits.max(axis=0)


def _flatness(costs: PairCosts, luma: Floats, shapes: Shapes, response: Response) -> Floats:
    """How sure it is that each cell has one colour. If negative, that it has two."""
    by_colour = costs.flatness()
    flatness: Floats = np.minimum(by_colour, _MOST_OVERRULED - shapes.split.merit)
    if not response.keeps_colour_sharp:
        weak = np.flatnonzero(flatness > -SURE)
        luma, weights = (each.take(weak, axis=1) for each in (luma, shapes.weights))
        merit = character_merit(luma, weights, response.least_contrast)
        flatness[weak] = np.minimum(flatness[weak], -merit)
    # Where the colour says otherwise, the shape may be a neighbour's edge or JPEG's ringing.
    is_disputed = (
        (flatness < -2 * _IN_DOUBT) & (by_colour > _COLOUR_SAYS_FLAT) & (flatness > -_WEAK_SHAPE)
    )
    flatness[is_disputed] = _IN_DOUBT
    return flatness


def _given_papers(paper: Floats, bright: Floats, seen: PapersSeen) -> tuple[Floats, Floats]:
    """Make the colours that an estimated palette's picture did not show less likely."""
    unseen = np.array([colour not in seen.colours for colour in Colour])
    paper = paper + _UNSEEN_COST * np.outer(unseen, paper.max(axis=0) > 0)
    return paper - paper.min(axis=0), bright * np.isin(paper.argmin(axis=0), [*seen.in_both_shades])


def _given_flatness(lightness: Floats, mostly_light: Flags, flatness: Floats) -> Floats:
    """Make a flat cell all dark, and a shape's pixels no surer than that there is a shape."""
    lesser = np.where(mostly_light, -1, 1).astype(np.float32)
    marks = lightness * lesser
    np.minimum(marks, np.maximum(-flatness, 0), out=marks)
    marks -= np.maximum(flatness, 0)
    marks *= np.where(flatness > 0, 1, lesser)
    return marks


def _without_smear(
    values: Floats, weights: Floats, planes: Planes, response: Response
) -> Unsmeared:
    """Guess the picture quickly, and take out what that guess says the smear has done."""
    light, _, _, merit = split_levels(values[0], weights, response.least_contrast)
    levels = read_levels(values[0], weights, light, response)
    tint = mean_tint(values[1:], light, response)
    guess = pair_costs(
        levels, clipped_levels(tint.mean, response), tint, merit, response
    ).likeliest()
    return unsmear(values, planes, light * (guess.dark != guess.light), guess, response)


def _along_colours(values: Floats) -> Floats:
    """Each pixel's place on the line from its cell's dark colour to its light one.

    Black and blue are hardly apart in brightness, but far apart in colour.
    """
    offsets = values - values.mean(axis=1, keepdims=True)
    farthest = np.einsum("pic,pic->ic", offsets, offsets).argmax(axis=0)
    rough = np.einsum("pic,pc->ic", offsets, offsets[:, farthest, np.arange(len(farthest))].copy())
    line = np.einsum("pic,ic->pc", offsets, rough)
    line[0] += 1e-3
    line *= np.sign(line[0]) / np.linalg.norm(line, axis=0)
    places: Floats = np.einsum("pic,pc->ic", offsets, line)
    return places
