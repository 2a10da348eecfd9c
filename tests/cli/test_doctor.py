import json
import re

import pytest

from tests.support.command import rig


@pytest.mark.slow
def test_with_no_config_it_lists_the_devices_and_checks_the_virtual_bench(tmp_path):
    done = rig("doctor", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert "Serial devices" in done.stdout
    assert "Video devices" in done.stdout
    assert "Bench virtual (simulated)" in done.stdout
    checks = re.findall(r"(?m)^  ok +(\w+)", done.stdout)
    assert checks == [
        "ports",
        "adapter",
        "video",
        "reset",
        "load",
        "keys",
        "latency",
        "sound",
        "frames",
    ]
    # The picture is 100 ms late.
    assert 100 <= int(re.search(r"takes (\d+) ms", done.stdout)[1]) <= 200
    assert list(tmp_path.iterdir()) == []


def test_listing_needs_no_config_that_works(tmp_path):
    (tmp_path / "config.yaml").write_text("benches: {lab: {machine: 48k}}")
    done = rig("doctor", "--list", "--json", cwd=tmp_path)
    assert (done.returncode, list(json.loads(done.stdout))) == (0, ["format", "devices"])


def test_missing_devices_are_each_named(tmp_path):
    (tmp_path / "config.yaml").write_text(
        "benches:\n  lab:\n    machine: 48k\n    keyboard: {port: tty0}\n"
        "    loader: {link: keys}\n    video: {device: video0}\n"
    )
    done = rig("doctor", "--json", cwd=tmp_path)
    report = json.loads(done.stdout)
    assert (done.returncode, report["verdict"], report["hardware"]) == (3, "error", False)
    failed = {c["name"]: c["message"] for c in report["checks"] if c["status"] == "failed"}
    assert list(failed) == ["ports", "video"]
    assert "(keyboard.port): it is not there" in failed["ports"] == report["error"]
    assert "(video.device): it is not there" in failed["video"]
    assert done.stderr.count("\n") == 1


def test_writing_a_config_needs_named_devices_and_replaces_no_file(tmp_path):
    (tmp_path / "mine.yaml").write_text("format: 1\n")
    devices = ("--port", "unplugged", "--video-device", "none")
    for arguments, status, message in [
        (("--write-config", "new.yaml"), 2, "needs the devices to try"),
        (devices, 2, "are for --write-config"),
        (("--write-config", "mine.yaml", *devices), 2, "mine.yaml exists"),
        (("--write-config", "new.yaml", "--bench", "virtual", *devices), 2, "built-in bench"),
        (("--write-config", "new.yaml", *devices), 3, "unplugged (--port): it is not there"),
    ]:
        done = rig("doctor", *arguments, cwd=tmp_path)
        assert (done.returncode, message in done.stderr) == (status, True), done.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "mine.yaml": "format: 1\n"
    }
