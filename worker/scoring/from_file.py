"""Scores a file of answers with no servers."""

import asyncio
import gc
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AsyncExitStack
from pathlib import Path

from retrieval.embedded import EmbeddedStore
from retrieval.store import Store
from worker.errors import UserError
from worker.events.answer import Answer, Deletion
from worker.events.verdict import OLDEST_TIME, Verdict
from worker.evidence import open_store
from worker.scoring.cache import MemoryCache
from worker.scoring.factory import scorer_over
from worker.scoring.scorer import Scorer, Submission
from worker.settings import Settings

# Many rows give batches of like length. The slow profile takes fewer, so that output keeps coming.
BATCH_ROWS = {"fast": 512, "accurate": 128}
BATCHES_AT_ONCE = 3

Output = Verdict | Deletion
Emit = Callable[[list[Output]], None]


async def score_file(
    records: Iterable[Answer | Deletion], catalog: Path | None, settings: Settings, emit: Emit
) -> None:
    async with AsyncExitStack() as stack:
        store: Store = EmbeddedStore([])
        if catalog:
            store = await stack.enter_async_context(open_store(settings, catalog))
        async with scorer_over(store, MemoryCache(settings.cache_seconds), settings) as scorer:
            gc.freeze()  # Full collections would otherwise pause to walk torch's objects.
            await score_in_order(scorer, records, BATCH_ROWS[settings.profile], emit)


async def score_in_order(
    scorer: Scorer, records: Iterable[Answer | Deletion], batch_rows: int, emit: Emit
) -> None:
    """Reads and retrieves for one batch while the model works on those before."""
    batches = _batches(records, batch_rows)
    running: deque[asyncio.Task[list[Output]]] = deque()
    unreadable = None
    try:
        while batch := await asyncio.to_thread(next, batches, None):
            running.append(asyncio.create_task(_score(scorer, batch)))
            if len(running) == BATCHES_AT_ONCE:
                emit(await running.popleft())
    except UserError as error:
        unreadable = error
    for task in running:
        emit(await task)
    if unreadable:
        raise unreadable


def _batches(records: Iterable[Answer | Deletion], rows: int) -> Iterator[list[Answer | Deletion]]:
    """If the file breaks off, the rows before that come first."""
    batch = []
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
    yield batch


async def _score(scorer: Scorer, batch: list[Answer | Deletion]) -> list[Output]:
    submissions = [
        Submission(record, "file", record.answered_at or OLDEST_TIME)
        for record in batch
        if isinstance(record, Answer)
    ]
    verdicts = iter(await scorer.score(submissions))
    return [next(verdicts) if isinstance(record, Answer) else record for record in batch]
