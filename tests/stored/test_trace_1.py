"""The trace of a moving screen must open whole in every later release. Never edit the samples."""

from pathlib import Path

import numpy as np

from rig.suites.diff.runs import run_in
from rig.suites.diff.steps import KeptSteps

BLACK_AND_WHITE = 0x81


def test_the_trace_of_a_blinking_letter():
    kept = KeptSteps.read(run_in(Path(__file__).with_name("trace-1")))
    [screen] = kept.screens.values()
    blinking = np.argwhere(screen.trace.shown == BLACK_AND_WHITE)
    assert kept.missing == []
    assert (len(blinking), blinking.max()) == (18, 7)
