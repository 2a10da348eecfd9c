"""The API works with one thread, and leaves the user's process as it found it."""

import cv2
from threadpoolctl import threadpool_info, threadpool_limits

import rig


def threads():
    return {cv2.getNumThreads(), *(pool["num_threads"] for pool in threadpool_info())}


def test_threads_are_limited_only_during_a_call():
    usual, seen = cv2.getNumThreads(), []
    with threadpool_limits(2), rig.open_bench("emulator-48k") as bench:
        cv2.setNumThreads(2)
        bench.start_basic()
        before = threads()
        bench.wait_for(lambda screen: not seen.append(threads()))
        after = threads()
    cv2.setNumThreads(usual)
    assert 2 in before
    assert (seen[0], after) == ({1}, before)
