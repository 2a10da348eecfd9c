"""Working a bench out from its devices, with a virtual far end behind their names."""

import pytest

from rig.bench.doctor.detection import detect_bench
from rig.bench.settings import WiredSettings
from rig.bench.wiring import Devices, far_end
from rig.errors import BenchFault, UsageError
from rig.virtual.port import VirtualPort
from tests.support.benches import virtual_settings
from tests.support.no_signal import Unplugged

slow = pytest.mark.slow
VIDEO, NO_VIDEO = "http://video.invalid/spectrum", "http://video.invalid/other"


def detected(name, ports=("link", "adapter"), videos=(VIDEO,), **sections):
    far = far_end(virtual_settings(name, video="clean", **sections))
    ends = {"adapter": far.adapter, "link": far.machine.serial}

    def open_port(device, _use, baud, stop_bits):
        assert device in ports
        if device not in ends:
            raise BenchFault(f"Cannot open {device}.")
        port = VirtualPort(ends[device], far.world, baud=baud, stop_bits=stop_bits)
        if device == "link":
            far.machine.serial.set_host_baud(baud)
        return port

    def open_camera(settings):
        return far.camera if settings.device == VIDEO else Unplugged(far.camera, "blue")

    return detect_bench(Devices(far.world, open_port, open_camera), ports, videos, print)


@slow
@pytest.mark.parametrize(
    ("name", "sections"),
    [
        ("virtual", {}),
        ("virtual-divmmc", {"keyboard": {"relay": True}}),
        ("virtual-48k", {}),
        ("virtual-next", {}),
        ("virtual-uno", {}),
        ("virtual", {"loader": {"link": "keys"}}),
        ("virtual", {"loader": {"boot": "dot", "baud": 19200}}),
        ("virtual-divmmc", {"machine": "128k"}),
    ],
    ids=str,
)
def test_each_set_up_is_worked_out(name, sections):
    def set_up(bench):
        loader, keyboard = bench.loader, bench.keyboard
        way = (loader.boot, loader.link, loader.line_baud)
        return bench.machine, *way, keyboard.interface, keyboard.relay, keyboard.frame_wire

    wanted = virtual_settings(name, **sections)
    ports = ("link", "adapter") if wanted.loader.is_serial else ("adapter",)
    found = WiredSettings.model_validate(detected(name, ports, **sections))
    assert set_up(found) == set_up(wanted)
    assert found.devices == [*sorted(ports), VIDEO]


def test_the_video_that_shows_the_machine_is_chosen():
    assert detected("virtual", videos=(NO_VIDEO, VIDEO))["video"] == {"device": VIDEO}


def test_a_port_that_will_not_open_is_passed_over_unless_it_is_the_only_one(capsys):
    assert detected("virtual", ports=("busy", "adapter", "link"))["loader"]["port"] == "link"
    assert "Cannot open busy." in capsys.readouterr().out
    with pytest.raises(BenchFault, match="Cannot open busy"):
        detected("virtual", ports=("busy",))


def test_ports_with_no_adapter_are_named():
    with pytest.raises(BenchFault, match=r"does not answer on link.*rig flash"):
        detected("virtual", ports=("link",))


@slow
@pytest.mark.parametrize(
    ("name", "pitfall", "cure"),
    [("virtual-next", "ps2-mouse", "ps2=0"), ("virtual-uno", "av-key-map", "Keyb Layout")],
)
def test_a_machine_that_takes_no_keys_is_told_which_setting_to_change(name, pitfall, cure):
    with pytest.raises(BenchFault, match=cure):
        detected(name, virtual={"like": name, "pitfalls": [pitfall]})


@slow
def test_a_next_needs_its_second_port():
    with pytest.raises(UsageError, match="second --port"):
        detected("virtual-next", ports=("adapter",))


def test_an_adapter_with_older_firmware_is_named_and_told_to_flash(monkeypatch):
    monkeypatch.setattr("rig.virtual.adapter.link.VERSION", 2)
    with pytest.raises(BenchFault, match=r"The device on adapter is .*protocol 2.*rig flash"):
        detected("virtual")
