"""Threads, progress and interruption for long work."""

import os
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[float], None]


@dataclass(frozen=True)
class Workers:
    """What a piece of work may use: some threads, and its share of the progress bar."""

    n_threads: int = 1
    pool: ThreadPoolExecutor | None = None
    progress: Progress | None = None
    share: float = 1.0
    cancelled: threading.Event = field(default_factory=threading.Event)

    def map(self, job: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        if self.pool is None or len(items) < 2:
            return [job(item) for item in items]
        results: list[Any] = [None] * len(items)
        turns = iter(range(1, len(items)))

        def work() -> None:
            for i in turns:
                self.advance()
                results[i] = job(items[i])

        # The calling thread works too: waking a thread can take as long as a small job.
        # A cancelled task waits in a busy pool's queue, so it must not keep the job's data alive.
        task = weakref.ref(work)
        n_helpers = min(self.n_threads, len(items)) - 1
        helpers = [self.pool.submit(_call, task) for _ in range(n_helpers)]
        # It takes the first item, since only its own work can be shared with a helper that is done.
        self.advance()
        results[0] = job(items[0])
        work()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        return results

    def alone(self) -> "Workers":
        """For work that already runs on one of the pool's threads."""
        return Workers(1, None, self.progress, self.share, self.cancelled)

    def part(self, share: float) -> "Workers":
        return replace(self, share=self.share * share)

    def advance(self, done: float = 0.0) -> None:
        """Report that this much more of the work is done, and stop if it was interrupted."""
        if self.cancelled.is_set():
            raise CancelledError
        if self.progress and done:
            self.progress(done * self.share)


def _call(task: Callable[[], Callable[[], None] | None]) -> None:
    if work := task():
        work()


def count_threads(n_jobs: int | None) -> int:
    """Read `n_jobs` as scikit-learn does: None is one, -1 all cores, -2 all but one."""
    if n_jobs is None or n_jobs > 0:
        return n_jobs or 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, (cores or 1) + 1 + n_jobs)


@contextmanager
def start_workers(n_jobs: int | None, progress: Progress | None = None) -> Iterator[Workers]:
    n_threads = count_threads(n_jobs)
    pool = ThreadPoolExecutor(n_threads - 1) if n_threads > 1 else None
    workers = Workers(n_threads, pool, progress)
    try:
        yield workers
    except BaseException:
        workers.cancelled.set()
        raise
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)
