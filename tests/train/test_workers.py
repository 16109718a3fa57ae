"""The one parallel runner."""

import threading
import time
from contextlib import closing
from functools import partial
from itertools import count

import pytest

from pydgann.train.workers import start_workers


def square(number, checkpoint):
    time.sleep(0.002 * (number % 3))
    return number * number


@pytest.mark.parametrize("in_order", [False, True])
@pytest.mark.parametrize("threads", [1, 3])
def test_every_job_gives_its_outcome_with_its_position(threads, in_order):
    with start_workers(threads, None, "c") as workers:
        outcomes = list(workers.run((partial(square, n) for n in range(9)), in_order=in_order))
    assert (outcomes if in_order else sorted(outcomes)) == [(n, n * n) for n in range(9)]


def test_stopping_early_starts_few_more_jobs_and_abandons_those_running():
    started, stopped = threading.Event(), threading.Event()

    def job(number, checkpoint):
        if number == 0:
            return started.wait(10)
        try:
            while True:
                started.set()
                checkpoint()
        finally:
            stopped.set()

    numbers = count()
    with start_workers(2, None, "c") as workers:
        with closing(workers.run((partial(job, n) for n in numbers), in_order=True)) as outcomes:
            assert next(outcomes) == (0, True)
        assert stopped.wait(10)
    assert next(numbers) <= 4
