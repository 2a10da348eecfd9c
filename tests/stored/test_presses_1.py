"""A file of presses of format 1 must open whole in every later release. Never edit the sample."""

from pathlib import Path

from rig.programs.presses_file import as_written, read_presses


def test_a_file_of_presses():
    presses = read_presses(Path(__file__).with_name("presses-1") / "level.presses")
    assert as_written(presses) == (
        ("SPACE", 50, 75),
        ("CAPS", 60, 200),
        ("5", 60, 200),
        ("JOY_FIRE", 70, 71),
    )
