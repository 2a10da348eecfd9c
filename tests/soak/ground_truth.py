"""Whether a mutant differs from its original, found with no bench, video or referee.

Both are given the same keys on a bare Spectrum, and each key waits until the game is at rest. The
original is led to the mutant's random picks, wherever it could have made them.
"""

import hashlib
import math
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
from skoolkit import simutils as z80

from rig.spectrum.display import shades_of
from tests.soak.bare import DEADLINE_FRAMES, BareSpectrum

SETTLED_FRAMES = 8
"""A screen has settled when it has stood for so long, in silence or during a sound."""
OFF_PITCH, OFF_LENGTH_S = 0.03, 0.03
"""Half a semitone; and more than a frame, which is only another timing."""

_BRIGHT_BLACK = 8
_PICKERS = {
    "inkwar": {"choose_cell": lambda machine: bytes([machine.state[z80.C]])},
    "hexareversi": {
        "choose_move": lambda machine: bytes([machine.state[z80.L]]),
        "toss_opening": lambda machine: bytes(machine.memory[machine.symbols["board"] :][:100]),
    },
}


class Comparison(NamedTuple):
    difference: str | None
    """The first, in words."""
    identical: bool
    """Whether even the frames on the way, and the picks, were the same."""


def compare(game, original, mutant, strokes, plies_a_key=2):
    """Compare two Programs. `plies_a_key` is the most that the game makes after one stroke."""
    right, mutated = (BareSpectrum(each, _PICKERS[game]) for each in (original, mutant))
    most_frames, identical = DEADLINE_FRAMES * (2 + min(plies_a_key, 40)), True
    presses = [((), 0), *((keys, math.ceil(hold_ms / 20)) for keys, hold_ms in strokes)]
    for number, (keys, hold_frames) in enumerate(presses):
        seen = mutated.answer(keys, hold_frames, most_frames)
        due = right.answer(keys, hold_frames, most_frames, seen.picks)
        assert due.came_to_rest
        if difference := _difference(due, seen):
            return Comparison(f"{difference}, after {number} keys", identical=False)
        identical = identical and not right.reseeded and _look_alike(seen.frames, due.frames)
    return Comparison(None, identical)


def _difference(due, seen):
    if not seen.came_to_rest:
        return "it never comes to rest"
    if len(seen.frames) > len(due.frames) + DEADLINE_FRAMES * max(len(due.picks), 1):
        return "it is late"
    if seen.frames != due.frames:
        if _look(*seen.frames[-1][:2]) != _look(*due.frames[-1][:2]):
            return "it rests on another screen"
        if not (_passes_through(seen, _settled(due)) and _passes_through(due, _settled(seen))):
            return "it settles on another screen on the way"
    if _spacing(seen) != _spacing(due) and not _sound_alike(due.notes, seen.notes):
        return "it plays other notes"
    return None


def _settled(answer):
    runs = groupby(_looks_of(answer.frames))
    looks = (look for look, run in runs if len(list(run)) >= SETTLED_FRAMES)
    return [look for look, _ in groupby(looks)]


def _passes_through(answer, looks):
    """Whether it shows these in turn, however briefly."""
    shown = iter(_looks_of(answer.frames))
    return all(look in shown for look in looks)


def _look_alike(frames, others):
    return frames == others or _looks_of(frames) == _looks_of(others)


def _looks_of(frames):
    return [_look(*frame[:2]) for frame in frames]


@lru_cache(maxsize=512)
def _look(display, border):
    """A digest of what the eye would see, in both phases of FLASH."""
    phases = (False,) if display[6144:].isascii() else (False, True)
    shades = [shades_of(display, swapped) for swapped in phases]
    first, *last = (np.where(each == _BRIGHT_BLACK, 0, each).tobytes() for each in shades)
    return hashlib.md5(first + b"".join(set(last) - {first}) + bytes([border])).digest()


def _spacing(answer):
    return np.diff(answer.edges_t).tolist()


def _sound_alike(due, seen):
    return len(due) == len(seen) and all(
        abs(two.hz / one.hz - 1) < OFF_PITCH and abs(two.seconds - one.seconds) < OFF_LENGTH_S
        for one, two in zip(due, seen, strict=True)
    )
