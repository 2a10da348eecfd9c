"""Works out what is wrong with a Kempston joystick from what each switch did. No devices."""

from collections.abc import Collection, Mapping

from rig.spectrum.keys import Joy, chord_name
from rig.wires.adapter import JOYSTICK_X, JOYSTICK_Y, Interface

_PLUG_PIN = {Joy.UP: 1, Joy.DOWN: 2, Joy.LEFT: 3, Joy.RIGHT: 4, Joy.FIRE: 6}
_COMMON = f"the common wire, from Y{JOYSTICK_Y} to the plug's pin 8"
_IF_NOTHING_ANSWERS = {
    Interface.MT8816: f"Check that a Kempston interface is fitted, and {_COMMON}.",
    Interface.PS2_NEXT: "Set `joystick1=1` in the card's config.ini. Check that the plug is in "
    f"the left port, and {_COMMON}.",
    Interface.PS2_UNO: "Set the keypad's joystick to Kempston in the BIOS.",
}


def explain_stuck(switches: Collection[Joy], interface: Interface) -> str:
    if len(switches) == len(Joy):
        return (
            "Port 1F shows every switch closed, as it does when nothing answers it. "
            f"{_IF_NOTHING_ANSWERS[interface]}"
        )
    names = " ".join(str(switch) for switch in Joy if switch in switches)
    return (
        f"The Spectrum sees {names} closed while nothing is pressed. {_cure(switches, interface)}"
    )


def explain(answers: Mapping[Joy, frozenset[Joy]], interface: Interface) -> str | None:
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
    return f"{', '.join(said)}. {_cure(wrong, interface)}"


def _cure(switches: Collection[Joy], interface: Interface) -> str:
    if interface is Interface.PS2_UNO:
        return _IF_NOTHING_ANSWERS[interface]
    wires = (f"X{JOYSTICK_X + joy.bit} to pin {_PLUG_PIN[joy]}" for joy in Joy if joy in switches)
    return f"Check the wires from the chip to the plug: {', '.join(wires)}."
