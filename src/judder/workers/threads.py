"""Using this process's cores on one long recording. NumPy lets go of the interpreter while it works."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from itertools import chain, islice
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")
_WORTH_THREADS = 2
_MOST_THREADS = 4
"""Beyond this, reading cannot keep up."""
_local = threading.local()


def usable_cores() -> int:
    """Those that this process may run on, unless OMP_NUM_THREADS asks for another number."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdecimal() and int(asked):
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def free_threads() -> int:
    """How many threads the caller may spread its work over: one, if it is itself one of several."""
    return 1 if getattr(_local, "in_pool", False) else min(usable_cores(), _MOST_THREADS)


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[Any]:
    """Judder's matrix products are too small to share out: BLAS's threads would only spin, and change the rounding."""
    return _libraries().limit(limits=1, user_api="blas")


def _enter_pool() -> None:
    _local.in_pool = True


def map_ahead(function: Callable[[T], R], items: Iterator[T]) -> Iterator[R]:
    """Results in order, computed on threads while the next few items are produced. Nested calls add none."""
    if getattr(_local, "in_pool", False):
        yield from map(function, items)
        return
    with one_blas_thread():
        first, threads = list(islice(items, _WORTH_THREADS)), free_threads()
        if len(first) < _WORTH_THREADS or threads == 1:
            yield from map(function, chain(first, items))
            return
        pending: deque[Future[R]] = deque()
        with ThreadPoolExecutor(threads, initializer=_enter_pool) as pool:
            for item in chain(first, items):
                pending.append(pool.submit(function, item))
                if len(pending) > threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
