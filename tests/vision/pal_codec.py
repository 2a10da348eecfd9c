"""Puts raw 720x576 yuv444p through the PAL encoder and decoder of vapoursynth-composite.

    python pal_codec.py DIMENSIONS < frames > frames

That package needs Python 3.12, so this runs by itself, in the Python that RIG_PAL_PYTHON names.
"""

import sys

import numpy as np
import vapoursynth as vs

frames = np.frombuffer(sys.stdin.buffer.read(), np.uint8).reshape(-1, 3, 576, 720)


def filled(n, f):
    frame = f.copy()
    for plane, values in enumerate(frames[n]):
        np.asarray(frame[plane])[:] = values
    return frame


vs.core.num_threads = 1
blank = vs.core.std.BlankClip(width=720, height=576, format=vs.YUV444P8, length=len(frames))
signal = vs.core.composite.Encode(vs.core.std.ModifyFrame(blank, blank, filled), standard="pal")
decoded = vs.core.composite.Decode(signal, standard="pal", dimensions=int(sys.argv[1]))
decoded.output(sys.stdout.buffer)
