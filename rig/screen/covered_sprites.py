"""Finds a sprite that is not all there: over a background, behind something, cut off or torn.

Such a sprite must be told from another that is much like it, as the next frame of a walk is. So
what shows of it must be exact, and whatever is wrong must have a cause that can be seen:

- Extra ink in its paper is a background, which goes on outside it.
- Something reaches in from outside, over all that is wrong.
- Whole cells of it are blank, or the beam has caught them while it was being moved.

Another frame that scenery touches also looks as if something reached in. So that thing must
plainly be no part of the sprite, or else the match is ambiguous.

Its edges pick out a few likely places, and each of those is then looked at closely.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.screen.bitmap import COLOURS, SPECKS, SURE, UNREAD, Bitmap
from rig.screen.sprite_files import Sprite
from rig.screen.unreadable import evidence
from rig.spectrum.cells import CELL, HEIGHT, WIDTH, Flags, by_line, pixels_in

LEAST_OUTLINE = 0.6
"""The share of the outline that must show. The rest may touch a background of the same colour."""
LEAST_KNOWN = 0.8
LEAST_VISIBLE = 0.4
"""The share of a sprite's edges that must be neither hidden nor off the paper."""

_LEAST_UNCUT, _LEAST_UNDRAWN = 0.55, 0.25
"""Where a sprite just stops, the share that must be left; and off the cells' grid, be missing."""
_FEWEST_EDGES, _FEWEST_TO_EXCUSE = 20, 56
"""The edges that must show: of any sprite, and of one that has faults. A letter has about 45."""
_LIKELY, _MOST_PLACES = 0.33, 120
"""The correlation of edges at which a place is looked at, and how many places at most."""
AROUND = 4
"""How far outside the sprite a cause is looked for, and how far a torn one may have moved."""
_MASK_REACH = np.ones((5, 5))
"""How far another sprite's mask may reach beyond its ink."""
_BUSY, _SOLID = 0.04, 0.7
"""Shares of ink: round a sprite that has a background, and in a solid thing that hides it."""
_MOST_MISSING = 0.6
"""Of its ink."""
_MOSTLY, _NEARLY_ALL, _ALL_BUT_NOISE = 0.8, 0.9, 0.97
_LEAST_CROSSING, _FEWEST_CROSSING = 0.3, 3
"""Of the covered edge, what the ink of a sprite that comes in must take: a share, and pixels."""
_PATTERN_REACH = 24
"""How far off a pattern is looked for again."""
_LEAST_TOUCHING = 0.15
"""For each wrong pixel, how many of the thing that hides a sprite must be on or beside them."""
_LEAST_SPOILT = 0.12
"""The share of the pixels that it covers which such a thing changes. A few holes are no cover."""
_FEW_STARS = 3
_FEWEST_IN_A_PART, _INK_TO_A_FAULT = 6, 16
"""A part that is blank or moved must have too much ink to be so by chance, and be nearly exact."""
_BETTER_ELSEWHERE = 3
"""A part that has moved must have so many times fewer faults in its new place."""
_SIDES = np.s_[:AROUND], np.s_[:-AROUND, :AROUND], np.s_[:-AROUND, -AROUND:]
"""The margins above, to the left and to the right."""
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))

_Area: TypeAlias = tuple[slice, slice]


class SpriteMatch(NamedTuple):
    """A place where a sprite's shape stands, or may."""

    x: int
    y: int
    ink: Flags
    """The shape's ink that shows."""
    is_sure: bool
    is_exact: bool = True
    """Whether nothing on the paper is hidden."""
    is_ambiguous: bool = False
    """Whether what seems to hide a part of it could be that part of a similar sprite."""


def covered_matches(
    bitmap: Bitmap, sprite: Sprite, others: Sequence[Sprite]
) -> Iterator[SpriteMatch]:
    """Each place of the shape's top left. The `others` are what the rest of a torn one may be."""
    wanted = _Wanted(sprite)
    if wanted.edges.sum() < _FEWEST_EDGES:
        return
    seen = _seen_in(bitmap, max(sprite.shape.shape) + AROUND)
    for x, y in _likely_places(seen, wanted):
        patch = seen.patch(x, y, wanted.ink.shape)
        readings = (_ink_by_shape, _ink_by_colour) if wanted.has_colours else (_ink_by_shape,)
        candidates = [_Candidate(wanted, patch, ink(wanted, patch), seen) for ink in readings]
        if matches := [each for one in candidates if (each := one.match(others))]:
            yield max(matches, key=lambda each: (each.is_sure, each.ink.sum()))


class _Wanted:
    """A sprite, with a margin round it."""

    def __init__(self, sprite: Sprite) -> None:
        shape = np.pad(sprite.shape, AROUND)
        self.ink, self.paper = shape > 0, shape < 0
        self.colours = np.pad(sprite.colours, AROUND, constant_values=UNREAD)
        self.box = np.pad(np.ones(sprite.shape.shape, np.bool_), AROUND)
        self.has_colours = len(np.unique(self.colours[self.ink])) > 1
        self.is_masked = bool((sprite.shape == 0).any())
        """Whether it says by itself where a background may show."""
        self.halo = _grown(self.ink, _CROSS) & ~self.ink
        counted = self.ink | self.paper if self.paper.any() else np.ones_like(self.ink)
        self.pairs = np.array([counted & np.roll(counted, -1, axis) for axis in (0, 1)])
        self.edges = _edges(self.ink) & self.pairs
        """Below each pixel, and to its right."""
        self.all_edges = _edges(np.where(self.ink, self.colours, UNREAD))
        self.outside = ~self.box
        """Where a thing that covers it must go on. Below it is only the floor that it stands on."""
        self.outside[-AROUND:] = False
        self.far = ~_grown(self.box, _MASK_REACH)
        """Further out than another frame of the same sprite is likely to reach."""

    @cached_property
    def outer_paper(self) -> Flags:
        """The paper that its ink does not enclose."""
        return _joined(~self.ink, ~self.box, connectivity=4) & self.paper


class _Patch(NamedTuple):
    """The part of a screen where a sprite may be, with the same margin."""

    x: int
    y: int
    sides: NDArray[np.int8]
    """1 for the light colour of a pixel's group, -1 for the dark, and 0 if it is unknown."""
    colours: NDArray[np.int8]
    groups: NDArray[np.intp]
    """Pixels that share an attribute have one number. Those that are off the paper have 0."""
    edges: Flags


@dataclass(frozen=True, eq=False)
class _Seen:
    """A screen, with a margin that is off the paper. Its arrays are as a Patch's."""

    margin: int
    sides: NDArray[np.int8]
    colours: NDArray[np.int8]
    groups: NDArray[np.intp]
    edges: Flags

    def patch(self, x: int, y: int, size: tuple[int, ...]) -> _Patch:
        top, left = y + self.margin - AROUND, x + self.margin - AROUND
        area = np.s_[top : top + size[0], left : left + size[1]]
        sides, colours, groups = self.sides[area], self.colours[area], self.groups[area]
        return _Patch(x, y, sides, colours, groups, self.edges[:, *area])


@lru_cache(maxsize=2)
def _seen_in(bitmap: Bitmap, margin: int) -> _Seen:
    lightness = by_line(evidence(bitmap))
    sides = np.pad((np.sign(lightness) * (np.abs(lightness) >= SURE)).astype(np.int8), margin)
    colours = np.pad(bitmap.pixels, margin, constant_values=UNREAD)
    y, x = np.ogrid[:HEIGHT, :WIDTH]
    first_line = np.where(pixels_in(bitmap.striped), y, y - y % CELL)
    groups = np.pad(first_line * (WIDTH // CELL) + x // CELL + 1, margin)
    by_side = [sides * np.roll(sides, -1, axis) < 0 for axis in (0, 1)]
    by_colour = [np.minimum(colours, np.roll(colours, -1, axis)) != UNREAD for axis in (0, 1)]
    edges = np.where(_edges(groups), _edges(colours) & by_colour, by_side)
    return _Seen(margin, sides, colours, groups, edges)


def _likely_places(seen: _Seen, wanted: _Wanted) -> list[tuple[int, int]]:
    """The places at which the screen's edges are most like the sprite's."""
    inner = np.s_[:, AROUND - 1 : -AROUND, AROUND - 1 : -AROUND]
    counted = wanted.pairs & _grown(wanted.ink, np.ones((3, 3)))
    likeness = _correlation(seen.edges, wanted.all_edges[inner], counted[inner])
    height, width = wanted.ink.shape
    # A patch must lie within the margin.
    likeness = likeness[AROUND - 1 :, AROUND - 1 :][
        : seen.sides.shape[0] - height + 1, : seen.sides.shape[1] - width + 1
    ]
    likely = np.argwhere(likeness > _LIKELY)
    best = likely[np.argsort(-likeness[*likely.T])[:_MOST_PLACES]] - seen.margin + AROUND
    return [(x, y) for y, x in best.tolist()]


def _correlation(edges: Flags, wanted: Flags, counted: Flags) -> NDArray[np.float32]:
    """For each place of the top left of `wanted`, from -1 to 1, over the pairs that are counted."""
    mean, pairs = wanted[counted].mean(), np.count_nonzero(counted)
    overlap = sum(map(count_at, edges, (wanted - mean) * counted), np.float32(0))
    both = edges.sum(axis=0, dtype=np.float32)
    density = cv2.blur(both, wanted.shape[:0:-1], anchor=(0, 0)) / 2
    spread = np.maximum(pairs * density * (1 - density), 1) * float(pairs * mean * (1 - mean) + 1)
    return np.asarray(overlap / np.sqrt(spread), np.float32)


def count_at(seen: Flags, weights: NDArray[np.generic]) -> NDArray[np.float32]:
    """For each place of the top left of `weights`, the sum of those that are on `seen`."""
    sums = cv2.filter2D(
        seen.astype(np.float32),
        -1,
        weights.astype(np.float32),
        anchor=(0, 0),
        borderType=cv2.BORDER_CONSTANT,
    )
    return np.asarray(sums, np.float32)


def _ink_by_shape(wanted: _Wanted, patch: _Patch) -> Flags:
    """The screen's ink: in each group, whichever of its two colours suits the sprite."""
    groups = np.unique(patch.groups, return_inverse=True)[1]

    def total(values: NDArray[np.generic]) -> NDArray[np.int_]:
        return np.bincount(groups.ravel(), values.ravel().astype(int)).astype(int)

    within, off_ground = wanted.edges & ~_edges(groups), _off_the_ground(wanted, patch)
    signed = (wanted.ink.astype(np.int8) - wanted.paper) * patch.sides
    by_pixels, by_ink = total(signed), total(wanted.ink * patch.sides)
    edges, shown = within.sum(axis=0), (within & patch.edges).sum(axis=0)
    by_edges = total(shown * np.where(wanted.ink, 1, -1) * patch.sides)
    by_ground = -total(patch.sides * (~off_ground & (patch.colours != UNREAD)))
    has_all_ink = (np.abs(by_ink) == total(signed * wanted.ink != 0)) & (by_ink != 0)
    fits = has_all_ink & (total(shown) >= LEAST_OUTLINE * total(edges))
    # A group that is blank where the sprite has an edge is all paper.
    is_blank = (total(patch.sides > 0) == 0) & (total(edges) > 0)
    leaning = np.select(
        [is_blank, fits, by_ground != 0, by_edges != 0], [1, by_ink, by_ground, by_edges], by_pixels
    )[groups]
    return np.where(wanted.box & (leaning != 0), patch.sides * leaning > 0, off_ground)


def _ink_by_colour(wanted: _Wanted, patch: _Patch) -> Flags:
    """The screen's ink, for a multicolour sprite: where it has ink, only its own colour will do."""
    return np.where(wanted.ink, patch.colours == wanted.colours, _off_the_ground(wanted, patch))


def _off_the_ground(wanted: _Wanted, patch: _Patch) -> Flags:
    """The pixels that do not have the colour which is commonest beside the sprite's ink."""
    is_known = patch.colours != UNREAD
    ground = np.bincount(patch.colours[wanted.halo & is_known], minlength=COLOURS).argmax()
    return np.asarray(is_known & (patch.colours != ground))


class _Candidate:
    """One place where a sprite may be, with one reading of which pixels there are ink."""

    def __init__(self, wanted: _Wanted, patch: _Patch, ink: Flags, seen: _Seen) -> None:
        self._wanted, self._patch, self._ink, self._seen = wanted, patch, ink, seen
        self._is_known, self._on_paper = patch.sides != 0, patch.groups > 0

    def match(self, others: Sequence[Sprite]) -> SpriteMatch | None:
        wanted = self._wanted
        missing = wanted.ink & ~self._ink & self._is_known
        if missing.sum() > _MOST_MISSING * wanted.ink.sum():
            return None
        extra = wanted.paper & self._ink & self._is_known
        wrong = missing | (extra & ~self._background(extra))
        if (area := _bounds(wrong)) is None:
            return self._but_for(wrong, _FEWEST_TO_EXCUSE if extra.any() else _FEWEST_EDGES)
        covered = np.zeros_like(wrong)
        covered[area] = True
        match = self._but_for(covered, _FEWEST_TO_EXCUSE)
        is_behind = match is not None and self._is_behind(wrong, covered)
        if is_behind and self._is_plainly_covered(wrong, covered):
            return match
        for number, part in enumerate(self._parts_with(wrong)):
            if (rest := self._but_for(part, _FEWEST_TO_EXCUSE)) and (
                self._is_undrawn(part, is_whole_cells=number == 0)
                or self._is_elsewhere(part, missing, others)
            ):
                return rest
        if match and is_behind:
            return match._replace(is_sure=False, is_ambiguous=True)
        near = _grown(wrong, np.ones((2 * AROUND + 1,) * 2)) & self._on_paper
        could_have_a_cause = self._is_known[near].mean() < LEAST_KNOWN
        return match._replace(is_sure=False) if match and could_have_a_cause else None

    def _but_for(self, hidden: Flags, fewest_edges: int) -> SpriteMatch | None:
        """The match, if enough of the sprite shows outside some pixels."""
        wanted, visible = self._wanted, self._on_paper & ~hidden
        if self._share_in(visible) < LEAST_VISIBLE:
            return None
        edges = wanted.edges & _pairs_in(visible)
        known = edges & _pairs_in(self._is_known)
        shown, unknown = np.count_nonzero(known & self._patch.edges), (edges & ~known).sum()
        if shown + unknown < max(fewest_edges, LEAST_OUTLINE * edges.sum()):
            return None
        is_sure = shown >= max(fewest_edges, LEAST_OUTLINE * known.sum())
        is_sure &= self._is_known[(wanted.ink | wanted.paper) & visible].mean() >= LEAST_KNOWN
        ink = (wanted.ink & visible)[AROUND:-AROUND, AROUND:-AROUND]
        return SpriteMatch(self._patch.x, self._patch.y, ink, bool(is_sure), not hidden.any())

    @cached_property
    def _foreign(self) -> Flags:
        """The ink that is not the sprite's."""
        return np.asarray(self._ink & ~self._wanted.ink & self._is_known)

    @cached_property
    def _intruding(self) -> Flags:
        """The foreign ink that goes on outside the sprite."""
        wanted = self._wanted
        return _joined(self._foreign & (wanted.box | wanted.outside), wanted.far)

    @cached_property
    def _busy_sides(self) -> int:
        return sum(bool(self._foreign[side].mean() >= _BUSY) for side in _SIDES)

    def _background(self, extra: Flags) -> Flags:
        """Of the extra ink in the sprite's paper, what a background could have put there."""
        wanted = self._wanted
        if wanted.is_masked or not extra.any():
            return np.zeros_like(extra)
        touching = extra & wanted.halo & wanted.outer_paper
        is_busy = self._busy_sides > 1
        if np.count_nonzero(touching & (self._intruding | is_busy)) > SPECKS:
            # It has no mask, so that the background shows through all its paper.
            return extra
        apart = extra & wanted.outer_paper & ~touching
        if not is_busy and np.count_nonzero(apart) > SPECKS:
            apart = _joined(apart, _grown(~wanted.box, _CROSS))
        background = apart | self._intruding
        has_stars = (self._foreign & wanted.outside).any()
        return extra if has_stars and (extra & ~background).sum() <= _FEW_STARS else background

    def _is_behind(self, wrong: Flags, covered: Flags) -> bool:
        """Whether something reaches in from outside, and lies on or beside all that is wrong."""
        wanted = self._wanted
        if wrong.sum() < _LEAST_SPOILT * covered.sum() or not self._crosses_into(covered):
            return False
        # Where both have ink, the other thing goes on through the sprite's.
        thing = self._foreign | (covered & self._ink)
        is_solid = thing[covered].mean() >= _SOLID
        outside = ~wanted.box if is_solid else wanted.outside
        thing &= wanted.box | outside
        is_textured = self._busy_sides == len(_SIDES)
        if is_textured and not is_solid and covered[:, covered.shape[1] // 2].any():
            # On a background, this is how other legs or another face would look.
            return False
        if is_textured:
            thing = _joined(thing, wanted.far)
            # Ink that stands clear of the background is another frame's, inside its own mask.
            if (self._foreign & covered & ~thing).sum() > (1 - _MOSTLY) * wrong.sum():
                return False
        else:
            # The strokes of another sprite need not touch each other.
            thing &= _joined(_grown(thing, np.ones((2, 2))), thing & wanted.far)
        touching = thing & self._foreign & _grown(wrong, _CROSS)
        if touching.sum() <= max(_LEAST_TOUCHING * wrong.sum(), SPECKS if is_textured else 0):
            return False
        over = _bounds(_grown(thing & _grown(covered, _MASK_REACH), _MASK_REACH))
        return bool(wrong[over].sum() >= _MOSTLY * wrong.sum())

    def _is_plainly_covered(self, wrong: Flags, covered: Flags) -> bool:
        """Whether what is wrong is another thing's doing, and cannot be a similar sprite's part."""
        return (
            not (wrong & self._wanted.ink).any()
            or self._is_masked_off(wrong, covered)
            or self._repeats_nearby(covered)
            or self._is_crossed_by_a_sprite(wrong, covered)
        )

    def _is_masked_off(self, wrong: Flags, covered: Flags) -> bool:
        """Whether a gap parts the thing from the sprite, as only the thing's mask would."""
        wanted, ink = self._wanted, self._ink & self._is_known
        own = _joined(ink, wanted.ink & ~_grown(covered, _MASK_REACH))
        thing = ink & ~own
        is_explained = np.where(ink, thing, _grown(thing, _MASK_REACH))
        return bool(is_explained[wrong].mean() >= _NEARLY_ALL)

    def _repeats_nearby(self, covered: Flags) -> bool:
        """Whether the covered part is a pattern that goes on without the sprite, as a wall does."""
        seen, patch = self._seen, self._patch
        corner = np.array([patch.y, patch.x]) + seen.margin - AROUND
        steps = np.array([step for step in range(-_PATTERN_REACH, _PATTERN_REACH + 1) if step])
        shifts = np.concatenate([np.outer(steps, axis) for axis in ((0, 1), (1, 0))])

        def likeness(part: Flags) -> NDArray[np.float64]:
            places = np.argwhere(part & self._is_known) + corner
            moved = (places + shifts[:, None]).clip(0, np.subtract(seen.sides.shape, 1)).T
            is_known = seen.sides[*moved] != 0
            # The sprite may have lent its colours to the part.
            layers = seen.sides, seen.colours
            same = [((each[*places.T] == each[*moved].T).T & is_known).sum(0) for each in layers]
            known = np.maximum(is_known.sum(axis=0), LEAST_KNOWN * max(len(places), 1))
            return np.asarray(np.max(same, axis=0) / known)

        rest = (self._wanted.ink | self._wanted.halo) & ~covered
        return bool(((likeness(covered) >= _ALL_BUT_NOISE) & (likeness(rest) < _NEARLY_ALL)).any())

    def _is_crossed_by_a_sprite(self, wrong: Flags, covered: Flags) -> bool:
        """Whether all that is wrong is one shape with some ink outside, drawn over it by XOR."""
        wanted = self._wanted
        thing = (self._ink ^ wanted.ink) & self._is_known
        crossing = thing & wanted.box & _grown(thing & ~wanted.box, _CROSS)
        rim = wanted.box & _grown(~wanted.box, _CROSS)
        least = max(_LEAST_CROSSING * (rim & covered).sum(), _FEWEST_CROSSING)
        # Scenery would go on along the sprite's side, past the part that is wrong.
        outside, near = thing & ~wanted.box, _grown(covered, np.ones((2 * AROUND + 1,) * 2))
        if (crossing & covered).sum() < least or (
            outside & near
        ).sum() < _NEARLY_ALL * outside.sum():
            return False
        return bool(_joined(thing, wanted.far)[wrong].mean() >= _NEARLY_ALL)

    def _crosses_into(self, covered: Flags) -> bool:
        """Whether other ink comes into a part with no gap, or its mask alone could reach so far.

        A gap is the sprite's own mask, so that what is inside it is the sprite's own ink.
        """
        wanted = self._wanted
        inside = ~_grown(~wanted.box, _MASK_REACH)
        # A ladder or a post may have gaps of its own, but it covers the sprite from top to bottom.
        if not (covered & inside).any() or covered[inside.any(axis=1)].any(axis=1).all():
            return True
        coming_in = _joined(self._foreign | (covered & self._ink), self._foreign & wanted.far)
        return bool((coming_in & _grown(covered, _CROSS) & wanted.box).any())

    def _parts_with(self, wrong: Flags) -> tuple[Flags, Flags, Flags]:
        """The cells with something wrong; their lines from that down; and their lines down to it.

        A program draws whole bytes and goes down or up a cell, so the beam catches such parts.
        """
        rows, columns = (
            (np.arange(size) + start - AROUND) // CELL
            for size, start in zip(wrong.shape, (self._patch.y, self._patch.x), strict=True)
        )
        spoilt, same_cell = wrong @ (columns[:, None] == columns), rows[:, None] == rows
        return same_cell @ spoilt, np.tril(same_cell) @ spoilt, np.triu(same_cell) @ spoilt

    def _is_undrawn(self, part: Flags, is_whole_cells: bool) -> bool:
        """Whether a part is blank, as it is outside a window or while it is being redrawn."""
        wanted = self._wanted
        gone = wanted.ink & part
        if (self._ink & part & (wanted.ink | wanted.halo)).sum() > gone.sum() // _INK_TO_A_FAULT:
            return False
        lines = gone.any(axis=1).sum() / wanted.ink.any(axis=1).sum()
        is_much = gone.sum() >= _FEWEST_IN_A_PART and (is_whole_cells or lines >= _LEAST_UNDRAWN)
        return bool(is_much and self._share_in(self._on_paper & ~part) >= _LEAST_UNCUT)

    def _is_elsewhere(self, part: Flags, missing: Flags, others: Sequence[Sprite]) -> bool:
        """Whether a part shows the sprite as it was a moment before, or will be."""
        # What has moved is missing from one place, and is seen at another.
        has_moved = min(missing.sum(), (self._foreign & part).sum()) > SPECKS
        # It must fit far better there than here, or a few holes would be excused in place.
        most_faults = int(missing.sum()) // _BETTER_ELSEWHERE
        return has_moved and any(self._shows(other, part, most_faults) for other in others)

    def _shows(self, sprite: Sprite, part: Flags, most_faults: int) -> bool:
        """Whether a part of the patch is that of a sprite at some place nearby."""
        part = part & self._is_known
        seen = self._ink & part
        ink = np.zeros(np.add(part.shape, 2 * AROUND), np.bool_)
        room = ink[2 * AROUND :, 2 * AROUND :]
        shape = sprite.shape[: len(room), : room.shape[1]]
        room[: len(shape), : shape.shape[1]] = shape > 0
        # Beside its own ink a sprite has paper, but further off there may be a background.
        both, inked, beside = (
            cv2.matchTemplate(image.view(np.uint8), marks.view(np.uint8), cv2.TM_CCORR)
            for image, marks in ((ink, seen), (ink, part), (_grown(ink, _CROSS), seen))
        )
        faults = np.round(inked + beside - 2 * both)
        fits = faults <= np.minimum(both // _INK_TO_A_FAULT, most_faults)
        return bool((fits & (np.round(both) >= _FEWEST_IN_A_PART)).any())

    def _share_in(self, pixels: Flags) -> float:
        """Of the sprite's edges."""
        edges = self._wanted.edges
        return float(np.count_nonzero(edges & pixels) / np.count_nonzero(edges))


def _edges(values: NDArray[np.generic]) -> Flags:
    """Whether each pixel differs from the one below it, and from the one to its right."""
    edges = np.zeros((2, *values.shape), np.bool_)
    edges[0, :-1], edges[1, :, :-1] = values[:-1] != values[1:], values[:, :-1] != values[:, 1:]
    return edges


def _pairs_in(pixels: Flags) -> Flags:
    """The edges that have these pixels on both sides."""
    return pixels & ~_edges(pixels)


def _bounds(pixels: Flags) -> _Area | None:
    left, top, width, height = cv2.boundingRect(pixels.view(np.uint8))
    return (slice(top, top + height), slice(left, left + width)) if width else None


def _grown(pixels: Flags, reach: NDArray[np.generic]) -> Flags:
    return np.asarray(cv2.dilate(pixels.view(np.uint8), reach.astype(np.uint8)), np.bool_)


def _joined(pixels: Flags, to: Flags, connectivity: int = 8) -> Flags:
    """The groups of touching pixels that have one among some others."""
    count, labels = cv2.connectedComponents(pixels.view(np.uint8), connectivity=connectivity)
    groups = np.asarray(labels, np.intp)
    return np.asarray(np.bincount(groups[pixels & to], minlength=count) > 0)[groups]
