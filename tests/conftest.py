import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from rig.bench.choice import BenchChoice
from rig.bench.opening import acquire_bench
from tests.support.benches import store_calibrations

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        if missing := [tool for tool in marker.args if shutil.which(tool) is None]:
            lacking(f"{', '.join(missing)} not installed: run `make tools`")


def lacking(reason):
    """Skip for want of something outside Python. CI has everything, so there it is a failure."""
    if os.environ.get("RIG_TESTS_MUST_RUN"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


@pytest.fixture(scope="module")
def emulator():
    """The bench for tests whose subject is not the wires. Each load starts it afresh."""
    with acquire_bench(BenchChoice("emulator")) as bench:
        yield bench


@pytest.fixture
def calibrated(tmp_path, monkeypatch):
    """Work in tmp_path, where every built-in virtual bench has been calibrated."""
    store_calibrations(tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def esxdos_folder():
    """A folder with ESXMMC.BIN and SYS. esxDOS is not ours to ship, so even CI may skip."""
    if not (folder := os.environ.get("RIG_ESXDOS")):
        pytest.skip("RIG_ESXDOS names no folder with esxDOS")
    return Path(folder).absolute()


@pytest.fixture(scope="session")
def pictures():
    """The folder of captures from real machines, which are not ours to ship."""
    folder = os.environ.get("RIG_PICTURES", "")
    if folder == "none":
        pytest.skip("RIG_PICTURES=none: no real captures here")
    if not (folder and Path(folder).is_dir()):
        lacking("RIG_PICTURES names no folder of real captures")
    return Path(folder)


@pytest.fixture(scope="session")
def videos():
    """A folder of recordings and real captures. They are not ours to ship, so even CI may skip."""
    if not (folder := os.environ.get("RIG_VIDEO")):
        pytest.skip("RIG_VIDEO names no folder of recordings")
    return Path(folder)


@pytest.fixture
def artwork(pictures):
    """The screens of real programs that are among the captures."""
    paths = sorted(pictures.glob("screens/*.scr"))
    assert paths, f"RIG_PICTURES has no artwork: {pictures / 'screens'} holds no .scr file"
    return paths
