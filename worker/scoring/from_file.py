"""Scores a file of answers with no servers."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import AsyncExitStack
from itertools import islice
from pathlib import Path

from retrieval.embedded import EmbeddedStore
from retrieval.store import Store
from worker.events.answer import Answer, Deletion
from worker.events.verdict import OLDEST_TIME, Verdict
from worker.evidence import open_store
from worker.scoring.cache import MemoryCache
from worker.scoring.factory import scorer_over
from worker.scoring.scorer import Scorer, Submission
from worker.settings import Settings

# Many rows give batches of like length. The slow profile takes fewer, so that output keeps coming.
BATCH_ROWS = {"fast": 1024, "accurate": 128}
BATCHES_AT_ONCE = 2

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
            await score_in_order(scorer, records, BATCH_ROWS[settings.profile], emit)


async def score_in_order(
    scorer: Scorer, records: Iterable[Answer | Deletion], batch_rows: int, emit: Emit
) -> None:
    """Reads and retrieves for one batch while the model works on the one before."""
    rows = iter(records)
    running: deque[asyncio.Task[list[Output]]] = deque()
    try:
        while batch := await asyncio.to_thread(lambda: list(islice(rows, batch_rows))):
            running.append(asyncio.create_task(_score(scorer, batch)))
            if len(running) == BATCHES_AT_ONCE:
                emit(await running.popleft())
    except BaseException:
        for task in running:
            task.cancel()
        raise
    for task in running:
        emit(await task)


async def _score(scorer: Scorer, batch: list[Answer | Deletion]) -> list[Output]:
    submissions = [
        Submission(record, "file", record.answered_at or OLDEST_TIME)
        for record in batch
        if isinstance(record, Answer)
    ]
    verdicts = iter(await scorer.score(submissions))
    return [next(verdicts) if isinstance(record, Answer) else record for record in batch]
