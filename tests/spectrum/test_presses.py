from hypothesis import given
from hypothesis import strategies as st

from rig.spectrum.keys import Joy, Key
from rig.spectrum.presses import NO_PRESSES, FramePress, Presses

PRESS = st.builds(
    lambda key, frame, length: FramePress(key, frame, frame + length),
    st.sampled_from([Key.Q, Key.SPACE, Joy.FIRE]),
    st.integers(0, 20),
    st.integers(1, 6),
)


@given(st.lists(PRESS, max_size=8))
def test_a_key_is_down_in_just_the_frames_of_its_presses(listed):
    presses = Presses.of(listed)
    for frame in range(28):
        down = {key for key, first, end in listed if first <= frame < end}
        assert presses.down_in(frame) == down
    assert Presses.of(presses) == presses
    assert presses.end_frame == max((press.up_frame for press in listed), default=0)


def test_presses_of_one_key_that_touch_are_one():
    presses = Presses.of([FramePress(Key.Q, 5, 9), FramePress(Key.Q, 2, 5)])
    assert list(presses) == [(Key.Q, 2, 9)]
    assert presses
    assert not NO_PRESSES
