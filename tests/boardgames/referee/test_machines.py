"""The referee's state machines alone, fed with painted screens and no bench."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from rig.bench.bench import Sighting
from rig.bench.video.camera import NoSignal
from rig.boardgames.judge import Event, Judge, Observation
from rig.boardgames.referee.cursor import Cursor
from rig.boardgames.referee.open_loop import LearnedTiming, Round
from rig.boardgames.referee.plies import follow_program
from rig.boardgames.referee.stalls import report_stall
from rig.boardgames.referee.state import GameState
from rig.boardgames.referee.state_machine import AskJudge, Stall, TakeFrame
from rig.boardgames.view import Flaw
from rig.errors import BenchFault
from rig.wires.boundary import Frame
from tests.support.painted import COURSE, RULES, after, painted

FRAME_S = 0.04
ASKED = painted(after("a1"))
RIGHT = painted(after("a1", "b1"))
SCORE_BEHIND = painted(after("a1", "b1"), score=(1, 0))


def sighting(screen, time_s):
    return Sighting(Frame(np.zeros((1, 1, 3), np.uint8), time_s), screen, time_s)


def after_reds_move():
    state = GameState.first(Judge.at_start(COURSE, (None, "hard")), sighting(ASKED, 0), 0)
    return state.after_record(Observation(Event.MOVE, 0, ASKED, "a1"))


def fed(machine, *screens):
    """The state when a machine ends. The last screen stays for as long as it looks."""
    state, screens = after_reds_move(), list(screens)
    running = machine(state)
    action = next(running)
    while isinstance(action, TakeFrame):
        time_s = state.now_s + FRAME_S
        screen = screens.pop(0) if len(screens) > 1 else screens[0]
        state = state.after_frame(sighting(screen, time_s), time_s)
        action = running.send(state)
    assert isinstance(action, AskJudge)
    return state.after_record(action.observation)


def test_a_wrong_picture_that_stood_before_the_right_one_is_a_finding():
    [finding] = fed(follow_program, ASKED, *[SCORE_BEHIND] * 50, RIGHT).judge.findings
    assert (finding.kind, finding.severity) == ("display", "warning")
    assert "stood half drawn" in finding.message


def test_a_right_picture_is_accepted_at_once_after_a_moment_of_wrong_ones():
    state = fed(follow_program, ASKED, *[SCORE_BEHIND] * 5, RIGHT)
    assert (state.judge.moves, state.judge.findings) == (("a1", "b1"), ())
    assert state.now_s == pytest.approx(7 * FRAME_S)


def test_a_wrong_picture_is_accepted_only_at_the_deadline():
    state = fed(follow_program, SCORE_BEHIND)
    assert [finding.kind for finding in state.judge.findings] == ["score"]
    assert state.now_s == pytest.approx(COURSE.pace.answer_s, abs=2 * FRAME_S)


def test_with_no_move_by_the_deadline_the_game_has_stalled():
    with pytest.raises(Stall, match="made no move within 5 s"):
        fed(follow_program, ASKED)


def ended(machine, state, screen):
    """What a machine returns, when every frame shows one screen and keys do nothing."""
    running = machine(state)
    try:
        action = next(running)
        while True:
            if isinstance(action, TakeFrame):
                time_s = state.now_s + FRAME_S
                state = state.after_frame(sighting(screen, time_s), time_s)
            action = running.send(state)
    except StopIteration as end:
        return end.value


def test_a_stall_on_a_dark_picture_that_comes_back_is_the_benchs_fault():
    dark = replace(sighting(ASKED, 1), fault=NoSignal("black"))
    stall = Stall(Flaw("display", "no menu", "There is no menu."), may_have_hung=False)
    suspects = ended(
        partial(report_stall, stall=stall), after_reds_move().after_frame(dark, 1), ASKED
    )
    with pytest.raises(BenchFault, match=r"showed nothing for 1\.0 s"):
        suspects.refuse_dropout()


@pytest.mark.parametrize(
    ("screen", "stuck"),
    [
        (ASKED, True),
        (painted(after("a1"), cursors=()), True),
        (painted(after("a1"), cursors=("g8",)), False),
        (RIGHT, False),
    ],
    ids=["still", "cursor blinks", "cursor moves", "reply"],
)
def test_a_game_is_stuck_on_the_last_judged_screen_until_it_shows_life(screen, stuck):
    assert bool(after_reds_move().after_frame(sighting(screen, 1), 1).stuck_on) is stuck


def test_the_cursor_is_told_from_its_copies_and_reckoned_while_it_is_out_of_sight():
    cursor = Cursor("b1", "b2", True, frozenset({"a1"}))
    assert cursor.seen(COURSE, frozenset({"a1", "b3"})).is_on("b3")
    blinked = cursor.seen(COURSE, frozenset({"a1"}))
    assert (blinked.cell, blinked.in_sight) == ("b2", False)


@pytest.mark.parametrize(
    ("replies_s", "wait_s"),
    [([1.0], None), ([1.0, 1.04], 1.12), ([1.0, 1.3], None), ([2.0, *[1.0] * 8], 1.08)],
    ids=["one round", "steady", "unsteady", "steady of late"],
)
def test_keys_are_timed_only_by_rounds_that_agree(replies_s, wait_s):
    timing = LearnedTiming()
    for reply_s in replies_s:
        timing = timing.with_round(Round(reply_s, FRAME_S, cursor_ply=1))
    assert timing.steer_after_s() == pytest.approx(wait_s)


@pytest.mark.parametrize(
    ("plies", "cell"), [((0, 0), "a1"), ((1, 1), "b1"), ((0, 1), None), ((None, None), None)]
)
def test_the_cursor_is_foreseen_only_where_every_round_left_it_alike(plies, cell):
    timing = LearnedTiming(rounds=tuple(Round(1, FRAME_S, ply) for ply in plies))
    assert timing.cursor_after(*RULES.cells[:2]) == cell
