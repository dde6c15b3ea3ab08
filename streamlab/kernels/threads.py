"""Independent tasks on several threads. NumPy, SciPy and the kernels release the GIL."""

import operator
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import pairwise
from typing import Any

from joblib import effective_n_jobs

from streamlab.checks import check_integer

_thread_count = ContextVar("thread_count", default=1)


@contextmanager
def use_threads(n_jobs: int) -> Iterator[None]:
    """Let `map_in_threads` use `n_jobs` threads within this context, or one per core for -1."""
    if n_jobs != -1:
        check_integer("n_jobs", n_jobs, 1)
    with _thread_count.set(effective_n_jobs(n_jobs)):
        yield


def map_in_threads[T, R](function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Return the result of `function` for each of `items`, in order.

    An error or an interrupt does not wait for the running calls, so they must write no file.
    """
    items = list(items)
    thread_count = min(_thread_count.get(), len(items))
    if thread_count <= 1:
        return list(map(function, items))
    pool = ThreadPoolExecutor(thread_count, initializer=_thread_count.set, initargs=(1,))
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def run_in_threads(*tasks: Callable[[], Any]) -> list[Any]:
    """Call each of `tasks`, and return their results in order."""
    return map_in_threads(operator.call, tasks)


def split_range(start: int, stop: int) -> list[tuple[int, int]]:
    """Return the (start, stop) of equal parts of this range, one per thread."""
    part_count = _thread_count.get()
    bounds = (start + (stop - start) * part // part_count for part in range(part_count + 1))
    return list(pairwise(bounds))
