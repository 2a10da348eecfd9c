"""The doctor on virtual benches that are as a machine is sold, or set up wrongly."""

import re

import pytest

from tests.bench.doctor.test_examination import examined, failure
from tests.support.benches import virtual_settings

slow = pytest.mark.slow


def with_pitfall(name, pitfall, **sections):
    return examined(name, virtual={"like": name, "pitfalls": [pitfall]}, **sections)


@slow
@pytest.mark.parametrize(
    ("name", "pitfall", "named"),
    [
        ("virtual-next", "ps2-mouse", r"reset: .*`ps2=0` in machines/next/config.ini"),
        ("virtual-next", "welcome-screen", r"load: .*welcome screen.*autoexec.1st"),
        ("virtual-uno", "48k-rom", r'load: .*wrong ROM.*paging.*"ZX Spectrum 128K EN"'),
        ("virtual-uno", "menu-rom", r'load: .*menu.*wrong ROM.*128K EN"'),
        ("virtual-uno", "av-key-map", r"load: .*shifts.*AV key map"),
    ],
)
def test_a_pitfall_that_stops_the_bench_is_named(name, pitfall, named):
    assert re.match(named, failure(with_pitfall(name, pitfall)))


@pytest.mark.parametrize(
    ("name", "pitfall", "remark"),
    [
        ("virtual", "one-stop-bit", "one stop bit"),
        ("virtual-divmmc", "half-started", "half started"),
    ],
)
@slow
def test_one_that_the_rig_works_round_passes(name, pitfall, remark):
    checks = with_pitfall(name, pitfall)
    assert {check.status for check in checks.values()} == {"ok"}
    assert remark in checks["load"].message


@pytest.mark.parametrize("name", ["virtual-next", "virtual-uno", "virtual-divmmc"])
@slow
def test_a_card_without_the_command_is_not_taken_for_a_pitfall(name, monkeypatch):
    monkeypatch.setattr("rig.bench.wiring.card_files", lambda *_: {})
    assert re.match(r"load: Typing .* `rig card` has written", failure(examined(name)))


def test_older_firmware_fails_the_adapters_check(monkeypatch):
    monkeypatch.setattr("rig.virtual.adapter.link.VERSION", 2)
    assert re.match(r"adapter: .*protocol 2.*rig flash", failure(examined("virtual")))


def test_a_pitfall_that_the_bench_cannot_have_is_a_mistake():
    with pytest.raises(ValueError, match="`ps2-mouse` needs a Next"):
        virtual_settings(virtual={"like": "virtual-uno", "pitfalls": ["ps2-mouse"]})


@pytest.mark.parametrize(("name", "card_s"), [("virtual-next", 0), ("virtual-uno", 1)])
@slow
def test_an_fpga_machine_that_starts_from_cold_passes_with_no_remark(name, card_s):
    checks = examined(name, virtual={"like": name, "card_s": card_s}, keyboard={"relay": True})
    assert {check.status for check in checks.values()} == {"ok"}
    assert checks["load"].message.endswith("wrong pixel, character, colour or BRIGHT.")
