"""The twin of firmware/keys.c: the keys and the joystick, by whichever interface is in use."""

from typing import TypeAlias

from rig.spectrum.keys import CONTROLS, Control, Joy, Key
from rig.virtual.adapter.board import Chip, Output, Task, switch_of
from rig.virtual.adapter.ps2_keyboard import Ps2Keyboard
from rig.wires.adapter import Interface
from rig.wires.ps2 import Keymap, keymap_of

AnyKey: TypeAlias = Control | int
"""Or the PS/2 code of a key that only a PC has."""


class Keys:
    """The keys that are down, and the switches or PS/2 codes that work them."""

    def __init__(self, chip: Chip, ps2: Ps2Keyboard) -> None:
        self.interface = Interface.MT8808
        self.held: list[AnyKey] = []
        """In the order in which they went down."""
        self._chip = chip
        self._ps2 = ps2

    @property
    def reset_chord(self) -> tuple[int, ...]:
        return self._keymap.reset if self.interface.is_ps2 else ()

    def has(self, number: int) -> bool:
        has_joystick = self.interface is not Interface.MT8808
        return number < len(CONTROLS if has_joystick else Key)

    def use(self, interface: Interface) -> Task[None]:
        """Let go of every key by the old interface, then change to this one."""
        self._chip.set(Output.SWITCHES, 0)
        while self.held:
            yield from self.set(self.held[-1], down=False)
        was_ps2, self.interface = self.interface.is_ps2, interface
        if interface.is_ps2 and not was_ps2:
            yield from self._ps2.announce()

    def set(self, key: AnyKey, down: bool) -> Task[None]:
        """Press or release a key, unless it is so already."""
        if down == (key in self.held):
            return
        (self.held.append if down else self.held.remove)(key)
        if isinstance(key, int):
            yield from self._send(key, down)
        elif self._has_code(key):
            yield from self._send(self._keymap.codes[key], down)
        else:
            closed, switch = self._chip.levels[Output.SWITCHES], switch_of(key)
            self._chip.set(Output.SWITCHES, closed | switch if down else closed & ~switch)

    @property
    def _keymap(self) -> Keymap:
        return keymap_of(self.interface)

    def _has_code(self, key: Control) -> bool:
        if isinstance(key, Joy):
            return self.interface is Interface.PS2_UNO
        return self.interface.is_ps2

    def _send(self, code: int, down: bool) -> Task[None]:
        yield from self._ps2.key(code, down)
        if down and (cancel := self._keymap.cancels.get(code)):
            yield from self._ps2.key(cancel, down=False)
            if Key.SYMBOL in self.held:
                yield from self._ps2.key(self._keymap.codes[Key.SYMBOL], down=True)
