"""Tunes a process that is the rig's own: the `rig` command, or a suite's worker.

The API never calls this, as the process is then its user's.
"""

import os

_ENVIRONMENT = {
    # The rig's arrays are so small that extra threads only wait for each other, spinning. On a
    # busy host, such as one with several benches, a frame then costs up to five times as much.
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    # The rig says itself what is wrong with a picture.
    "OPENCV_LOG_LEVEL": "SILENT",
}


def tune_process() -> None:
    """Set what numpy and OpenCV read when they are imported. The user's own values win."""
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
