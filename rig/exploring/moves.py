"""Makes up play: which keys to hold next, and for how long. Pure."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rig.spectrum.keys import Control, Key, parse_key
from rig.spectrum.presses import NO_KEYS, Keys

ROM_GAP_FRAMES = 6
"""The ROM takes a key for a new press only after it has been up so long."""
_WORD = re.compile(rb"(?<![A-Za-z])(?:[A-Z]{3,10}|[a-z]{3,10})(?![A-Za-z])|[0-9]{3,8}")
_LONGEST_HOLDS = (2, 2, 5, 15)
"""As multiples of the shortest press that the program can see."""
_BREAK = frozenset({Key.CAPS, Key.SPACE})


class KeyHold(NamedTuple):
    keys: Keys
    frames: int


@dataclass(frozen=True)
class PlayStyle:
    """A way of playing. Leaving out some keys lets play get far without pausing or giving up."""

    keys: tuple[Control, ...]
    longest_hold: int
    chord_chance: float
    idle_chance: float

    @classmethod
    def drawn(cls, keys: Sequence[Control], rng: random.Random) -> "PlayStyle":
        some = rng.sample(keys, rng.randint(min(2, len(keys)), len(keys)))
        chosen = tuple(keys if rng.random() < 0.3 else some)
        return cls(chosen, rng.choice(_LONGEST_HOLDS), rng.choice((0, 0.1, 0.4)), rng.random() / 6)

    def moves(self, tap_frames: int, rng: random.Random) -> Iterator[KeyHold]:
        while True:
            if not self.keys or rng.random() < self.idle_chance:
                yield KeyHold(NO_KEYS, rng.randint(10, 60))
                continue
            keys = frozenset(rng.choices(self.keys, k=2 if rng.random() < self.chord_chance else 1))
            if keys != _BREAK:
                yield KeyHold(keys, rng.randint(tap_frames, tap_frames * self.longest_hold))
                yield KeyHold(NO_KEYS, rng.randint(tap_frames // 2, tap_frames + 3))


IDLE = PlayStyle((), 1, 0, 1)


def words_in(ram: bytes) -> list[str]:
    """What a program may be waiting to have typed: the words and numbers that it holds."""
    return list(dict.fromkeys(word.decode().upper() for word in _WORD.findall(ram)))


def typing(word: str, tap_frames: int) -> Iterator[KeyHold]:
    """The moves that type a word, and then ENTER."""
    for key in (*map(parse_key, word), Key.ENTER):
        yield KeyHold(frozenset({key}), tap_frames)
        yield KeyHold(NO_KEYS, max(tap_frames, ROM_GAP_FRAMES))
