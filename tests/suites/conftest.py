import shutil
from pathlib import Path

import pytest

from tests.support.benches import store_calibrations
from tests.support.command import rig
from tests.support.scripted import COUNTER, SUITE


@pytest.fixture(scope="session")
def first_run(tmp_path_factory):
    """A folder with the program, the suite, its golden screen, and the run that wrote that."""
    folder = tmp_path_factory.mktemp("lab")
    shutil.copy(COUNTER, folder)
    store_calibrations(folder)
    Path(folder, "suite.yaml").write_text(SUITE)
    run = rig(
        "regress", "suite.yaml", "--bench", "emulator", "--update", "--out", "first", cwd=folder
    )
    assert (run.returncode, run.stderr) == (0, "")
    assert "wrote goldens/two.png" in run.stdout
    return folder


@pytest.fixture
def lab(first_run, tmp_path):
    return Path(shutil.copytree(first_run, tmp_path / "lab"))
