"""The 40 keys and the joysticks: their names as users write them, and what a program sees."""

from collections.abc import Iterable
from enum import Enum, StrEnum
from typing import TypeAlias

from rig.errors import MissingAbility, UsageError

KEYS_PER_HALF_ROW = 5


class Key(Enum):
    """A key. Its value is 5 x half-row + data bit, where half-row n is address line A(8+n)."""

    CAPS, Z, X, C, V = range(5)
    A, S, D, F, G = range(5, 10)
    Q, W, E, R, T = range(10, 15)
    N1, N2, N3, N4, N5 = range(15, 20)
    N0, N9, N8, N7, N6 = range(20, 25)
    P, O, I, U, Y = range(25, 30)  # noqa: E741
    ENTER, L, K, J, H = range(30, 35)
    SPACE, SYMBOL, M, N, B = range(35, 40)

    @property
    def half_row(self) -> int:
        return int(self.value) // KEYS_PER_HALF_ROW

    @property
    def bit(self) -> int:
        return int(self.value) % KEYS_PER_HALF_ROW

    def __str__(self) -> str:
        """The name on the key: `4`, not `N4`."""
        return self.name[1] if self.name[1:].isdigit() else self.name


class Joy(Enum):
    """A switch of the joystick. The values follow the keys', in the order of Kempston's bits."""

    RIGHT, LEFT, DOWN, UP, FIRE = range(len(Key), len(Key) + 5)

    @property
    def bit(self) -> int:
        return int(self.value) - len(Key)

    def __str__(self) -> str:
        return f"JOY_{self.name}"


Control: TypeAlias = Key | Joy
"""Anything that can be pressed."""
Chord: TypeAlias = tuple[Control, ...]
"""Keys that are down together, in the order they go down: shifts first, and the joystick last."""

CONTROLS: tuple[Control, ...] = (*Key, *Joy)
"""Every key and joystick switch, indexed by its value."""
_BY_NAME = {str(control): control for control in CONTROLS}
_SHIFTS = (Key.CAPS, Key.SYMBOL)


def parse_key(name: str) -> Key:
    """Read the name of one of the keyboard's own keys."""
    if not isinstance(key := _parse_control(name), Key):
        raise UsageError(f"{key} is not on the keyboard.")
    return key


def _parse_control(name: str) -> Control:
    key = _BY_NAME.get(name.strip().upper())
    if key is None:
        raise UsageError(
            f"There is no key {name!r}. Keys are A-Z, 0-9, SPACE, ENTER, CAPS and SYMBOL, "
            "and the joystick is JOY_UP, JOY_DOWN, JOY_LEFT, JOY_RIGHT and JOY_FIRE; "
            "join keys that are held together with +, as in SYMBOL+P."
        )
    return key


def parse_chord(text: str) -> Chord:
    """Read `Q` or `SYMBOL+P`."""
    return chord_of(map(_parse_control, text.split("+")))


def chord_of(keys: Iterable[Control]) -> Chord:
    """These keys, once each, in the order in which they go down."""
    return tuple(sorted(dict.fromkeys(keys), key=lambda k: (k not in _SHIFTS, isinstance(k, Joy))))


def parse_chords(text: str) -> tuple[Chord, ...]:
    """Read `J SYMBOL+P SYMBOL+P ENTER`. Commas may stand for the spaces."""
    return tuple(parse_chord(word) for word in text.replace(",", " ").split())


def keys_among(controls: Iterable[Control]) -> list[Key]:
    """The controls that are keys, leaving out the joystick's switches."""
    return [key for key in controls if isinstance(key, Key)]


def chord_name(chord: Chord) -> str:
    return "+".join(map(str, chord))


class Joystick(StrEnum):
    KEMPSTON = "kempston"
    SINCLAIR_1 = "sinclair-1"
    SINCLAIR_2 = "sinclair-2"
    CURSOR = "cursor"

    def wired(self, switch: Joy) -> Control:
        """The key that a switch closes, or the switch itself where it has a port of its own."""
        return _KEYS[self][switch.bit] if self in _KEYS else switch


_KEYS = {
    Joystick.SINCLAIR_1: (Key.N7, Key.N6, Key.N8, Key.N9, Key.N0),
    Joystick.SINCLAIR_2: (Key.N2, Key.N1, Key.N3, Key.N4, Key.N5),
    Joystick.CURSOR: (Key.N8, Key.N5, Key.N6, Key.N7, Key.N0),
}
"""Right, left, down, up and fire."""


NO_JOYSTICK = (
    "This bench has no joystick for {}. Set keyboard.joystick in its config to one of "
    f"{', '.join(Joystick)}."
)


def as_wired(control: Control, joystick: Joystick | None) -> Control:
    """The key or Kempston switch that the Spectrum sees when this is pressed."""
    if isinstance(control, Key):
        return control
    if joystick is None:
        raise MissingAbility(NO_JOYSTICK.format(control))
    return joystick.wired(control)


def lacking_joystick(expected: Joystick | None, fitted: Joystick | None) -> str | None:
    """The warning for a snapshot that was saved with a joystick that the bench does not have."""
    if expected in (None, fitted):
        return None
    effect = (
        "Without the interface, the program may see every direction and fire as held."
        if expected is Joystick.KEMPSTON
        else "Its keys still work, but the JOY_ names do not reach them."
    )
    return (
        f"Warning: the snapshot expects a {expected.capitalize()} joystick, which this bench "
        f"lacks. {effect} See keyboard.joystick."
    )
