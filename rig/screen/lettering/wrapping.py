"""Tells whether one run of letters continues in another, or merely stands above it.

Text wraps when the first run ends its line, the second begins the next, and what begins it would
not have fitted on the first. The lines may be the screen's, a window's or a column's.
"""

from itertools import pairwise

import numpy as np

from rig.screen.bitmap import SURE, UNREAD
from rig.screen.lettering.faces import Face
from rig.screen.lettering.ink import Ink
from rig.screen.lettering.judging import LetterFit
from rig.screen.lettering.runs import (
    LetterRun,
)
from rig.spectrum.cells import CELL, HEIGHT, WIDTH

NARROWEST_COLUMN = 64
_NARROWEST_WITH_MARGINS = 128
"""Centred lines that are shorter than this are taken for a menu, and not for a paragraph."""
_FEW_UNKNOWN = CELL


def line_pitches(face: Face) -> range:
    """How far down the next line of a paragraph may be."""
    return range(len(face.body), 2 * face.height - 1)


def wraps(ink: Ink, first: LetterRun, second: LetterRun, at_space: bool) -> LetterFit:
    start, end = second.columns.start, first.columns.stop
    both = range(first.body.start - 1, second.body.stop)
    right, is_clear = _room(ink, first, both, range(end, WIDTH))
    if right is None:
        return LetterFit.NO
    left, is_also_clear = _room(ink, second, both, range(start - 1, -1, -1))
    if left is None:
        return LetterFit.NO
    space, width = first.spacing.space, end + right - start
    if at_space:
        # A program may keep the same margin on the right as on the left.
        margin = left if width - left >= _NARROWEST_WITH_MARGINS else 0
        has_room = right - margin >= _first_word_width(ink, second) + 2 * space
        is_wrapped = not has_room and (margin > 0 or left < NARROWEST_COLUMN // 2)
    else:
        # There is no room for a letter, or for a space that would have come between.
        is_wrapped = -space < right - left < second.letters[0].letter.advance
        is_wrapped &= left < space or end - start >= _NARROWEST_WITH_MARGINS
    if not is_wrapped or width < NARROWEST_COLUMN:
        return LetterFit.NO
    return LetterFit.CLEAN if is_clear and is_also_clear else LetterFit.UNCLEAR


def _room(ink: Ink, run: LetterRun, both: range, columns: range) -> tuple[int | None, bool]:
    """How many of the columns beside a run are free, or None if its line goes on in them.

    Also whether the video shows them clearly.
    """
    if not columns:
        return 0, True
    across = range(min(columns), max(columns) + 1)
    seen = ink.window(run.plane, both, across)[:, :: columns.step]
    body = seen[run.body.start - both.start : run.body.stop - both.start]
    inked = np.count_nonzero(body >= SURE, axis=0)
    # A lone dot is a star, unless it is near enough to be a full stop.
    is_near = np.arange(len(inked)) < run.spacing.space // 2
    room = int(np.append((inked > 1) | (inked > 0) & is_near, True).argmax())
    is_frame = (seen[:, room : room + CELL] >= SURE).any(axis=1).all()
    if room < min(2 * run.spacing.space, len(columns)) and not is_frame:
        return None, True
    # A window may have no frame, but only a paper of its own.
    lines = np.clip([both.start, both.stop], 0, HEIGHT - 1)
    papers = ink.bitmap.pixels[lines][:, list(columns[:room])]
    is_other = ((papers != papers[:, :1]) & (papers != UNREAD) & (papers[:, :1] != UNREAD)).all(0)
    room = int(np.append(is_other, True).argmax())
    return room, int((np.abs(body[:, :room]) < SURE // 2).sum()) <= _FEW_UNKNOWN


def _first_word_width(ink: Ink, run: LetterRun) -> int:
    """On the screen, since the run may hold only the word's first letters."""
    for before, after in pairwise(run.letters):
        if after.spaces:
            return before.right - run.columns.start
    inked = (ink.window(run.plane, run.body, range(run.columns.stop, WIDTH)) >= SURE).any(axis=0)
    blank = bytes(run.spacing.space)
    return len(run.columns) + (inked.tobytes() + blank).index(blank)
