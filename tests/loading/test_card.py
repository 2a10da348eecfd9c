"""Writing to a card that holds other people's files."""

import pytest

from rig.errors import UsageError
from rig.loading.machine_kinds import MACHINES
from rig.loading.sd_card import card_files, write_card
from rig.loading.settings import LoaderSettings


@pytest.fixture
def files():
    return card_files(LoaderSettings(boot="dot", link="keys"), MACHINES["48k"])


def test_an_older_command_is_replaced_whatever_the_case_of_its_name(tmp_path, files):
    older = card_files(LoaderSettings(boot="dot", link="uno"), MACHINES["uno"])
    [path] = write_card(tmp_path, {"bin/rig": older["BIN/RIG"]})
    assert write_card(tmp_path, files) == [path]
    assert (path.read_bytes(), [*tmp_path.rglob("*")]) == (files["BIN/RIG"], [path.parent, path])


def test_another_command_of_that_name_is_left_alone(tmp_path, files):
    [path] = write_card(tmp_path, {"BIN/RIG": b"\xc9"})
    with pytest.raises(UsageError, match="is some other command"):
        write_card(tmp_path, files)
    assert path.read_bytes() == b"\xc9"


def test_a_card_that_is_not_mounted_is_not_made_up(tmp_path, files):
    with pytest.raises(UsageError, match="Mount the card"):
        write_card(tmp_path / "card", files)
    assert not [*tmp_path.iterdir()]


def test_a_failed_write_names_the_file(tmp_path, files):
    (tmp_path / "BIN").touch()
    with pytest.raises(UsageError, match=r"Cannot write .*BIN/RIG: Not a directory"):
        write_card(tmp_path, files)
