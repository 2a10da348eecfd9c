"""Finds where two sprites that are drawn in different frames cross each other. No devices.

While they overlap, the place changes twice in each update, as it would for one faster sprite. But
before they meet, or after they part, each is seen to change only in its own turn.

Time is counted in changes of the picture, so that a video's repeated frames do not matter.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.spectrum.cells import Flags

BLOCK = 4
"""Sprites are followed in squares with so many pixels to a side."""

_LONGEST_TURN = 8
_NEAR = np.ones((3, 3), np.uint8)
_UNKNOWN = _LONGEST_TURN + 1
"""In place of a turn: the thing may change at any time."""


def blocks_with(pixels: Flags) -> Flags:
    """For each block, whether it has any of these pixels."""
    grown = cv2.dilate(pixels.view(np.uint8), np.ones((BLOCK, BLOCK), np.uint8), anchor=(0, 0))
    return np.asarray(grown[::BLOCK, ::BLOCK], np.bool_)


def turns_in_crossings(changed: Flags) -> NDArray[np.uint8]:
    """For each block of each change: the turn of a sprite that crosses another there, or 0.

    A turn is the number of changes from one drawing of a sprite to its next.
    """
    turns = np.zeros(changed.shape, np.uint8)
    for way in (1, -1):
        for kept, found in zip(turns[::way], _followed(changed[::way]), strict=True):
            np.maximum(kept, found, out=kept)
    return turns


def _followed(changed: Flags) -> Iterator[NDArray[np.uint8]]:
    """The same, change by change, for the crossings of sprites that were apart in earlier ones."""
    # Those of the last few changes, the latest first.
    recent = np.zeros((2, 0, *changed.shape[1:]), np.uint8)
    for blocks in changed:
        count, things = cv2.connectedComponents(cv2.dilate(blocks.view(np.uint8), _NEAR))
        gaps, turns, crossing = np.zeros((3, *blocks.shape), np.uint8)
        for thing in range(1, count):
            near = things == thing
            earlier_gaps, earlier_turns = recent[:, :, near].max(axis=2).tolist()
            gap = next((gap for gap, turn in enumerate(earlier_turns, 1) if turn), 1)
            if (turn := _turn_kept(earlier_turns)) > gap:
                crossing[near & blocks] = turn
            else:
                turn = gap if gap > 1 and earlier_gaps[gap - 1] == gap else _UNKNOWN
            gaps[near & blocks], turns[near & blocks] = gap, turn
        recent = np.concatenate([[[gaps], [turns]], recent[:, : _LONGEST_TURN - 1]], axis=1)
        yield crossing


def _turn_kept(earlier_turns: list[int]) -> int:
    """The turn of a sprite nearby that is due now, or 0. The latest change comes first.

    If anything else there keeps no turn, it may be what has changed again.
    """
    for gap, turn in enumerate(earlier_turns, 1):
        if turn in (gap, _UNKNOWN):
            return gap if turn == gap else 0
    return 0
