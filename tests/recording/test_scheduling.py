"""The timing of a recording's steps."""

from itertools import pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from rig.recording.checks import TextCheck, regions_of
from rig.recording.scheduling import schedule, steps_of
from rig.spectrum.keys import Key
from rig.spectrum.presses import FramePress, Presses
from rig.vision.golden.comparing import cells_outside


def check_at(frame, before=0, after=0):
    return TextCheck(frame=frame, starts=range(frame - before, frame + after + 1), text="A")


@given(st.lists(st.builds(check_at, st.integers(60, 300), st.integers(0, 60), st.integers(0, 100))))
def test_each_check_begins_while_it_holds_and_after_the_last_has_ended(checks):
    plays = schedule(checks)
    assert sorted(id(slot.check) for play in plays for slot in play) == sorted(map(id, checks))
    for play in plays:
        assert all(frame in check.starts for frame, check in play)
        assert all(
            one.frame + one.check.step_frames <= next_.frame for one, next_ in pairwise(play)
        )


def test_checks_that_clash_are_put_in_another_order_or_else_after_another_load():
    lasting, brief, other = check_at(100, after=100), check_at(100), check_at(100)
    assert schedule([lasting, brief]) == [[(100, brief), (130, lasting)]]
    presses = Presses.of([FramePress(Key.P, 5, 400)])
    steps = steps_of(presses, {brief: "", other: ""}, None)
    watching = ["wait_for_frame 100", "wait_for A"]
    assert list(map(str, steps)) == [*watching, "load", *watching, "wait_for_frame 400"]


@settings(max_examples=8)
@given(st.integers(0, 1000), st.sampled_from([3, 40, 4000]))
def test_timed_keys_of_any_length_are_all_pressed_at_their_times(seed, longest):
    chance = np.random.default_rng(seed)
    moves = [
        (key, np.cumsum(chance.integers(1, longest, 4 + 4000 // longest * 2)))
        for key in (Key.O, Key.P)
    ]
    presses = Presses.of(FramePress(k, *p) for k, at in moves for p in at.reshape(-1, 2).tolist())
    steps, played = steps_of(presses, {}, 0.02), []
    for wait, sequence in zip(steps[::2], steps[1::2], strict=True):
        start = round(wait.seconds * 50)
        played += [
            FramePress(Key[key], start + down // 20, start + up // 20)
            for key, down, up in sequence.presses
        ]
    assert Presses.of(played) == presses


@settings(max_examples=20)
@given(st.integers(0, 1000), st.floats(0, 0.95))
def test_regions_cover_just_the_cells(seed, share):
    cells = np.random.default_rng(seed).random(768) < share
    assert np.array_equal(~cells_outside(regions_of(cells)), cells)


def test_a_check_of_something_that_soon_goes_begins_early_if_there_is_room():
    ending, cramped = check_at(100, before=60), check_at(100, before=10)
    assert [schedule([each])[0][0].frame for each in (ending, cramped)] == [70, 90]
