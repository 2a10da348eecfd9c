"""Runs pure functions on every core."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Protocol, TypeVar

_T = TypeVar("_T")


class Submit(Protocol):
    def __call__(self, work: Callable[[], _T], /) -> Future[_T]: ...


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def workers(count: int) -> Iterator[Submit]:
    """A way to have work done by so many processes. An error or Ctrl-C ends them at once."""
    if count == 1:
        yield _do_now
        return
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["rig.exploring.exploration"])
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(count, context, _begin_worker)

    def submit(work: Callable[[], _T], /) -> Future[_T]:
        return pool.submit(_do, work)

    try:
        yield submit
    except BaseException:
        for worker in set(multiprocessing.active_children()) - others:
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _do(work: Callable[[], _T]) -> _T:
    result = work()
    # A machine's parts refer to each other, so dead ones would pile up between collections.
    gc.collect(generation=1)
    return result


def _do_now(work: Callable[[], _T], /) -> Future[_T]:
    future: Future[_T] = Future()
    future.set_result(_do(work))
    return future


def _begin_worker() -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
