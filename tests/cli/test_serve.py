import json
import signal
import subprocess
import time
from http.client import HTTPConnection

import cv2
import numpy as np
import pytest

from rig.bench.choice import BenchChoice
from rig.bench.config import load_config
from rig.bench.opening import acquire_bench
from rig.errors import BenchFault
from tests.support.command import rig, running
from tests.support.served import serving

PLAY = ["play", "--bench", "served", "--difficulty", "hard", "--player", "nearest", "--json"]


def get(url, path):
    connection = HTTPConnection(url.removeprefix("http://"), timeout=30)
    connection.request("GET", path)
    return connection.getresponse()


def test_a_browser_can_watch_on_loopback_and_a_signal_ends_it_quietly(tmp_path):
    (tmp_path / "config.yaml").write_text("assembler: pasmo\n")
    with serving(tmp_path, "--bench", "virtual-next") as server:
        assert load_config(server.config).assembler == ("pasmo",)
        assert server.url.startswith("http://127.0.0.1:")
        with get(server.url, "/") as page:
            assert b'<img src="/video.mjpg"' in page.read()
        with get(server.url, "/video.mjpg") as stream:
            head = [stream.readline() for _ in range(4)]
            jpeg = np.frombuffer(stream.read(int(head[2].split()[1])), np.uint8)
        assert cv2.imdecode(jpeg, cv2.IMREAD_COLOR).shape[1] >= 640
        name, settings = load_config(server.config).bench()
        assert (name, settings.loader.link, settings.virtual) == ("served", "next", None)
        assert settings.keyboard.interface.is_ps2
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(30) == 0
    with (
        pytest.raises(BenchFault, match="has ended"),
        acquire_bench(BenchChoice(config=server.config)),
    ):
        pass


def test_a_served_bench_is_locked_and_is_not_called_hardware(tmp_path):
    with serving(tmp_path) as server, acquire_bench(BenchChoice(config=server.config)) as bench:
        assert bench.description.hardware is False
        second = rig("doctor", "--config", server.config, cwd=tmp_path)
    assert second.returncode == 3
    assert "Bench served is in use by" in second.stderr


def test_a_file_of_the_user_s_is_not_overwritten(tmp_path):
    mine = tmp_path / "config.yaml"
    mine.write_text("format: 1\n")
    done = rig("serve", "--write-config", mine, cwd=tmp_path, timeout_s=60)
    assert (done.returncode, mine.read_text()) == (2, "format: 1\n")
    assert "did not write it" in done.stderr


@pytest.mark.slow
def test_a_whole_game_passes_through_real_ports_and_video(tmp_path):
    with serving(tmp_path) as server:
        done = rig(*PLAY, "--config", server.config, "--out", "run", cwd=tmp_path)
    result = json.loads(done.stdout)
    assert (done.returncode, result["verdict"], result["hardware"]) == (0, "pass", False), result
    [game] = result["games"]
    assert (len(game["moves"]), game["findings"]) == (64, [])


@pytest.mark.slow
def test_killing_the_server_in_mid_game_is_a_bench_fault_within_10_s(tmp_path):
    run = tmp_path / "run"
    with serving(tmp_path, "--bench", "virtual-next") as server:
        command = [*PLAY, "--config", server.config, "--out", run]
        with running(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as player:
            while len(list(run.rglob("*.jpg"))) < 4:
                assert player.poll() is None, player.stderr.read()
                time.sleep(0.1)
            server.process.kill()
            out, errors = player.communicate(timeout=10)
    result = json.loads((run / "result.json").read_text())
    assert (player.returncode, result["verdict"]) == (3, "error")
    assert result == json.loads(out)
    assert result["games"][0]["moves"]
    assert result["games"][0]["findings"] == []
    assert (run / "report.html").is_file()
    assert b"Traceback" not in errors


@pytest.mark.slow
def test_what_is_not_modelled_is_a_bench_fault_until_the_next_load(tmp_path):
    (tmp_path / "next.asm").write_text(" defb 0xED,0x30\n jr $\n")
    (tmp_path / "plain.bas").write_text('10 PRINT "A PLAIN PROGRAM": PAUSE 0\n')
    with serving(tmp_path, "--bench", "virtual-next", "--video", "clean") as server:
        statuses = [
            rig("load", name, "--config", server.config, cwd=tmp_path).returncode
            for name in ("next.asm", "plain.bas")
        ]
    assert statuses == [3, 0]
