"""Turns what a test asks of the keys into the changes that the adapter plays. No devices."""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from rig.drivers.keyboard import KeyChange
from rig.errors import UsageError
from rig.spectrum.keys import Chord, Control, chord_of, parse_chords
from rig.wires.adapter import KEY_SLOT_MS

Changes: TypeAlias = tuple[KeyChange, ...]

_LONGEST_MS = 60_000
_MOST_PRESSES = 1000


class _TimedPress(NamedTuple):
    down_ms: int
    up_ms: int
    key: Control


def parse_together(keys: object) -> Chord:
    """Read keys that are all down at once, as in `P+SPACE` or `P SPACE`."""
    if not isinstance(keys, str) or not (chords := parse_chords(keys)):
        raise UsageError(f'Name the keys to hold, as in "P" or "Q+SPACE", not {keys!r:.60}.')
    return chord_of(key for chord in chords for key in chord)


def going_down(chord: Chord) -> Changes:
    return tuple(KeyChange(n * KEY_SLOT_MS, key, True) for n, key in enumerate(chord))


def coming_up(chord: Chord) -> Changes:
    return tuple(KeyChange(n * KEY_SLOT_MS, key, False) for n, key in enumerate(chord[::-1]))


def timed(presses: Iterable[tuple[str, int, int]]) -> Changes:
    """The changes for presses of (keys, down at ms, up at ms), which may overlap."""
    if isinstance(presses, str) or not isinstance(presses, Iterable):
        raise UsageError(f"Give a list of (keys, down_ms, up_ms), not {presses!r:.60}.")
    each = [press for written in presses for press in _parse(written)]
    if not 1 <= len(each) <= _MOST_PRESSES:
        raise UsageError(f"A sequence takes 1 to {_MOST_PRESSES} presses, not {len(each)}.")
    ups = [KeyChange(press.up_ms, press.key, False) for press in reversed(each)]
    downs = [KeyChange(press.down_ms, press.key, True) for press in each]
    return tuple(sorted([*ups, *downs], key=lambda change: change.at_ms))


def refuse_clashes(changes: Changes, held: Iterable[Control]) -> None:
    """Raise UsageError if a key is to go down before it has been up for a moment."""
    down = set(held)
    came_up_ms: dict[Control, int] = {}
    for at_ms, key, goes_down in changes:
        if not goes_down:
            down.discard(key)
            came_up_ms[key] = at_ms
        elif key in down or came_up_ms.get(key) == at_ms:
            raise UsageError(f"{key} cannot go down at {at_ms} ms: it is down already.")
        else:
            down.add(key)


def _parse(written: object) -> list[_TimedPress]:
    match written:
        case [keys, int(down_ms), int(up_ms)] if 0 <= down_ms < up_ms <= _LONGEST_MS:
            return [_TimedPress(down_ms, up_ms, key) for key in parse_together(keys)]
    raise UsageError(
        f"A timed press is (keys, down_ms, up_ms), with whole numbers that rise from 0 to "
        f"{_LONGEST_MS} at most, not {written!r:.60}."
    )
