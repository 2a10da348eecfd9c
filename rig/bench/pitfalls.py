"""The ways in which a real bench is wrong at first contact, which a virtual one can be given."""

from collections.abc import Callable, Mapping
from enum import StrEnum
from typing import NamedTuple

from rig.loading.machine_kinds import MachineKind
from rig.loading.settings import LoaderSettings
from rig.wires.adapter import Interface


class Pitfall(StrEnum):
    PS2_MOUSE = "ps2-mouse"
    WELCOME_SCREEN = "welcome-screen"
    MENU_ROM = "menu-rom"
    ROM_OF_48K = "48k-rom"
    AV_KEY_MAP = "av-key-map"
    HALF_STARTED = "half-started"
    ONE_STOP_BIT = "one-stop-bit"
    DEAD_AUDIO_LEAD = "dead-audio-lead"


class Need(NamedTuple):
    """What a bench must have, to have a pitfall."""

    words: str
    is_met: Callable[[MachineKind, LoaderSettings], bool]


def _fpga(words: str, interface: Interface) -> Need:
    return Need(
        f"{words} with the `dot` boot",
        lambda machine, loader: machine.interface is interface and loader.boot_kind.from_card,
    )


_NEXT, _UNO = _fpga("a Next", Interface.PS2_NEXT), _fpga("a ZX-Uno", Interface.PS2_UNO)
NEEDS: Mapping[Pitfall, Need] = {
    Pitfall.PS2_MOUSE: _NEXT,
    Pitfall.WELCOME_SCREEN: _NEXT,
    Pitfall.MENU_ROM: _UNO,
    Pitfall.ROM_OF_48K: _UNO,
    Pitfall.AV_KEY_MAP: _UNO,
    Pitfall.HALF_STARTED: Need(
        "esxDOS", lambda machine, loader: machine.startups[loader.boot].runs_esxdos
    ),
    Pitfall.ONE_STOP_BIT: Need("a serial link", lambda _, loader: loader.is_serial),
    Pitfall.DEAD_AUDIO_LEAD: Need("sound", lambda *_: True),
}
