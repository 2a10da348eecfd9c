"""What is particular to each machine: its timings, its keyboard, and how it starts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from rig.loading.settings import BootName, BootStep, LinkName, LoaderSettings
from rig.spectrum.models import ZX48, ZX128, Model
from rig.wires.adapter import Interface

MachineName = Literal["48k", "128k", "next", "uno"]

ROM_STARTUP_S = 2.0
"""The 48K ROM tests its memory for 1.73 s, and a reset line takes a moment to rise."""


@dataclass(frozen=True)
class Startup:
    """How a machine gets from a restart to the receiver, under one boot."""

    warm_s: float
    """The time from the end of a reset until the machine takes keys."""
    cold_s: float
    """The time from power-on until it takes keys, with a card that answers at once."""
    steps: tuple[BootStep, ...]
    starts_in_menu: bool = False
    """Whether it starts in a menu, and not in 48 BASIC's editor."""
    runs_esxdos: bool = False


@dataclass(frozen=True)
class MachineKind:
    """One kind of machine: how it starts, how it is usually wired, and what often goes wrong."""

    model: Model
    startups: Mapping[BootName, Startup]
    interface: Interface = Interface.MT8808
    """This, `boot` and `link` are the defaults for a config that names the machine."""
    boot: BootName = "tape"
    link: LinkName = "ay"
    command_folder: str = "BIN"
    """Where its firmware looks for dot commands."""
    has_own_roms: bool = False
    """Whether its firmware leaves a program with ROMs and traps that are not Sinclair's."""
    deaf_cause: str = ""
    """Each `_cause` names the machine's own setting that would explain that symptom."""
    menu_cause: str = ""
    shifts_cause: str = ""
    paging_cause: str = ""


_DOT_RIG = BootStep(keys="SYMBOL+M R I G ENTER")
_BASIC = Startup(ROM_STARTUP_S, ROM_STARTUP_S, (BootStep(keys="J SYMBOL+P SYMBOL+P ENTER"),))
_MENU = replace(_BASIC, steps=(BootStep(keys="ENTER"), BootStep(wait_s=0.2)), starts_in_menu=True)
# esxDOS starts a 128 in 48 BASIC too, with paging left open.
_ESXDOS = Startup(ROM_STARTUP_S, 5.8, (_DOT_RIG,), runs_esxdos=True)
_NEXTZXOS = Startup(
    3.8, 7.7, (BootStep(keys="CAPS+6 ENTER"), BootStep(wait_s=1.0), _DOT_RIG), starts_in_menu=True
)
_UNO_ROM = 'In the ZX-Uno\'s BIOS (F2 at power-on), make "ZX Spectrum 128K EN" the default ROM.'

MACHINES: Mapping[MachineName, MachineKind] = {
    "48k": MachineKind(ZX48, {"tape": _BASIC, "dot": _ESXDOS}),
    "128k": MachineKind(
        ZX128,
        {"tape": _MENU, "dot": _ESXDOS},
        menu_cause="esxDOS did not start: check the DivMMC's seating and its jumpers.",
    ),
    # For the tape boot, these two must be set to start as a 128 with no DivMMC.
    "next": MachineKind(
        ZX128,
        {"tape": _MENU, "dot": _NEXTZXOS},
        Interface.PS2_NEXT,
        boot="dot",
        link="next",
        command_folder="dot",
        has_own_roms=True,
        deaf_cause="A Next as sold gives its PS/2 socket to the mouse: "
        "set `ps2=0` in machines/next/config.ini on its card.",
    ),
    "uno": MachineKind(
        ZX128,
        {"tape": _MENU, "dot": replace(_ESXDOS, cold_s=11.0)},
        Interface.PS2_UNO,
        boot="dot",
        link="uno",
        menu_cause=f"That is the wrong ROM. {_UNO_ROM}",
        shifts_cause="A ZX-Uno's AV key map has the shifts on other keys: "
        "in its BIOS, choose another Keyb Layout.",
        paging_cause=f"That is the wrong ROM: a 48K's turns paging off. {_UNO_ROM}",
    ),
}


def machine_kind(name: MachineName, loader: LoaderSettings) -> MachineKind:
    """The machine that a config means. A `48k` or `128k` on an FPGA machine's link is that one."""
    named = MACHINES[name]
    if named.interface.is_ps2 or not loader.boot_kind.from_card:
        return named
    fpgas = {kind.link: kind for kind in MACHINES.values() if kind.interface.is_ps2}
    return replace(fpgas.get(loader.link, named), model=named.model)
