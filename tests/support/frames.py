"""Presses by frame, and the ground truth of where they landed."""

import random
from bisect import bisect_right

from rig.spectrum.keys import Joy, Key
from rig.spectrum.presses import FramePress, Presses
from rig.virtual.connectors import Signal

LOGGED_KEYS = (Key.SPACE, Key.SYMBOL, Key.M, Key.N, Key.B)
LOGGED_FRAMES = 250


def random_presses(seed, count, frames, keys=tuple(Key)):
    """Just so many presses within so many frames, which overlap but for those of one key."""
    rng, presses = random.Random(seed), []
    for number, key in enumerate(keys):
        edges = sorted(rng.sample(range(frames + 1), 2 * len(range(number, count, len(keys)))))
        presses += map(FramePress, [key] * count, edges[::2], edges[1::2])
    return Presses.of(presses)


def seen_by(analyser, interrupts_s):
    """The Presses that a program saw, which read every key at each of these times."""
    states = []
    matrix, stick = analyser.trace(Signal.MATRIX), analyser.trace(Signal.JOYSTICK)
    for frame, time_s in enumerate(interrupts_s):
        closed, switches = _level(matrix, time_s), _level(stick, time_s)
        keys = [key for key in Key if closed >> key.value & 1]
        states.append((frame, frozenset(keys + [joy for joy in Joy if switches >> joy.bit & 1])))
    return Presses.of_states(states)


def key_log(peek):
    """What key-log.asm noted in each frame: the keys, R, and its sum."""
    log = peek(0xA000, 4 * (LOGGED_FRAMES + 1))
    return list(zip(log[::4], log[1::4], log[2::4], strict=True))


def _level(trace, time_s):
    passed = bisect_right(trace, time_s, key=lambda change: change[0])
    return trace[passed - 1][1] if passed else 0
