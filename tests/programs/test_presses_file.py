"""The file of presses."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rig import UsageError
from rig.programs.presses_file import as_written, presses_of, presses_text, read_presses
from rig.spectrum.keys import CONTROLS

PRESS = st.builds(
    lambda key, down, length: (str(key), down, down + length),
    st.sampled_from(CONTROLS),
    st.integers(0, 300),
    st.integers(1, 50),
)


def read(folder, text):
    (path := folder / "keys.presses").write_text(text)
    return read_presses(path)


@settings(max_examples=30)
@given(st.lists(PRESS, max_size=20))
def test_what_is_written_is_read_back(tmp_path_factory, written):
    presses = presses_of(written)
    assert read(tmp_path_factory.getbasetemp(), presses_text(presses)) == presses


def test_one_more_press_is_one_more_line():
    before = [("SPACE", 50, 75), ("P", 60, 900)]
    one, other = (presses_text(presses_of(each)) for each in (before, [*before, ("Q", 55, 12000)]))
    assert [line for line in other.splitlines() if line not in one] == ["Q             55  12000"]


def test_people_may_write_it_loosely(tmp_path):
    text = "# Level 1\r\n\r\nFormat : 1\r\n  caps + 5\t9 12  # left\r\n5 0 2\r\n5 2 3"
    assert as_written(read(tmp_path, text)) == (("5", 0, 3), ("CAPS", 9, 12), ("5", 9, 12))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", ":1: A file of presses begins with the line `format: 1`"),
        ("SPACE 50 75", ":1: A file of presses begins"),
        ("\nformat: 2\nnew things", ":2: This rig reads formats up to 1 only"),
        ("format: 1\nSPACE 50", ":2: A press is its keys and two frames"),
        ("format: 1\nSPACE 1 2 3", ":2: A press is its keys and two frames"),
        ("format: 1\nSPACE 1.5 3", ":2: A press is its keys and two frames"),
        ("format: 1\n\nSPCE 1 2", ":3: There is no key 'SPCE'"),
        ("format: 1\nSPACE 75 25", ":2: SPACE cannot be down from frame 75 to frame 25"),
        ("format: 1\nSPACE -1 25", "from frame -1"),
        ("format: 1\nSPACE 0 180001", "both from 0 to 180,000"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, text, said):
    with pytest.raises(UsageError, match=said):
        read(tmp_path, text)
