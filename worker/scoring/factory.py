"""Builds a scorer from the settings."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

import torch
from redis.asyncio import Redis

from model.checkpoint import Checkpoint
from model.judge import Judge
from model.runtime import Runtime, find_device
from model.text.vectors import WordVectors
from retrieval.retriever import Retriever
from retrieval.store import Store
from worker.errors import UserError
from worker.evidence import open_store
from worker.scoring.cache import DEADLINE_SECONDS, Cache, MemoryCache, RedisCache
from worker.scoring.scorer import Scorer
from worker.settings import Settings

DEFAULT_THREADS = torch.get_num_threads()


def load_judge(settings: Settings, model: Path | None = None) -> Judge:
    """The model in `model`, or else the one that the settings name, warmed up."""
    runtime = Runtime(settings.device, settings.precision)
    judge = Judge(Checkpoint.load(model or settings.model), settings.profile, runtime)
    judge.warm_up()
    return judge


def retriever_for(store: Store) -> Retriever:
    return Retriever(store, WordVectors.load().embed)


def connect_redis(settings: Settings) -> Redis:
    url = settings.redis_url.get_secret_value()
    tls: dict[str, Any] = {}
    if settings.redis_ca_file:
        if not url.startswith("rediss://"):
            raise UserError(
                "AMIF_REDIS_CA_FILE is set, so AMIF_REDIS_URL must start with rediss://"
            )
        tls["ssl_ca_certs"] = str(settings.redis_ca_file)
    try:
        # RESP2, which old servers and proxies speak too.
        return Redis.from_url(
            url,
            protocol=2,
            socket_connect_timeout=DEADLINE_SECONDS,
            socket_timeout=DEADLINE_SECONDS,
            **tls,
        )
    except ValueError:
        raise UserError("AMIF_REDIS_URL must look like redis://HOST:PORT/0 or rediss://") from None


@asynccontextmanager
async def open_scorer(settings: Settings) -> AsyncIterator[Scorer]:
    """The workers' scorer: Elasticsearch for evidence, and Redis unless it is turned off."""
    async with AsyncExitStack() as stack:
        cache: Cache = MemoryCache(settings.cache_seconds)
        if settings.redis_url.get_secret_value():
            redis = await stack.enter_async_context(connect_redis(settings))
            cache = RedisCache(redis, settings.cache_seconds)
        store = await stack.enter_async_context(open_store(settings))
        # On a CPU, `fast` keeps the cores busier with two batches side by side than with one on all
        # of them: unlike the cross-encoder's, most of its operations are too small to share out.
        threads = settings.threads or DEFAULT_THREADS
        on_cpu = find_device(settings.device).type == "cpu"
        lanes = min(2, threads) if on_cpu and settings.profile == "fast" else 1
        executor = ThreadPoolExecutor(lanes, "model", torch.set_num_threads, (threads // lanes,))
        stack.callback(executor.shutdown, wait=False, cancel_futures=True)
        judge = await asyncio.get_running_loop().run_in_executor(executor, load_judge, settings)
        torch.set_num_threads(1)  # For retrieval, whose helper threads would only spin.
        yield Scorer(judge, retriever_for(store), cache, executor, with_text=settings.verdict_text)
