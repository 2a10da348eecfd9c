"""`rig card`, as a user runs it."""

import json

import pytest

from tests.support.command import rig
from tests.support.loading import BENCHES, LoadingBench
from tests.support.snapshots import random_snapshot, sparse

CONFIG = "benches: {slow: {virtual: {like: virtual-next}, loader: {baud: 57600}}}"


@pytest.mark.slow
def test_the_command_that_it_writes_loads_with_the_benchs_settings(tmp_path):
    (tmp_path / "config.yaml").write_text(CONFIG)
    (tmp_path / "card").mkdir()
    done = rig("card", "card", "--json", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout)["files"] == ["card/dot/RIG"]
    card = {"dot/RIG": (tmp_path / "card/dot/RIG").read_bytes()}
    bench = LoadingBench(*BENCHES["virtual-next"], settings={"baud": 57600}, machine={"card": card})
    bench.load_exactly(random_snapshot(1, sparse))


def test_a_bench_that_boots_from_tape_needs_no_card(tmp_path):
    done = rig("card", ".", cwd=tmp_path)
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "Bench virtual boots from tape" in done.stderr


def test_a_next_as_sold_draws_warnings_that_say_what_to_change(tmp_path):
    for name in ("machines/next/config.ini", "nextzxos/autoexec.1st"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text("ps2=1\n")
    done = rig("card", ".", "--bench", "virtual-next", cwd=tmp_path)
    assert (done.returncode, done.stdout.count("Warning: ")) == (0, 2)
    assert "Set ps2=0." in done.stdout
