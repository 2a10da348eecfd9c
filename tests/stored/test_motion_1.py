"""A stored golden motion must open whole in every later release. Never edit the sample."""

from pathlib import Path

import numpy as np

from rig.vision.golden.motion import read_motion


def test_a_dash_that_crosses_three_cells():
    motion = read_motion(Path(__file__).with_name("motion-1") / "dash.png", np.ones(768, bool))
    assert np.flatnonzero(motion.moving).tolist() == [0, 1, 2]
    assert motion.frames[:, 0, :3].tolist() == [[0, 7, 7], [7, 0, 7], [7, 7, 0]]
    assert (motion.frames[..., 700:] == -1).all()
