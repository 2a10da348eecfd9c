"""Works out which wires are wrong from what each key or joystick switch did. It uses no device."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import TypeAlias

from rig.spectrum.keys import Joy, Key, chord_name
from rig.wires.adapter import JOYSTICK_X, JOYSTICK_Y, KB2_PIN, Interface

_KeysSeen: TypeAlias = Mapping[Key, frozenset[Key]]
"""For each key that was pressed, the keys that the Spectrum saw."""

_MOST_NAMED = 4
_SHIFTS = {Key.CAPS, Key.SYMBOL}
_MOVED_ON_MT8816 = {key for key in Key if KB2_PIN[key.half_row] > 6}
"""The MT8816 gives the addresses of the MT8808's X6 and X7 to other pins."""

_PLUG_PIN = {Joy.UP: 1, Joy.DOWN: 2, Joy.LEFT: 3, Joy.RIGHT: 4, Joy.FIRE: 6}
_COMMON = f"the common wire, from Y{JOYSTICK_Y} to the plug's pin 8"
_IF_NOTHING_ANSWERS = {
    Interface.MT8816: f"Check that a Kempston interface is fitted, and {_COMMON}.",
    Interface.PS2_NEXT: "Set `joystick1=1` in the card's config.ini. Check that the plug is in "
    f"the left port, and {_COMMON}.",
    Interface.PS2_UNO: "Set the keypad's joystick to Kempston in the BIOS.",
}


@dataclass(frozen=True)
class _Wire:
    connector: str
    pin: int
    chip_pin: str
    keys: tuple[Key, ...]

    def __str__(self) -> str:
        return f"{self.connector} pin {self.pin} ({self.chip_pin}: {_names(self.keys)})"


def _row_of(key: Key) -> _Wire:
    pin = KB2_PIN[key.half_row]
    return _Wire("KB2", pin, f"X{pin - 1}", tuple(k for k in Key if k.half_row == key.half_row))


def _column_of(key: Key) -> _Wire:
    return _Wire("KB1", key.bit + 1, f"Y{key.bit}", tuple(k for k in Key if k.bit == key.bit))


_WireOf: TypeAlias = Callable[[Key], _Wire]


def pins_of(keys: Iterable[Key]) -> str:
    """Name the keys' connector pins, as in `KB2 pins 5, 7 and KB1 pin 1`."""
    keys = list(keys)
    parts = []
    for wire_of in (_row_of, _column_of):
        pins = sorted({wire_of(key).pin for key in keys})
        plural = "s" if len(pins) > 1 else ""
        parts.append(f"{wire_of(keys[0]).connector} pin{plural} {', '.join(map(str, pins))}")
    return " and ".join(parts)


def explain_keys(answers: _KeysSeen, interface: Interface) -> str | None:
    """The likely causes, or None if every key did as it should."""
    wrong = {key for key, seen in answers.items() if seen != {key}}
    if not wrong:
        return None
    if not any(answers.values()):
        return no_key_works(interface)
    if interface.is_ps2:
        cure = (
            "Check keyboard.interface: the Next and the ZX-Uno put the shifts on different keys."
            if wrong <= _SHIFTS
            else "Check that the machine has its standard PS/2 key map, and the PS/2 lead."
        )
        return f"{_one_by_one(wrong, answers)} {cure}"
    sentences = []
    for wire_of in (_row_of, _column_of):
        for sentence, explained in _wire_faults(answers, wire_of):
            sentences.append(sentence)
            wrong -= set(explained)
    if {key for key, seen in answers.items() if not seen} == _MOVED_ON_MT8816 & answers.keys():
        sentences.append("Or keyboard.interface names the wrong chip: they differ at X6 and X7.")
    if wrong:
        sentences.append(f"{_one_by_one(wrong, answers)} Check {pins_of(wrong)}, and the chip.")
    return " ".join(sentences)


def no_key_works(interface: Interface) -> str:
    wires = (
        "the PS/2 clock (Nano D2), data (D3) and ground wires"
        if interface.is_ps2
        else "the crosspoint chip's supply, its STROBE, DATA and RESET wires, and the shared ground"
    )
    return f"No key reaches the Spectrum. Check {wires}, and keyboard.interface."


def explain_stuck_keys(keys: frozenset[Key], interface: Interface) -> str:
    cure = "Reset the machine." if interface.is_ps2 else f"Look for a short at {pins_of(keys)}."
    return f"The Spectrum sees {_names(keys)} down while nothing is pressed. {cure}"


def _wire_faults(answers: _KeysSeen, wire_of: _WireOf) -> Iterator[tuple[str, tuple[Key, ...]]]:
    """Each fault of a row (or a column), with the keys that it accounts for."""
    reached: dict[_Wire, set[_Wire]] = {}
    for key, seen in answers.items():
        reached.setdefault(wire_of(key), set()).update(map(wire_of, seen))
    odd = {wire: others for wire, others in reached.items() if others != {wire}}
    for one, other in combinations(sorted(odd, key=lambda wire: wire.pin), 2):
        ends = (odd.get(one), odd.get(other))
        if ends in (({other}, {one}), ({one, other}, {one, other})):
            how = "swapped" if ends[0] == {other} else "shorted together"
            yield f"{one} and {other} are {how}.", one.keys + other.keys
            del odd[one], odd[other]
    for wire, others in odd.items():
        if others:
            pins = " and ".join(str(pin) for pin in sorted(other.pin for other in others))
            yield f"The wire meant for {wire} reaches pin {pins}.", wire.keys
        else:
            yield f"{wire} is dead. Check that wire.", wire.keys


def _one_by_one(wrong: set[Key], answers: _KeysSeen) -> str:
    keys = [key for key in Key if key in wrong]
    said = [
        f"{key} presses {_names(answers[key])}" if answers[key] else f"{key} does nothing"
        for key in keys[:_MOST_NAMED]
    ]
    more = f", and {len(keys) - _MOST_NAMED} more are wrong" if keys[_MOST_NAMED:] else ""
    return f"{', '.join(said)}{more}."


def _names(keys: Iterable[Key]) -> str:
    return " ".join(str(key) for key in sorted(keys, key=lambda key: key.value))


def explain_stuck_joystick(switches: Collection[Joy], interface: Interface) -> str:
    if len(switches) == len(Joy):
        return (
            "Port 1F shows every switch closed, as it does when nothing answers it. "
            f"{_IF_NOTHING_ANSWERS[interface]}"
        )
    names = " ".join(str(switch) for switch in Joy if switch in switches)
    return (
        f"The Spectrum sees {names} closed while nothing is pressed. "
        f"{_joystick_cure(switches, interface)}"
    )


def explain_joystick(answers: Mapping[Joy, frozenset[Joy]], interface: Interface) -> str | None:
    """The likely cause, or None if every switch did as it should."""
    wrong = {switch: seen for switch, seen in answers.items() if seen != {switch}}
    if not wrong:
        return None
    if not any(answers.values()):
        return f"No switch of the joystick reaches the Spectrum. {_IF_NOTHING_ANSWERS[interface]}"
    said = (
        f"{switch} presses {chord_name(tuple(sorted(seen, key=str))) or 'nothing'}"
        for switch, seen in wrong.items()
    )
    return f"{', '.join(said)}. {_joystick_cure(wrong, interface)}"


def _joystick_cure(switches: Collection[Joy], interface: Interface) -> str:
    if interface is Interface.PS2_UNO:
        return _IF_NOTHING_ANSWERS[interface]
    wires = (f"X{JOYSTICK_X + joy.bit} to pin {_PLUG_PIN[joy]}" for joy in Joy if joy in switches)
    return f"Check the wires from the chip to the plug: {', '.join(wires)}."
