"""The sound card's driver, on the system's ALSA with a desktop's kind of config."""

import ctypes
import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from rig.drivers import alsa
from rig.wires.boundary import SAMPLE_HZ
from tests.conftest import lacking
from tests.drivers.test_audio import tone

pytestmark = pytest.mark.needs("gcc")

CONFIG = """
hook_func.server {{ lib "server.so" func "server_hook" }}
@hooks [{{ func server }}]
pcm_type.failing.lib "server.so"
pcm.busy.type failing
pcm.forbidden.type failing
pcm.endless.type null
pcm.stereo {{ type file file "/dev/null" infile "{folder}/2.raw" slave.pcm endless }}
pcm.mono {{ type file file "/dev/null" infile "{folder}/1.raw" slave.pcm one_channel }}
pcm.one_channel {{
    type multi
    slaves.only {{ pcm endless channels 1 }}
    bindings.0 {{ slave only channel 0 }}
}}
"""

LISTENER = """
import json, os, sys
import numpy as np
from rig import BenchFault
from rig.drivers.audio import read_sound
from rig.hearing.sound import Sound

def hear(device):
    try:
        pieces, samples = read_sound(device, None), np.empty(0, "f")
        while len(samples) < 9600:
            samples = np.append(samples, next(pieces))
        return [round(note.hz) for note in Sound(samples).notes]
    except BenchFault as fault:
        return str(fault)

print(json.dumps({device: hear(device) for device in sys.argv[1:]}))
"""


def systems_alsa():
    try:
        ctypes.CDLL("libasound.so.2")
    except OSError:
        lacking("ALSA is not installed: run `make tools`")
    mapped = (line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines())
    return next(path for path in mapped if "/libasound.so" in path)


@pytest.fixture(scope="module")
def heard(tmp_path_factory):
    folder = tmp_path_factory.mktemp("system")
    # ALSA looks for plugins beside itself, so a copy of it stands for the system.
    shutil.copy(systems_alsa(), folder / "libasound.so.2")
    (plugins := folder / "alsa-lib").mkdir()
    source = Path(__file__).with_name("sound_server.c")
    subprocess.run(["gcc", "-shared", "-fPIC", "-o", plugins / "server.so", source], check=True)
    (folder / "alsa.conf").write_text(CONFIG.format(folder=folder))
    for channels in (1, 2):
        samples = (tone(0, SAMPLE_HZ) * 32767).astype(np.int16)
        samples.repeat(channels).tofile(folder / f"{channels}.raw")
    system = {"LD_LIBRARY_PATH": str(folder), "ALSA_CONFIG_PATH": str(folder / "alsa.conf")}
    command = [sys.executable, "-c", LISTENER, "stereo", "mono", "busy", "forbidden", "missing"]
    run = subprocess.run(command, env=os.environ | system, capture_output=True, timeout=60)
    assert run.stderr == b""
    return json.loads(run.stdout)


@pytest.mark.parametrize("card", ["stereo", "mono"])
def test_a_card_is_heard_where_the_config_needs_a_sound_servers_plugin(heard, card):
    assert heard[card] == [500]


@pytest.mark.parametrize(
    ("card", "cause"),
    [
        ("busy", "another program is using it"),
        ("forbidden", "permission denied"),
        ("missing", "`arecord -L` lists the inputs"),
    ],
)
def test_why_a_card_will_not_open_is_named(heard, card, cause):
    assert cause in heard[card]


def test_a_card_that_is_hidden_from_this_user_is_not_only_called_missing(tmp_path, monkeypatch):
    monkeypatch.setattr(alsa, "_DEV", tmp_path)
    assert "permission denied" not in alsa._cause_of(errno.ENODEV)
    (tmp_path / "controlC1").symlink_to("nowhere")  # Not even root can read that.
    assert "permission denied" in alsa._cause_of(errno.ENODEV)
