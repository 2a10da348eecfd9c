"""Finds sprites that overlap all the time, but are drawn in different frames. No devices.

They never part, so `crossings` cannot see them. But their changes lie now at one sprite and now at
another. One sprite cannot do that: each change covers where it was and where it is, so two changes
in a row share an edge whenever it turns back.

A sprite that lies within another leaves a doubt, since it could as well be a part that moves alone.

A box is (top, left, bottom, right). Time is counted in changes of the picture.
"""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.bench.crossings import BLOCK
from rig.spectrum.cells import Flags

Boxes: TypeAlias = NDArray[np.int32]

_TURNS = (4, 3, 2)
"""The shortest that fits is the right one, so it comes last."""
_ROUNDS = 3
"""For how many turns the changes must keep their order."""
_LEAST_STEP_PX = 2
_MOST_THINGS = 64
"""More than this is scenery."""


def boxes_of(area: Flags) -> Boxes:
    """The box around each separate part of an area."""
    stats = cv2.connectedComponentsWithStats(area.view(np.uint8))[2][1:]
    left, top, width, height = stats[: len(stats) * (len(stats) <= _MOST_THINGS), :4].T
    return np.stack([top, left, top + height, left + width], axis=1)


def companions_turns(
    boxes: Sequence[Boxes], shape: tuple[int, ...]
) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """For each block of each change, the turn of such a sprite or 0; and that of a possible one.

    `boxes` are those of each change's things, and `shape` is that of the results.
    """
    turns = np.zeros((2, *shape), np.uint8)
    for way in (1, -1):
        numbers = range(len(boxes))[::way]
        for number, found in zip(numbers, _turns_of(boxes[::way]), strict=True):
            for kind, thing in np.argwhere(found):
                top, left, bottom, right = (boxes[number][thing] - (0, 0, 1, 1)) // BLOCK
                turns[kind, number, top : bottom + 1, left : right + 1] = found[kind, thing]
    return turns[0], turns[1]


def _turns_of(boxes: Sequence[Boxes]) -> Iterator[NDArray[np.uint8]]:
    """For each change, the turn that each thing has kept so far, or 0: surely, and possibly."""
    remembered = _ROUNDS * max(_TURNS)
    last, last_steps = np.zeros((0, 4), np.int32), np.zeros((0, remembered, 4), np.int32)
    for things in boxes:
        # How each thing's box has moved from change to change, the latest first.
        steps = np.zeros((len(things), remembered, 4), np.int32)
        if len(things) and len(last):
            moves = things[:, None] - last
            touches = (things[:, None, :2] < last[:, 2:]) & (things[:, None, 2:] > last[:, :2])
            distances = np.where(touches.all(axis=2), np.abs(moves).sum(axis=2), np.inf)
            followed = np.flatnonzero(np.isfinite(distances.min(axis=1)))
            nearest = distances.argmin(axis=1)[followed]
            steps[followed, 0] = moves[followed, nearest]
            steps[followed, 1:] = last_steps[nearest, :-1]
        turns = np.zeros((2, len(things)), np.uint8)
        for turn in _TURNS:
            lately = steps[:, : _ROUNDS * turn]
            is_regular = (np.abs(lately[:, turn:] - lately[:, :-turn]) <= 1).all(axis=(1, 2))
            turns[0, is_regular & _goes_to_and_fro(lately)] = turn
            if turn == 2:
                turns[1, is_regular & _limps(lately)] = turn
        last, last_steps = things, steps
        yield turns


def _goes_to_and_fro(steps: Boxes) -> Flags:
    """Whether each box has jumped whole at every step, and both ways."""
    near, far = steps[..., :2], steps[..., 2:]
    forth, back = np.minimum(near, far) >= _LEAST_STEP_PX, np.maximum(near, far) <= -_LEAST_STEP_PX
    zigzags = (forth | back).all(axis=1) & forth.any(axis=1) & back.any(axis=1)
    return np.asarray(np.any(zigzags, axis=1))


def _limps(steps: Boxes) -> Flags:
    """Whether each box has travelled, while an edge of it went to and fro."""
    travel = np.abs(steps.sum(axis=1))
    has_travelled = (np.minimum(travel[:, :2], travel[:, 2:]) >= _ROUNDS).any(axis=1)
    forth, back = (steps >= _LEAST_STEP_PX).any(axis=1), (steps <= -_LEAST_STEP_PX).any(axis=1)
    return np.asarray(has_travelled & np.any(forth & back, axis=1))
