import pytest

from rig.programs.formats import read_snapshot


@pytest.fixture
def read(tmp_path):
    def save_and_read(data, name="game"):
        (tmp_path / name).write_bytes(data)
        return read_snapshot(tmp_path / name)

    return save_and_read
