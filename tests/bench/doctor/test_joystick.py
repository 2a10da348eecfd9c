"""The doctor's check of the joystick."""

import pytest

from rig.bench.doctor.examination import examine_wires
from rig.bench.doctor.miswiring import (
    explain_joystick,
)
from rig.bench.wiring import far_end, wires_to
from rig.spectrum.keys import Joy
from rig.virtual.adapter.wiring import Miswiring, make_adapter
from rig.wires.adapter import Interface
from tests.support.benches import virtual_settings

KEMPSTON = {"interface": "mt8816", "joystick": "kempston"}


def joystick_check(name, keyboard, fitted=None, adapter=None):
    """`fitted` is the far end's keyboard section, where the config is wrong about it."""
    settings, real = (
        virtual_settings(name, video="clean", keyboard=each)
        for each in (keyboard, fitted or keyboard)
    )
    checks = examine_wires(wires_to(far_end(real, adapter=adapter)), settings, lambda _: None)
    assert {check.status for check in checks if check.name != "joystick"} == {"ok"}
    return next(f"{check.status}: {check.message}" for check in checks if check.name == "joystick")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["virtual-next", "virtual-uno"])
def test_an_fpga_machines_joystick_works(name):
    assert joystick_check(name, {"joystick": "kempston"}) == "ok: All 5 switches work, at port 1F."


@pytest.mark.slow
def test_a_missing_interface_is_told_from_a_missing_lead():
    said = joystick_check("virtual-divmmc", KEMPSTON, fitted={"interface": "mt8816"})
    assert said.startswith("failed: Port 1F shows every switch closed")
    unplugged = make_adapter(Interface.MT8816, miswiring=Miswiring(no_joystick=True))
    said = joystick_check("virtual-divmmc", KEMPSTON, adapter=unplugged)
    assert said.startswith("failed: No switch of the joystick reaches the Spectrum")


def test_swapped_wires_are_named():
    answers = {switch: frozenset([switch]) for switch in Joy}
    assert explain_joystick(answers, Interface.MT8816) is None
    answers[Joy.UP], answers[Joy.DOWN] = answers[Joy.DOWN], answers[Joy.UP]
    assert explain_joystick(answers, Interface.MT8816) == (
        "JOY_DOWN presses JOY_UP, JOY_UP presses JOY_DOWN. "
        "Check the wires from the chip to the plug: X10 to pin 2, X11 to pin 1."
    )
