import threading
import weakref

import numpy as np

from splitwood.workers import start_workers


def test_finished_work_is_freed_while_the_pool_is_busy():
    is_done, items = threading.Event(), [np.zeros(1), np.ones(1)]
    first = weakref.ref(items[0])
    with start_workers(2) as workers:
        workers.pool.submit(is_done.wait)
        assert workers.map(np.sum, items) == [0, 1]
        del items
        is_freed = first() is None
        is_done.set()
    assert is_freed
