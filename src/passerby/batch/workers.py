"""Where jobs run: what any pool provides, and the pool of this process's own threads."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass

from passerby.batch.jobs import Findings, Job, Work, do
from passerby.detection.detector import Detector

IN_FLIGHT = 2
"""Batches for each thread: one being worked on, and one so that it never waits for the next."""
LOOK_SECONDS = 1.0
"""How often to see whether more workers have come. On Windows, Ctrl-C also waits for this."""


@dataclass(frozen=True)
class Pool:
    submit: Callable[[Sequence[Job]], Future[list[Findings]]]
    threads: Callable[[], int]
    outcome: Callable[[Sequence[Job], Future[list[Findings]]], list[Findings]] = lambda _, done: done.result()

    def finished(self, batches: Iterable[Sequence[Job]]) -> Iterator[tuple[Job, Findings]]:
        """Every job, as soon as its batch is done. `batches` is read only as room comes free."""
        coming, running = iter(batches), dict[Future[list[Findings]], Sequence[Job]]()
        while True:
            while len(running) < IN_FLIGHT * max(self.threads(), 1) and (batch := next(coming, None)):
                running[self.submit(batch)] = batch
            if not running:
                return
            for future in wait(running, LOOK_SECONDS, FIRST_COMPLETED).done:
                jobs = running.pop(future)
                yield from zip(jobs, self.outcome(jobs, future), strict=True)


@contextmanager
def local_pool(detector: Detector, work: Work, threads: int) -> Iterator[Pool]:
    stopped, executor = threading.Event(), ThreadPoolExecutor(threads, thread_name_prefix="passerby")

    def check() -> None:
        if stopped.is_set():
            raise InterruptedError

    try:
        yield Pool(lambda jobs: executor.submit(do, detector, work, jobs, check), lambda: threads)
    finally:
        stopped.set()
        executor.shutdown(cancel_futures=True)
