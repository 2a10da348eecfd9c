import codecs
import json
import re
from pathlib import Path
from typing import get_args

import pytest

from rig.bench.choice import BenchChoice
from rig.bench.config import load_config
from rig.bench.opening import chosen_settings
from rig.bench.settings import BUILT_IN, Faults, VideoKind, WiredSettings
from rig.errors import UsageError
from rig.virtual.video import CHAINS

ROOT = Path(__file__).parents[2]
LAB = """\
benches:
  lab:
    machine: 128k
    keyboard:
      port: /dev/ttyUSB0
    loader:
      link: ay
      port: /dev/ttyUSB1
      baud: 57600
    video:
      device: /dev/video0
"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def config_of(text, name="config.yaml"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_config(Path(name))


def set_up(settings):
    loader = settings.loader
    return settings.machine, loader.boot, loader.link, settings.to_json()["keyboard"]["interface"]


def test_the_built_in_benches_need_no_file():
    config = load_config()
    assert config.bench()[0] == "virtual"
    *virtual, emulator, emulator_48k = config.names
    assert [config.bench(name)[1].model.name for name in (emulator, emulator_48k)] == [
        "128k",
        "48k",
    ]
    assert {name: set_up(config.bench(name)[1]) for name in virtual} == {
        "virtual": ("128k", "tape", "ay", "mt8808"),
        "virtual-48k": ("48k", "tape", "keys", "mt8808"),
        "virtual-divmmc": ("48k", "dot", "keys", "mt8808"),
        "virtual-next": ("next", "dot", "next", "ps2-next"),
        "virtual-uno": ("uno", "dot", "uno", "ps2-uno"),
    }


def test_the_shipped_config_changes_nothing_until_it_is_edited():
    assert load_config(ROOT / "config.yaml").model_dump() == load_config().model_dump()


def test_the_shipped_examples_parse_and_cover_every_built_in_set_up():
    text = (ROOT / "config.yaml").read_text()
    examples = text[text.index("\nformat:") :]
    config = config_of(re.sub(r"(?m)^( *)# ", r"\1", examples))
    real = {set_up(bench) for bench in config.benches.values() if bench.virtual is None}
    assert real >= {set_up(config.bench(name)[1]) for name in BUILT_IN}
    assert config.bench()[0] == "lab-128"
    assert config.assembler[0] == "pasmonext"


@pytest.mark.parametrize("page", ["configuration.md", "virtual-benches.md"])
def test_the_examples_in_the_manual_parse(page):
    examples = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/reference" / page).read_text(), re.S)
    assert examples
    for example in examples:
        assert config_of(example).benches


def test_the_manual_names_every_key():
    manual = (ROOT / "docs/reference/configuration.md").read_text()
    settings = config_of(LAB).bench()[1]
    keys = [f"{s}.{k}" for s in ("keyboard", "loader", "video") for k, _ in getattr(settings, s)]
    assert [key for key in keys if f"`{key}`" not in manual] == []


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + LAB.encode(),
        LAB.replace("\n", "\r\n").encode("utf-16"),
        LAB.replace("128k", "128K").replace("57600", '"57600"').replace("ay", "AY").encode(),
        LAB.replace("/dev/video0", "0").replace("machine", "Machine").encode(),
    ],
)
def test_a_file_as_people_save_it_means_the_same(saved):
    assert config_of(saved).bench() == config_of(LAB).bench()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("machine", "machin", r"3: benches.lab.machin: .*Did you mean machine\? Choose from"),
        ("128k", "16k", r"3: benches.lab.machine: .*'16k'.* 48k, 128k, next, uno\."),
        ("128k", "48k", r"7: benches.lab.loader.link: .*48"),
        ("baud: 57600", "baud: 300", r"9: benches.lab.loader.baud: .*57600, 19200, 9600"),
        ("ay\n      port: /dev/ttyUSB1\n      baud: 57600", "keys\n      port: a", "8: .*no port"),
        ("57600", "fast", r"9: benches.lab.loader.baud: It must be .*'fast'"),
        ("      port: /dev/ttyUSB1\n", "", r"6: benches.lab.loader: Add loader.port"),
        ("      device: /dev/video0\n", "", r"10: benches.lab.video: Add video.device"),
        ("    machine: 128k\n", "", r"2: benches.lab: Add the key `machine`"),
        ("ttyUSB1", "ttyUSB0", r"8: benches.lab.loader.port: This is keyboard.port too"),
        ("machine: 128k", "virtual: {}", r"5: benches.lab.keyboard.port: .*has no devices"),
        ("machine: 128k", "virtual: {like: virtual-48}", r"3: .*like: .*mean virtual-48k\?"),
        ("lab:", "Virtual:", r"2: benches.Virtual: .*built-in bench virtual"),
        ("lab:", "../lab:", r"2: benches.../lab: A bench's name is"),
        ("benches:", "default: lap\nbenches:", r"1: default: .*Did you mean lab\?"),
        ("benches:", "future: 1\nformat: 2\nbenches:", r"2: format: .*Upgrade"),
        ("benches:", "assembler: [pasmo, '{source}']\nbenches:", r"1: assembler: .*\{output\}"),
        ("benches:", "assembler: pasmo a b\nbenches:", r"1: assembler: It must be one of"),
    ],
)
def test_a_mistake_is_named_with_its_file_line_and_key(old, new, message):
    with pytest.raises(UsageError, match=rf"^config\.yaml:{message}"):
        config_of(LAB.replace(old, new))


def test_which_bench_is_used():
    second = "  second: {virtual: {}}\n"
    assert config_of(LAB).bench()[0] == "lab"
    assert config_of(LAB).bench("Virtual-48K")[0] == "virtual-48k"
    assert config_of("default: second\n" + LAB + second).bench()[0] == "second"
    with pytest.raises(UsageError, match=r"no bench 'lap'\. Did you mean lab\?"):
        config_of(LAB).bench("lap")


def test_a_config_that_cannot_be_read_is_not_taken_for_none():
    Path("config.yaml").symlink_to("moved.yaml")
    with pytest.raises(UsageError, match="There is no file"):
        load_config()


def test_paths_start_from_the_config(tmp_path):
    config_of(LAB.replace("/dev/video0", "run.avi"), "etc/rig.yaml")
    _, settings = chosen_settings(BenchChoice(config=Path("etc/rig.yaml")))
    assert settings.video.device == str(tmp_path / "etc/run.avi")
    assert settings.calibration == tmp_path / "etc/lab.calibration.json"


def test_a_virtual_bench_starts_from_a_built_in_one():
    text = "benches: {mine: {Virtual: {like: VIRTUAL-NEXT, video: clean}, Keyboard: {relay: yes}}}"
    _, settings = config_of(text).bench()
    assert set_up(settings) == ("next", "dot", "next", "ps2-next")
    assert (settings.keyboard.relay, settings.virtual.video, settings.devices) == (
        True,
        "clean",
        [],
    )


def test_options_change_a_virtual_bench_and_its_calibration():
    _, settings = chosen_settings(BenchChoice(video="Camera", faults="keys=0.5, frames=1e-2"))
    assert settings.virtual.video == "camera"
    assert settings.virtual.faults == Faults(keys=0.5, frames=0.01)
    assert settings.calibration.name == "virtual-camera.calibration.json"
    assert get_args(VideoKind) == tuple(CHAINS)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"video": "hmdi"}, "Did you mean hdmi"),
        ({"faults": "key=0.1"}, "Did you mean keys"),
        ({"faults": "keys"}, "from 0 to 1"),
        ({"faults": "keys=2"}, "from 0 to 1"),
        ({"faults": "keys=nan"}, "from 0 to 1"),
        ({"faults": "keys=0,1"}, "from 0 to 1"),
        ({"faults": "keys=0,keys=1"}, "twice"),
        ({"name": "lab", "video": "hdmi"}, "--video is for virtual benches"),
        ({"name": "lab", "faults": "keys=0"}, "--faults is for virtual benches"),
    ],
)
def test_a_bad_option_is_refused(options, message):
    config_of(LAB)
    with pytest.raises(UsageError, match=message):
        chosen_settings(BenchChoice(**{"name": "virtual"} | options))


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_record_of_the_settings_reads_back(name):
    _, settings = chosen_settings(BenchChoice(name))
    assert WiredSettings.model_validate(json.loads(json.dumps(settings.to_json()))) == settings


@pytest.mark.parametrize("url", ["rtsp://me:secret@host/", "http://host/v?user=me&pwd=secret"])
def test_the_record_holds_no_password(url):
    _, settings = config_of(LAB.replace("/dev/video0", url)).bench()
    assert "secret" not in json.dumps(settings.to_json())
    assert settings.video.device == url


@pytest.mark.parametrize(("name", "folder"), [("next", "dot"), ("uno", "BIN")])
def test_an_fpga_machine_is_the_same_by_its_name_or_as_a_128k_on_its_link(name, folder):
    named, spelt_out = (
        WiredSettings.model_validate({"virtual": {}, **sections})
        for sections in (
            {"machine": name.upper()},
            {
                "machine": "128k",
                "keyboard": {"interface": f"ps2-{name}"},
                "loader": {"boot": "dot", "link": name},
            },
        )
    )
    assert (named.keyboard, named.loader) == (spelt_out.keyboard, spelt_out.loader)
    assert named.machine_kind == spelt_out.machine_kind
    assert named.machine_kind.command_folder == folder


def test_an_alsa_name_that_a_comma_has_cut_short_is_explained():
    with pytest.raises(UsageError, match=r"no key '0'.* holds a comma, put quotes round"):
        config_of(LAB + "    audio: {device: hw:1,0}\n")
    for written in ('{device: "hw:1,0"}', "\n      device: hw:1,0"):
        assert config_of(f"{LAB}    audio: {written}\n").bench()[1].audio.device == "hw:1,0"
