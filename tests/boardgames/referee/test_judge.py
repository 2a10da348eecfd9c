"""The judge alone, on painted screens."""

import pytest

from rig.boardgames.judge import Event, Judge, Observation
from rig.boardgames.view import Flaw
from rig.screen.screen import Colour
from tests.support.painted import COURSE, RULES, after, painted


def judged(*plies, level="hard", start=None):
    """Each ply is the rig's move (None for the program's) and the screen after it."""
    judge = Judge.at_start(COURSE, (None, level), start)
    for move, screen in plies:
        judge = judge.record(Observation(Event.MOVE, 0, screen, move))
    return judge


def round_of(red, blue, **faults):
    return (red, painted(after(red))), (None, painted(after(red, blue), **faults))


def gist(judge):
    return [(finding.kind, finding.severity, finding.ply) for finding in judge.findings]


def test_a_right_round_gives_its_moves_and_no_finding():
    judge = judged(*round_of("a1", "b1"))
    assert (judge.moves, judge.findings) == (("a1", "b1"), ())


@pytest.mark.parametrize(
    ("red", "blue", "right", "scores", "says"),
    [
        ("a1", "h1", "b1", {"b1": 2, "h1": 2}, "only the tie-break differs"),
        ("g1", "a1", "h1", {"h1": 3, "a1": 2}, "a1 scores 2 and h1 scores 3"),
    ],
)
def test_a_wrong_move_is_explained(red, blue, right, scores, says):
    [finding] = judged(*round_of(red, blue)).findings
    assert (finding.kind, finding.ply, finding.expected) == ("wrong-move", 2, (right,))
    assert (finding.seen, finding.scores) == (blue, scores)
    assert says in finding.message


def test_after_a_wrong_move_the_board_that_is_seen_is_played_on():
    moves = ("a1", "h1", "d4", "b1")
    judge = judged(
        *round_of("a1", "h1"), ("d4", painted(after(*moves[:3]))), (None, painted(after(*moves)))
    )
    assert (judge.moves, gist(judge)) == (moves, [("wrong-move", "error", 2)])


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        ({"score": (1, 0)}, "score"),
        ({"score": (2, 1)}, "score"),
        ({"turn": 1, "border": Colour.RED}, "turn"),
        ({"border": Colour.BLUE}, "turn"),
        ({"border": Colour.GREEN}, "display"),
        ({"a1": "x"}, "display"),
        ({"a1": "."}, "display"),
        ({"cursors": ()}, "display"),
        ({"a1": "2", "score": (0, 2)}, "illegal-move"),
        ({"e5": "2", "score": (1, 2)}, "illegal-move"),
        ({"ended": "DRAW!"}, "result"),
    ],
)
def test_each_fault_gives_its_own_kind_and_no_other(fault, kind):
    assert gist(judged(*round_of("a1", "b1", **fault))) == [(kind, "error", 2)]


def test_a_cursor_that_hides_its_owner_is_no_finding():
    judge = judged(*round_of("a1", "b1", cursors=["b1"]))
    assert (judge.moves, judge.findings) == (("a1", "b1"), ())


def test_a_stale_cursor_is_one_warning_and_never_a_move():
    moves = ("a1", "b1", "d4", "c1")
    judge = judged(
        *round_of("a1", "b1", cursors=["a1", "b1"]),
        ("d4", painted(after(*moves[:3]), cursors=["a1", "d4"])),
        (None, painted(after(*moves), cursors=["a1", "d4", "c1"])),
    )
    assert (judge.moves, gist(judge)) == (moves, [("display", "warning", 2)])


@pytest.mark.parametrize(
    ("ended", "kinds"), [("DRAW!", []), ("WIN!", ["result"]), (None, ["result"])]
)
def test_the_result_is_checked(ended, kinds):
    screen = painted(after(*RULES.cells), ended=ended)
    judge = judged(("h8", screen), level=None, start=after(*RULES.cells[:-1]))
    assert [finding.kind for finding in judge.findings] == kinds


def test_a_bench_fault_withdraws_what_bad_video_could_have_caused():
    judge = judged(*round_of("a1", "h1", score=(1, 7)))
    assert [finding.kind for finding in judge.findings] == ["wrong-move", "score"]
    assert gist(judge.record(Observation(Event.BENCH_FAULT, 0))) == [("wrong-move", "error", 2)]


def test_a_hang_belongs_to_the_ply_that_never_came():
    judge = judged(("a1", painted(after("a1"))))
    judge = judge.record(Observation(Event.FLAW, 0, flaw=Flaw("hang", "hang", "It stopped.")))
    assert gist(judge) == [("hang", "error", 2)]
