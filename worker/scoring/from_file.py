"""Scores a file of answers with no servers, on all cores."""

import asyncio
import gc
import math
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager

import torch

from model.runtime import find_device
from retrieval.store import Store
from worker.errors import UserError
from worker.events.answer import Answer, Deletion
from worker.events.verdict import OLDEST_TIME, Verdict
from worker.scoring.cache import MemoryCache
from worker.scoring.factory import DEFAULT_THREADS, load_judge, retriever_for
from worker.scoring.scorer import Scorer, Submission
from worker.settings import Settings
from worker.settings.scoring import BATCH_ROWS

MOST_PROCESSES = 16

Batch = list[Answer | Deletion]
Output = Verdict | Deletion

_scorer: Scorer  # This process's own, or that of its one scoring thread.


def score_file(
    records: Iterable[Answer | Deletion],
    store: Store,
    settings: Settings,
    emit: Callable[[list[Output]], None],
) -> None:
    """Emits each batch's outputs in the order of the records."""
    running: deque[Future[list[Output]]] = deque()
    most, unreadable = settings.batch_size or BATCH_ROWS[settings.profile], None
    with _lanes(store, settings) as (executor, lanes):
        try:
            for rows in _batches(records, lanes * most):
                # In equal parts, so that no core stands idle at the end of a file.
                size = math.ceil(len(rows) / lanes)
                for first in range(0, len(rows), size):
                    running.append(executor.submit(_score, rows[first : first + size]))
                while len(running) > 2 * lanes:
                    emit(running.popleft().result())
        except UserError as error:
            unreadable = error
        for outputs in running:
            emit(outputs.result())
    if unreadable:
        raise unreadable


@contextmanager
def _lanes(store: Store, settings: Settings) -> Iterator[tuple[Executor, int]]:
    """A process for each core, because a quarter of the work is Python and would queue for its
    lock. They are forked, to share one copy of the model, which only Linux without CUDA allows."""
    threads = settings.threads or DEFAULT_THREADS
    forks = sys.platform == "linux" and find_device(settings.device).type == "cpu"
    if forks:
        # Thread pools do not survive a fork, so none may start before it.
        os.environ["TOKENIZERS_PARALLELISM"] = "false"
    torch.set_num_threads(1 if forks else threads)
    judge, retriever = load_judge(settings), retriever_for(store)
    gc.freeze()  # Or each collection would walk, and so copy, all of torch's objects.

    def prepare() -> None:
        global _scorer
        cache, inference = MemoryCache(settings.cache_seconds), ThreadPoolExecutor(1)
        _scorer = Scorer(judge, retriever, cache, inference, with_text=settings.verdict_text)
        if forks:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            threading.Thread(target=_exit_with_parent, daemon=True).start()

    lanes = min(threads, MOST_PROCESSES) if forks else 1
    executor: Executor = ThreadPoolExecutor(1, initializer=prepare)
    if forks:
        executor = ProcessPoolExecutor(lanes, multiprocessing.get_context("fork"), prepare)
    try:
        executor.submit(int)  # Forks now, before a progress bar starts its thread.
        yield executor, lanes
    finally:
        executor.shutdown(cancel_futures=True)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _batches(records: Iterable[Answer | Deletion], rows: int) -> Iterator[Batch]:
    """If the file breaks off, the rows before that come first."""
    batch: Batch = []
    try:
        for record in records:
            batch.append(record)
            if len(batch) == rows:
                yield batch
                batch = []
    except UserError:
        if batch:
            yield batch
        raise
    if batch:
        yield batch


def _score(batch: Batch) -> list[Output]:
    submissions = [
        Submission(record, "file", record.answered_at or OLDEST_TIME)
        for record in batch
        if isinstance(record, Answer)
    ]
    verdicts = iter(asyncio.run(_scorer.score(submissions)))
    return [next(verdicts) if isinstance(record, Answer) else record for record in batch]
