"""One lost key is not blamed on the program, even where the picture moves by itself."""

import pytest

from rig import BenchFault, Colour
from rig.screen.font import compose
from rig.screen.layers import screen_of
from rig.testing.lost_keys import is_odd_one_out
from tests.testing.conftest import judged
from tests.testing.test_blame import lose_presses

COUNTS_KEYS = """10 LET n=0: POKE 23560,0
20 PRINT AT 0,0;"COUNT ";n;" TIME ";PEEK 23672;"  "
30 IF PEEK 23560<>0 THEN LET n=n+1: POKE 23560,0
40 GO TO 20
"""


@pytest.mark.parametrize(
    ("first", "repeats", "is_odd"),
    [
        ("A", ["A", "B", "C"], False),
        ("A", ["B", "B", "B"], True),
        ("N 1 T 29", ["N 1 T 17", "N 1 T 18", "N 1 T 19"], False),
        ("N 1 T 29", ["N 2 T 17", "N 2 T 18", "N 2 T 19"], True),
        ("*    = ", [" *   = ", "  *  = ", "   * = "], False),
        ("*     =", [" *   = ", "  *  = ", "   * = "], True),
        ("*    HELP", [" *", "  *", "   *"], True),
    ],
)
def test_which_differences_movement_does_not_explain(first, repeats, is_odd):
    first, *repeats = (screen_of(compose([text], 0x38), Colour.WHITE) for text in (first, *repeats))
    assert is_odd_one_out(first, repeats) == is_odd


def wait_for_count(bench, count):
    bench.wait_for(f"COUNT {count}", timeout_s=0.3)


def assert_count(bench, count):
    bench.wait(0.3)
    assert f"COUNT {count}" in bench.look()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lost", "check", "count", "error"),
    [
        ([1], wait_for_count, 2, BenchFault),
        ([1], assert_count, 2, BenchFault),
        ([], assert_count, 3, AssertionError),
    ],
)
def test_on_a_screen_with_a_clock(opened, tmp_path, lost, check, count, error):
    (tmp_path / "keys.bas").write_text(COUNTS_KEYS)
    bench, session, _ = opened(name="virtual-next")
    lose_presses(session, every=0, and_these=lost)
    bench.load(tmp_path / "keys.bas")
    bench.wait_for("COUNT 0")
    bench.press("A B")
    with pytest.raises(error), judged(session):
        check(bench, count)
