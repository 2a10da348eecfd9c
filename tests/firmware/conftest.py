import shutil
from pathlib import Path

import pytest

from rig.virtual.adapter.twin import Twin
from rig.wires.adapter import Interface
from tests.conftest import lacking
from tests.firmware.simavr import Simulator


@pytest.fixture(scope="session")
def simulator(tmp_path_factory):
    if not (
        shutil.which("avr-gcc") and shutil.which("gcc") and Path("/usr/include/simavr").is_dir()
    ):
        lacking("avr-gcc, gcc or libsimavr-dev not installed: run `make tools`")
    return Simulator(tmp_path_factory.mktemp("firmware"))


@pytest.fixture(params=["twin", "firmware"])
def new_board(request):
    """Makes boards of each kind in turn. A test that takes this is a test of conformance."""
    if request.param == "firmware":
        return request.getfixturevalue("simulator").board
    return lambda interface=Interface.MT8808: Twin()
