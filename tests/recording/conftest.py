import pytest

from tests.recording.driving import PROGRAMS
from tests.support.starfall import FOLDER


@pytest.fixture
def folder(tmp_path, calibrated):
    """The current folder, with Starfall's source and some listings in it."""
    for name in ("starfall.asm", "font.asm"):
        (tmp_path / name).write_bytes((FOLDER / name).read_bytes())
    for name, listing in PROGRAMS.items():
        (tmp_path / name).write_text(listing)
    return tmp_path
