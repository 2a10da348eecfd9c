"""Judges a run of letters by every pixel, and against every other letter that could be there."""

from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rig.screen.bitmap import CERTAIN, EXACT, SURE
from rig.screen.lettering.faces import LARGEST_MARK, Face, Letter
from rig.screen.lettering.ink import Ink, lone_dots
from rig.screen.lettering.runs import LetterRun
from rig.screen.thresholds import (
    DISSENTING_SHARE,
    INK_AGREEING,
    LEAD,
    LEAST_AGAINST,
    MOST_AGAINST,
    MOST_DISSENT,
    RIVALS_LEAD,
    SHARE_AGAINST,
    VETO,
)
from rig.spectrum.cells import Flags

MOST_STRAY, MOST_STARS = 5, 2
"""Pixels of stray ink on one letter: that it may be under, and that it is still read under."""
LEAST_INK_WITH_HOLE = 8
"""A letter with fewer pixels is nothing without one of them."""
_HOLE_WEIGHT = 3
_CROSS = (0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)

_Floats: TypeAlias = NDArray[np.float32]


class LetterFit(IntEnum):
    """How a letter fits a place. A run fits as its worst letter does."""

    NO = 0
    UNCLEAR = 1
    """The video does not show enough."""
    MARRED = 2
    """Something is drawn over it, or a pixel is rubbed out."""
    STARRED = 3
    """It is there, in front of a star or two."""
    CLEAN = 4


def judge(ink: Ink, run: LetterRun) -> Iterator[LetterFit]:
    """How each letter fits."""
    face, letters = run.face, run.letters
    reach = face.rivals.inks.shape[2]
    left = run.columns.start - reach
    lines = range(run.y - 1, run.y + face.height + 1)
    seen = ink.window(run.plane, lines, range(left, run.columns.stop + reach))
    # Without the run's own ink, each letter is judged as if it stood alone.
    rest = seen.copy()
    for letter, x, _ in letters:
        part = rest[1 + letter.top : 1 + letter.bottom, x - left : x - left + letter.width]
        part[letter.ink] = -CERTAIN
    gaps = [None if b.spaces else min(b.x - a.right, reach) for a, b in pairwise(letters)]
    for (letter, x, _), before, after in zip(letters, [None, *gaps], [*gaps, None], strict=True):
        columns = slice(x - left - reach, x - left + letter.width + reach)
        window = rest[:, columns].copy()
        box = slice(1 + letter.top, 1 + letter.bottom), slice(reach, reach + letter.width)
        np.copyto(window[box], seen[:, columns][box], where=letter.ink)
        yield _fit(face, letter, before, after, window.tobytes())


@lru_cache(maxsize=4096)
def _fit(
    face: Face, letter: Letter, before: int | None, after: int | None, pixels: bytes
) -> LetterFit:
    """Judge a letter by the pixels round it, given the gap to each neighbour that is known."""
    reach = face.rivals.inks.shape[2]
    window = np.frombuffer(pixels, np.int8).reshape(face.height + 2, -1).astype(np.float32)
    seen, right = window[1:-1], reach + letter.width
    own = np.zeros(seen.shape, np.bool_)
    own[letter.top : letter.bottom, reach : reach + letter.width] = letter.ink
    others = _ink_of_others(face, letter, window >= SURE, slice(reach - 1, right + 1))
    judged = np.zeros_like(own)
    judged[:, reach - 1 : right + 1] = face.room(letter, before is None, after is None)
    judged[:, reach - (before or 0) : reach] = judged[:, right : right + (after or 0)] = True
    judged = judged & ~others | own

    stray = judged & ~own & (seen >= SURE)
    fit = _fit_of_stray_ink(stray, own, is_enlarged=face.style.across * face.style.down > 3)
    if stray.any() and (stray & _with_neighbours(others)).any():
        fit = min(fit, LetterFit.MARRED)
    is_cross = stray.any() and _is_a_cross(stray, window >= SURE)
    if is_cross:
        fit = LetterFit.STARRED
    inked = seen[own]
    if letter.pixels >= LEAST_INK_WITH_HOLE and inked.min() <= -EXACT:
        fit = min(fit, LetterFit.MARRED)
        inked = np.delete(inked, inked.argmin())
    paper = seen[judged & ~own & ~stray]
    dissent = paper.clip(min=0).sum() - inked.clip(max=0).sum()
    total = np.abs(paper).sum() + np.abs(inked).sum()
    if not fit or dissent >= min(LEAST_AGAINST + SHARE_AGAINST * total, MOST_AGAINST):
        return LetterFit.NO
    is_seen = (
        dissent <= min(MOST_DISSENT, DISSENTING_SHARE * total)
        and inked.min() > -VETO
        and inked.sum() >= INK_AGREEING * np.abs(inked).sum()
        and min((inked > 0).mean(), (paper < 0).mean() if len(paper) else 1) >= INK_AGREEING
    )
    if not is_seen and stray.sum() > MOST_STARS and seen[stray].sum() >= MOST_AGAINST:
        return LetterFit.NO
    if fit is LetterFit.STARRED and _may_be_another_under_stars(face, letter, window, judged):
        return LetterFit.MARRED if np.abs(seen[judged]).min() >= EXACT else LetterFit.UNCLEAR
    lead = _lead_over_rivals(face, letter, seen, own, judged)
    # A rival that is only a part of the star explains the picture no better.
    if lead <= -RIVALS_LEAD and not (is_cross and -lead < seen[stray].sum()):
        return LetterFit.NO
    if is_seen and lead >= LEAD:
        return fit
    return min(fit, LetterFit.MARRED if np.abs(seen[judged]).min() >= EXACT else LetterFit.UNCLEAR)


def _ink_of_others(face: Face, letter: Letter, inked: Flags, columns: slice) -> Flags:
    """Above and below the letter, the ink of a rule or of another line that reaches into its own.

    `inked` has one more line at the top and the foot than the face has.
    """
    fringe = inked.copy()
    fringe[1 + min(letter.top, face.body.start) : 1 + max(letter.bottom, face.body.stop)] = False
    if not fringe[1:-1].any():
        return fringe[1:-1]
    others = np.zeros_like(fringe)
    is_source = np.asarray(fringe[:, columns].all(axis=1))
    is_source[[0, -1]] = True
    grown = fringe & is_source[:, None]
    while (grown != others).any():
        others, grown = grown, _with_neighbours(grown) & fringe
    return others[1:-1]


def _with_neighbours(pixels: Flags) -> Flags:
    wide = pixels.copy()
    wide[:, 1:] |= pixels[:, :-1]
    wide[:, :-1] |= pixels[:, 1:]
    grown = wide.copy()
    grown[1:] |= wide[:-1]
    grown[:-1] |= wide[1:]
    return grown


def _fit_of_stray_ink(stray: Flags, own: Flags, is_enlarged: bool) -> LetterFit:
    """Tell stars from the marks that would make it another character, such as an accent."""
    lines, columns = np.nonzero(stray)
    if len(lines) > MOST_STRAY:
        return LetterFit.NO
    # Any mark of an enlarged letter would be enlarged too.
    if len(lines) <= 1 or (is_enlarged and (lone_dots(stray) == stray).all()):
        return LetterFit.STARRED if len(lines) else LetterFit.CLEAN
    own_lines, own_columns = np.nonzero(own)
    is_over = (lines < own_lines[0]) & (columns >= own_columns.min())
    is_over &= columns <= own_columns.max()
    is_square = len(lines) == 4 and np.ptp(lines) == np.ptp(columns) == 1
    if is_over.sum() > 1 and not is_square:
        height, width = np.ptp(lines[is_over]), np.ptp(columns[is_over])
        if max(height, width) < is_over.sum():
            return LetterFit.NO
        if height == 0:
            return LetterFit.MARRED  # Two stars, or the dots of an ä.
    is_apart = not (stray & _with_neighbours(own)).any()
    return LetterFit.STARRED if len(lines) <= MOST_STARS or is_apart else LetterFit.MARRED


def _is_a_cross(stray: Flags, inked: Flags) -> bool:
    """Whether the stray ink is what shows of a star of five pixels.

    `inked` has one more line at the top and the foot.
    """
    strays = {(y + 1, x) for y, x in np.argwhere(stray).tolist()}
    if not 0 < len(strays) <= len(_CROSS):
        return False
    (line, column), (height, width) = next(iter(strays)), inked.shape
    for down, across in _CROSS:
        y, x = line - down, column - across
        cross = {(y + dy, x + dx) for dy, dx in _CROSS}
        is_inside = 0 < y < height - 1 and 0 < x < width - 1
        if is_inside and strays <= cross and all(inked[pixel] for pixel in cross):
            return True
    return False


def _may_be_another_under_stars(face: Face, letter: Letter, window: _Floats, judged: Flags) -> bool:
    """Whether stars on some other letter would give the same pixels, though no letter alone does.

    `window` has one more line at the top and the foot.
    """
    rivals, inks = face.rivals
    reach, inked = inks.shape[2], window[1:-1] >= SURE
    wanted = inked & judged
    shifted = sliding_window_view(wanted.astype(np.float32), reach, axis=1).transpose(0, 2, 1)
    shared = inks.reshape(len(inks), -1) @ shifted.reshape(inks[0].size, -1)
    is_whole = shared == inks.sum(axis=(1, 2))[:, None]
    may_be = False
    for number, left in np.argwhere(is_whole & (wanted.sum() - shared <= MOST_STRAY)).tolist():
        rival, stray = rivals[number], wanted.copy()
        stray[rival.top : rival.bottom, left : left + rival.width] &= ~rival.ink
        if rival.character == letter.character or np.array_equal(rival.ink, letter.ink):
            continue
        if not stray.any():
            return False
        if rival.is_solid >= letter.is_solid:
            may_be |= stray.sum() <= MOST_STARS or _is_a_cross(stray, window >= SURE)
    return bool(may_be)


def _lead_over_rivals(
    face: Face, letter: Letter, seen: _Floats, own: Flags, judged: Flags
) -> float:
    """By how much the letter beats every other, at any pixel across. Negative if it is beaten."""
    rivals, inks = face.rivals
    reach = inks.shape[2]
    # Ink outside the letter's own room may be a neighbour's, so it is nothing in a rival's favour.
    counted = np.where(judged, seen, np.minimum(seen, 0))
    # Stars add ink, and seldom take it away.
    counted[seen <= -EXACT] *= _HOLE_WEIGHT
    shifted = sliding_window_view(counted, reach, axis=1).transpose(0, 2, 1)
    leads = counted[own].sum() - inks.reshape(len(inks), -1) @ shifted.reshape(inks[0].size, -1)
    lead = float(CERTAIN)
    for number, left in np.argwhere(leads < LEAD).tolist():
        rival = rivals[number]
        if rival.character == letter.character or np.array_equal(rival.ink, letter.ink):
            continue
        box = slice(rival.top, rival.bottom), slice(left, left + rival.width)
        beyond = seen[box] * np.where(rival.ink, 1, -1)
        beyond = beyond[~judged[box]]
        if (beyond <= -SURE).sum() > MOST_STARS:
            continue
        # The letter may be only a part of the rival, as n is of m.
        more = seen[box][rival.ink & ~judged[box]]
        has_more = len(more) > 0 and more.min() >= EXACT
        lead = min(lead, leads[number, left] - (CERTAIN if has_more else 0))
    return lead


def judge_spaces(ink: Ink, run: LetterRun) -> Iterator[LetterFit]:
    """How each gap between words fits."""
    seen = ink.window(run.plane, range(run.y, run.y + run.face.height), run.columns)
    seen[(seen >= SURE).all(axis=1)] = -CERTAIN  # An underline.
    for before, after in pairwise(run.letters):
        if after.spaces:
            gap = seen[:, before.right - run.columns.start : after.x - run.columns.start]
            yield _fit_of_space(run, before.letter, gap)


def _fit_of_space(run: LetterRun, before: Letter, seen: NDArray[np.int8]) -> LetterFit:
    """Judge the gap that follows a letter, in which a dot may be a star or a full stop."""
    if seen.size == 0 or seen.max() <= -SURE:
        return LetterFit.CLEAN
    fit, inked = LetterFit.CLEAN, seen >= SURE
    for mark in (
        each for each in run.face.letters if each.pixels <= LARGEST_MARK or not each.is_solid
    ):
        for step in run.spacing.steps(before, mark, 0):
            left = step - before.width
            if 0 <= left <= seen.shape[1] - mark.width:
                dots = seen[mark.top : mark.bottom, left : left + mark.width][mark.ink]
                if dots.min() >= EXACT:
                    if mark.pixels < inked.sum() and _is_a_cross(
                        inked, np.pad(inked, ((1, 1), (0, 0)))
                    ):
                        continue
                    return LetterFit.NO
                if dots.sum() > -SURE and dots.min() > -VETO:
                    fit = LetterFit.UNCLEAR
    body = seen[run.face.body.start : run.face.body.stop]
    if (stray := np.count_nonzero(body >= SURE)) > MOST_STRAY:
        return LetterFit.NO
    if (body < 0).mean() < INK_AGREEING:
        return min(fit, LetterFit.UNCLEAR if np.abs(body).min() < EXACT else LetterFit.MARRED)
    return min(fit, LetterFit.STARRED if stray else LetterFit.CLEAN)
