"""Tunes a process for the rig's work, above all by keeping numpy and OpenCV to one thread.

The rig's arrays are so small that extra threads only wait for each other, spinning. On a busy host,
such as one with several benches, a frame then costs up to five times as much.
"""

import atexit
import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    # The rig says itself what is wrong with a picture.
    "OPENCV_LOG_LEVEL": "SILENT",
}
_OBJECTS_BETWEEN_COLLECTIONS = 10_000
"""With Python's usual 700, it searches for cycles all through start-up, and finds few."""


def tune_process() -> None:
    """Set what numpy and OpenCV read at import, unless the user has, and collect garbage less.

    It is for a process that is the rig's own: the `rig` command, or a suite's worker.
    """
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Python would otherwise search every object for cycles as it exits, for a quarter of a second.
    atexit.register(gc.freeze)


@contextmanager
def one_thread() -> Iterator[None]:
    """Use one thread within the block, and then leave the user's process as it was."""
    import cv2

    threads = cv2.getNumThreads()
    with _thread_pools().limit(limits=1):
        cv2.setNumThreads(1)
        try:
            yield
        finally:
            cv2.setNumThreads(threads)


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
