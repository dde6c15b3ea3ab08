"""Tasks on several threads."""

from threading import Barrier, Event, get_ident

import pytest

from streamlab.kernels.threads import map_in_threads, run_in_threads, split_range, use_threads


def test_tasks_run_on_the_calling_thread_by_default():
    assert run_in_threads(get_ident, get_ident) == [get_ident()] * 2


def test_tasks_overlap_and_keep_their_order():
    barrier = Barrier(2, timeout=30)
    with use_threads(2):
        results = map_in_threads(lambda item: (barrier.wait(), item)[1], range(6))
    assert results == list(range(6))


def test_a_task_starts_no_threads_of_its_own():
    with use_threads(2):
        assert split_range(3, 10) == [(3, 6), (6, 10)]
        assert map_in_threads(lambda stop: split_range(0, stop), [4, 5]) == [[(0, 4)], [(0, 5)]]


def test_an_error_does_not_wait_for_the_other_task():
    is_released = Event()
    has_finished = Event()

    def wait_for_release():
        is_released.wait(30)
        has_finished.set()

    with use_threads(2), pytest.raises(ZeroDivisionError):
        run_in_threads(lambda: 1 / 0, wait_for_release)
    assert not has_finished.is_set()
    is_released.set()


@pytest.mark.parametrize("n_jobs", [0, -2, 1.5, "2"])
def test_an_invalid_thread_count_is_refused(n_jobs):
    with pytest.raises(ValueError, match="n_jobs"), use_threads(n_jobs):
        pass
